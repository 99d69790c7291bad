import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mirror.cli import main

ROOT = Path(__file__).parents[2]


def paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from paths(child, (*path, name))


def test_the_reference_is_up_to_date():
    page = subprocess.check_output([sys.executable, ROOT / "scripts/command-reference"], text=True)
    advice = "Run: .venv/bin/python scripts/command-reference > docs/commands.md"
    assert (ROOT / "docs/commands.md").read_text() == page, advice


@pytest.mark.parametrize("path", list(paths(main)), ids=" ".join)
def test_every_command_has_an_example(cli, path):
    name = " ".join(("mirror", *path))
    assert re.search(rf"Examples?:\n(.+\n)*? +{name}\b", cli(*path, "--help").stdout)


def test_bash_completes_commands_and_choices():
    script = """
        eval "$(mirror completion bash)"
        COMP_WORDS=(mirror ex) COMP_CWORD=1; _mirror_completion mirror
        COMP_WORDS=(mirror export --format p) COMP_CWORD=3; _mirror_completion mirror
        echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    said = subprocess.check_output(["bash", "-c", script], text=True, env={"PATH": path})
    assert said == "export parquet\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script(cli, shell):
    assert f"_MIRROR_COMPLETE={shell}_complete" in cli("completion", shell).stdout


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_the_zsh_script_works_in_a_bare_shell(cli, tmp_path):
    script = cli("completion", "zsh").stdout
    assert script.startswith("#compdef mirror\n")
    command = ["zsh", "-f", "-c", f"{script}\necho $_comps[mirror]"]
    said = subprocess.check_output(command, text=True, env={**os.environ, "HOME": str(tmp_path)})
    assert said == "_mirror_completion\n"


def test_help_loads_no_heavy_library():
    code = "import sys, mirror.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"pyarrow", "starlette", "uvicorn", "torch", "libcst"}
