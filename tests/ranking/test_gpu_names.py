"""The names that drivers give a card, and the ranking that each leads to."""

import pytest

from mirror import Selection
from mirror.values.gpus import product
from mirror.verify.evidence import is_model


@pytest.mark.parametrize(
    ("device", "model"),
    [
        *((f"AMD Instinct MI300X {form}", "MI300X") for form in ("VF", "HF", "OAM")),
        *(("MI300X-O", "MI300X"), ("AMD_Instinct_MI300X", "MI300X")),
        ("AMD Instinct Mi325X VF", "MI325X"),
        *(("AMD Instinct MI355X VF", "MI355X"), ("AMD Instinct MI355 OAM", "MI355X")),
        *(("A100-SXM4-80GB", "A100"), ("NVIDIA PG509-210", "A100")),
        *(("NVIDIA-H100-80GB-HBM3", "H100"), ("Tesla T4", "T4")),
    ],
)
def test_a_cards_other_names_are_that_model(device, model):
    assert product(device) == product(model) != model
    assert is_model(model, device)


@pytest.mark.parametrize(
    "device",
    [
        *("AMD Instinct MI300A", "AMD Instinct MI308X VF", "AMD Instinct MI350X VF"),
        *("NVIDIA H100 PCIe", "NVIDIA H100 NVL", "NVIDIA H200 NVL", "NVIDIA GB200"),
        *("NVIDIA H100 80GB HBM3 MIG 1g.10gb", "NVIDIA A100-SXM4-40GB", "NVIDIA T4G"),
        *("NVIDIA L40", "AMD Radeon Graphics", "AMD", "B200-Nebius"),
    ],
)
def test_other_cards_and_slices_keep_their_names(device):
    assert product(device) == device


def test_the_drivers_plain_h100_is_not_the_boards():
    assert not is_model("NVIDIA H100", "NVIDIA H100")


def test_one_runners_cards_share_a_ranking(mirror, load, legacy, flat):
    names = ("AMD Instinct MI300X", "AMD Instinct MI300X VF", "AMD Radeon Graphics")
    rows = [legacy(n, run_system_info={"gpu": name}) for n, name in enumerate(names, start=1)]
    rows.append(flat(4, leaderboard_id=399, problem_name="amd-fp8-mm", runner=names[1]))
    # On a board with several runners, that name could be any of AMD's cards.
    rows.append(legacy(5, leaderboard_id=496, run_system_info={"gpu": names[2]}))
    load(*rows, analyze=False)
    assert [row.of for row in mirror.submissions(Selection(gpu="MI300X"))] == [4] * 4
