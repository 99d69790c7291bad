import json
from pathlib import Path

import pytest

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.values.licenses import KERNELBOT_TERMS


def load_cases(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return {case["name"]: case for case in map(json.loads, lines)}


CASES = load_cases("licence-cases.jsonl")
SECOND_CASES = load_cases("licence-cases-2.jsonl")


@pytest.fixture(params=CASES, scope="session")
def case(request):
    """Each of the model-labelled cases."""
    return CASES[request.param]


@pytest.fixture(params=SECOND_CASES, scope="session")
def second_case(request):
    return SECOND_CASES[request.param]


@pytest.fixture(scope="session")
def sources():
    """The cases' sources by name, for tests that alter a standard text."""
    return {name: case["source"] for name, case in CASES.items()}


@pytest.fixture(scope="session")
def audit():
    def run(source, declared=None):
        content = source if isinstance(source, bytes) else source.encode()
        return reconcile(declared, find_statements(content), KERNELBOT_TERMS)

    return run
