"""Readers turn what the user names into records. Past this package nothing handles a loose row.

`inputs.py` finds the `Input`s behind an argument. A dataset then passes through three layers:

- `streams.py` opens and unpacks it.
- A format (`jsonl`, `json_documents`, `delimited`, `parquet`) yields its rows as mappings.
- A meaning (`rows`, `leaderboards`, `catalog`, `replies`) makes records of them, in any format.

`files.py` reads submissions that are files of their own.
"""
