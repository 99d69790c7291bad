"""May this submission be shipped, or trained on? The worst reason decides, and all are kept."""

from collections.abc import Iterator
from typing import NamedTuple

from mirror.analyzers.licenses.expressions import conjunction
from mirror.compliance.choice import choose
from mirror.compliance.dossier import Dossier
from mirror.compliance.duties import KERNELBOT_TERMS_NAME, duties
from mirror.compliance.policy import Policy
from mirror.output.text import lines, listed
from mirror.results import PolicyVerdict
from mirror.values.licenses import (
    KERNELBOT_TERMS,
    NOASSERTION,
    Decision,
    LicenseStatus,
    LicenseVerdict,
    StatementKind,
    StatementScope,
    grants_in,
)
from mirror.values.provenance import Origin

_MOST_NAMED = 3
_GRANTED_BY = {"ROW_DECLARED": "row", "REPOSITORY_LICENSE": "repository"}


class _Reason(NamedTuple):
    decision: Decision
    code: str
    explanation: str


def decide(policy: Policy, dossier: Dossier) -> PolicyVerdict:
    reasons = _reasons(policy, dossier)
    decision, effective, licenses = reasons[0].decision, NOASSERTION, dossier.licenses
    if decision is Decision.ALLOWED and dossier.is_settled:
        chosen = choose(policy, dossier.license.concluded).licenses
        effective = conjunction(chosen)
        parts = (choose(policy, part).licenses for part, _ in _borrowed_licenses(dossier))
        licenses = sorted(chosen.union(*parts))
    return PolicyVerdict(
        decision=decision,
        use=policy.use,
        effective=effective,
        reasons=tuple(dict.fromkeys(reason.code for reason in reasons)),
        explanation=" ".join(dict.fromkeys(reason.explanation for reason in reasons)),
        duties=duties(dossier, licenses, policy.use),
    )


def decision_on(policy: Policy, dossier: Dossier) -> Decision:
    return _reasons(policy, dossier)[0].decision


def _reasons(policy: Policy, dossier: Dossier) -> list[_Reason]:
    """The worst first. Whatever a rule decides by must be among the `Terms` too."""
    rules = (_whole_source, _parts, _dataset_terms, _gaps)
    reasons = [reason for rule in rules for reason in rule(policy, dossier)]
    return sorted(reasons, key=lambda reason: -reason.decision.severity)


def _whole_source(policy: Policy, dossier: Dossier) -> Iterator[_Reason]:
    verdict = dossier.license
    if dossier.is_settled:
        yield _check_license(policy, verdict.concluded, "The source")
        if policy.require_file_grant and verdict.reasons[0] in _GRANTED_BY:
            only = _GRANTED_BY[verdict.reasons[0]]
            said = f"Only the {only} declares this licence, and the policy requires it in the file."
            yield _Reason(Decision.REVIEW, "NO_FILE_GRANT", said)
    elif _relies_on_dataset(policy, dossier) and not _others_code(dossier):
        said = "The author's grant is unknown, and the policy relies on the dataset's terms."
        yield _Reason(Decision.ALLOWED, "RELIES_ON_DATASET", said)
    else:
        if _relies_on_dataset(policy, dossier):
            named = listed([origin.target for origin in _others_code(dossier)], _MOST_NAMED)
            said = f"It holds code of {named}, so the policy cannot rely on the dataset's terms."
            yield _Reason(Decision.REVIEW, "HOLDS_OTHERS_CODE", said)
        yield _unsettled(verdict)
        stated = [(verdict.declared, "The row")] if verdict.declared != NOASSERTION else []
        for expression, grant in grants_in(verdict.statements):
            if grant.scope == StatementScope.FILE:
                stated.append((expression, f"The source ({lines([(grant.line, grant.end_line)])})"))
        # While the statements disagree, the source is denied only if every one of them is.
        checked = [_check_license(policy, expression, subject) for expression, subject in stated]
        if all(reason.decision is Decision.DENIED for reason in checked):
            yield from checked


def _parts(policy: Policy, dossier: Dossier) -> Iterator[_Reason]:
    if dossier.license.status is LicenseStatus.CURATED:
        return  # The reviewer saw these parts, or the curation would be stale.
    parts = [
        (expression, f"The part at {lines([(grant.line, grant.end_line)])}")
        for expression, grant in grants_in(dossier.license.statements)
        if grant.scope != StatementScope.FILE and not dossier.is_settled
    ]
    # Whoever accepts the dataset's terms has accepted them for the board's starter code too.
    accepted = dossier.dataset_license if _accepts_dataset(policy, dossier) else None
    parts += [
        part for part in _borrowed_licenses(dossier) if not part[0] == accepted == KERNELBOT_TERMS
    ]
    for part in parts:
        if (reason := _check_license(policy, *part)).decision is not Decision.ALLOWED:
            yield reason


def _dataset_terms(policy: Policy, dossier: Dossier) -> Iterator[_Reason]:
    terms, expression = dossier.license.dataset_terms, dossier.dataset_license
    if terms == NOASSERTION or _accepts_dataset(policy, dossier):
        return
    decision = choose(policy, expression).decision if expression else Decision.REVIEW
    if decision is Decision.DENIED:
        said = f"This copy came in a dataset under {terms}, which the policy denies."
        yield _Reason(decision, "DATASET_TERMS_DENIED", said)
    elif decision is Decision.REVIEW and terms != KERNELBOT_TERMS:
        said = f"This copy came in a dataset under {terms}, which the policy has not accepted."
        yield _Reason(decision, "DATASET_TERMS_NOT_ACCEPTED", said)
    elif decision is Decision.REVIEW and "train" in policy.use:
        said = (
            f"The dataset's {KERNELBOT_TERMS_NAME} allows training only under its Attachment A, "
            "whatever the file's licence, and the policy has not accepted that."
        )
        yield _Reason(decision, "TRAINING_TERMS_NOT_ACCEPTED", said)


def _gaps(_: Policy, dossier: Dossier) -> Iterator[_Reason]:
    if dossier.provenance.problem and dossier.submission.source:
        said = f"Copied code may have been missed: {dossier.provenance.problem}."
        yield _Reason(Decision.REVIEW, "PROVENANCE_INCOMPLETE", said)


def _check_license(policy: Policy, expression: str, subject: str) -> _Reason:
    choice = choose(policy, expression)
    code, verb = {
        Decision.ALLOWED: ("LICENSE_ALLOWED", "allows"),
        Decision.REVIEW: ("LICENSE_NOT_LISTED", "does not list"),
        Decision.DENIED: ("LICENSE_DENIED", "denies"),
    }[choice.decision]
    named = " and ".join(sorted(choice.blocking or choice.licenses))
    stance = f"which the policy {verb}" if named == expression else f"and the policy {verb} {named}"
    return _Reason(choice.decision, code, f"{subject} is under {expression}, {stance}.")


def _unsettled(verdict: LicenseVerdict) -> _Reason:
    unknown = verdict.status is LicenseStatus.UNKNOWN
    code = "GRANT_UNKNOWN" if unknown else "LICENSE_UNSETTLED"
    return _Reason(Decision.REVIEW, code, verdict.explanation)


def _borrowed_licenses(dossier: Dossier) -> Iterator[tuple[str, str]]:
    for origin in dossier.borrowed:
        if origin.license and origin.license != NOASSERTION:
            where = f"matched on {lines(origin.lines)}" if origin.lines else "which was taken down"
            yield origin.license, f"{origin.target}, {where},"


def _accepts_dataset(policy: Policy, dossier: Dossier) -> bool:
    terms = dossier.dataset_license or dossier.license.dataset_terms
    return terms != NOASSERTION and terms.lower() in map(str.lower, policy.accept_dataset_terms)


def _relies_on_dataset(policy: Policy, dossier: Dossier) -> bool:
    """Never for a source that says anything about rights."""
    verdict = dossier.license
    # Starter code makes a source `partial`, and a fork of it offers the dataset's own terms.
    harmless = {"DATASET_TERMS_ONLY", "PART_ONLY"}
    if verdict.candidate == KERNELBOT_TERMS:
        harmless = {"REPOSITORY_IN_DOUBT"}
    return (
        policy.rely_on_dataset_terms
        and _accepts_dataset(policy, dossier)
        and set(verdict.reasons) <= harmless
        and all(statement.kind == StatementKind.CAVEAT for statement in verdict.statements)
    )


def _others_code(dossier: Dossier) -> list[Origin]:
    return [origin for origin in dossier.borrowed if not origin.is_starter]
