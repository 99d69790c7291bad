"""The tables. They change only by a new migration at the end of this file."""

from sqlite_utils import Database, Migrations

#: Kept in `PRAGMA user_version`. Raise it in any migration that an older `mirror` would misread.
FORMAT_VERSION = 1

migrations = Migrations("mirror")


@migrations()
def m001_submissions(db: Database) -> None:
    db.table("sources").create(
        {"id": int, "digest": str, "size": int, "git_object": str},
        pk="id",
        not_null={"digest", "size", "git_object"},
    )
    db.table("sources").create_index(["digest"], unique=True)

    submissions = db.table("submissions").create(
        {
            "id": str,
            "origin": str,
            "board": str,
            "number": int,
            "terms": str,
            "author": str,
            "author_key": str,
            "export": str,
            "submitted": str,
            "file_name": str,
            "declared_license": str,
            "source_id": int,
            "base64_digest": str,
            "base64_size": int,
            "history": str,
        },
        pk="id",
        not_null={"id", "origin", "board", "history"},
        foreign_keys=[("source_id", "sources", "id")],
    )
    submissions.create_index(["number"])
    submissions.create_index(["source_id"])
    submissions.create_index(["origin", "board", "number"])
    db.execute(
        "CREATE INDEX idx_submissions_base64_digest ON submissions (base64_digest)"
        " WHERE base64_digest IS NOT NULL"
    )
    db.execute(
        "CREATE INDEX idx_submissions_history"
        " ON submissions (history, ifnull(submitted, ''), ifnull(number, 0), id)"
    )
    # Histories whose git ref has yet to catch up with the table above.
    db.table("stale_histories").create({"history": str}, pk="history")

    revisions = db.table("revisions").create(
        {"submission_id": str, "digest": str, "gpu": str, "alias_reason": str},
        not_null={"submission_id", "digest"},
        foreign_keys=[("submission_id", "submissions", "id")],
    )
    revisions.create_index(["submission_id"])
    revisions.create_index(["digest"])

    db.table("claims").create(
        {
            "id": int,
            "submission_id": str,
            "gpu": str,
            "seconds": float,
            "runner": str,
            "case": str,
            "mode": str,
            "passed": bool,
            "profile": str,
            "torch": str,
            "run": str,
            "samples": int,
            "std": float,
            "best": float,
            "worst": float,
            "invalid_time": str,
        },
        pk="id",
        not_null={"submission_id"},
        foreign_keys=[("submission_id", "submissions", "id")],
    ).create_index(["submission_id"])


@migrations()
def m002_analyses(db: Database) -> None:
    db.table("analyses").create(
        {"source_id": int, "analyzer": str, "rules_version": int, "problem": str},
        pk=("source_id", "analyzer"),
        not_null={"source_id", "analyzer", "rules_version"},
        foreign_keys=[("source_id", "sources", "id")],
    )
    # BLOB affinity converts nothing, so the value 32 and the value "32" stay apart.
    db.table("techniques").create(
        {"source_id": int, "name": str, "value": bytes, "line": int, "text": str},
        not_null={"source_id", "name", "line", "text"},
        foreign_keys=[("source_id", "sources", "id")],
    ).create_index(["source_id"])
    db.table("license_statements").create(
        {
            "source_id": int,
            "kind": str,
            "scope": str,
            "expression": str,
            "line": int,
            "end_line": int,
            "text": str,
        },
        not_null={"source_id", "kind", "scope", "line", "end_line", "text"},
        foreign_keys=[("source_id", "sources", "id")],
    ).create_index(["source_id"])


@migrations()
def m003_runs(db: Database) -> None:
    db.table("runs").create(
        {
            "id": int,
            "submission_id": str,
            "started": str,
            "result": str,
            "content_digest": str,
            "board": str,
            "problem_version": str,
            "device": str,
            "sandbox": str,
            "profile": str,
            "seconds": float,
            "runner": str,
            "details": str,
        },
        pk="id",
        not_null={"submission_id", "started", "result", "device", "runner", "details"},
        foreign_keys=[("submission_id", "submissions", "id")],
    ).create_index(["submission_id", "started"])
    db.execute("PRAGMA user_version = 1")
