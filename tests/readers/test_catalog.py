"""KernelIndex's records: their digests, the sources that join them, and ranks."""

import base64
import json

import pytest
import rfc8785

from mirror.values.submissions import Content

SOURCE = b"def custom_kernel(data): return data\n"
SLUG = "kernelbot-matmul-v2-1"


def catalog(listed=SOURCE, authors=({"name": "author-a"},)):
    content = Content.of(listed)
    named = {"apiVersion": "kernelindex.dev/v1alpha1", "kind": "ImplementationRevision"}
    named["spec"] = {"source": {"contentDigest": content.digest, "sizeBytes": content.size}}
    record = {"id": "i", "slug": SLUG, "projectId": "p", "operationId": "o"}
    record["manifest"] = named | {"metadata": {"title": "matmul_v2 · 1", "authors": list(authors)}}
    record["implementationDigest"] = Content.of(rfc8785.dumps(named)).digest
    return [
        {"table": "projects", "row": {"id": "p", "slug": "kernelbot-user-9"}},
        {"table": "operations", "row": {"id": "o", "slug": "matmul"}},
        {"table": "implementations", "row": record},
    ]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("rows", [catalog(), catalog(base64.b64encode(SOURCE), ())])
def test_a_file_becomes_a_listed_source_in_either_order(mirror, dataset, tmp_path, rows, order):
    (tmp_path / "kernel.py").write_bytes(SOURCE)
    inputs = (dataset(*rows), tmp_path / "kernel.py")[::order]
    reports = [mirror.import_files(path, analyze=False) for path in inputs]
    assert [report.sources_joined for report in reports] == [0, 1]
    assert sum(report.digests_confirmed for report in reports) == 1
    assert mirror.source(rows[2]["row"]["implementationDigest"]) == SOURCE
    assert list(mirror.audit_integrity()) == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_submissions_own_row_overrules_the_catalog(mirror, dataset, flat, order):
    for path in (dataset(*catalog(authors=())), dataset(flat(1)))[::order]:
        assert mirror.import_files(path, analyze=False).rejected == ()
    assert (mirror.show(1).author, mirror.source(1)) == ("author-a", b"REVISION = 1\n")


def test_an_altered_record_is_rejected(load):
    rows = json.loads(json.dumps(catalog()).replace(f": {len(SOURCE)}", ": 5"))
    [rejection] = load(*rows, analyze=False).rejected
    assert (rejection.line, "its manifest's is" in rejection.reason) == (3, True)


def test_a_reply_gives_its_source_and_time(mirror, load):
    result = {"primary": {"metric": "score", "value": 250, "unit": "us"}}
    reply = {
        "implementation": {"slug": "kernelbot-fft-7", "digest": Content.of(b"").digest},
        "project": {"slug": "kernelbot-user-9"},
        "sourceCode": {"content": SOURCE.decode()},
        "bestResults": [result | {"hardware": {"model": "NVIDIA H100"}}],
    }
    assert load(reply, analyze=False).added == 1
    assert (mirror.source(7), mirror.show(7).measurements[0].seconds) == (SOURCE, 250e-6)


def test_ranks_share_ties_and_keep_to_their_cohort(mirror, load, flat):
    cohort = [flat(n, score=score, runner="B200") for n, score in enumerate((3e-4, 2e-4, 2e-4), 1)]
    others = [
        {"runner": "B200_Nebius"},
        {"problem_name": "sort_v2", "score": 1e-2},
        {"submission_time": 1_750_000_000},  # It was timed another way then.
        {"passed": False},
        {"score": 1e-9},
    ]
    rows = (
        flat(n, **{"score": 1e-4, "runner": "B200"} | cells) for n, cells in enumerate(others, 4)
    )
    load(*cohort, *rows, analyze=False)
    found = [(e.rank, e.of) for n in range(1, 9) for e in mirror.show(n).measurements]
    assert found == [(3, 3), (1, 3), (1, 3), *[(1, 1)] * 3, *[(None, None)] * 2]


@pytest.mark.parametrize("order", [1, -1])
def test_the_real_catalog(mirror, shared_data, order):
    names = ("kernelindex-catalog.jsonl.zst", "kernelbot-sample.jsonl")[::order]
    report = mirror.import_files(*(shared_data / name for name in names), analyze=False)
    assert (report.digests_confirmed, report.rejected) == (4250, ())
    for number, place, rank in (
        (31736, 3, (55, 98)),
        (512893, 0, (41, 53)),
        (776985, 0, (11, 23)),
        (777276, 0, (25, 27)),
    ):
        measurements = mirror.show(number).measurements
        assert (measurements[place].rank, measurements[place].of) == rank
        assert len(measurements) == (19 if place else 1)
