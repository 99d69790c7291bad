import pytest

from mirror.analysis.pipeline import analyze_sources
from mirror.analysis.twins import Twins
from mirror.analysis.workers import Failure
from mirror.analyzers.techniques import find_techniques

UNIX = b"import torch\ndef custom_kernel(data):\n    return torch.compile(data)\n"
ESCAPING = b"# coding: unicode_escape\nimport torch\nx = 1 + \\\n2\ntorch.compile(x)\n"


def through_twins(sources, function=find_techniques):
    """The results in order, and the sources that were really analysed."""
    twins, analysed = Twins(), []

    def results():
        for key, source in twins.hold_back((str(n), source) for n, source in enumerate(sources)):
            analysed.append(source)
            yield key, function(source)

    return [result for _, result in sorted(twins.complete(results()))], analysed


def test_a_twin_is_not_analysed_again():
    windows, other = UNIX.replace(b"\n", b"\r\n"), b"\n" + UNIX
    sources = [UNIX, windows, other, other.replace(b"\n", b"\r\n")]
    assert through_twins(sources) == (list(map(find_techniques, sources)), [UNIX, other])


@pytest.mark.parametrize(
    "sources",
    [
        [UNIX.replace(b"\n", b"\r\n"), UNIX.replace(b"\n", b"\r\r\n")],
        [ESCAPING, ESCAPING.replace(b"\n", b"\r\n")],
    ],
)
def test_line_endings_that_change_the_findings_make_no_twin(sources):
    first, second = map(find_techniques, sources)
    assert first != second
    assert through_twins(sources)[0] == [first, second]


def test_a_failure_is_not_passed_on():
    sources = [UNIX, UNIX.replace(b"\n", b"\r\n")]
    assert through_twins(sources, lambda _: Failure("no memory"))[1] == sources


def test_each_twin_gets_a_report_from_the_workers():
    sources = {f"{n}.py": UNIX.replace(b"\n", b"\r\n" if n % 2 else b"\n") for n in range(6)}
    found = [(file.path, file.techniques) for file in analyze_sources(sources)]
    assert found == [(path, find_techniques(UNIX).techniques) for path in sources]
