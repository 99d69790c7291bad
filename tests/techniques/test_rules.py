from pathlib import Path

import pytest

from mirror.analyzers.techniques.rules import RULES

DOCS = Path(__file__).parents[2] / "docs" / "techniques.md"
each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


@each_rule
def test_a_rule_matches_its_examples_and_only_those(rule, analyse):
    assert {bool(example.values) for example in rule.examples} == {True, False}
    for example in rule.examples:
        report = analyse(example.source)
        found = tuple(each.value for each in report.techniques if each.name == rule.name)
        assert (found, report.problem) == (example.values, None), example.source


@each_rule
def test_the_manual_describes_the_rule(rule):
    assert f"| `{rule.name}` | {rule.description} |" in DOCS.read_text()
