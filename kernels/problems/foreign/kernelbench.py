"""A Python file with a `Model`, `get_inputs` and `get_init_inputs`."""

import inspect
import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from mirror.kernels.contestant.arena import map_tensors, tensors_in
from mirror.kernels.contestant.model_classes import (
    is_of_kernelbook,
    other_candidates,
    problem_class,
)
from mirror.kernels.contestant.models import (
    WEIGHT_SEED,
    build,
    import_problem,
    is_weight,
    pack,
    plain_result,
    seed_all,
    unpack,
)
from mirror.kernels.problems.foreign.case_values import typed, why_fixed
from mirror.kernels.problems.foreign.graded import Graded
from mirror.values.references import OWN_CASE, Dialect

_SETTINGS = ("CASES", "TOLERANCE", "TIMING_PROFILE")
# Every problem of kernelbench.com has these.
_OF_KERNELBENCH_COM = {"OP_TYPE", "SUPPORTED_PRECISIONS"}
_IN_EVALUATION_MODE = (Dialect.KERNELBENCH_COM, Dialect.CUDA_L1, Dialect.KERNELBOOK)


class ModelFile(Graded):
    def __init__(self, device: torch.device, dialect: str | None) -> None:
        super().__init__(device)
        self._problem = import_problem()
        self._dtype = torch.get_default_dtype()
        self._class = problem_class(self._problem)
        self._other_candidates = other_candidates(self._problem, self._class)
        if not hasattr(self._problem, "get_inputs"):
            raise AttributeError("it defines no function `get_inputs`")
        self._dialect = dialect or _dialect_of(self._problem)
        self._models: dict[tuple[torch.device, bool], Any] = {}

    def describe(self) -> dict[str, Any]:
        names = vars(self._problem)
        facts = {name: names[name] for name in _SETTINGS if name in names}
        return {"dialect": str(self._dialect), "shapes": self._shapes(), **facts}

    def setup(self) -> torch.Tensor:
        """What a solution's class is built from."""
        try:
            unpack(io.BytesIO((packed := pack(self.construction())).numpy().tobytes()))
        except (pickle.PickleError, AttributeError, TypeError):
            raise TypeError("`get_init_inputs` gives more than tensors and plain values") from None
        return packed

    def weights(self) -> torch.Tensor:
        """Of a new model, since a call may change a model's buffers."""
        state = self._build(torch.device("cpu")).state_dict()
        return pack({name: value for name, value in state.items() if is_weight(value)})

    def weight_bytes(self) -> int:
        return sum(one.nbytes for one in self._model().state_dict().values() if is_weight(one))

    def draw(self, case: dict[str, Any]) -> list[Any]:
        with self._arguments_for(case) as arguments:
            try:
                # Drawing a few gigabytes on the host would take seconds for each call.
                with self.device:
                    inputs = self._problem.get_inputs(**arguments)
            except (RuntimeError, TypeError):
                if self.device.type != "cuda":
                    raise
                inputs = self._problem.get_inputs(**arguments)
        if not isinstance(inputs, list | tuple):
            raise TypeError(f"`get_inputs` gives a {type(inputs).__name__}, not a list")
        return list(map_tensors(lambda tensor: tensor.to(self.device), inputs))

    def run(self, arguments: list[Any]) -> Any:
        return _only_tensors(self._model()(*arguments))

    def run_in_float64(self, arguments: list[Any]) -> Any:
        return _only_tensors(self._model(in_float64=True)(*arguments))

    def forget(self) -> None:
        self._models.clear()

    def _model(self, *, in_float64: bool = False) -> Any:
        if (key := (self.device, in_float64)) not in self._models:
            model = self._build(self.device)
            self._models[key] = model.double() if in_float64 else model
        return self._models[key]

    def _build(self, device: torch.device) -> Any:
        default = torch.get_default_dtype()
        torch.set_default_dtype(self._dtype)  # Other dtypes draw other numbers.
        try:
            with torch.device("meta" if device.type == "meta" else "cpu"), _unset_is_nan():
                return build(self._class, self.construction(), device)
        finally:
            torch.set_default_dtype(default)

    def construction(self) -> dict[str, Any]:
        """The name of its class, the constructor's arguments, the default dtype and the mode."""
        seed_all(WEIGHT_SEED)
        match given := self._init_inputs():
            case [list(arguments), dict(keywords)]:  # KernelBook's.
                pass
            case _:
                arguments, keywords = list(given), {}
        return {
            "name": self._class.__name__,
            "other_candidates": self._other_candidates,
            "arguments": arguments,
            "keywords": keywords,
            "dtype": self._dtype,
            "eval": self._dialect in _IN_EVALUATION_MODE,
        }

    @contextmanager
    def _arguments_for(self, case: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """A case's values go to `get_inputs`, or else replace the file's constants meanwhile."""
        names = vars(self._problem)
        parameters = inspect.signature(self._problem.get_inputs).parameters
        takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
        arguments, constants = {}, {}
        for name, given in case.items():
            if name == OWN_CASE:
                continue
            known = [one[name] for one in names.get("CASES", ()) if name in one]
            if name in parameters and parameters[name].default is not inspect.Parameter.empty:
                known.append(parameters[name].default)
            if takes_any or name in parameters:
                arguments[name] = typed(name, given, known)
            else:
                constants[name] = self._new_constant(name, given, known)
        before = {name: names[name] for name in constants}
        setup = constants and self._plain_setup()
        names.update(constants)
        try:
            if constants and self._plain_setup() != setup:
                raise ValueError("a case cannot change what `get_init_inputs` gives")
            yield arguments
        finally:
            names.update(before)

    def _new_constant(self, name: str, given: Any, known: list[Any]) -> Any:
        if name not in (names := vars(self._problem)):
            raise NameError(f"{name} is neither a constant nor an argument of `get_inputs`")
        value = typed(name, given, [*known, names[name]])
        is_new = repr(value) != repr(names[name])
        if is_new and (why := why_fixed(Path(names["__file__"]).read_bytes(), name)):
            raise ValueError(f"a case cannot change {name}, since {why}")
        return value

    def _init_inputs(self) -> Any:
        return getattr(self._problem, "get_init_inputs", list)()

    def _plain_setup(self) -> Any:
        return map_tensors(lambda tensor: tensor.shape, self._init_inputs())

    def _shapes(self) -> str:
        with suppress(Exception), torch.device("meta"):
            shapes = (tensor.shape for tensor in tensors_in(self._problem.get_inputs()))
            return ", ".join("x".join(map(str, shape)) or "1" for shape in shapes)[:100]
        return ""


@contextmanager
def _unset_is_nan() -> Iterator[None]:
    """A weight that is never set holds what was in memory, which no solution could match.

    torch's deterministic mode fills new tensors. Its public switch would import the compiler.
    """
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(was_on, warn_only=only_warned)


def _dialect_of(problem: ModuleType) -> Dialect:
    if vars(problem).keys() >= _OF_KERNELBENCH_COM:
        return Dialect.KERNELBENCH_COM
    return Dialect.KERNELBOOK if is_of_kernelbook(problem) else Dialect.KERNELBENCH


def _only_tensors(result: Any) -> Any:
    result = plain_result(result)
    for part in result if type(result) is tuple else (result,):
        if not isinstance(part, torch.Tensor):
            raise TypeError(f"`forward` gives a {type(part).__name__}, and only tensors are graded")
    return map_tensors(torch.Tensor.detach, result)


def open_problem(device: torch.device, dialect: str | None) -> ModelFile:
    return ModelFile(device, dialect)
