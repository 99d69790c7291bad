"""A second import never drops a declaration or a doubt, whatever the order."""

import json

import pytest

from mirror import Mirror

KERNEL = "def custom_kernel(data): return data\n"


@pytest.mark.parametrize(("first", "second"), [("MIT", "GPL-3.0-only"), ("GPL-3.0-only", "MIT")])
def test_a_file_keeps_its_terms(mirror, tmp_path, first, second):
    (folder := tmp_path / "kernels").mkdir()
    (folder / "k.py").write_text(KERNEL)
    (folder / "LICENSE").write_text(f"SPDX-License-Identifier: {second}\n")
    mirror.import_files(folder / "k.py", analyze=False)
    assert mirror.import_files(folder / "k.py", terms=first, analyze=False).added == 1
    for path in (folder / "k.py", folder):
        [rejection] = mirror.import_files(path, terms=second, analyze=False).rejected
        assert f"already has the dataset terms '{first}', not '{second}'" in rejection.reason
    assert not mirror.import_files(folder, analyze=False).rejected
    [row] = mirror.submissions()
    assert mirror.show(row.id).license.dataset_terms == first


@pytest.mark.parametrize(
    "verdict",
    [
        {"status": "review", "concluded": "NOASSERTION"},
        {"status": "conflict", "concluded": "NOASSERTION"},
        {"status": "curated", "concluded": "GPL-3.0-only"},
    ],
)
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
@pytest.mark.slow
def test_an_exports_doubt_survives(mirror, load, flat, dataset, tmp_path, verdict, order):
    load(row := flat(1, license="MIT"))
    mirror.export(path := tmp_path / "out.jsonl")
    inputs = [dataset(row), path, dataset(json.loads(path.read_text()) | {"license": verdict})]
    with Mirror(tmp_path / "other") as other:
        for index in order:
            other.import_files(inputs[index], analyze=False)
        other.analyze()
        assert other.show(1).license.reasons[0] == "EXPORT_DISAGREES"


def test_a_stores_own_doubt_changes_nothing_but_another_outlasts_it(
    mirror, load, flat, dataset, tmp_path
):
    load(flat(1, license="BSD"), flat(2, license="MIT"), flat(3))
    mirror.export(path := tmp_path / "out.jsonl")
    assert mirror.import_files(path).unchanged == 3
    row = json.loads(path.read_text().splitlines()[0])
    assert row["license"]["status"] == "review"
    row["license"]["explanation"] = "It holds another author's code."
    assert mirror.import_files(dataset(row)).added == 1
