"""Replacing a site, and leaving all else alone."""

import fcntl
import os
import subprocess
import sys
from itertools import count

import pytest
from publish.sites import crawl, everything, files

from mirror import MirrorError, Selection

#: Dies just before its Nth change to a name in the file system.
KILLED = """
import os, sys
from mirror import Mirror
from mirror.publish.publisher import publish
home, site, left = sys.argv[1], sys.argv[2], int(sys.argv[3])
def die(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and str(arguments[0]).startswith(site):
        if (left := left - 1) < 0:
            os._exit(9)
sys.addaudithook(die)
Mirror(home).publish(site, 2, sources="all")
"""


@pytest.fixture(autouse=True)
def two_boards(load, flat):
    load(flat(1), flat(2, problem_name="sort_v2"))


def test_stale_files_go_and_the_users_stay(mirror, site):
    mirror.publish(site, sources="all")
    own = {"CNAME": b"a", "boards/matmul_v2/notes.txt": b"b", ".git/config": b"c"}
    (site / ".git").mkdir()
    for name, content in own.items():
        (site / name).write_bytes(content)
    assert mirror.publish(site, Selection(board="sort_v2")).removed == 8
    assert {name: files(site)[name] for name in own} == own
    assert set(files(site)) - crawl(site) == {*own, "published-files.txt"}
    assert "REVISION" not in everything(site)
    assert not (site / "entries" / "kernelbot-matmul-v2-1").exists()


def test_an_empty_selection_still_clears_the_site(mirror, cli, site):
    mirror.publish(site, sources="all")
    result = cli("publish", site, "--board", "nowhere")
    assert (result.exit_code, "No submission is selected" in result.stderr) == (1, True)
    assert "REVISION" not in everything(site)


@pytest.mark.parametrize("name", ["index.html", "notes.txt", "published-files.txt", ".bashrc"])
def test_a_folder_of_someone_elses_is_refused(cli, site, name):
    site.mkdir()
    (site / name).write_text("mine\n")
    result = cli("publish", site)
    assert result.exit_code == 2
    assert f"holds {name}, and is no site" in result.stderr
    assert list(site.iterdir()) == [site / name] and files(site) == {name: b"mine\n"}


def test_a_new_branch_counts_as_empty(cli, site):
    (site / ".git").mkdir(parents=True)
    assert cli("publish", site).stdout == f"{site / 'index.html'}\n"


def test_places_that_cannot_be_a_site_are_refused(mirror, cli, site):
    site.write_text("mine")
    for place in (site, site / "below", mirror.home / "site", ""):
        with pytest.raises(MirrorError):
            mirror.publish(place)
    assert cli("publish", site.with_name("new"), "999").exit_code == 2
    assert not site.with_name("new").exists()


def test_a_file_in_the_way_is_kept_and_so_is_the_site(mirror, site):
    mirror.publish(site, 1)
    (site / "boards" / "sort_v2").mkdir()
    (site / "boards" / "sort_v2" / "audit.md").write_text("mine")
    before = files(site)
    with pytest.raises(MirrorError, match=r"audit\.md is in the way"):
        mirror.publish(site)
    assert files(site) == before


def test_an_edited_list_or_a_link_reaches_nothing_outside(mirror, site, tmp_path):
    mirror.publish(site)
    (outside := tmp_path / "outside").mkdir()
    for path in (outside / "keep", site / "CNAME"):
        path.write_text("mine")
    with (site / "published-files.txt").open("a") as manifest:
        manifest.write(f"../outside/keep\n{outside}/keep\nboards/../../outside/keep\nCNAME\n")
    mirror.publish(site)
    assert (site / "CNAME").exists()

    (site / "keys").symlink_to(outside)
    with (site / "published-files.txt").open("a") as manifest:
        manifest.write("keys/keep\n")
    with pytest.raises(MirrorError, match="keys is in the way"):
        mirror.publish(site)
    assert files(outside) == {"keep": b"mine"}


def test_two_commands_do_not_write_one_site(mirror, site):
    site.mkdir()
    descriptor = os.open(site, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    with pytest.raises(MirrorError, match="Another command is publishing"):
        mirror.publish(site)
    os.close(descriptor)
    assert mirror.publish(site).entries == 2


@pytest.mark.slow
@pytest.mark.parametrize("is_first", [True, False])
def test_the_next_publish_clears_up_after_a_kill(mirror, tmp_path, is_first):
    mirror.publish(tmp_path / "clean", 1)
    for changes in count(0, 5):
        site = tmp_path / f"site-{changes}"
        if not is_first:
            mirror.publish(site, 1, sources="all")
        killed = subprocess.run([sys.executable, "-c", KILLED, mirror.home, site, str(changes)])
        mirror.publish(site, 1)
        assert files(site) == files(tmp_path / "clean")
        if killed.returncode != 9:
            break
    assert (killed.returncode, changes > 8) == (0, True)
