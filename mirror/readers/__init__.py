"""Readers turn a file into records. Past this package nothing handles a loose row.

A file format is one module that yields rows as mappings. `rows.py` gives every format's rows
their meaning.
"""
