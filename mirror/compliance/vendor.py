"""The vendor workflow: write sources to a folder, with one notice and their licence texts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from mirror.audit.provenance import Tracer
from mirror.compliance.decision import decide
from mirror.compliance.dossier import Dossier
from mirror.compliance.file_names import folder_names, source_name
from mirror.compliance.holders import missing_lines
from mirror.compliance.notice import Shipped, license_files, notice, warning
from mirror.compliance.policy import Policy
from mirror.compliance.stand_ins import stand_ins, unmet_imports
from mirror.output.staging import create_files
from mirror.results import BundleReport, LeftOut, PolicyVerdict, VendorReport
from mirror.values.errors import MirrorError
from mirror.values.licenses import Decision
from mirror.values.submissions import Submission


def vendor_one(
    tracer: Tracer, submission: Submission, folder: Path, policy: Policy | None
) -> VendorReport:
    """Nothing is written unless `policy`, if there is one, allows the submission."""
    require_kernel(submission)
    dossier = Dossier.in_full(tracer, submission)
    verdict = decide(policy, dossier) if policy else None
    if verdict and verdict.decision is not Decision.ALLOWED:
        said = f"Nothing was written, since the policy does not allow it. {verdict.explanation}"
        return VendorReport(submission.id, (), dossier.license, said, policy=verdict)
    kernel = _prepare(tracer, dossier, "")
    return _report(kernel, _write([kernel], folder, "submission.spdx.json"), verdict)


def vendor_several(
    tracer: Tracer,
    submissions: Iterable[Submission],
    folder: Path,
    policy: Policy | None,
    passed_over: Iterable[Submission] = (),
) -> BundleReport:
    """What `policy` does not allow is left out. With none, `permissive` only warns.

    `passed_over` are those that the policy may have kept out of the selection already.
    """
    from mirror.compliance.spdx.writing import MAX_SUBMISSIONS

    rules = policy or Policy.load("permissive")
    taken: list[tuple[Dossier, PolicyVerdict]] = []
    left_out: dict[str, LeftOut] = {}
    for submission in submissions:
        verdict = decide(rules, dossier := Dossier.in_full(tracer, submission))
        if refusal := _refusal(submission, verdict if policy else None):
            left_out[submission.id] = refusal
        elif len(taken) < MAX_SUBMISSIONS:
            taken.append((dossier, verdict))
        else:
            raise MirrorError(
                f"One folder takes at most {MAX_SUBMISSIONS:,} kernels. Select fewer."
            )
    names = [dossier.submission.id for dossier, _ in taken]
    seen = {*names, *left_out}
    for submission in (other for other in passed_over if other.id not in seen):
        if refusal := _refusal(submission, decide(rules, Dossier.of(tracer, submission))):
            left_out[submission.id] = refusal

    kernels = [
        _with_decision(_prepare(tracer, dossier, f"{name}/"), verdict)
        for (dossier, verdict), name in zip(taken, folder_names(names), strict=True)
    ]
    files = _write(kernels, folder, "bundle.spdx.json") if kernels else ()
    reports = (
        _report(kernel, (*kernel.stand_ins, kernel.path), verdict)
        for kernel, (_, verdict) in zip(kernels, taken, strict=True)
    )
    return BundleReport(files, tuple(reports), tuple(left_out.values()))


def require_kernel(submission: Submission) -> None:
    name = submission.id
    if submission.section and submission.source:
        raise MirrorError(f"{name} is a benchmark report. Get it with `mirror source {name}`.")
    if submission.source is None:
        raise MirrorError(f"{name} cannot be vendored: {submission.why_no_source}.")


def _refusal(submission: Submission, verdict: PolicyVerdict | None) -> LeftOut | None:
    if not submission.has_kernel:
        return LeftOut(submission.id, "NO_SOURCE", f"{submission.why_no_source.capitalize()}.")
    if verdict and verdict.decision is not Decision.ALLOWED:
        return LeftOut(submission.id, verdict.reasons[0], verdict.explanation)
    return None


def _prepare(tracer: Tracer, dossier: Dossier, prefix: str) -> Shipped:
    assert dossier.submission.source
    source = tracer.store.sources.read(dossier.submission.source.digest)
    name = source_name(dossier, source)
    ours = stand_ins(dossier.submission.board, name, source)
    warnings = (warning(dossier), *missing_lines(dossier), *unmet_imports(name, source))
    return Shipped(
        dossier=dossier,
        source=source,
        path=prefix + name,
        stand_ins={prefix + file: text for file, text in ours.items()},
        warnings=tuple(filter(None, warnings)),
    )


def _with_decision(kernel: Shipped, verdict: PolicyVerdict) -> Shipped:
    if verdict.decision is Decision.ALLOWED:
        return kernel
    said = f"The policy `permissive` does not allow it: {verdict.decision} ({verdict.reasons[0]})."
    return replace(kernel, warnings=(said, *kernel.warnings))


def _report(kernel: Shipped, files: tuple[str, ...], verdict: PolicyVerdict | None) -> VendorReport:
    dossier, said = kernel.dossier, " ".join(kernel.warnings) or None
    return VendorReport(
        *(dossier.submission.id, files, dossier.license, said),
        source=kernel.path,
        copyrights=dossier.copyrights,
        policy=verdict,
    )


def _write(kernels: Sequence[Shipped], folder: Path, document_name: str) -> tuple[str, ...]:
    from mirror.compliance.spdx import vendored_document

    texts = {
        "NOTICE": notice(kernels),
        **license_files(kernels),
        document_name: vendored_document(kernels),
        **{path: text for kernel in kernels for path, text in kernel.stand_ins.items()},
    }
    # The sources come last, so that none is ever there without its notice.
    contents = {name: text.encode() for name, text in texts.items()}
    contents |= {kernel.path: kernel.source for kernel in kernels}
    create_files(contents, folder)
    return tuple(contents)
