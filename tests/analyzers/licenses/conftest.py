import json
from pathlib import Path

import pytest

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.values.licenses import KERNELBOT_TERMS

LINES = (Path(__file__).parent / "licence-cases.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["name"]: case for case in map(json.loads, LINES)}


@pytest.fixture(params=CASES, scope="session")
def case(request):
    """Each of the model-labelled cases."""
    return CASES[request.param]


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
