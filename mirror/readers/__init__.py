"""Readers turn files into records, so that no later code handles a raw row.

`formats/` turns bytes into rows, `schemas/` turns rows into records, and `cells/` parses the values
in a row. Any schema can be read from any format. `ingest/registry.py` lists both kinds.
"""
