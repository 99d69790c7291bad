import base64
import hashlib
from itertools import permutations

import pytest

from mirror import Mirror, MirrorError
from mirror.identity.ids import own_name, revision_digest
from mirror.values.gpus import find_gpu
from mirror.values.licenses import KERNELBOT_TERMS
from mirror.values.submissions import Content, Submission

OWN = {"submission_id": 3, "problem_name": "my_sort", "code": "x = 1\n"}


def test_a_revision_digest_is_the_one_kernelindex_publishes():
    submission = Submission("", "kernelbot", "amd-fp8-mm", 31736, file_name="triton_v5b-2.py")
    text = Content("sha256:201ae27cfafb4ef5e9b7317b50d5039b9d4128c0b030dd4ce74066d49e6c3af2", 7372)
    assert revision_digest(submission, text, find_gpu("MI300")) == (
        "sha256:d99c2b481b0cb68f4af5a85e641de8ad902ff3f56ca2a3baa75aa36c6250f36f"
    )


def origins(mirror):
    return {audit.id: audit.license.dataset_terms for audit in mirror.audit_licenses()}


def test_default_origins_and_boards(mirror, load, flat, legacy):
    load(flat(1), legacy(2), OWN, legacy(4, leaderboard_id=9999))
    assert origins(mirror) == {
        "kernelbot-matmul-v2-1": KERNELBOT_TERMS,
        "kernelbot-amd-fp8-mm-2": KERNELBOT_TERMS,
        "local-my-sort-3": "NOASSERTION",
        "kernelbot-board-9999-4": KERNELBOT_TERMS,
    }


def test_a_named_origin_covers_every_row(mirror, load, flat):
    load(flat(1), OWN, origin="team", terms="MIT")
    assert origins(mirror) == {"team-matmul-v2-1": "MIT", "team-my-sort-3": "MIT"}


def test_terms_pass_neither_to_kernelbot_nor_to_another_import(mirror, load, flat):
    load(flat(1), OWN, terms="MIT")
    load(OWN | {"submission_id": 4})
    assert list(origins(mirror).values()) == [KERNELBOT_TERMS, "MIT", "NOASSERTION"]


@pytest.mark.parametrize(
    "options", [{"origin": "../x"}, {"terms": " "}, {"origin": "kernelbot", "terms": "MIT"}]
)
def test_a_bad_attribution_is_refused(home, load, options):
    with pytest.raises(MirrorError):
        load(OWN, **options)
    assert not home.exists()


def test_two_boards_cannot_share_an_id(load):
    [rejection] = load(OWN, OWN | {"problem_name": "my-sort"}).rejected
    assert "taken by a submission to the board 'my_sort'" in rejection.reason


def test_each_gpu_has_a_digest_that_resolves(mirror, load, flat):
    load(flat(runner="H100"), flat(runner="B200"))
    load(flat(runner="NVIDIA"), flat(runner="A100"), flat(runner="RTX 4090"))
    report = mirror.show(1)
    assert [revision.gpu for revision in report.revisions] == [
        "NVIDIA A100",
        "NVIDIA B200",
        "NVIDIA H100",
    ]
    assert len({revision.digest for revision in report.revisions}) == 3
    assert {mirror.show(revision.digest).id for revision in report.revisions} == {report.id}
    assert len(report.measurements) == 5


def test_a_legacy_alias_does_not_depend_on_the_cells_encoding(mirror, load, legacy):
    code = "x = 1\n" * 40
    load(legacy(code=base64.encodebytes(code.encode()).decode()))
    assert load(legacy(code=code)).unchanged == 1
    true, alias = mirror.show(1).revisions
    assert (true.alias_reason, "base64" in alias.alias_reason) == (None, True)
    text_digest = Content.of(base64.b64encode(code.encode())).digest
    assert mirror.show(alias.digest) == mirror.show(text_digest) == mirror.show(1)


def test_references(mirror, load, flat):
    load(flat(1))
    report = mirror.show("kernelbot-matmul-v2-1")
    content, revision = report.source.digest, report.revision_digest
    for reference in (1, " 1 ", content, content[7:19], content[7:19].upper(), revision[:19]):
        assert mirror.show(reference) == report
    for reference in (content[7:18], 2, "9" * 5000, "9" * 19, "%", "' OR 1 --", "", "\udcff"):
        with pytest.raises(MirrorError, match="No submission matches"):
            mirror.show(reference)


def test_a_number_wins_over_a_digest(mirror, load, flat):
    codes = (f"x = {number}" for number in range(100_000))
    digests = ((code, hashlib.sha256(code.encode()).hexdigest()[:12]) for code in codes)
    code, digits = next(pair for pair in digests if pair[1].isdigit())
    load(flat(1, code=code))
    assert mirror.source(digits) == code.encode()
    load(flat(2, submission_id=int(digits)))
    assert mirror.source(digits) == b"REVISION = 2\n"


def test_an_ambiguous_reference_lists_the_ids(mirror, load, flat):
    load(flat(3, code=OWN["code"]), OWN)
    for reference in (3, mirror.show("local-my-sort-3").source.digest):
        with pytest.raises(MirrorError, match=r"ambiguous.*kernelbot-matmul-v2-3, local-my-sort-3"):
            mirror.show(reference)


def test_the_order_of_imports_changes_nothing(tmp_path, dataset, flat, git):
    # The highest number was submitted first.
    files = [dataset(flat(1)), dataset(flat(2)), dataset(flat(3, submission_time="2026-01-01"))]
    results = set()
    for index, order in enumerate(list(permutations(files))[::2]):
        with Mirror(tmp_path / str(index)) as mirror:
            mirror.import_files(order[0])
            mirror.import_files(*order[1:])
            previous = tuple(mirror.show(number).previous for number in (1, 2, 3))
            results.add((previous, git("for-each-ref", store=mirror.home)))
    [(previous, _)] = results
    assert previous == ("kernelbot-matmul-v2-3", "kernelbot-matmul-v2-1", None)


def test_previous_keeps_to_one_author_board_and_origin(mirror, load, flat):
    nobody = {"user_id": None, "user_name": ""}
    load(flat(1), flat(2, user_id="8"), flat(3, problem_name="sort_v2"))
    load(flat(4), origin="other")
    load(flat(5, user_name="renamed"), flat(6, **nobody), flat(7, **nobody))
    previous = [mirror.show(number).previous for number in range(1, 8)]
    assert previous == [None, None, None, None, "kernelbot-matmul-v2-1", None, None]
    following = [mirror.show(number).next for number in range(1, 8)]
    assert following == ["kernelbot-matmul-v2-5", *[None] * 6]


def test_legacy_user_ids_hold_only_within_their_export(mirror, load, legacy):
    load(legacy(1, user_id=7), legacy(2, user_id=7), legacy(3, user_id=8))
    load(legacy(4, user_id=7))
    reshuffled = load(legacy(1, user_id=7), legacy(3, user_id=9), legacy(5, user_id=8))
    assert (reshuffled.unchanged, reshuffled.rejected) == (2, ())
    previous = [mirror.show(number).previous for number in (2, 4, 5)]
    assert previous == ["kernelbot-amd-fp8-mm-1", None, None]


def test_a_repaired_legacy_file_is_the_same_export(mirror, load, legacy):
    load(legacy(1), legacy(2, run_score="?"))
    load(legacy(2), legacy(1))
    assert mirror.show(2).previous == "kernelbot-amd-fp8-mm-1"


@pytest.mark.parametrize(
    ("name", "board", "own"),
    [
        ("kernelbot-matmul-v2-12", "matmul_v2", "12"),
        ("my-team-unknown-0123456789ab", "sort_v2", "0123456789ab"),
        ("sol-007-rfft-riac-as-well", "007-rfft", "riac-as-well"),
        ("flashinfer-torch-matmul-254647", "gemm-n8-k8", "torch-matmul-254647"),
    ],
)
def test_a_submissions_own_name(name, board, own):
    assert own_name(name, board) == own
