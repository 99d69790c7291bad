"""The stretches that two sources share, and how much each one proves."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirror.analyzers.provenance.shingles import shingles
from mirror.analyzers.provenance.tokens import Hashes, Indexes, Mask, Tokens, tokenize
from mirror.values.provenance import Fragment

#: The most tokens that an edit may add or remove without ending a stretch.
_GAP = 48
_MAX_CHOICES = 64
_LOOK_AHEAD = np.arange(192)
_OPEN_STRETCHES = 4
_FIRST_SEARCH = 64
# An odd multiplier that spreads a hash over 64 bits.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class LexedCode:
    """A source, ready to be compared."""

    def __init__(self, source: bytes) -> None:
        self.tokens = tokenize(source)
        self.shingles = shingles(self.tokens)
        self.shapes = np.where(self.tokens.is_name, 0, self.tokens.ids)

    @cached_property
    def in_order(self) -> tuple[Hashes, Indexes]:
        """Its shingles, sorted, and the place of each. Sorting keys is quicker than `argsort`."""
        keys = np.sort(self.shingles.astype(np.int64) << 31 | np.arange(len(self.shingles)))
        return (keys >> 31).astype(np.uint32), keys & (2**31 - 1)


class Stretch:
    """Our tokens `here` match theirs `there`. Each measure is taken only if it is asked for."""

    def __init__(self, ours: Tokens, theirs: Tokens, here: Indexes, there: Indexes) -> None:
        self._ours, self._theirs, self._here, self._there = ours, theirs, here, there
        is_name = ours.is_name[here]
        names, targets = here[is_name], there[is_name]
        self._our_ids, self._their_ids = ours.ids[names], theirs.ids[targets]
        agrees = _agreeing(self._our_ids, self._their_ids)
        #: Our tokens that are names, and are the same in theirs or consistently renamed.
        self.names: Indexes = names[agrees]
        #: The line of theirs that each matches.
        self.target_lines: Indexes = theirs.lines[targets[agrees]]

    @property
    def tokens(self) -> slice:
        """From its first to its last, in our source."""
        return slice(int(self.names[0]), int(self.names[-1]) + 1)

    @cached_property
    def fragment(self) -> Fragment:
        lines = self._ours.lines
        return Fragment(
            (int(lines[self.names[0]]), int(lines[self.names[-1]])),
            (int(self.target_lines.min()), int(self.target_lines.max())),
            len(self._here) / len(self._ours),
        )

    @cached_property
    def same_names(self) -> int:
        """The number of different names that are written alike on both sides."""
        return _distinct(self._our_ids[self._our_ids == self._their_ids])

    @cached_property
    def changed_names(self) -> int:
        return _distinct(self._our_ids[self._our_ids != self._their_ids])

    @cached_property
    def code_lines(self) -> int:
        """The number of their lines that hold code."""
        return _distinct(self._theirs.lines[self._there])

    @cached_property
    def contexts(self) -> int:
        """The number of distinct contexts of `names`: a name and the token on each side.

        A table or an unrolled loop is long, but has few.
        """
        ids = self._ours.ids
        before, name, after = (ids.take(self.names + step, mode="clip") for step in (-1, 0, 1))
        return _distinct((before.astype(np.uint64) << np.uint64(32) | after) + name * _SPREAD)

    @cached_property
    def unbroken(self) -> int:
        """The most tokens in a row that match with no edit between them."""
        edits = np.flatnonzero((np.diff(self._here) != 1) | (np.diff(self._there) != 1))
        return int(np.diff(edits, prepend=-1, append=len(self._here) - 1).max())


def align(ours: LexedCode, theirs: LexedCode, skipped: Mask | None = None) -> Iterator[Stretch]:
    """The shared stretches, in our source's order. `skipped` marks our tokens to leave out."""
    if skipped is None:
        skipped = np.zeros(len(ours.tokens), np.bool_)
    chains: list[list[tuple[int, int, int]]] = []
    for start, target, length in _runs(ours, theirs, skipped):
        for chain in reversed(chains[-_OPEN_STRETCHES:]):
            last, last_target, last_length = chain[-1]
            gaps = start - last - last_length, target - last_target - last_length
            if max(gaps) <= _GAP and min(gaps) >= -_GAP // 4:
                chain.append((start, target, length))
                break
        else:
            chains.append([(start, target, length)])
    for chain in chains:
        here = np.concatenate([np.arange(start, start + n) for start, _, n in chain])
        there = np.concatenate([np.arange(start, start + n) for _, start, n in chain])
        fresh = ~skipped[here]
        stretch = Stretch(ours.tokens, theirs.tokens, here[fresh], there[fresh])
        if len(stretch.names):
            yield stretch


def _runs(ours: LexedCode, theirs: LexedCode, skipped: Mask) -> Iterator[tuple[int, int, int]]:
    """Runs with the same keywords, signs and numbers: each one's two starts, and its length."""
    known, places = theirs.in_order
    end = shift = 0
    while (seed := _next_seed(ours.shingles, known, skipped, end)) is not None:
        shingle = ours.shingles[seed]
        choices = places[known.searchsorted(shingle) : known.searchsorted(shingle, "right")]
        target = _choose(ours, theirs, seed, choices, seed + shift)
        back = _common_length(ours.shapes[end:seed][::-1], theirs.shapes[:target][::-1])
        ahead = _common_length(ours.shapes[seed:], theirs.shapes[target:])
        if ahead:
            yield seed - back, target - back, back + ahead
        end, shift = seed + max(ahead, 1), target - seed


def _next_seed(ours: Hashes, known: Hashes, skipped: Mask, start: int) -> int | None:
    """The next of our shingles that they have. A revision's long runs are never looked up."""
    size = _FIRST_SEARCH
    while start < len(ours) and len(known):
        part = ours[start : start + size]
        places = np.flatnonzero(~skipped[start : start + len(part)])
        wanted = part[places]
        if (is_known := known.take(known.searchsorted(wanted), mode="clip") == wanted).any():
            return start + int(places[is_known.argmax()])
        start, size = start + size, 4 * size
    return None


def _choose(ours: LexedCode, theirs: LexedCode, seed: int, choices: Indexes, expected: int) -> int:
    """Of the places that have the seed's shingle, the one that goes on most like ours."""
    if len(choices) == 1:
        return int(choices[0])
    middle = int(np.searchsorted(choices, expected))
    choices = choices[max(middle - _MAX_CHOICES, 0) : middle + _MAX_CHOICES]
    choices = choices[np.argsort(abs(choices - expected), kind="stable")]
    here, there = seed + _LOOK_AHEAD, choices[:, None] + _LOOK_AHEAD
    alike = ours.shapes.take(here, mode="clip") == theirs.shapes.take(there, mode="clip")
    same = ours.tokens.ids.take(here, mode="clip") == theirs.tokens.ids.take(there, mode="clip")
    return int(choices[np.argmax((alike.cumprod(axis=1) * (1 + same)).sum(axis=1))])


def _common_length(one: Hashes, other: Hashes) -> int:
    done, most = 0, min(len(one), len(other))
    while done < most:
        part = slice(done, min(2 * done + 128, most))
        if (differs := one[part] != other[part]).any():
            return done + int(differs.argmax())
        done = part.stop
    return most


def _distinct(values: NDArray[Any]) -> int:
    """Several times as fast as `np.unique`."""
    values = np.sort(values)
    return len(values) - int(np.count_nonzero(values[1:] == values[:-1]))


def _agreeing(our_ids: Hashes, their_ids: Hashes) -> Mask:
    """Marks the pairs of names that are the same, or consistently renamed."""
    is_same: Mask = our_ids == their_ids
    keys = our_ids.astype(np.uint64) << np.uint64(32) | their_ids
    if _distinct(changed := keys[~is_same]) == len(changed):
        return is_same
    _, first, kind, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return is_same | _renames(our_ids[first], their_ids[first], counts, first)[kind]


def _renames(ones: Hashes, others: Hashes, counts: Indexes, first: Indexes) -> Mask:
    """Marks the distinct pairs of names that stand for each other, one to one, and more than once.

    A name stands for the one that it is paired with most often, or in a tie first.
    """
    order = np.lexsort((first, -counts))
    is_rename = counts > 1
    for side in (ones, others):
        leads = np.zeros(len(order), np.bool_)
        leads[order[np.unique(side[order], return_index=True)[1]]] = True
        is_rename &= leads
    return is_rename
