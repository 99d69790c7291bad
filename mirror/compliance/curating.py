"""The curate workflow: one conclusion, recorded for several submissions or for none of them."""

from collections.abc import Iterable, Iterator, Sequence

from mirror.analyzers.licenses.expressions import normalise, terms
from mirror.audit.licenses import curate
from mirror.audit.provenance import Tracer
from mirror.compliance.dossier import Dossier
from mirror.compliance.holders import holder, lacks_own_line
from mirror.db.store import Store
from mirror.output.text import storable
from mirror.results import CurationReport, LeftOut, LicenseAudit
from mirror.values.curation import OTHER_TERMS, Conclusion
from mirror.values.errors import MirrorError
from mirror.values.licenses import NOASSERTION, LicenseStatus
from mirror.values.submissions import Submission

_UNNAMED_TERMS = {"UNRECOGNISED_TERMS", "EXPORT_DISAGREES", "PARENT_IN_DOUBT"}
_NOTHING_TO_OVERRULE = (LicenseStatus.UNKNOWN, LicenseStatus.CURATED)


def read_conclusion(
    license: str, reviewer: str, grounds: str, copyright: str | Sequence[str] | None
) -> Conclusion:
    expression = NOASSERTION if license.strip().upper() == NOASSERTION else normalise(license)
    if expression is None:
        raise MirrorError(
            f"{license!r} is not an SPDX expression. Give one such as MIT, "
            "'MIT AND BSD-3-Clause' or LicenseRef-YourName."
        )
    if not (reviewer.strip() and grounds.strip()):
        raise MirrorError("To conclude a licence, give both the reviewer's name and the grounds.")
    given = [copyright] if isinstance(copyright, str) else copyright or ()
    lines = "\n".join(dict.fromkeys(_copyright_lines(given)))
    if lines and expression == NOASSERTION:
        raise MirrorError("NOASSERTION withdraws a conclusion, so it takes no copyright line.")
    return Conclusion(expression, storable(reviewer), storable(grounds), lines or None)


def curate_several(
    store: Store, submissions: Iterable[Submission], conclusion: Conclusion, *, are_named: bool
) -> CurationReport:
    """Only a submission that the reviewer named can have a licence of its own overruled."""
    tracer = Tracer(store)
    chosen: list[Dossier] = []
    left_out = []
    for submission in submissions:
        dossier = Dossier.of(tracer, submission)
        if refusal := None if are_named else _refusal(dossier, conclusion.license):
            left_out.append(refusal)
        else:
            chosen.append(dossier)
    # A source's evidence includes the licence of what it copied. So that is curated first, or
    # the copy's curation would be stale at once.
    in_order = sorted(
        (dossier.submission for dossier in chosen), key=lambda one: store.lineage.holder(one.id)
    )
    tracer = Tracer(store)
    with store.curations.together():
        curations = {
            submission.id: curate(
                store, submission, tracer.trace(submission, own_work=False).origins, conclusion
            )
            for submission in in_order
        }
    tracer = Tracer(store)
    after = (Dossier.of(tracer, dossier.submission) for dossier in chosen)
    return CurationReport(
        curations=tuple(curations[dossier.submission.id] for dossier in chosen),
        overruled=tuple(
            LicenseAudit(dossier.submission.id, dossier.license)
            for dossier in chosen
            if dossier.license.status not in _NOTHING_TO_OVERRULE
            and conclusion.license != NOASSERTION
        ),
        without_copyright=tuple(
            dossier.submission.id for dossier in after if lacks_own_line(dossier)
        ),
        left_out=tuple(left_out),
    )


def _refusal(dossier: Dossier, expression: str) -> LeftOut | None:
    name = dossier.submission.id
    if dossier.submission.source is None:
        return LeftOut(name, "NO_SOURCE", "It has no source.")
    if expression == NOASSERTION:
        has_one = dossier.license.reasons[0] in ("CURATED", "CURATION_STALE")
        return None if has_one else LeftOut(name, "NOT_CURATED", "It has no curation to withdraw.")
    if others := sorted(set(dossier.licenses) - terms(expression)):
        said = f"The audit names {' and '.join(others)} for it. To overrule that, give its id."
        return LeftOut(name, OTHER_TERMS, said)
    if not dossier.is_settled and _UNNAMED_TERMS & set(dossier.license.reasons):
        said = "It may be under terms that the audit cannot name. To overrule them, give its id."
        return LeftOut(name, OTHER_TERMS, said)
    return None


def _copyright_lines(given: Iterable[str]) -> Iterator[str]:
    for text in given:
        # An empty value is refused, since it is most often a shell variable that is not set.
        for line in [storable(line) for line in text.splitlines() if line.strip()] or [""]:
            if not holder(line):
                raise MirrorError(
                    f"{line!r} names no copyright holder. "
                    "Give a line such as 'Copyright (c) 2026 Example Org'."
                )
            is_whole = any(sign in line.lower() for sign in ("copyright", "(c)", "©"))
            yield line if is_whole else f"Copyright {line}"
