"""Streams and events for the CPU, where each piece of work is done before the next is asked for."""

import contextlib
from collections.abc import Iterator
from typing import Any, ClassVar

import torch

# A kernel that tunes itself divides by this, or adds it up until a budget is spent.
_ELAPSED_MILLISECONDS = 1.0


def _do_nothing(*_: Any, **__: Any) -> None:
    return None


class _Finished:
    device, device_index = torch.device("cuda", 0), 0
    synchronize = _do_nothing

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def query(self) -> bool:
        return True


class Event(_Finished):
    cuda_event = 0
    record = wait = _do_nothing

    def elapsed_time(self, end_event: "Event") -> float:
        return _ELAPSED_MILLISECONDS


class Stream(_Finished):
    #: The current stream is the last.
    entered: ClassVar[list["Stream"]] = []
    cuda_stream = stream_id = priority = 0
    wait_stream = wait_event = _do_nothing

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return 0, -1

    def __enter__(self) -> "Stream":
        self.entered.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self.entered.pop()


class _DeviceContext(contextlib.nullcontext[None]):
    """A class, since torch asks whether a value is an instance of `torch.cuda.device`."""

    idx = 0

    def __init__(self, device: Any) -> None:
        super().__init__()


@contextlib.contextmanager
def _on_stream(stream: Stream | None) -> Iterator[None]:
    with stream or contextlib.nullcontext():
        yield


def _set_stream(stream: Stream) -> None:
    Stream.entered[-1] = stream


def pretend_streams() -> None:
    """For the rest of this process."""
    default = Stream()
    Stream.entered.append(default)
    classes = {"Stream": Stream, "ExternalStream": Stream, "Event": Event}
    vars(torch.cuda.streams).update(classes)
    vars(torch.cuda).update(
        classes,
        current_stream=lambda device=None: Stream.entered[-1],
        default_stream=lambda device=None: default,
        set_stream=_set_stream,
        stream=_on_stream,
        StreamContext=_on_stream,
        is_current_stream_capturing=lambda: False,
        device=_DeviceContext,
        device_of=_DeviceContext,
        _DeviceGuard=_DeviceContext,
    )
    marks = ("range_push", "range_pop", "range_start", "range_end", "mark")
    vars(torch.cuda.nvtx).update(dict.fromkeys(marks, _do_nothing))
    torch.Tensor.record_stream = _do_nothing  # type: ignore[method-assign]
