"""Calls a definition's solution, which either returns its outputs or writes them to buffers.

A call's data is the inputs in order, and then a dict with a buffer for each output. The judge
makes the buffers with the inputs, so they cost the solution no time.
"""

import inspect
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Declared(NamedTuple):
    """A function whose record says how to call it."""

    function: Callable[..., Any]
    takes_destinations: bool | None


class DefinitionCall:
    def __init__(self, run: Callable[..., Any] | Declared) -> None:
        declared = run if isinstance(run, Declared) else Declared(run, None)
        self._function, self._takes_destinations = declared

    def __call__(self, data: Sequence[Any]) -> Any:
        *inputs, destinations = data
        if self._takes_destinations is None:
            self._takes_destinations = self._by_signature(len(inputs), len(destinations))
        if self._takes_destinations is None:
            return self._try_both(inputs, destinations)
        if self._takes_destinations:
            return self._filled(inputs, destinations)
        return in_order(self._function(*inputs), destinations)

    def _filled(self, inputs: list[Any], destinations: dict[str, Any]) -> Any:
        self._function(*inputs, *destinations.values())
        return in_order(destinations, destinations)

    def _by_signature(self, inputs: int, outputs: int) -> bool | None:
        try:
            signature = inspect.signature(self._function)
        except (TypeError, ValueError):
            return None
        if not _takes(signature, inputs + outputs):
            return False
        return None if _takes(signature, inputs) else True

    def _try_both(self, inputs: list[Any], destinations: dict[str, Any]) -> Any:
        """Without buffers first, since one could otherwise land in an optional parameter."""
        errors = []
        # Python's `*args` may take the last input for a buffer, and write to it. C++ counts first.
        tried = map(_copy, inputs) if inspect.isfunction(self._function) else inputs
        try:
            if (returned := self._function(*tried)) is not None:
                self._takes_destinations = False
                return in_order(returned, destinations)
        except Exception as error:
            errors.append(error)
        try:
            filled = self._filled(inputs, destinations)
        except Exception as error:
            errors.append(error)
        else:
            self._takes_destinations = True
            return filled
        raise max(errors, key=_progress)


def in_order(returned: Any, destinations: dict[str, Any]) -> Any:
    """The one output, or a tuple of them. What fits neither is left for the judge to describe."""
    if type(returned) is dict and returned.keys() >= destinations.keys():
        returned = [returned[name] for name in destinations]
    outputs = list(returned) if isinstance(returned, tuple | list) else [returned]
    if len(outputs) != len(destinations):
        return returned
    tensors = tuple(
        like.new_tensor(output) if type(output) in (int, float, bool) else output
        for output, like in zip(outputs, destinations.values(), strict=True)
    )
    return tensors if len(tensors) > 1 else tensors[0]


def _copy(value: Any) -> Any:
    return value.clone() if hasattr(value, "clone") else value


def _takes(signature: inspect.Signature, count: int) -> bool:
    try:
        signature.bind(*range(count))
    except TypeError:
        return False
    return True


def _progress(error: Exception) -> tuple[bool, list[int]]:
    """Of two failed calls, the one that got further had the right arguments."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals is not globals()]
    return not isinstance(error, TypeError), lines
