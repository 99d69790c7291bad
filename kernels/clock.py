"""The judge's own clock: a bound on a kernel's time that its process cannot forge.

The clock starts while a batch of fresh inputs is still the judge's secret, and stops once the
judge has read random bytes of every result. The same batch with a kernel that does nothing gives
the cost of the hand-over. docs/verify.md has the reasoning.
"""

import secrets
import time
from collections.abc import Sequence

import torch

from mirror.kernels.contestant.arena import Arena, Layout, copy_tensors, tensors_in
from mirror.kernels.contestant.calls import raw_bytes
from mirror.kernels.examiner import Examiner
from mirror.kernels.failures import Stop
from mirror.kernels.problems.problem import Case, Data
from mirror.kernels.remote import RemoteContestant
from mirror.values.runs import Result

_RATIO, _MARGIN = 1.5, 50e-6
_BATCH_BYTES = 8 << 30
_FEWEST_CALLS, _MOST_CALLS = 2, 64
_TRIES = 3
_WITNESS_BYTES = 1024


def clock_limit(figure: float) -> float:
    """The most that the judge's clock may read, for a call, if it is to agree with `figure`."""
    return figure * _RATIO + _MARGIN


class JudgeClock:
    """For one case. Make it before the submission is loaded, while the contestant is ours."""

    def __init__(
        self, contestant: RemoteContestant, examiner: Examiner, case: Case, layout: Layout
    ) -> None:
        self._contestant, self._examiner = contestant, examiner
        self._case, self._layout = case, layout
        budget = min(_BATCH_BYTES, examiner.device.memory // 8)
        self._calls = max(_FEWEST_CALLS, min(_MOST_CALLS, budget // layout["slot_size"]))
        with contestant.share(layout, self._calls) as arena:
            contestant.ask("idle")
            batch = self._fresh_batch()
            self.handover = min(self._time(arena, batch)[0] for _ in range(_TRIES + 1))

    def read(self, figure: float) -> float:
        """Seconds a call. Noise only ever adds time, so a reading that disagrees is retaken."""
        readings: list[float] = []
        with self._contestant.share(self._layout, self._calls) as arena:
            while len(readings) < _TRIES and min(readings, default=1e9) > clock_limit(figure):
                readings.append(max(0.0, self._time_and_mark(arena) - self.handover))
        return min(readings)

    def _fresh_batch(self) -> list[Data]:
        return [self._examiner.fresh_inputs(self._case) for _ in range(self._calls)]

    def _time_and_mark(self, arena: Arena) -> float:
        batch = self._fresh_batch()
        seconds, places, witnessed = self._time(arena, batch)
        for data, slot, seen in zip(batch, arena.slots, witnessed, strict=True):
            output = slot.result.clone()
            if not torch.equal(raw_bytes(output)[places], seen):
                raise Stop(Result.SUSPECT, "a result changed after the judge's clock had stopped")
            self._examiner.mark(self._case, data, output)
        return seconds

    def _time(
        self, arena: Arena, batch: Sequence[Data]
    ) -> tuple[float, torch.Tensor, torch.Tensor]:
        """Seconds a call, secret places in a result, and each result's bytes there at the end."""
        device = self._examiner.device
        (result,) = tensors_in(arena.slots[0].result)
        random = torch.Generator(device.torch).manual_seed(secrets.randbits(63))
        places = torch.randint(
            result.nbytes, (_WITNESS_BYTES,), generator=random, device=device.torch
        )
        size = self._layout["slot_size"]
        slots = arena.memory.window(0, size * self._calls).view(self._calls, size)
        results = slots[:, result.data_ptr() - slots.data_ptr() :]
        device.synchronize()

        started = time.perf_counter()
        for slot, data in zip(arena.slots, batch, strict=True):
            copy_tensors(slot.inputs, data)
        device.synchronize()
        self._contestant.ask("call-each")
        witnessed = results[:, places]
        device.synchronize()
        return (time.perf_counter() - started) / self._calls, places, witnessed
