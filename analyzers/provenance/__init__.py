"""Fingerprints and citations: where a source came from."""
