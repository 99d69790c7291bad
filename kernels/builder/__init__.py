"""Compiles a submission's extensions ahead of its run, in a sandbox that has no GPU."""
