"""What the API returns. The commands' JSON has the same fields under the same names."""

from mirror.results.analysis import AnalysisReport, FileAnalysis
from mirror.results.audit import (
    CheatAudit,
    ClaimAudit,
    IntegrityAudit,
    LicenseAudit,
    ProvenanceAudit,
    Relative,
    TakedownReport,
    UpstreamReport,
)
from mirror.results.compare import Comparison, DiffLine, Hunk, TechniqueChange, TimeChange
from mirror.results.compliance import (
    BundleReport,
    CurationReport,
    LeftOut,
    PolicyAudit,
    PolicyVerdict,
    VendorReport,
)
from mirror.results.doctor import BoardCheck, Check, Diagnosis
from mirror.results.export import Dropped, ExportReport
from mirror.results.ingest import ImportReport, Rejection, RepairReport
from mirror.results.publish import PublishReport
from mirror.results.submissions import (
    BoardSummary,
    ClaimedSpeedup,
    Measurement,
    SourceFile,
    SubmissionReport,
    Summary,
)
from mirror.results.verify import (
    BatchReport,
    CaseResult,
    GradingSummary,
    RunReport,
    Scores,
    Speedup,
    ToolchainChange,
    Verification,
)

__all__ = [
    "AnalysisReport",
    "BatchReport",
    "BoardCheck",
    "BoardSummary",
    "BundleReport",
    "CaseResult",
    "CheatAudit",
    "Check",
    "ClaimAudit",
    "ClaimedSpeedup",
    "Comparison",
    "CurationReport",
    "Diagnosis",
    "DiffLine",
    "Dropped",
    "ExportReport",
    "FileAnalysis",
    "GradingSummary",
    "Hunk",
    "ImportReport",
    "IntegrityAudit",
    "LeftOut",
    "LicenseAudit",
    "Measurement",
    "PolicyAudit",
    "PolicyVerdict",
    "ProvenanceAudit",
    "PublishReport",
    "Rejection",
    "Relative",
    "RepairReport",
    "RunReport",
    "Scores",
    "SourceFile",
    "Speedup",
    "SubmissionReport",
    "Summary",
    "TakedownReport",
    "TechniqueChange",
    "TimeChange",
    "ToolchainChange",
    "UpstreamReport",
    "VendorReport",
    "Verification",
]
