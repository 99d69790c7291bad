"""A submission in the shape of KernelIndex's reply. What we add is under `mirror…` names."""

import re
from typing import Any

from mirror.api import Mirror
from mirror.compliance.duties import KERNELBOT_URL, dataset_credit
from mirror.identity.boards import operation
from mirror.identity.ids import KERNELBOT, own_name
from mirror.ranking.labels import board_label
from mirror.results import Measurement, SubmissionReport
from mirror.values.evidence import Level
from mirror.values.gpus import find_gpu
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION
from mirror.verify.grounds import grounds
from mirror.web.browser import Browser

_Json = dict[str, Any]

# Its `verified` means a run on KernelIndex's own machines, which none of ours is.
_LEVELS = {
    Level.REPORTED: "reported",
    Level.CHECKED: "reported",
    Level.REPRODUCED: "reproducible",
    Level.REPLICATED: "replicated",
}
_NATIVE_SUFFIXES = (".cu", ".cuh", ".cpp", ".hip")


def reply(
    mirror: Mirror, browser: Browser, report: SubmissionReport, *, with_source: bool
) -> _Json:
    reported = (time for time in report.measurements if time.origin == "reported")
    times = [time for time in reported if time.passed is not False]
    times = [time for time in times if time.case is None] or times
    times.sort(key=lambda time: (time.impossible, time.rank is None, time.seconds))
    products = sorted({time.gpu for time in times if time.gpu})
    file_name = report.source and report.source.file_name
    return {
        "illustrative": False,
        "implementation": {
            **_name(report),
            "id": report.id,
            "digest": report.revision_digest or "",
            "revision": _revision(report),
            "supersededById": None,
        },
        "project": _project(report) | {"repositoryUrl": None},
        "usage": {"install": None, "invocationExample": None, "requirements": []},
        "interface": {
            "language": _language(report),
            "framework": None,
            "symbol": None,
            "sourcePath": file_name,
        },
        "support": {
            "hardware": products,
            "architectures": sorted({*filter(None, map(_architecture, products))}),
            "dtypes": operation(report.board).dtypes,
            "layouts": [],
            "axes": [],
        },
        "source": {
            "available": report.source is not None,
            "url": None,
            "commit": None,
            "treeDigest": None,
            "mirrorDigest": report.source and report.source.digest,
        },
        "license": _license(report) | {"evidencePath": None, "mirrorStatus": report.license.status},
        "trust": {
            **_evidence(report.evidence),
            "summary": " ".join(grounds(report)),
            "mirrorDisputed": report.disputed,
            "mirrorBoardVerdict": report.board_verdict,
            "mirrorBoardStatus": report.board_status,
        },
        "standing": {"records": sum(time.rank == 1 for time in times)},
        "bestResults": [_result(report, time) for time in times],
        "limitations": [*filter(None, [report.analysis_problem])],
        "provenance": {
            "source": {
                "name": report.origin,
                "kind": "leaderboard" if report.origin == KERNELBOT else "collection",
                "url": KERNELBOT_URL if report.origin == KERNELBOT else None,
                "license": _known(report.license.dataset_terms),
                "externalId": None,
                "observedAt": report.submitted,
            },
            "authors": [*filter(None, [report.author])],
            "importedAt": report.imported,
        },
        "sourceCode": report.source and _source_code(mirror, report, with_source),
    }


def _result(report: SubmissionReport, time: Measurement) -> _Json:
    return {
        "runId": None,
        "implementation": _name(report),
        "install": None,
        "project": _project(report),
        "revision": _revision(report),
        "operation": {"name": report.board, "slug": report.board},
        "workloadSummary": time.case or "the board's score",
        "hardware": {"model": time.gpu or "unknown", "architecture": _architecture(time.gpu)},
        "framework": None,
        "language": _language(report),
        "primary": {
            "metric": "latency" if time.case else "score",
            "unit": "ns",
            "statistic": "mean" if time.samples else "unspecified",
            "value": float(f"{time.seconds * 1e9:.15g}"),
            "sampleCount": time.samples,
            "uncertainty": None,
        },
        "solScore": None,
        "baseline": False,
        **_evidence(time.evidence or Level.REPORTED),
        "match": "exact",
        "mismatches": [],
        "rank": time.rank,
        "tiedWithPrevious": False,
        "cohortSize": time.of,
        "sourceAvailable": report.source is not None,
        "installable": False,
        "license": _license(report),
        "lastTestedAt": report.submitted,
        "indexedAt": report.imported,
        "stale": False,
        "disputed": time.disputed,
        "caveats": _caveats(time),
        "attestations": 0,
        "mirrorLeftOut": board_label(time) and (time.board_status or time.board_verdict),
    }


def _caveats(time: Measurement) -> list[str]:
    impossible = ["This time is shorter than the GPU's memory allows."] * time.impossible
    return [*impossible, *filter(None, [board_label(time) and time.board_reason, time.rank_caveat])]


def _source_code(mirror: Mirror, report: SubmissionReport, with_source: bool) -> _Json:
    terms = report.license.dataset_terms
    found: _Json = {
        "fileName": report.source and report.source.file_name,
        "language": _language(report),
        "license": _known(terms),
        "attribution": {
            "text": " ".join(dataset_credit(report.origin, terms)),
            "url": KERNELBOT_URL if terms == KERNELBOT_TERMS else None,
        },
    }
    if with_source:
        found["content"] = mirror.source(report.id).decode(errors="replace")
        found["diff"] = _diff(mirror, report)
    return found


def _diff(mirror: Mirror, report: SubmissionReport) -> _Json | None:
    hunks = mirror.diff(report.id).hunks if report.previous else ()
    lines = [{"kind": line.kind, "text": line.text} for hunk in hunks for line in hunk.lines]
    named = {"previousSlug": report.previous, "previousName": report.previous}
    return named | {"lines": lines} if lines else None


def _evidence(level: Level) -> _Json:
    return {"evidence": _LEVELS[level], "mirrorEvidence": level}


def _name(report: SubmissionReport) -> _Json:
    name = own_name(report.id, report.board)
    is_number = re.fullmatch(r"[0-9]+|[0-9a-f]{12}", name)
    return {"name": f"submission {name}" if is_number else name, "slug": report.id}


def _revision(report: SubmissionReport) -> str | None:
    return f"submission-{report.id.rpartition('-')[2]}" if report.origin == KERNELBOT else None


def _project(report: SubmissionReport) -> _Json:
    return {"name": report.author or report.origin, "slug": report.author or report.origin}


def _license(report: SubmissionReport) -> _Json:
    verdict = report.license
    return {"declared": _known(verdict.declared), "concluded": _known(verdict.concluded)}


def _known(expression: str) -> str | None:
    return None if expression == NOASSERTION else expression


def _architecture(product: str | None) -> str | None:
    gpu = find_gpu(product or "")
    return gpu.architecture if gpu else None


def _language(report: SubmissionReport) -> str:
    file_name = (report.source and report.source.file_name) or ""
    if file_name.lower().endswith(_NATIVE_SUFFIXES):
        return "cpp"
    return "python" if file_name.endswith(".py") or report.origin == KERNELBOT else "text"
