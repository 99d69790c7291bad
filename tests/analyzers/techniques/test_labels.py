"""The labels that `benchmarks/techniques.py` scores against. Their sources are not in this repo."""

import json
import runpy
from pathlib import Path

from mirror.analyzers.techniques import technique_names
from mirror.values.techniques import Technique, TechniqueReport

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


def test_each_label_has_the_fields_that_the_benchmark_scores():
    script = runpy.run_path(str(BENCHMARKS / "techniques.py"))
    every_technique = tuple(Technique(name, 1, 1, "") for name in technique_names())
    scored = script["fields"](TechniqueReport(every_technique))
    # A field that stays empty here refers to a technique that no longer exists.
    assert [name for name, value in scored.items() if not value] == []
    expected = {name: type(value) for name, value in scored.items()}
    expected |= dict.fromkeys(("repo", "commit", "path", "sha256", "labelled_by"), str)
    rows = list(map(json.loads, (BENCHMARKS / "technique_labels.jsonl").read_text().splitlines()))
    assert rows
    for row in rows:
        assert {name: type(row.get(name)) for name in expected} == expected, row["path"]
