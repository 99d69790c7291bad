"""The cache of verdicts, by which a whole store is counted and filtered."""
