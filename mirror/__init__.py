"""Mirror GPU kernel submissions, audit their licences and re-run them in a sandbox."""

from importlib import import_module
from typing import TYPE_CHECKING

from mirror.values.errors import CannotRunError, MirrorError

if TYPE_CHECKING:
    from mirror.api import Mirror
    from mirror.reports import ImportReport, LicenseAudit, SubmissionReport, Summary

__all__ = [
    "CannotRunError",
    "ImportReport",
    "LicenseAudit",
    "Mirror",
    "MirrorError",
    "SubmissionReport",
    "Summary",
]


def __getattr__(name: str) -> object:
    # Loaded on first use: workers and the sandbox import this package, and need none of the store.
    if name in __all__:
        return getattr(import_module("mirror.api" if name == "Mirror" else "mirror.reports"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
