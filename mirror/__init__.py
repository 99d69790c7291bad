"""Mirror GPU kernel submissions, audit their licences and re-run them in a sandbox."""

from importlib import import_module
from typing import TYPE_CHECKING

from mirror.values.errors import CannotRunError, MirrorError

if TYPE_CHECKING:
    from mirror.api import Mirror
    from mirror.compliance.policy import Policy
    from mirror.query.selection import Selection
    from mirror.results import (
        AnalysisReport,
        BatchReport,
        BoardSummary,
        BundleReport,
        CheatAudit,
        ClaimAudit,
        Comparison,
        CurationReport,
        Diagnosis,
        ExportReport,
        FileAnalysis,
        GradingSummary,
        ImportReport,
        IntegrityAudit,
        LicenseAudit,
        PolicyAudit,
        ProvenanceAudit,
        PublishReport,
        RepairReport,
        SubmissionReport,
        Summary,
        TakedownReport,
        ToolchainChange,
        UpstreamReport,
        VendorReport,
        Verification,
    )
    from mirror.values.curation import Curation
    from mirror.values.orders import Fleet, RunOptions
    from mirror.values.receipts import Key
    from mirror.values.references import Reference
    from mirror.verify.doctor import diagnose
    from mirror.verify.grader import Grader
    from mirror.verify.speedups import summarize
    from mirror.verify.toolchains import compare_toolchains

__all__ = [
    "AnalysisReport",
    "BatchReport",
    "BoardSummary",
    "BundleReport",
    "CannotRunError",
    "CheatAudit",
    "ClaimAudit",
    "Comparison",
    "Curation",
    "CurationReport",
    "Diagnosis",
    "ExportReport",
    "FileAnalysis",
    "Fleet",
    "Grader",
    "GradingSummary",
    "ImportReport",
    "IntegrityAudit",
    "Key",
    "LicenseAudit",
    "Mirror",
    "MirrorError",
    "Policy",
    "PolicyAudit",
    "ProvenanceAudit",
    "PublishReport",
    "Reference",
    "RepairReport",
    "RunOptions",
    "Selection",
    "SubmissionReport",
    "Summary",
    "TakedownReport",
    "ToolchainChange",
    "UpstreamReport",
    "VendorReport",
    "Verification",
    "compare_toolchains",
    "diagnose",
    "summarize",
]

_MODULES = {
    "Curation": "values.curation",
    "Fleet": "values.orders",
    "Grader": "verify.grader",
    "Key": "values.receipts",
    "Mirror": "api",
    "Policy": "compliance.policy",
    "Reference": "values.references",
    "RunOptions": "values.orders",
    "Selection": "query.selection",
    "compare_toolchains": "verify.toolchains",
    "diagnose": "verify.doctor",
    "summarize": "verify.speedups",
}


def __getattr__(name: str) -> object:
    # Loaded on first use: workers and the sandbox import this package, and need none of the store.
    if name in __all__:
        return getattr(import_module(f"mirror.{_MODULES.get(name, 'results')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
