"""Reads how a kernel works from its source, without running it."""

import warnings

from mirror.analyzers.techniques.screening import Unreadable, screen
from mirror.values.techniques import TechniqueReport

__all__ = ["RULES_VERSION", "find_techniques"]

#: Raise this whenever the same bytes may give another report.
RULES_VERSION: int = 1


def find_techniques(source: bytes) -> TechniqueReport:
    """The techniques that live code uses. What cannot be read is a `problem`, never an error."""
    with warnings.catch_warnings():
        # Python's parser warns about the submission's own style, such as invalid escapes.
        warnings.simplefilter("ignore")
        try:
            screened = screen(source)
            if not screened.uses_triton:
                return TechniqueReport(problem=screened.unread)
            # LibCST is slow to import, and most files never need it.
            from mirror.analyzers.techniques.report import build_report

            return build_report(screened)
        except Unreadable as error:
            return TechniqueReport(problem=str(error))
