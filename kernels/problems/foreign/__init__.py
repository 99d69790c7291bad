"""Runs a problem that is a stranger's code, in a sandbox of its own. `judge.reference` asks it."""
