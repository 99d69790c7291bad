"""What each status and decision means to a reviewer, and what to do about it."""

from collections.abc import Iterable

from mirror.values.licenses import LicenseStatus

# The most pressing first.
STATUSES: dict[str, str] = {
    LicenseStatus.CONFLICT: "the licence statements contradict each other",
    LicenseStatus.RESTRICTED: "the source is under custom terms",
    LicenseStatus.REVIEW: "a person has to look at the wording or the copied code",
    LicenseStatus.PARTIAL: "only a part of the source has a licence",
    LicenseStatus.UNKNOWN: "no grant from the author is known",
    LicenseStatus.CURATED: "a person has settled the licence",
    LicenseStatus.CONCLUDED: "the statements found give one answer",
}
DECISIONS = {
    "denied": "no: the policy denies a licence that applies",
    "review": "not yet: something has to be settled first",
    "allowed": "yes, with the duties listed for each",
}

_ASK = "Unknown grant: ask the author, and record the answer with `mirror curate ID`."
_BY_REASON = {
    "LICENSE_DENIED": "Denied licence: leave the code out, or get other terms from its owner.",
    "DATASET_TERMS_DENIED": "Denied dataset: get the code from its author instead.",
    "LICENSE_NOT_LISTED": "Unlisted licence: read it, and add it to the policy's allow or deny.",
    "DATASET_TERMS_NOT_ACCEPTED": (
        "Dataset terms: read them, and if you can meet them, name them in the policy's "
        "accept_dataset_terms."
    ),
    "TRAINING_TERMS_NOT_ACCEPTED": (
        "Training: if your model's terms will carry Attachment A, name the dataset's terms in "
        "a policy's accept_dataset_terms."
    ),
    "NO_FILE_GRANT": "No grant in the file: have the author confirm it, then `mirror curate ID`.",
    "PROVENANCE_INCOMPLETE": "Incomplete analysis: run `mirror analyze`.",
    "CURATION_STALE": "Stale conclusion: see what changed in `mirror show ID`, and curate again.",
    "EXPORT_DISAGREES": (
        "Doubted by its export: read that row's license.explanation, then `mirror curate ID`."
    ),
    "UPSTREAM_NOTICE_MISSING": (
        "Missing notice: check the match in `mirror show ID`. `mirror vendor ID DIR` writes the "
        "notice that is owed."
    ),
    "PARENT_UNLICENSED": "Copied submission: ask the earlier author too; `mirror show ID` has who.",
    "SOURCE_NOT_READ": "No source: import a row that has the code.",
}
_BY_STATUS: dict[str, str] = {
    LicenseStatus.CONFLICT: "Conflict: ask the author which terms hold, then `mirror curate ID`.",
    LicenseStatus.RESTRICTED: "Custom terms: read them before any use.",
    LicenseStatus.REVIEW: "Review: read the lines cited, then `mirror curate ID`.",
    LicenseStatus.PARTIAL: _ASK,
    LicenseStatus.UNKNOWN: _ASK,
    "allowed": "To use one: `mirror vendor ID DIR` writes it with the credits that are owed.",
}
#: These say only that the licence status has the next step.
_SEE_STATUS = ("GRANT_UNKNOWN", "LICENSE_UNSETTLED")


def next_steps(kinds: Iterable[tuple[str, str]]) -> list[str]:
    """For each pair of a status or decision and its deciding reason."""
    steps = (
        _BY_REASON.get(reason) or _BY_STATUS.get(word)
        for word, reason in sorted(kinds, key=lambda kind: kind[0] == "allowed")
        if reason not in _SEE_STATUS
    )
    return [*dict.fromkeys(filter(None, steps))]
