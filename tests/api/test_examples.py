import json
from pathlib import Path

import pytest

from mirror import Mirror, RunOptions

EXAMPLES = Path(__file__).parents[2] / "examples"
DATASET = EXAMPLES / "dataset.jsonl"


def test_the_dataset_holds_the_example_kernels(mirror):
    assert mirror.import_files(DATASET, origin="examples").added == 4
    for summary in mirror.submissions():
        name = mirror.show(summary.id).source.file_name
        assert mirror.source(summary.id) == (EXAMPLES / "kernels" / name).read_bytes()
    statuses = [audit.license.status for audit in mirror.audit_licenses(1, 2, 3, 4)]
    assert statuses == ["concluded", "concluded", "conflict", "concluded"]
    assert mirror.show(4).previous == "examples-matmul-v2-3"


def test_the_dataset_gives_the_same_result_as_windows_saves_it(mirror, tmp_path):
    rows = [json.loads(line) for line in DATASET.read_text().splitlines()]
    for row in rows:
        row["submission_time"] = row["submission_time"].replace("T", " ").removesuffix("Z")
        row |= {"score": f"{row['score']:E}", "submission_id": f"{row['submission_id']}.0"}
    saved = tmp_path / "saved.jsonl"
    saved.write_text("\n\n".join(map(json.dumps, rows)), encoding="utf-8-sig", newline="\r\n")
    mirror.import_files(DATASET)
    with Mirror(tmp_path / "other") as other:
        other.import_files(saved)
        assert all(other.show(number) == mirror.show(number) for number in (1, 2, 3, 4))


@pytest.mark.gpu
def test_an_h100_reproduces_the_reported_time(mirror):
    mirror.import_files(DATASET)
    (result,) = mirror.verify(4, options=RunOptions(device="gpu"))
    on_h100 = result.device == "NVIDIA H100 80GB HBM3"
    assert result.outcome == ("reproduced" if on_h100 else "checked")
