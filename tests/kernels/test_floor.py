import json

import pytest

from mirror import Mirror
from mirror.kernels.problems.boards import RANKED, VERSIONS
from mirror.kernels.problems.floor import SHORTEST, claim_floor, is_impossible
from mirror.values.claims import Claim


def test_the_floor_is_traffic_less_the_cache_at_the_familys_peak():
    floor = claim_floor("vectoradd_v2", Claim("NVIDIA H100", 1))
    assert floor == pytest.approx((3 * 2 * 16384**2 - 60 * 2**20) / 4.9e12)


@pytest.mark.parametrize(
    ("board", "claim", "impossible"),
    [
        # Real scores, which an arithmetic count or the H100's own bandwidth would rule out.
        ("conv2d_v2", Claim("NVIDIA A100", 3.8e-3), False),
        ("grayscale_v2", Claim("NVIDIA H100", 1166e-6), False),
        ("grayscale_v2", Claim("NVIDIA H100", 800e-6), True),
        ("grayscale_v2", Claim("NVIDIA B200", 800e-6), False),
        ("grayscale_v2", Claim("an unknown GPU", 1e-6), False),
        ("grayscale_v2", Claim("NVIDIA H100", 1e-5, case="seed: 1; size: 512"), False),
        ("grayscale_v2", Claim("NVIDIA H100", 1e-5, case="seed: 1; size: 8192"), True),
        ("grayscale_v2", Claim("NVIDIA H100", 1e-5, case="size: large"), False),
        ("eigh", Claim("NVIDIA B200", 4.6e-25), True),
    ],
)
def test_which_claims_are_impossible(board, claim, impossible):
    assert is_impossible(board, claim) is impossible


def test_every_board_has_its_traffic():
    assert RANKED.keys() == VERSIONS.keys()
    # A T4 has so little cache that every ranked case spills from it, but for one of 3 MB.
    spilling = VERSIONS.keys() - {"matmul_f32"}
    assert all(claim_floor(board, Claim("T4", 1)) > SHORTEST for board in spilling)


def test_an_impossible_time_is_flagged_with_no_run(tmp_path):
    row = {"problem_name": "vectoradd_v2", "code": "pass", "runner": "H100"}
    scores = enumerate((530e-6, 100e-6, -1.0))
    lines = (
        json.dumps(row | {"submission_id": number, "score": score}) for number, score in scores
    )
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    with Mirror(tmp_path / "store") as mirror:
        mirror.import_files(tmp_path / "rows.jsonl")
        problems = {audit.id[-1]: audit.problem for audit in mirror.audit_claims()}
        assert [mirror.show(number).measurements[0].impossible for number in "01"] == [False, True]
    assert problems.keys() == {"1", "2"}
    assert "100.0 µs for the score on NVIDIA H100 is under the floor of 315.9 µs" in problems["1"]
