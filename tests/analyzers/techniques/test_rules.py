from pathlib import Path

import pytest

from mirror.analyzers.techniques import find_techniques
from mirror.analyzers.techniques.catalogue import catalogue
from mirror.analyzers.techniques.rules import RULES

KERNELINDEX = (
    "tma async-copy wgmma tcgen05 mma warp-specialization split-k persistent-kernel stages "
    "num-warps tile-m tile-n tile-k vector-width shared-memory large-smem mbarrier cluster "
    "fused-epilogue fp8 fp4 autotune inline-ptx online-softmax"
)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_rule_matches_its_examples_and_only_those(rule):
    assert {bool(example.values) for example in rule.examples} == {True, False}
    for example in rule.examples:
        report = find_techniques(example.file)
        found = tuple(hit.value for hit in report.techniques if hit.name == rule.name)
        assert (found, report.problem) == (example.values, None), example.source


def test_every_name_of_kernelindexs_has_a_rule():
    assert set(KERNELINDEX.split()) <= {rule.name for rule in RULES}


def test_the_catalogue_is_up_to_date():
    page = (Path(__file__).parents[3] / "docs" / "catalogue.md").read_text(encoding="utf-8")
    assert page.splitlines() == "\n".join(catalogue()).splitlines()
