"""Reads how a kernel works from its source, without running it."""

import warnings

from mirror.analyzers.techniques.screening import Unreadable, parse
from mirror.values.techniques import TechniqueReport

__all__ = ["RULES_VERSION", "find_techniques"]

#: Raise this whenever the same bytes may give another report.
RULES_VERSION: int = 2


def find_techniques(source: bytes) -> TechniqueReport:
    """The techniques that live code uses. What cannot be read is a `problem`, never an error."""
    # LibCST is slow to import, and a command that only wants the version above never needs it.
    from mirror.analyzers.techniques.report import build_report

    with warnings.catch_warnings():
        # Python's parser warns about the submission's own style, such as invalid escapes.
        warnings.simplefilter("ignore")
        try:
            return build_report(*parse(source))
        except Unreadable as error:
            return TechniqueReport(problem=str(error))
