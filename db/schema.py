"""The tables. They change only by a new migration at the end of this file."""

from sqlite_utils import Database, Migrations

#: Kept in `PRAGMA user_version`. Raise it in any migration that an older `mirror` would misread.
FORMAT_VERSION = 5

#: The report whose shapes a run timed. A query must use this very text for its index to be used.
RUN_REPORT = "iif(json_valid(details), json_extract(details, '$.report'), NULL)"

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
            "taken_down": str,
            "history": str,
            "author_digest": str,
        },
        pk="id",
        not_null={"id", "origin", "board", "history", "author_digest"},
        foreign_keys=[("source_id", "sources", "id")],
    )
    submissions.create_index(["number"])
    submissions.create_index(["source_id"])
    submissions.create_index(["origin", "board", "number"])
    submissions.create_index(["author_digest"])
    for column in ("base64_digest", "taken_down"):
        db.execute(
            f"CREATE INDEX idx_submissions_{column} ON submissions ({column})"
            f" WHERE {column} IS NOT NULL"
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


@migrations()
def m004_provenance(db: Database) -> None:
    source = ("source_id", "sources", "id")
    db.table("sketches").create(
        {"source_id": int, "text_hash": int, "line_count": int, "hashes": bytes},
        pk="source_id",
        foreign_keys=[source],
    )
    db.table("citations").create(
        {"source_id": int, "target": str, "line": int, "text": str}, foreign_keys=[source]
    ).create_index(["source_id"])
    db.table("firsts").create(
        {"id": int, "submission_id": str, "author_digest": str, "hashes": bytes},
        pk="id",
        foreign_keys=[("submission_id", "submissions", "id")],
    ).create_index(["author_digest"])
    # No foreign key: deleting from `firsts` would then need a second index of this size.
    db.execute(
        "CREATE TABLE holders (hash INTEGER, first_id INTEGER, PRIMARY KEY (hash, first_id))"
        " WITHOUT ROWID"
    )
    # Authors whose rows in the two tables above have yet to catch up with their submissions.
    db.table("stale_authors").create({"author_digest": str}, pk="author_digest")

    db.table("upstreams").create(
        {"name": str, "location": str, "url": str, "commit": str, "unread": int, "rules": str},
        pk="name",
    )
    # The large columns come last, so that reading the others never loads them.
    db.table("upstream_files").create(
        {
            "id": int,
            "project": str,
            "path": str,
            "digest": str,
            "license": str,
            "license_file": str,
            "copyrights": str,
            "notice": str,
            "fingerprints": bytes,
            "content": bytes,
        },
        pk="id",
        foreign_keys=[("project", "upstreams", "name")],
    ).create_index(["project", "path"])
    matches = db.table("upstream_matches").create(
        {
            "source_id": int,
            "file_id": int,
            "line": int,
            "end_line": int,
            "target_line": int,
            "target_end_line": int,
            "share": float,
        },
        foreign_keys=[source, ("file_id", "upstream_files", "id")],
    )
    matches.create_index(["source_id"])
    matches.create_index(["file_id"])


@migrations()
def m005_decisions(db: Database) -> None:
    submission = ("submission_id", "submissions", "id")
    db.table("curations").create(
        {
            "id": int,
            "digest": str,
            "submission_id": str,
            "license": str,
            "reviewer": str,
            "date": str,
            "grounds": str,
            "evidence": str,
        },
        pk="id",
        foreign_keys=[submission],
    ).create_index(["digest", "submission_id"])
    # `git_object` is cleared once the bytes are purged.
    db.table("tombstones").create(
        {
            "digest": str,
            "date": str,
            "reason": str,
            "submission_id": str,
            "text_hash": int,
            "hashes": bytes,
            "first_written": bytes,
            "git_object": str,
        },
        pk="digest",
        foreign_keys=[submission],
    )


@migrations()
def m006_technique_details(db: Database) -> None:
    tables: dict[str, dict[str, type]] = {
        "languages": {"name": str},
        "import_effects": {"name": str, "line": int, "text": str},
        # `settings` is a JSON object.
        "configs": {"kernel": str, "settings": str, "line": int},
    }
    for name, columns in tables.items():
        db.table(name).create(
            {"source_id": int, **columns}, foreign_keys=[("source_id", "sources", "id")]
        ).create_index(["source_id"])


@migrations()
def m007_catalogs_and_ranks(db: Database) -> None:
    submission = ("submission_id", "submissions", "id")
    db.table("submissions").add_column("is_second_hand", bool, not_null_default=0)
    db.table("submissions").create_index(["author"])
    db.table("sources").create_index(["size"])
    db.table("claims").add_column("cohort", int)
    db.execute(
        "CREATE INDEX idx_claims_cohort ON claims (cohort, submission_id, seconds)"
        " WHERE cohort IS NOT NULL"
    )
    # `searched` is the newest source that has been tried for it.
    db.table("listings").create(
        {
            "submission_id": str,
            "digest": str,
            "gpu": str,
            "content_digest": str,
            "content_size": int,
            "searched": int,
        },
        pk=("submission_id", "digest"),
        foreign_keys=[submission],
    ).create_index(["content_digest"])
    names = ("submission_id", "location", "path", "commit", "author", "date", "terms")
    db.table("copies").create(dict.fromkeys(names, str), foreign_keys=[submission]).create_index(
        ["submission_id"]
    )
    db.table("boards").create(
        {"number": int, "name": str, "deadline": str, "description": str, "runners": str},
        pk="number",
    )
    db.execute("PRAGMA user_version = 1")


@migrations()
def m008_rankings_and_search(db: Database) -> None:
    # These three follow from the claims. An import rebuilds the stale cohorts as it ends.
    names = ("board", "gpu", "fleet", "case", "profile")
    numbers = {"floor": float, "size": int, "authors": int, "best": float}
    db.table("rankings").create(
        {"cohort": int, **dict.fromkeys(names, str), **numbers, "months": str}, pk="cohort"
    ).create_index(["board"])
    # `author_place` is set on each author's best, and counts only those.
    db.execute(
        "CREATE TABLE standings (cohort INTEGER, place INTEGER, author_place INTEGER,"
        " seconds FLOAT, submission_id TEXT, PRIMARY KEY (cohort, place)) WITHOUT ROWID"
    )
    db.table("standings").create_index(["cohort", "seconds"])
    db.execute(
        "CREATE INDEX idx_standings_authors ON standings (cohort, author_place)"
        " WHERE author_place IS NOT NULL"
    )
    db.table("board_totals").create(
        {"board": str, "submissions": int, "with_source": int}, pk="board"
    )
    db.table("stale_cohorts").create({"cohort": int}, pk="cohort")
    db.table("stale_boards").create({"board": str}, pk="board")
    db.execute("INSERT INTO stale_cohorts SELECT DISTINCT cohort FROM claims WHERE cohort NOT NULL")
    db.execute("INSERT INTO stale_boards SELECT DISTINCT board FROM submissions")

    # The text itself stays in git. A row's id is its source's.
    db.execute("CREATE VIRTUAL TABLE words USING fts5 (text, content='')")
    db.table("techniques").create_index(["name", "value", "source_id"])
    db.table("languages").create_index(["name", "source_id"])
    db.table("claims").create_index(["gpu"])
    db.table("submissions").create_index(["submitted"])
    db.execute("DROP INDEX idx_submissions_author")
    db.table("submissions").create_index(["author", "origin", "board", "number"])


@migrations()
def m009_receipts(db: Database) -> None:
    # `own_since` is set on each key whose private half the store has held.
    db.table("keys").create(
        dict.fromkeys(("id", "public_key", "name", "trust", "own_since"), str),
        pk="id",
        not_null={"id", "public_key", "trust"},
    )
    db.table("receipts").create(
        {"run_id": int, "envelope": str},
        pk="run_id",
        not_null={"envelope"},
        foreign_keys=[("run_id", "runs", "id")],
    )
    db.table("runs").create_index(["runner"])
    # The pluses keep SQLite off that index, since nearly every run may have one runner.
    db.execute(
        "CREATE VIEW counted_runs AS SELECT * FROM runs WHERE +runner = 'local'"
        " OR +runner IN (SELECT id FROM keys WHERE trust = 'trusted')"
    )
    # An older mirror would count every run, whoever signed it.
    db.execute("PRAGMA user_version = 2")


@migrations()
def m010_reports(db: Database) -> None:
    for column, kind in (("section", int), ("given_gpu", str), ("given_unit", str)):
        db.table("submissions").add_column(column, kind)
    db.execute(
        "CREATE INDEX idx_submissions_sections ON submissions (source_id) WHERE section NOT NULL"
    )
    db.table("attachments").create(
        {"source_id": int, "name": str, "digest": str, "batch": int, "content": bytes},
        pk=("source_id", "name", "digest"),
        foreign_keys=[("source_id", "sources", "id")],
    )
    # An older mirror would take a report for a kernel, and run it.
    db.execute("PRAGMA user_version = 3")


@migrations()
def m011_doubts(db: Database) -> None:
    for column in ("exported_status", "exported_license"):
        db.table("submissions").add_column(column, str)
    db.execute("CREATE INDEX idx_analyses_failed ON analyses (analyzer) WHERE problem NOT NULL")
    # An older mirror would conclude a licence that an export had put in doubt.
    db.execute("PRAGMA user_version = 4")


@migrations()
def m012_licence_evidence(db: Database) -> None:
    for column in ("license", "license_file", "copyright", "license_doubt"):
        db.table("copies").add_column(column, str)
    # Thousands of rows may have the source of one file.
    db.execute(
        "CREATE INDEX idx_submissions_unnumbered ON submissions (source_id) WHERE number IS NULL"
    )
    db.table("curations").add_column("copyright", str)
    # JSON. It is null for a takedown that was made before this migration.
    db.table("tombstones").add_column("rights", str)
    # `revision` is set on a file of an earlier commit, when the project had another licence.
    db.table("upstream_files").add_column("revision", str).add_column("line_dates", bytes)
    db.table("upstreams").add_column("note", str)
    for column, unknown in (("not_before", 0), ("not_after", 2**32 - 1), ("needs_citation", 0)):
        db.table("upstream_matches").add_column(column, int, not_null_default=unknown)
    # An older mirror would give those files the present licence, and forget a tombstone's.
    db.execute("PRAGMA user_version = 5")


@migrations()
def m013_repairs(db: Database) -> None:
    # Sources whose bytes a repair could not find. No ref holds them, and no analyzer reads them.
    db.table("lost_sources").create(
        {"source_id": int}, pk="source_id", foreign_keys=[("source_id", "sources", "id")]
    )
    # Texts that a repair found in git, and that no submission has. One ref holds them all.
    db.table("unclaimed").create(
        {"digest": str, "git_object": str, "text_hash": int, "submission_id": str}, pk="digest"
    )


@migrations()
def m014_verdicts(db: Database) -> None:
    # A `kind` is a verdict as JSON, which many submissions share. Kind 0 is none: the row is stale.
    # `submission` is a rowid of `submissions`, whose columns to sort by are repeated here.
    for statement in (
        "TABLE verdict_kinds (id INTEGER PRIMARY KEY, verdict TEXT NOT NULL UNIQUE)",
        "TABLE verdicts (submission INTEGER PRIMARY KEY, kind INTEGER NOT NULL,"
        " origin TEXT, board TEXT, number INTEGER, submitted TEXT)",
        "INDEX idx_verdicts_id ON verdicts (kind, origin, board, number)",
        "INDEX idx_verdicts_date ON verdicts (kind, submitted)",
        "TABLE verdict_counts (kind INTEGER, board TEXT, submissions INTEGER,"
        " PRIMARY KEY (kind, board)) WITHOUT ROWID",
        "TABLE verdict_parents (child INTEGER, parent INTEGER, PRIMARY KEY (child, parent))"
        " WITHOUT ROWID",
        "INDEX idx_verdict_parents ON verdict_parents (parent)",
        # With no row here, every verdict is stale.
        "TABLE verdict_rules (digest TEXT)",
        # What changed since the stale rows were last marked, with the values from before.
        "TABLE verdict_changes (submission INTEGER PRIMARY KEY, submitted TEXT, author TEXT)",
        "TABLE verdict_lost_firsts (submission_id TEXT, hashes BLOB)",
    ):
        db.execute(f"CREATE {statement}")

    def on(table: str, events: str, body: str, when: str = "1", name: str = "watch") -> None:
        """`body` is run for the old row and for the new one, which it calls `{row}`."""
        for event in events.split("; "):
            verb = event.split()[0]
            rows = {"INSERT": ["new"], "DELETE": ["old"], "UPDATE": ["old", "new"]}[verb]
            steps = dict.fromkeys(f"{body.format(row=row)};" for row in rows)
            db.execute(
                f"CREATE TRIGGER {name}_{table}_{verb.lower()} AFTER {event} ON {table}"
                f" WHEN {when.format(row=rows[0])} BEGIN {' '.join(steps)} END"
            )

    add = (
        "INSERT INTO verdict_counts VALUES (new.kind, new.board, 1)"
        " ON CONFLICT (kind, board) DO UPDATE SET submissions = submissions + 1"
    )
    # An unused kind goes at once, since it may name a licence from a source that was taken down.
    subtract = (
        "UPDATE verdict_counts SET submissions = submissions - 1"
        " WHERE kind = old.kind AND board = old.board;"
        " DELETE FROM verdict_counts WHERE kind = old.kind AND board = old.board"
        " AND submissions = 0; DELETE FROM verdict_kinds WHERE id = old.kind"
        " AND NOT EXISTS (SELECT 1 FROM verdict_counts WHERE kind = old.kind)"
    )
    for event, body in (("INSERT", add), ("UPDATE", f"{add}; {subtract}"), ("DELETE", subtract)):
        on("verdicts", event, body, name="count")

    every, in_use = "INSERT; UPDATE; DELETE", "EXISTS (SELECT 1 FROM verdicts)"
    # A submission after the last row of `verdicts` is new, and needs no record.
    unrecorded = "{0} <= (SELECT max(submission) FROM verdicts) AND {0} NOT IN"
    unrecorded += " (SELECT submission FROM verdict_changes)"
    changed = (
        "INSERT INTO verdict_changes SELECT rowid, submitted, author_digest FROM submissions"
        f" WHERE {unrecorded.format('+rowid')} AND"
    )
    stale = "UPDATE verdicts SET kind = 0 WHERE kind != 0 AND submission IN"
    stale += " (SELECT rowid FROM submissions WHERE"
    forget = "DELETE FROM verdict_rules"

    # These can change the verdicts of other submissions too.
    on(
        "submissions",
        "UPDATE",
        "INSERT INTO verdict_changes SELECT old.rowid, old.submitted, old.author_digest"
        f" WHERE {unrecorded.format('old.rowid')};"
        f" {changed} source_id = old.source_id AND old.number IS NULL; {stale} rowid = old.rowid)",
        in_use,
    )
    # Copies and claims are added only as their submission is written. A trigger on adding them
    # would slow every import, since SQLite then journals each row.
    for table, events in (("copies", "UPDATE; DELETE"), ("curations", every)):
        on(table, events, f"{changed} id = {{row}}.submission_id", in_use)
    for table in ("sketches", "license_statements", "citations", "upstream_matches"):
        on(table, every, f"{changed} source_id = {{row}}.source_id", in_use)
    of_rights = f"{in_use} AND {{row}}.analyzer NOT IN ('words', 'techniques')"
    on("analyses", every, f"{changed} source_id = {{row}}.source_id", of_rights)
    for table in ("firsts", "tombstones"):
        on(table, "INSERT", f"{changed} id = new.submission_id", in_use)
    on(
        "firsts",
        "UPDATE; DELETE",
        "INSERT INTO verdict_lost_firsts VALUES (old.submission_id, old.hashes);"
        f" {changed} id = {{row}}.submission_id",
        in_use,
    )

    # These change only the verdicts that are marked here.
    for table, events in (("claims", "UPDATE; DELETE"), ("runs", every)):
        on(table, events, f"{stale} id = {{row}}.submission_id)", in_use)
    signed = "id IN (SELECT submission_id FROM runs WHERE runner = {row}.id)"
    on("keys", every, f"{stale} {signed})", in_use)
    reports = "source_id NOT NULL AND section NOT NULL"
    on("attachments", every, f"{stale} {reports})", in_use)

    # These may change any verdict.
    for table in ("upstreams", "upstream_files", "lost_sources"):
        on(table, every, forget)
    kept = "submission_id, text_hash, hashes, first_written, rights"
    on("tombstones", f"UPDATE OF {kept}; DELETE", forget)
    on("submissions", "DELETE", forget)
    on("sources", "UPDATE", forget)


@migrations()
def m015_alignments(db: Database) -> None:
    # `fragments` is JSON. A takedown of either source removes the row.
    db.execute(
        "CREATE TABLE alignments (source_id INTEGER NOT NULL REFERENCES sources (id),"
        " target_id INTEGER NOT NULL REFERENCES sources (id) ON DELETE CASCADE,"
        " inputs TEXT NOT NULL, fragments TEXT NOT NULL,"
        " PRIMARY KEY (source_id, target_id, inputs))"
    )
    db.table("alignments").create_index(["target_id"])


@migrations()
def m016_board_verdicts(db: Database) -> None:
    db.table("claims").add_column("status", str)
    marked = "status IN ('hacked', 'disqualified')"
    db.execute(f"CREATE INDEX idx_claims_disqualified ON claims (submission_id) WHERE {marked}")
    db.execute(
        f"CREATE VIEW disqualified AS SELECT DISTINCT submission_id FROM claims WHERE {marked}"
    )
    # Submissions whose claims have yet to be ranked by today's rules and GPU names. A lone claim
    # needs nothing if both its names were known.
    db.table("stale_claims").create({"submission_id": str}, pk="submission_id")
    db.execute(
        "INSERT INTO stale_claims SELECT submission_id FROM claims GROUP BY 1 HAVING count(*) > 1"
        " OR runner NOT IN ('T4', 'L4', 'A100', 'H100', 'B200', 'B200_Nebius', 'NVIDIA', 'MI300',"
        "  'MI300x8', 'MI355X')"
        " OR gpu NOT IN ('NVIDIA T4', 'NVIDIA L4', 'NVIDIA A100', 'NVIDIA H100', 'NVIDIA B200',"
        "  'AMD Instinct MI300X', 'AMD Instinct MI355X')"
    )


@migrations()
def m017_inferred_boards(db: Database) -> None:
    db.table("submissions").add_column("first_board", str).add_column("board_inferred_from", str)
    db.table("copies").add_column("board", str).add_column("board_grounds", str)


@migrations()
def m018_timing_profiles(db: Database) -> None:
    # Earlier versions knew no method for these boards. A stale claim gets the one of its date.
    boards = """
        amd-mixed-mla amd-moe-mxfp4 amd-mxfp4-mm cholesky eigh qr qr_v2 princeton_cross_entropy
        nvfp4_gemv nvfp4_gemm nvfp4_group_gemm nvfp4_dual_gemm modal_nvfp4_dual_gemm causal_conv1d
        fp8_quant gated_deltanet_chunk_fwd_h gated_deltanet_chunk_fwd_o gated_deltanet_recompute_w_u
    """
    for board in boards.split():
        db.execute(
            "INSERT OR IGNORE INTO stale_claims SELECT submission_id FROM claims"
            " WHERE profile IS NULL"
            " AND submission_id IN (SELECT id FROM submissions WHERE board = ?)",
            (board,),
        )
    # These had a profile, but until then they ranked other cases.
    for board, since in (
        ("amd-mixture-of-experts", "2025-04-29T19:39"),
        ("conv2d", "2025-02-23T16:36"),
        ("histogram", "2025-02-23T16:14"),
        ("prefixsum", "2025-02-23T02:00"),
        ("sort", "2025-02-23T02:00"),
        ("vectorsum", "2025-02-23T01:10"),
    ):
        older = "submission_id IN (SELECT id FROM submissions WHERE board = ?1 AND submitted < ?2)"
        ids = f"SELECT submission_id FROM claims WHERE {older}"
        db.execute(f"INSERT OR IGNORE INTO stale_claims {ids}", (board, since))
        db.execute(f"UPDATE claims SET profile = NULL WHERE {older}", (board, since))


@migrations()
def m019_problems(db: Database) -> None:
    db.table("claims").add_column("speedup", float).add_column("baseline", str)
    submissions = db.table("submissions")
    submissions.add_column("reference_digest", str).add_column("reference_size", int)
    for column in ("problem", "dialect", "reference_files"):
        submissions.add_column(column, str)
    for column in ("reference_digest", "reference_files"):
        db.execute(
            f"CREATE INDEX idx_submissions_{column} ON submissions ({column}, taken_down)"
            f" WHERE {column} IS NOT NULL"
        )
    db.table("problem_files").create(
        {"files_digest": str, "path": str, "digest": str}, pk=("files_digest", "path")
    ).create_index(["digest"])
    # Each text that a submission's problem consists of. It is in `sources` while one of those
    # submissions is not taken down.
    db.execute(
        "CREATE VIEW problem_parts AS"
        " SELECT reference_digest AS digest, id AS submission_id, taken_down FROM submissions"
        " WHERE reference_digest NOT NULL UNION ALL SELECT digest, id, taken_down"
        " FROM problem_files JOIN submissions ON reference_files = files_digest"
    )
    db.execute(
        "CREATE VIEW kept_problems AS SELECT digest FROM problem_parts WHERE taken_down IS NULL"
    )


@migrations()
def m020_signs(db: Database) -> None:
    source = ("source_id", "sources", "id")
    db.table("signs").create(
        {"source_id": int, "name": str, "severity": str, "line": int, "text": str, "reason": str},
        foreign_keys=[source],
    ).create_index(["source_id"])
    # `problem` says why the source could not be searched for signs.
    db.table("sign_searches").create(
        {"source_id": int, "own_kernel": bool, "problem": str},
        pk="source_id",
        foreign_keys=[source],
    )


@migrations()
def m021_kept_columns(db: Database) -> None:
    # `value` comes last, so that reading the others never loads it.
    db.table("kept_columns").create(
        dict.fromkeys(("submission_id", "name", "type", "value"), str),
        pk=("submission_id", "name"),
        foreign_keys=[("submission_id", "submissions", "id")],
    )


@migrations()
def m022_import_dates(db: Database) -> None:
    # Null for the rows that were stored before this step.
    db.table("submissions").add_column("imported", str)


@migrations()
def m023_authors(db: Database) -> None:
    # Each name once, so that a search for a part of one need not read every submission's.
    db.execute("CREATE TABLE authors (name TEXT PRIMARY KEY) WITHOUT ROWID")
    db.execute("INSERT INTO authors SELECT DISTINCT author FROM submissions WHERE author NOT NULL")


@migrations()
def m024_measured_times(db: Database) -> None:
    # A row holds only while its submission's verdict is not stale.
    db.execute(
        "CREATE TABLE verdict_times (submission INTEGER, board TEXT, device TEXT, profile TEXT,"
        " problem_version TEXT, seconds REAL, error REAL, PRIMARY KEY (submission, device))"
    )
    db.table("verdict_times").create_index(["board", "device"])
    db.execute("DELETE FROM verdict_rules")
    db.execute(f"CREATE INDEX idx_runs_report ON runs ({RUN_REPORT}) WHERE {RUN_REPORT} NOT NULL")


@migrations()
def m025_failed_sign_searches(db: Database) -> None:
    db.execute(
        "CREATE INDEX idx_sign_searches_failed ON sign_searches (source_id) WHERE problem NOT NULL"
    )
