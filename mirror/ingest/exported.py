"""What an export's word counts for. It can add a doubt at any time, and never remove one."""

from collections.abc import Collection
from dataclasses import replace

from mirror.audit.licenses import IN_DOUBT
from mirror.audit.provenance import Tracer
from mirror.readers.records import Record
from mirror.values.licenses import NOASSERTION, LicenseStatus
from mirror.values.submissions import Copy, Submission

_UNCONFIRMED = "only an export says so, and this store has other evidence"


def with_stricter_verdict(merged: Submission, *rows: Submission) -> Submission:
    """`merged`, with what the exports behind `rows` said of it. Their order makes no difference."""
    said = {(row.exported_status, row.exported_license) for row in rows if row.exported_status}
    said = {verdict for verdict in said if verdict[0] != LicenseStatus.UNKNOWN} or said
    if len(said) > 1:
        statuses, licenses = {status for status, _ in said}, {license for _, license in said}
        doubts = [doubt.value for doubt in IN_DOUBT if doubt in statuses]
        if doubts or len(licenses) > 1:
            said = {(doubts[0] if doubts else LicenseStatus.REVIEW.value, NOASSERTION)}
    status, license = min(said, key=str, default=(None, None))
    if (merged.exported_status, merged.exported_license) == (status, license):
        return merged
    return replace(merged, exported_status=status, exported_license=license)


def without_known_verdict(record: Record, stored: Submission, tracer: Tracer) -> Record:
    """Leave out a verdict that this store reaches too, so that its own export changes nothing."""
    status, license = record.submission.exported_status, record.submission.exported_license
    if status is None or stored.source is None:
        return record
    if status != LicenseStatus.UNKNOWN:
        ours = tracer.license(stored)
        # A doubt on other grounds must outlast ours.
        is_same = status not in IN_DOUBT or ours.explanation == record.exported_explanation
        if not (is_same and (ours.status, ours.concluded) == (status, license)):
            return record
    bare = replace(record.submission, exported_status=None, exported_license=None)
    return replace(record, submission=bare)


def unconfirmed(copy: Copy, held: Collection[Copy]) -> Copy:
    """An export's copy may fill a gap, as a `license` cell may, but settles nothing else."""
    licensed = [other for other in held if other.license]
    agrees = any((other.license, other.license_doubt) == (copy.license, None) for other in licensed)
    if copy.license and not copy.license_doubt and licensed and not agrees:
        return replace(copy, license_doubt=_UNCONFIRMED)
    return copy
