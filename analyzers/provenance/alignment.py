"""The stretches that two sources share, and how much each one proves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mirror.analyzers.provenance.shingles import shingles
from mirror.analyzers.provenance.tokens import Hashes, Indexes, Mask, tokenize
from mirror.values.provenance import Fragment

#: The most tokens that an edit may add or remove without ending a stretch.
_GAP = 48
_MAX_CHOICES = 64
_LOOK_AHEAD = np.arange(192)
_OPEN_STRETCHES = 4
# An odd multiplier that spreads a hash over 64 bits.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class LexedCode:
    """A source, ready to be compared."""

    def __init__(self, source: bytes) -> None:
        self.tokens = tokenize(source)
        self.shingles = shingles(self.tokens)
        self.shapes = np.where(self.tokens.is_name, 0, self.tokens.ids)
        self.order = np.argsort(self.shingles, kind="stable")
        self.sorted_shingles = self.shingles[self.order]


@dataclass(frozen=True)
class Stretch:
    #: The tokens from its first to its last, in our source.
    tokens: slice
    fragment: Fragment
    #: The number of different names that are written alike on both sides, and that are not.
    same_names: int
    changed_names: int
    #: The number of their lines that hold code.
    code_lines: int
    #: The number of distinct contexts (a name and the token on each side) in which the name is the
    #: same or consistently renamed. A table or an unrolled loop is long, but has few.
    contexts: int
    #: The most tokens in a row that match with no edit between them.
    unbroken: int
    #: The tokens of our source that are such names, and the line of theirs that each matches.
    names: Indexes
    target_lines: Indexes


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
        if stretch := _measure(ours, theirs, here[fresh], there[fresh]):
            yield stretch


def _runs(ours: LexedCode, theirs: LexedCode, skipped: Mask) -> Iterator[tuple[int, int, int]]:
    """Runs with the same keywords, signs and numbers: each one's two starts, and its length."""
    # Searching for sorted values is several times quicker.
    low, high = np.empty((2, len(ours.order)), np.intp)
    low[ours.order] = np.searchsorted(theirs.sorted_shingles, ours.sorted_shingles, "left")
    high[ours.order] = np.searchsorted(theirs.sorted_shingles, ours.sorted_shingles, "right")
    seeds = np.flatnonzero((high > low) & ~skipped[: len(low)])
    end = shift = 0
    while (index := np.searchsorted(seeds, end)) < len(seeds):
        seed = int(seeds[index])
        target = _choose(ours, theirs, seed, theirs.order[low[seed] : high[seed]], seed + shift)
        back = _common_length(ours.shapes[end:seed][::-1], theirs.shapes[:target][::-1])
        ahead = _common_length(ours.shapes[seed:], theirs.shapes[target:])
        if ahead:
            yield seed - back, target - back, back + ahead
        end, shift = seed + max(ahead, 1), target - seed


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


def _measure(ours: LexedCode, theirs: LexedCode, here: Indexes, there: Indexes) -> Stretch | None:
    is_name = ours.tokens.is_name[here]
    names, targets = here[is_name], there[is_name]
    our_ids, their_ids = ours.tokens.ids[names], theirs.tokens.ids[targets]
    keys = our_ids.astype(np.uint64) << np.uint64(32) | their_ids
    _, first, kind, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    ones, others = our_ids[first], their_ids[first]
    is_same = ones == others
    agrees = (is_same | _renames(ones, others, counts, first))[kind]
    names, targets = names[agrees], targets[agrees]
    if not len(names):
        return None
    before, name, after = (ours.tokens.ids.take(names + step, mode="clip") for step in (-1, 0, 1))
    contexts = (before.astype(np.uint64) << np.uint64(32) | after) + name * _SPREAD
    lines, target_lines = ours.tokens.lines[names], theirs.tokens.lines[targets]
    edits = np.flatnonzero((np.diff(here) != 1) | (np.diff(there) != 1))
    return Stretch(
        tokens=slice(int(names[0]), int(names[-1]) + 1),
        fragment=Fragment(
            (int(lines[0]), int(lines[-1])),
            (int(target_lines.min()), int(target_lines.max())),
            len(here) / len(ours.tokens),
        ),
        same_names=int(is_same.sum()),
        changed_names=len(np.unique(ones[~is_same])),
        code_lines=len(np.unique(theirs.tokens.lines[there])),
        contexts=len(np.unique(contexts)),
        unbroken=int(np.diff(edits, prepend=-1, append=len(here) - 1).max()),
        names=names,
        target_lines=target_lines,
    )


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
