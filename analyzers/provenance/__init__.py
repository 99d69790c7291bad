"""Fingerprints and citations: where a source came from.

Most modules here need numpy, which takes longer to load than a report takes to make. So nothing
is imported until it is asked for.
"""

#: Raise this whenever a sketch, a citation or a fragment may differ for the same bytes.
RULES_VERSION = 2
