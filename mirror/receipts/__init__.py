"""Runs that travel between stores, as in-toto statements in signed DSSE envelopes."""
