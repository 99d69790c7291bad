"""The judge's own clock: a bound on a kernel's time that its process cannot forge.

The clock starts while a batch of fresh inputs is still the judge's secret, and stops once the
judge has read random bytes of every result. The same batch with a kernel that does nothing gives
the cost of the hand-over. docs/timing.md has the reasoning.
"""

import secrets
import time
from collections.abc import Iterator, Sequence

import torch

from mirror.kernels.contestant.arena import Arena, Layout, copy_tensors, map_tensors
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Data
from mirror.values.runs import Result
from mirror.values.timing import clock_limit

_TIGHT = 1.05
_BATCH_BYTES = 8 << 30
_FEWEST_CALLS, _MOST_CALLS = 2, 64
# Longer batches would sharpen nothing, and each result in one has to be marked.
_BATCH_SECONDS = 0.03
_TRIES = 3
# A busy host spoils several short batches in a row. A slow hand-over would excuse a forger, and a
# slow reading would accuse an honest kernel.
_HANDOVER_PATIENCE, _READING_PATIENCE = 0.25, 2.0
_WITNESS_BYTES = 1024


class JudgeClock:
    """For one case. Make it before the submission is loaded, while the contestant is ours."""

    def __init__(
        self, contestant: RemoteContestant, examiner: Examiner, case: Case, layout: Layout
    ) -> None:
        self._contestant, self._examiner = contestant, examiner
        self._case, self._layout = case, layout
        budget = min(_BATCH_BYTES, examiner.device.memory // 8)
        self._most_calls = min(_MOST_CALLS, budget // layout["slot_size"])
        with contestant.share(layout, max(_FEWEST_CALLS, self._most_calls)) as arena:
            contestant.ask("idle")
            batch = self._fresh_batch(arena)
            self._time(arena, batch)  # The first batch pays for touching the memory.
            self.handover = min(self._time(arena, batch)[0] for _ in _tries(_HANDOVER_PATIENCE))

    def read(self, figure: float) -> float:
        """Seconds a call. Noise only ever adds time, so a reading that disagrees is retaken."""
        calls = max(_FEWEST_CALLS, min(self._most_calls, round(_BATCH_SECONDS / figure)))
        readings: list[float] = []
        with self._contestant.share(self._layout, calls) as arena:
            for _ in _tries(_READING_PATIENCE):
                readings.append(max(0.0, self._time_and_mark(arena) - self.handover))
                # The first batch pays for touching the memory, which would loosen the bound.
                enough = figure * _TIGHT if len(readings) < _TRIES else clock_limit(figure)
                if min(readings) <= enough:
                    break
        return min(readings)

    def _fresh_batch(self, arena: Arena) -> list[Data]:
        return [self._examiner.fresh_inputs(self._case) for _ in arena.slots]

    def _time_and_mark(self, arena: Arena) -> float:
        batch = self._fresh_batch(arena)
        seconds, places, witnessed = self._time(arena, batch)
        for data, slot, raw, seen in zip(
            batch, arena.slots, arena.raw_results(), witnessed, strict=True
        ):
            # The contestant can still write to the slot, so both looks are at one private copy.
            copy = raw.clone()
            if not torch.equal(copy[places], seen):
                raise Stop(Result.SUSPECT, "a result changed after the judge's clock had stopped")
            self._examiner.mark(self._case, data, _as_result(copy, slot.result, raw.data_ptr()))
        return seconds

    def _time(
        self, arena: Arena, batch: Sequence[Data]
    ) -> tuple[float, torch.Tensor, torch.Tensor]:
        """Seconds a call, secret places in a result, and each result's bytes there at the end."""
        device, results = self._examiner.device, arena.raw_results()
        random = torch.Generator(device.torch).manual_seed(secrets.randbits(63))
        places = torch.randint(
            results.shape[1], (_WITNESS_BYTES,), generator=random, device=device.torch
        )
        device.synchronize()

        started = time.perf_counter()
        for slot, data in zip(arena.slots, batch, strict=True):
            copy_tensors(slot.inputs, data)
        device.synchronize()
        self._contestant.ask("call-each")
        witnessed = results[:, places]
        device.synchronize()
        return (time.perf_counter() - started) / len(batch), places, witnessed


def _tries(seconds: float) -> Iterator[None]:
    """A few tries, and then more until `seconds` have passed."""
    deadline = time.monotonic() + seconds
    yield from [None] * _TRIES
    while time.monotonic() < deadline:
        yield None


def _as_result(raw: torch.Tensor, like: Data, address: int) -> Data:
    """`raw` seen as the tensors of `like`, whose own bytes start at `address`."""

    def view(tensor: torch.Tensor) -> torch.Tensor:
        start = tensor.data_ptr() - address
        return raw[start : start + tensor.nbytes].view(tensor.dtype).view(tensor.shape)

    return map_tensors(view, like)
