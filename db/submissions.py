"""Submissions, their claims and their digests."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from operator import itemgetter

import msgspec

from mirror.db.connection import SOURCE_ID, Connection, Row, timestamp
from mirror.db.sources import HISTORY_ORDER, PROBLEMS, Sources, author_of, history_of
from mirror.values.boards import UNKNOWN_BOARD
from mirror.values.claims import Claim
from mirror.values.errors import UnknownReferenceError
from mirror.values.submissions import Content, Copy, Known, Listing, Revision, Submission, Update

_SELECT = (
    "SELECT submissions.*, digest, size FROM submissions"
    " LEFT JOIN sources ON sources.id = source_id"
)
# Lists the origins by skipping through the index, so that the same index can then find a board.
ORIGINS = (
    "WITH RECURSIVE origins (name) AS (SELECT min(origin) FROM submissions UNION ALL"
    " SELECT (SELECT min(origin) FROM submissions WHERE origin > name) FROM origins"
    " WHERE name NOT NULL) SELECT name FROM origins"
)
_NUMBER = re.compile(r"[0-9]{1,19}")
_DIGEST_PREFIX = re.compile(r"(?:sha256:)?([0-9a-f]{12,64})")
_FILE_ID = re.compile(r"(.+)-([0-9a-f]{12})")
_MOST_NAMED = 10
# The path of a copy on the Hub is that of a whole dataset.
_IS_FILE = "path != '' AND location NOT LIKE 'hf://%'"
_FORMER_DIGEST = "an earlier release of mirror did not know its GPU"
_NEWER_LISTING = (
    "ON CONFLICT (submission_id, digest) DO UPDATE SET"
    " content_digest = excluded.content_digest, content_size = excluded.content_size, searched = 0"
)


class Submissions:
    def __init__(self, connection: Connection, sources: Sources) -> None:
        self._connection = connection
        self._sources = sources
        self._unsaved: tuple[AbstractContextManager[None], list[Row], list[Update]] | None = None

    def __iter__(self) -> Iterator[Submission]:
        sql = f"{_SELECT} ORDER BY origin, board, number"
        return map(submission_from_row, self._connection.query(sql))

    def sections(self) -> Iterator[Submission]:
        """The submissions that are tables of benchmark reports."""
        sql = f"{_SELECT} WHERE section NOT NULL ORDER BY source_id"
        return map(submission_from_row, self._connection.query(sql))

    def get(self, submission_id: str) -> Submission | None:
        row = self._connection.first(f"{_SELECT} WHERE submissions.id = ?", submission_id)
        return submission_from_row(row) if row else None

    def resolve(self, reference: str) -> Submission:
        """The one submission that an id, a bare number, the start of a digest or a path names."""
        found = self._matches(reference.strip()) if reference.strip().isprintable() else []
        if not found:
            raise UnknownReferenceError(
                f"No submission matches {reference!r}. Give an id from `mirror list`, "
                "its number, its path, or the first 12 or more digits of its digest."
            )
        if len(found) > 1:
            named = ", ".join(submission.id for submission in found[:_MOST_NAMED])
            more = " and more" if len(found) > _MOST_NAMED else ""
            raise UnknownReferenceError(
                f"{reference!r} is ambiguous. Give one of these ids: {named}{more}."
            )
        return found[0]

    def known_elsewhere_as(self, name: str) -> list[Submission]:
        """The files that have this id in a store that first had them on their board, or on none."""
        if not (found := _FILE_ID.fullmatch(name)):
            return []
        # An id spells a board's `_` as `-`, and LIKE takes `_` for any character.
        return self._where(
            "+number IS NULL AND section IS NULL"
            " AND source_id IN (SELECT id FROM sources WHERE digest BETWEEN ?1 AND ?2)"
            " AND (?3 LIKE origin || '-' || board OR ?3 = origin || '-' || ?4)",
            *(f"sha256:{found[2]}", f"sha256:{found[2]:f<64}", found[1], UNKNOWN_BOARD),
        )

    def path(self, submission: Submission) -> str | None:
        """The path that names a file better than its id does. None if it has a number."""
        if submission.number is not None or submission.section:
            return None
        path: str | None = self._connection.value(
            f"SELECT path FROM copies WHERE submission_id = ? AND {_IS_FILE}"
            " ORDER BY date, location, path LIMIT 1",
            submission.id,
        )
        return path or submission.file_name

    def local_places(self) -> list[str]:
        """The folders and repositories of this machine that anything was imported from."""
        return self._connection.column(
            "SELECT DISTINCT location FROM copies WHERE location LIKE '/%'"
        )

    def with_licensed_copies(self, submission_id: str, digest: str) -> list[str]:
        """Of a submission and the unnumbered ones with its source, those found under a licence."""
        return self._connection.column(
            "SELECT DISTINCT submission_id FROM copies WHERE license NOT NULL AND submission_id IN"
            " (SELECT id FROM submissions INDEXED BY idx_submissions_unnumbered"
            f"  WHERE source_id = {SOURCE_ID} AND number IS NULL UNION ALL SELECT ?) ORDER BY 1",
            digest,
            submission_id,
        )

    def imported(self, submission_id: str) -> datetime | None:
        """When this store first had it. That is no part of a `Submission`, so no export has it."""
        sql = "SELECT imported FROM submissions WHERE id = ?"
        stored = self._connection.value(sql, submission_id)
        return datetime.fromisoformat(stored) if stored else None

    def previous(self, submission: Submission) -> str | None:
        """The id of the same author's previous submission to the same board.

        For a section of a report, it is the section above it.
        """
        return self._neighbour(submission, -1)

    def next(self, submission: Submission) -> str | None:
        """The id of the submission whose `previous` this is."""
        return self._neighbour(submission, 1)

    def sections_beside(self, section: Submission) -> list[Submission]:
        """All the sections of its report, from the top."""
        sql = (
            f"{_SELECT} WHERE source_id = {SOURCE_ID} AND +section NOT NULL AND +origin = ?"
            " ORDER BY section"
        )
        digest = section.source and section.source.digest
        return list(map(submission_from_row, self._connection.query(sql, digest, section.origin)))

    def _neighbour(self, submission: Submission, step: int) -> str | None:
        if submission.section and submission.source:
            row = self._connection.first(
                f"SELECT id FROM submissions WHERE source_id = {SOURCE_ID}"
                " AND section = ? AND origin = ?",
                *(submission.source.digest, submission.section + step, submission.origin),
            )
            return row["id"] if row else None
        if submission.author_key is None:
            return None
        beyond, order = ("<", "DESC") if step < 0 else (">", "ASC")
        row = self._connection.first(
            f"SELECT id FROM submissions WHERE history = ?1 AND {HISTORY_ORDER[0]} {beyond}= ?2"
            f" AND ({', '.join(HISTORY_ORDER)}) {beyond} (?2, ?3, ?4)"
            f" ORDER BY {f' {order}, '.join(HISTORY_ORDER)} {order} LIMIT 1",
            history_of(submission),
            timestamp(submission.submitted) if submission.submitted else "",
            submission.number or 0,
            submission.id,
        )
        return row["id"] if row else None

    def claims(self, submission_id: str) -> list[Claim]:
        """In the order that they were imported."""
        sql = "SELECT * FROM claims WHERE submission_id = ? ORDER BY id"
        return [claim_from_row(row) for row in self._connection.query(sql, submission_id)]

    def revisions(self, submission_id: str) -> list[Revision]:
        """The canonical digests in order of GPU, then the aliases."""
        sql = (
            "SELECT digest, gpu, alias_reason FROM revisions WHERE submission_id = ?"
            " ORDER BY alias_reason, gpu"
        )
        return [Revision(**row) for row in self._connection.query(sql, submission_id)]

    def known(self, ids: Collection[str]) -> dict[str, Known]:
        """The stored facts for each of `ids`. Ids that are not stored are left out."""

        def rows(sql: str, column: str, order: str) -> Iterator[Row]:
            sql += f" WHERE {column} IN (SELECT value FROM json_each(?)) ORDER BY {order}"
            return self._connection.query(sql, json.dumps(list(ids)))

        found = {
            row["id"]: Known(submission_from_row(row))
            for row in rows(_SELECT, "submissions.id", "1")
        }
        if found:
            for row in rows("SELECT * FROM claims", "submission_id", "id"):
                found[row["submission_id"]].claims.append(claim_from_row(row))
            for row in rows("SELECT * FROM listings", "submission_id", "gpu, digest"):
                content = _content(row["content_digest"], row["content_size"])
                listing = Listing(row["digest"], row["gpu"], content)
                found[row["submission_id"]].listings.append(listing)
            for row in rows("SELECT * FROM copies", "submission_id", "date, location, path"):
                found[row["submission_id"]].copies.append(msgspec.convert(row, Copy))
        return found

    def files(self, digests: Collection[str]) -> list[Known]:
        """The submissions with no number or section that have one of these sources, or had it."""
        ids = self._connection.column(
            "SELECT submissions.id FROM json_each(?1) CROSS JOIN sources ON digest = value"
            " CROSS JOIN submissions INDEXED BY idx_submissions_unnumbered"
            " ON source_id = sources.id WHERE number IS NULL AND section IS NULL UNION ALL"
            " SELECT id FROM submissions INDEXED BY idx_submissions_unnumbered"
            " WHERE source_id IS NULL AND number IS NULL AND section IS NULL"
            " AND taken_down IN (SELECT value FROM json_each(?1))",
            json.dumps(list(digests)),
        )
        return list(self.known(ids).values())

    def claimed_files(self) -> Iterator[tuple[Submission, dict[str, str]]]:
        """Each file whose board nobody named, and whose source another submission has a claim for.

        It comes with the boards of those claims, each with the id of one such submission. A claim
        must have passed or have a time, since a file that is sent to the wrong board does neither.
        """
        rows = self._connection.query(
            "SELECT file.id, other.board, min(other.id) AS claimant"
            " FROM submissions AS file INDEXED BY idx_submissions_unnumbered"
            " CROSS JOIN submissions AS other ON other.source_id = file.source_id"
            " WHERE file.number IS NULL AND (file.board = ?1 OR file.board_inferred_from NOT NULL)"
            " AND other.board != ?1 AND other.board_inferred_from IS NULL AND other.section IS NULL"
            # A problem's board has no meaning without that problem.
            " AND other.reference_digest IS NULL"
            " AND NOT EXISTS (SELECT 1 FROM claims WHERE submission_id = file.id)"
            " AND NOT EXISTS (SELECT 1 FROM listings WHERE submission_id = file.id)"
            " AND EXISTS (SELECT 1 FROM claims WHERE submission_id = other.id"
            "  AND ifnull(passed, seconds NOT NULL))"
            " GROUP BY 1, 2",
            UNKNOWN_BOARD,
        )
        boards: dict[str, dict[str, str]] = {}
        for row in rows:
            boards.setdefault(row["id"], {})[row["board"]] = row["claimant"]
        return ((known.submission, boards[key]) for key, known in self.known(boards).items())

    def begin_save(self, updates: Sequence[Update]) -> None:
        """Start to save a batch. Git writes its sources in the background until `flush` is called.

        Git has the sources before the rows commit, so a kill never leaves a row without one.
        """
        self.flush()
        if not updates:
            return
        rows = [_row(update.submission) for update in updates]
        # An author's revisions are alike, and git only compares a blob with the one before it.
        in_order = sorted(
            zip(rows, updates, strict=True),
            key=lambda pair: (pair[0]["history"], pair[0]["submitted"] or ""),
        )
        transaction = self._sources.begin_add(
            {row["digest"]: update.code for row, update in in_order if update.code is not None}
        )
        self._unsaved = transaction, rows, [replace(update, code=None) for update in updates]

    def flush(self) -> None:
        if self._unsaved:
            (transaction, rows, updates), self._unsaved = self._unsaved, None
            with transaction:
                self._write_submissions(rows, updates)
                self._write_details(updates)
                self._mark_stale(updates)

    def with_stale_claims(self, most: int) -> list[str]:
        return self._connection.column("SELECT submission_id FROM stale_claims LIMIT ?", most)

    def revise(self, stale_ids: Sequence[str], updates: Sequence[Update]) -> None:
        """Save what today's rules make of these submissions' claims. No source is written."""
        changed = [update for update in updates if update.submission != update.stored]
        with self._connection.transaction():
            sql = "DELETE FROM stale_claims WHERE submission_id = ?"
            self._connection.execute_many(sql, zip(stale_ids))
            if changed:
                self._write_submissions([_row(update.submission) for update in changed], changed)
            self._keep_former_digests(updates)
            self._write_details(updates)
            self._mark_stale(updates)

    def _keep_former_digests(self, updates: Sequence[Update]) -> None:
        """A digest covers the GPU, so naming that changes it. People may have noted the old one."""
        self._connection.execute_many(
            "UPDATE revisions SET alias_reason = ? WHERE submission_id = ? AND gpu IS NULL"
            " AND digest NOT IN (SELECT value FROM json_each(?))",
            (
                (_FORMER_DIGEST, one.submission.id, json.dumps([r.digest for r in one.revisions]))
                for one in updates
                if any(revision.gpu for revision in one.revisions)
            ),
        )

    def _write_submissions(self, rows: Sequence[Row], updates: Sequence[Update]) -> None:
        names = [name for name in rows[0] if name not in ("digest", "id")]
        columns, values = f"{', '.join(names)}, source_id", f"{'?, ' * len(names)}{SOURCE_ID}"
        cells = list(zip(map(itemgetter(*names, "digest", "id"), rows), updates, strict=True))
        now = timestamp(datetime.now(UTC))
        # One upsert would take twice as long, since SQLite journals each row's index pages for it.
        self._connection.execute_many(
            f"INSERT INTO submissions ({columns}, id, imported) VALUES ({values}, ?, ?)",
            [(*row, now) for row, update in cells if not update.stored],
        )
        self._connection.execute_many(
            f"UPDATE submissions SET ({columns}) = ({values}) WHERE id = ?",
            [row for row, update in cells if update.stored],
        )

    def _write_details(self, updates: Sequence[Update]) -> None:
        self._connection.execute_many(
            "DELETE FROM revisions WHERE submission_id = ? AND alias_reason IS NOT ?",
            ((update.submission.id, _FORMER_DIGEST) for update in updates if update.stored),
        )
        self._connection.execute_many(
            "DELETE FROM claims WHERE submission_id = ?",
            ([update.submission.id] for update in updates if update.replaces_claims),
        )
        self._connection.execute_many(
            "DELETE FROM copies"
            ' WHERE submission_id = ? AND location = ? AND path = ? AND "commit" IS ?',
            (
                (update.submission.id, copy.location, copy.path, copy.commit)
                for update in updates
                for copy in (update.new_copies if update.stored else ())
            ),
        )
        revisions: list[Row] = []
        claims: list[Row] = []
        listings: list[Row] = []
        copies: list[Row] = []
        for update in updates:
            owner = {"submission_id": update.submission.id}
            revisions += (owner | vars(revision) for revision in update.revisions)
            claims += (owner | vars(claim) | {"cohort": key} for claim, key in update.new_claims)
            listings += (owner | _listing_row(listing) for listing in update.new_listings)
            copies += (owner | _columns(copy) for copy in update.new_copies)
            if update.stored_claims:
                self._revise_claims(update)
        self._connection.insert("revisions", revisions)
        self._connection.insert("claims", claims)
        self._connection.insert("copies", copies)
        self._connection.insert("listings", listings, _NEWER_LISTING)

    def _revise_claims(self, update: Update) -> None:
        sql = "SELECT id, gpu, profile, status, cohort FROM claims WHERE submission_id = ?"
        stored = list(self._connection.query(f"{sql} ORDER BY id", update.submission.id))
        changes, cohorts = [], set()
        for old, (claim, cohort) in zip(stored, update.stored_claims, strict=True):
            facts = {"gpu": claim.gpu, "profile": claim.profile, "status": claim.status}
            if (new := old | facts | {"cohort": cohort}) != old:
                changes.append(new)
                cohorts |= {old["cohort"], cohort}
        self._connection.execute_many(
            "UPDATE claims SET gpu = :gpu, profile = :profile, status = :status, cohort = :cohort"
            " WHERE id = :id",
            changes,
        )
        sql = "INSERT OR IGNORE INTO stale_cohorts VALUES (?)"
        self._connection.execute_many(sql, zip(cohorts - {None}))

    def _mark_stale(self, updates: Sequence[Update]) -> None:
        changed = [update for update in updates if update.submission != update.stored]
        versions = [
            version
            for update in changed
            for version in (update.submission, update.stored)
            if version and version.source
        ]
        for table, key in (("stale_histories", history_of), ("stale_authors", author_of)):
            sql = f"INSERT OR IGNORE INTO {table} VALUES (?)"
            self._connection.execute_many(sql, zip({key(version) for version in versions}))
        if any(update.submission.reference for update in changed):
            self._connection.execute("INSERT OR IGNORE INTO stale_histories VALUES (?)", PROBLEMS)
        self._connection.execute_many(
            "INSERT OR IGNORE INTO stale_boards VALUES (?)",
            zip(
                {
                    one.board
                    for update in updates
                    for one in (update.submission, update.stored)
                    if one
                }
            ),
        )
        self._connection.execute_many(
            "INSERT OR IGNORE INTO stale_cohorts VALUES (?)",
            zip({key for update in updates for _, key in update.new_claims if key is not None}),
        )
        # A ranking also depends on its submissions' authors and dates.
        self._connection.execute_many(
            "INSERT OR IGNORE INTO stale_cohorts"
            " SELECT cohort FROM claims WHERE submission_id = ? AND cohort NOT NULL",
            ([update.submission.id] for update in changed if update.stored),
        )

    def _matches(self, reference: str) -> list[Submission]:
        found = self._where("submissions.id = ?", reference)
        if not found and _NUMBER.fullmatch(reference) and int(reference) < 2**63:
            found = self._where("number = ?", int(reference))
        if not found and (prefix := _DIGEST_PREFIX.fullmatch(reference.lower())):
            found = self._where(
                "submissions.id IN ("
                " SELECT submission_id FROM revisions WHERE digest BETWEEN ?1 AND ?2"
                " UNION SELECT id FROM submissions WHERE base64_digest BETWEEN ?1 AND ?2"
                " UNION SELECT submission_id FROM listings WHERE content_digest BETWEEN ?1 AND ?2"
                " UNION SELECT id FROM submissions WHERE taken_down BETWEEN ?1 AND ?2"
                " UNION SELECT id FROM submissions WHERE source_id IN"
                " (SELECT id FROM sources WHERE digest BETWEEN ?1 AND ?2))",
                f"sha256:{prefix[1]}",
                f"sha256:{prefix[1]:f<64}",
            )
        found = found or self.known_elsewhere_as(reference)
        return found or self._at_path(reference.removeprefix("./"))

    def _at_path(self, path: str) -> list[Submission]:
        """Those with this whole path, or else with a path that ends in these folders and name."""
        has_copy = (
            "number IS NULL AND EXISTS (SELECT 1 FROM copies"
            f" WHERE submission_id = submissions.id AND {_IS_FILE} AND {{}})"
        )
        return self._where(has_copy.format("path = ?"), path) or self._where(
            has_copy.format("substr(path, -length(?1)) = ?1"), f"/{path}"
        )

    def _where(self, condition: str, *parameters: object) -> list[Submission]:
        sql = f"{_SELECT} WHERE {condition} ORDER BY submissions.id LIMIT {_MOST_NAMED + 1}"
        return [submission_from_row(row) for row in self._connection.query(sql, *parameters)]


def _columns(facts: Submission | Copy) -> Row:
    """Each field of the dataclass is a column of the same name."""
    return {
        name: timestamp(value) if isinstance(value, datetime) else value
        for name, value in vars(facts).items()
    }


def _row(submission: Submission) -> Row:
    row = _columns(submission)
    source, base64_text = row.pop("source"), row.pop("base64_text")
    reference = row.pop("reference")
    return row | {
        "reference_digest": reference.digest if reference else None,
        "reference_size": reference.size if reference else None,
        "digest": source.digest if source else None,
        "base64_digest": base64_text.digest if base64_text else None,
        "base64_size": base64_text.size if base64_text else None,
        "history": history_of(submission),
        "author_digest": author_of(submission),
    }


def submission_from_row(row: Row) -> Submission:
    source = _content(row["digest"], row["size"])
    base64_text = _content(row["base64_digest"], row["base64_size"])
    reference = _content(row["reference_digest"], row["reference_size"])
    fields = row | {"source": source, "base64_text": base64_text, "reference": reference}
    # Not strict, because SQLite stores a boolean as 0 or 1.
    return msgspec.convert(fields, Submission, strict=False)


def _listing_row(listing: Listing) -> Row:
    content = listing.content
    return {
        "digest": listing.digest,
        "gpu": listing.gpu,
        "content_digest": content and content.digest,
        "content_size": content and content.size,
        "searched": 0,
    }


def _content(digest: str | None, size: int) -> Content | None:
    return Content(digest, size) if digest else None


def claim_from_row(row: Row) -> Claim:
    return msgspec.convert(row, Claim, strict=False)
