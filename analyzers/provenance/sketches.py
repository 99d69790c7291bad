"""A sparse sample of a source's shingles, small enough to index for every submission."""

import numpy as np

from mirror.analyzers.provenance.citations import find_citations
from mirror.analyzers.provenance.shingles import shingles, winnow
from mirror.analyzers.provenance.text import plain, text_hash
from mirror.analyzers.provenance.tokens import Hashes, Indexes, tokenize
from mirror.values.provenance import Citation, Sketch

_WINDOW = 48
_MAX_HASHES = 1024


def read_source(source: bytes) -> tuple[Sketch, tuple[Citation, ...]]:
    hashes = shingles(tokenize(source))
    # Keeping the smallest hashes means that two large sources still keep the same ones.
    sample = np.unique(hashes[sampled_places(hashes)])[:_MAX_HASHES]
    line_count = plain(source).rstrip(b"\n").count(b"\n") + 1
    return Sketch(text_hash(source), line_count, tuple(sample.tolist())), find_citations(source)


def sampled_places(hashes: Hashes) -> Indexes:
    return np.flatnonzero(winnow(hashes, _WINDOW))
