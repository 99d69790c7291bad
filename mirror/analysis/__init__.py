"""Runs the analyzers over the stored sources, in worker processes or on a fleet."""
