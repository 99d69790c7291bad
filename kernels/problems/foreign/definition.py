"""A definition of FlashInfer Trace or SOL-ExecBench, by way of its reference code."""

import random
import sys
from importlib import util
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from mirror.kernels.problems.definitions.definition import Argument
from mirror.kernels.problems.definitions.suite import SOURCE_FILE, Corpus, Suite
from mirror.kernels.problems.definitions.tensor_files import sandbox_name, tensor_bytes
from mirror.kernels.problems.definitions.workload import StoredTensor, Workload
from mirror.kernels.problems.foreign.definition_inputs import by_name, plain
from mirror.kernels.problems.foreign.graded import Graded
from mirror.kernels.problems.problem import unwritten
from mirror.kernels.problems.variations import HELD_OUT, REORDERED
from mirror.values.destinations import in_order

#: Where the workspace has the problem's `stubs`.
_STUBS = Path(__file__).parents[4]


class GradedDefinition(Graded):
    """A call's arguments are the inputs, and last a dict with a buffer for each output."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self._suite = Suite((_STUBS / SOURCE_FILE).read_bytes())
        self._definition = self._suite.definition
        self._reference = _import_reference(self._definition.reference)
        self._is_held_out = False

    def generate_input(self, case: dict[str, Any], secret: int) -> Any:
        self._is_held_out = HELD_OUT in case
        if case.get(HELD_OUT) != REORDERED:
            return super().generate_input(case, secret)
        del case[HELD_OUT]
        arguments = super().generate_input(case, secret)
        for place in map(list(self._definition.inputs).index, self._suite.reorderable(case)):
            _shuffle_rows(arguments[place], secret)
        return arguments

    def draw(self, case: dict[str, Any]) -> list[Any]:
        workload = self._suite.workload(case)
        axes = self._definition.all_axes(workload.axes)
        given = {**workload.scalars, **self._custom_inputs(workload, axes)}
        for name, stored in workload.stored.items():
            given[name] = self._stored(stored, self._definition.inputs[name], axes)
        inputs = [
            given[name] if name in given else self._random(name, argument, axes)
            for name, argument in self._definition.inputs.items()
        ]
        outputs = self._definition.outputs.items()
        return [*inputs, {name: self._destination(output, axes) for name, output in outputs}]

    def run(self, arguments: list[Any]) -> Any:
        *inputs, destinations = arguments
        answer = in_order(self._reference.run(*inputs), destinations)
        outputs = answer if isinstance(answer, tuple) else (answer,)
        if len(outputs) != len(destinations) or not all(map(torch.is_tensor, outputs)):
            raise TypeError(f"run does not return {', '.join(destinations)}")
        for output, (name, destination) in zip(outputs, destinations.items(), strict=True):
            # No solution that writes to the buffers could be right.
            if output.shape != destination.shape:
                shapes = f"{list(output.shape)}, and not the declared {list(destination.shape)}"
                raise TypeError(f"run returns {name} with the shape {shapes}")
        moved = tuple(output.to(self.device) for output in outputs)
        return moved if len(moved) > 1 else moved[0]

    def _custom_inputs(self, workload: Workload, axes: dict[str, int]) -> dict[str, Any]:
        if not (workload.custom and (function := self._definition.custom_inputs)):
            return {}
        made = getattr(self._reference, function)({**axes, **workload.scalars}, self.device)
        return {
            name: made[name].to(self.device) if torch.is_tensor(made[name]) else made[name]
            for name in workload.custom
        }

    def _stored(self, stored: StoredTensor, argument: Argument, axes: dict[str, int]) -> Any:
        shape, dtype = argument.sides(axes), getattr(torch, argument.dtype)
        file = (_STUBS / sandbox_name(stored.path)).read_bytes()
        if not (data := bytearray(tensor_bytes(file, stored.key, argument.dtype, shape))):
            return torch.empty(shape, dtype=dtype, device=self.device)
        raw = torch.frombuffer(data, dtype=torch.uint8).to(self.device)
        return raw.view(dtype).view(shape)

    def _random(self, name: str, argument: Argument, axes: dict[str, int]) -> Any:
        if argument.shape is None:
            # A kernel's plain values are fixed for a case, so this one is the same on every draw.
            choose = random.Random(f"{name} {axes}")
            if "float" in argument.dtype:
                return choose.gauss()
            return (
                choose.random() < 0.5 if argument.dtype == "bool" else choose.randrange(-128, 128)
            )
        if self._suite.corpus is Corpus.SOL:
            return by_name(
                name, argument, argument.sides(axes), self.device, held_out=self._is_held_out
            )
        return plain(argument.dtype, argument.sides(axes), self.device)

    def _destination(self, output: Argument, axes: dict[str, int]) -> torch.Tensor:
        """Only SOL-ExecBench promises zeros, to which a solution may add."""
        shape, dtype = output.sides(axes), getattr(torch, output.dtype)
        if self._suite.corpus is Corpus.SOL:
            return torch.zeros(shape, dtype=dtype, device=self.device)
        return unwritten(*shape, dtype=dtype, device=self.device)


def open_problem(device: torch.device) -> GradedDefinition:
    return GradedDefinition(device)


def _shuffle_rows(tensor: torch.Tensor, secret: int) -> None:
    """Inputs of one length get one order, since their rows may belong together."""
    if not tensor.is_floating_point() and (tensor < 0).any():
        return  # That is padding, which has to stay at the end.
    order = random.Random(secret).sample(range(len(tensor)), len(tensor))
    if order == sorted(order):
        order.reverse()
    # As bytes, since torch cannot index every dtype.
    rows = tensor.reshape(len(order), -1).view(torch.uint8)
    rows.copy_(rows[order])


def _import_reference(code: str) -> ModuleType:
    """From a real file, since Triton reads the source of its kernels."""
    (path := Path.cwd() / "reference.py").write_text(code)
    spec = util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
