"""A problem that is given as its own code or definition, where a board is given by its name."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from mirror.values.submissions import Content

#: The one parameter of a problem's only case, which describes its inputs and changes nothing.
OWN_CASE = "inputs"
#: How the problem version of a run on a `Reference` starts.
VERSION_PREFIX = "reference-"


class Dialect(StrEnum):
    """Whose rule a Python problem is graded by. docs/grading.md has the differences."""

    KERNELBENCH = "kernelbench"
    #: Its tolerance until November 2025, which Sakana's archive used too.
    KERNELBENCH_V0 = "kernelbench-v0"
    KERNELBENCH_VERIFIED = "kernelbench-verified"
    KERNELBENCH_COM = "kernelbench.com"
    CUDA_L1 = "cuda-l1"
    KERNELBOOK = "kernelbook"


class Baseline(StrEnum):
    """How the problem's own code is run, for a speed-up to be measured against it."""

    EAGER = "eager"
    TF32 = "tf32"
    COMPILE = "compile"


@dataclass(frozen=True)
class Reference:
    #: For people, such as `19_ReLU`. Two problems may have the same.
    name: str
    #: A Python module with a `Model`, or JSON with a `definition` and its `workloads`.
    source: bytes
    #: None leaves it to the source. The solution never chooses it.
    dialect: Dialect | None = None
    #: The tensor files that a definition's workloads name, by their paths there.
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)

    @property
    def is_definition(self) -> bool:
        return self.source.startswith(b"{")

    @property
    def board(self) -> str:
        """It has the source's digest, since corpora change their problems and keep the names."""
        name = re.sub(r"[^a-z0-9]+", "_", self.name.lower()).strip("_")[:48] or "problem"
        return f"{name}-{Content.of(self.source).digest.removeprefix('sha256:')[:8]}"

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {path: Content.of(data).digest for path, data in self.files.items()}

    @cached_property
    def files_digest(self) -> str | None:
        return files_digest(self._digests)

    @property
    def version(self) -> str:
        """Of all that decides a verdict."""
        parts = [Content.of(self.source).digest, self.dialect, self._digests]
        facts = json.dumps(parts, sort_keys=True)
        return f"{VERSION_PREFIX}{hashlib.sha256(facts.encode()).hexdigest()[:12]}"


def files_digest(digests: Mapping[str, str]) -> str | None:
    """One digest for a problem's files, from the digest at each path. None if it has no files."""
    return Content.of(json.dumps(sorted(digests.items())).encode()).digest if digests else None
