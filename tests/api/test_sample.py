"""Real KernelBot rows, against answers that were worked out apart from this code."""

import json

import pytest

from mirror import Mirror


@pytest.fixture(scope="module")
def sample(shared_data, tmp_path_factory):
    with Mirror(tmp_path_factory.mktemp("sample")) as mirror:
        report = mirror.import_files(shared_data / "kernelbot-sample.jsonl")
        assert (report.rows, report.added, report.not_analyzed) == (4, 4, 0)
        yield mirror


@pytest.mark.parametrize(
    ("submission_id", "content", "size", "revision", "gpu", "microseconds"),
    [
        ("amd-fp8-mm-31736", "89ee52a6", 5528, "3fe423ea", "AMD Instinct MI300X", 199.3),
        ("vectoradd-v2-512893", "f696c1e5", 2292, "429b62ea", "NVIDIA B200", 240.6),
        ("matmul-v2-776985", "aa65514f", 2158, "3157a456", "NVIDIA H100", 246.5),
        ("matmul-v2-777276", "550bdda3", 2053, "036ae07a", "NVIDIA A100", 825.7),
    ],
)
def test_identity_and_claim(sample, submission_id, content, size, revision, gpu, microseconds):
    report = sample.show(f"kernelbot-{submission_id}")
    assert report.source.digest.startswith(f"sha256:{content}")
    assert report.source.size == len(sample.source(report.id)) == size
    assert report.revision_digest.startswith(f"sha256:{revision}")
    score = report.measurements[0]
    assert (score.gpu, round(score.seconds * 1e6, 1), score.case) == (gpu, microseconds, None)
    assert (report.evidence, report.disputed) == ("reported", False)
    assert (report.license.status, report.license.reasons) == ("unknown", ("DATASET_TERMS_ONLY",))
    assert report.license.dataset_terms == "LicenseRef-GPUMode-Reciprocity-1.0"


def test_the_base64_row_has_its_alias_and_all_its_cases(sample):
    report = sample.show("d99c2b481b0c")
    assert report.id == "kernelbot-amd-fp8-mm-31736"
    assert "base64" in report.revisions[1].alias_reason
    assert len(report.measurements) == 1 + 18
    first = report.measurements[1]
    assert (first.case, first.samples) == ("k: 7168; m: 1024; n: 1536; seed: 8135", 100)
    assert first.seconds == pytest.approx(172448.98e-9)


def test_origins(sample):
    found = [
        [(origin.kind, origin.target) for origin in row.origins]
        for row in sample.audit_provenance()
    ]
    cited = "https://github.com/deepseek-ai/DeepSeek-V3/blob/main/inference/kernel.py"
    assert found == [[("cited", cited)], [], [("derived", "kernelbot-matmul-v2-776985")], []]


def test_previous(sample):
    assert sample.show(777276).previous == "kernelbot-matmul-v2-776985"
    assert sample.show(776985).previous is None


NAMES = ("tile-m", "tile-n", "tile-k", "block", "num-warps", "stages", "mma", "autotune")
BLOCKS = {2**power for power in range(10, 17)}


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (31736, ({32, 64, 128}, {64, 128}, {64, 128}, set(), {4}, {2}, {None}, set())),
        (512893, (set(), set(), set(), BLOCKS, {4, 8, 16, 32}, {2, 4}, set(), {19})),
        (776985, ({128}, {256}, {64}, set(), {8}, set(), {None}, {1})),
        (777276, ({128}, {128}, {32}, set(), set(), set(), {None}, set())),
    ],
)
def test_techniques_come_back_from_the_store(sample, number, expected):
    techniques = sample.show(number).techniques
    found = {
        name: {technique.value for technique in techniques if technique.name == name}
        for name in NAMES
    }
    assert found == dict(zip(NAMES, expected, strict=True))


def test_real_legacy_rows_without_code_give_their_claims(shared_data, mirror, load):
    page = json.loads((shared_data / "rows-api-page.json").read_text())
    report = load(*(entry["row"] for entry in page["rows"]))
    assert report.added == report.without_source == len(page["rows"])
    shown = mirror.show(30771)
    assert (shown.source, len(shown.measurements)) == (None, 1 + 3)
