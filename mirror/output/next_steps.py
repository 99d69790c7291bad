"""What each status and decision means to a reviewer, and what to do about it."""

from collections.abc import Collection, Iterable

from mirror.values.licenses import LicenseStatus

# The most pressing first.
STATUSES: dict[str, str] = {
    LicenseStatus.CONFLICT: "the licence statements contradict each other",
    LicenseStatus.RESTRICTED: "the source is under custom terms",
    LicenseStatus.REVIEW: "a person needs to review the licence wording or the copied code",
    LicenseStatus.PARTIAL: "only a part of the source has a licence",
    LicenseStatus.UNKNOWN: "the author is not known to have granted a licence",
    LicenseStatus.CURATED: "a reviewer has settled the licence",
    LicenseStatus.CONCLUDED: "the licence statements that were found agree",
}
DECISIONS = {
    "denied": "no: the policy denies a licence that applies",
    "review": "not yet: something has to be settled first",
    "allowed": "yes, if you meet the duties listed for each",
}
UNLISTED_CLAIMS = (
    "This audit runs no kernel, so a time or speed-up that it does not list may still be false."
)

_ASK = "Unknown licence: ask the author, and record the answer with `mirror curate ID`."
_BY_REASON = {
    "LICENSE_DENIED": "Denied licence: leave the code out, or get other terms from its owner.",
    "DATASET_TERMS_DENIED": "Denied dataset terms: get the code from its author instead.",
    "LICENSE_NOT_LISTED": "Unlisted licence: read it, then add it to a policy's allow or deny.",
    "DATASET_TERMS_NOT_ACCEPTED": (
        "Dataset terms: read them, and if you can meet them, name them in the policy's "
        "accept_dataset_terms."
    ),
    "TRAINING_TERMS_NOT_ACCEPTED": (
        "Training: if your model's licence will include Attachment A of the dataset's terms, "
        "name those terms in a policy's accept_dataset_terms."
    ),
    "NO_FILE_GRANT": "No licence in the file: ask the author to confirm, then `mirror curate ID`.",
    "PROVENANCE_INCOMPLETE": "Incomplete analysis: run `mirror analyze`.",
    "CURATION_STALE": "Stale conclusion: see what changed in `mirror show ID`, and curate again.",
    "EXPORT_DISAGREES": (
        "Imported with a licence in doubt: read license.explanation in the export that it came "
        "from, then `mirror curate ID`."
    ),
    "UPSTREAM_NOTICE_MISSING": (
        "Missing notice: check the match in `mirror show ID`. `mirror vendor ID DIR` writes the "
        "required notice."
    ),
    "PARENT_UNLICENSED": "Copied code: also ask the earlier author, whom `mirror show ID` names.",
    "PARENT_IN_DOUBT": "Inherited doubt: settle the earlier source, which settles its copies.",
    "REPOSITORY_IN_DOUBT": (
        "Repository's licence: check that it covers the files, then `mirror curate` them."
    ),
    "HOLDS_OTHERS_CODE": "Copied code: ask the earlier author, whom `mirror show ID` names.",
}
#: The remedy for SOURCE_NOT_READ, by its cause.
_BY_CAUSE = {
    "damaged": "Damaged source: run `mirror repair PATH`, with a file or a backup that has it.",
    "not_analyzed": "Source not analysed: run `mirror analyze`.",
    "no_source": "No source: import a row that has the code.",
    "taken_down": "Taken down: the source cannot be used, and no import restores it.",
}
_BY_STATUS: dict[str, str] = {
    LicenseStatus.CONFLICT: "Conflict: ask the author which terms apply, then `mirror curate ID`.",
    LicenseStatus.RESTRICTED: "Custom terms: read them before any use.",
    LicenseStatus.REVIEW: "Review: read the cited lines, then `mirror curate ID`.",
    LicenseStatus.PARTIAL: _ASK,
    LicenseStatus.UNKNOWN: _ASK,
    "allowed": "To use a submission: `mirror vendor ID DIR` copies it with its required credits.",
}
#: For these reasons, the next step is the one for the licence status.
_SEE_STATUS = ("GRANT_UNKNOWN", "LICENSE_UNSETTLED")
NOT_READ = "SOURCE_NOT_READ"


def next_steps(kinds: Iterable[tuple[str, str]], unread: Collection[str]) -> list[str]:
    """The advice for each cause of an `unread` source, and for each status or decision and its
    main reason, without repeats.
    """
    remedies = [step for cause, step in _BY_CAUSE.items() if cause in unread]
    steps = (
        _BY_REASON.get(reason) or _BY_STATUS.get(word)
        for word, reason in sorted(kinds, key=lambda kind: kind[0] == "allowed")
        if reason not in (*_SEE_STATUS, NOT_READ)
    )
    return [*remedies, *dict.fromkeys(filter(None, steps))]
