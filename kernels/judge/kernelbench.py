"""A problem in KernelBench's form, in any of its dialects, or a user's own in that form."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import msgspec
import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.contestant.models import PROBLEM_MODULE
from mirror.kernels.judge.graded import GradedProblem
from mirror.kernels.judge.reference import RemoteReference
from mirror.kernels.judge.stop import Unsupported
from mirror.kernels.problems.cases import Case
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.rule import Rule
from mirror.values.conventions import KERNELBENCH
from mirror.values.references import OWN_CASE, Baseline, Dialect, Reference
from mirror.values.runs import TRAINING_MODE
from mirror.values.timing import TimingProfile

_FLOAT32_TOLERANCES = {
    Dialect.KERNELBENCH: 1e-4,
    Dialect.KERNELBENCH_V0: 1e-2,
    Dialect.KERNELBENCH_VERIFIED: 1e-3,
    Dialect.KERNELBENCH_COM: 1e-3,
    Dialect.CUDA_L1: 1e-2,
    Dialect.KERNELBOOK: 1e-4,
}
_HALF_TOLERANCE = 1e-2
_IS_PYTHON = re.compile(rb"(?m)^(\xef\xbb\xbf)?(import|from) \w")
_TAKES_FUNCTION = re.compile(rb"def forward\([^)]*\bfn\b")
_DEPENDS_ON_MODE = re.compile(rb"(?i)batch_?norm|dropout|\.training\b|nn\.(Transformer|Multihead)")
_OTHER_MODE = (
    f"Its layers depend on the mode, and CUDA-L1's timer sets none, so {TRAINING_MODE}. "
    "We run it in evaluation mode."
)

_BASELINE = f"""
import torch, {PROBLEM_MODULE}
from mirror.kernels.contestant.model_classes import problem_class

kind = problem_class({PROBLEM_MODULE})

def build(*arguments, **keywords):
    model = kind(*arguments, **keywords)
    %s
    return model

globals()[kind.__name__ + "New"] = build
"""
# Sakana's kernels are whole extensions, which the problem's `forward` takes as `fn`.
_EXTENSION = f"""
import pathlib, {PROBLEM_MODULE}
from torch.utils import cpp_extension

pathlib.Path(%(file)r).write_bytes(%(source)r)
extension = cpp_extension.load("kernel", [%(file)r], extra_cuda_cflags=["-O3", "--use_fast_math"])

class ModelNew({PROBLEM_MODULE}.Model):
    def forward(self, *inputs):
        return super().forward(*inputs, fn=extension.forward)
"""

_Share = Annotated[float, msgspec.Meta(ge=0, le=1e30)]
_Name = Annotated[str, msgspec.Meta(pattern=r"\A\w{1,40}\Z")]
_Value = int | float | bool | Annotated[str, msgspec.Meta(max_length=40)]
_Case = Annotated[dict[_Name, _Value], msgspec.Meta(min_length=1, max_length=20)]


class _Tolerance(msgspec.Struct, forbid_unknown_fields=True):
    rtol: _Share = 0
    atol: _Share = 0


class _Description(msgspec.Struct):
    """What the file says of itself. It is a stranger's word."""

    dialect: Dialect
    shapes: Annotated[str, msgspec.Meta(pattern=r"\A[0-9x, ]{0,100}\Z")]
    CASES: Annotated[list[_Case], msgspec.Meta(max_length=64)] = []
    TOLERANCE: _Share | _Tolerance | None = None
    TIMING_PROFILE: TimingProfile | None = None


class ModelProblem(GradedProblem):
    """Its cases and its rule are known once its sandbox has opened it."""

    format_name = "kernelbench"
    convention = KERNELBENCH

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        self._source = reference.source
        self.settings = {"dialect": reference.dialect}
        self.kernel_settings = {"no_grad": True, "has_objects": True}
        self.tests = self.ranked = ()
        self._has_halves = False
        if reference.dialect is Dialect.KERNELBENCH_VERIFIED:
            self.default_baseline = Baseline.TF32
        if reference.dialect is Dialect.CUDA_L1 and _DEPENDS_ON_MODE.search(self._source):
            self.caveats += (_OTHER_MODE,)

    @contextmanager
    def served_by(self, reference: RemoteReference) -> Iterator[None]:
        with super().served_by(reference):
            if not self.tests:
                self._read_description()
            yield

    def _read_description(self) -> None:
        try:
            self._facts = facts = msgspec.convert(self._fact("describe"), _Description)
        except msgspec.ValidationError as error:
            raise Unsupported(f"the problem has a bad setting: {str(error)[:200]}") from None
        self.tests = self.ranked = tuple(facts.CASES) or ({OWN_CASE: facts.shapes or "its own"},)
        self.profile = facts.TIMING_PROFILE
        self.origin = {"dialect": facts.dialect.value}
        self.rule_shares_weights = facts.dialect is Dialect.KERNELBENCH_COM
        self.rule_is_final = facts.TOLERANCE is not None
        self.rule_name = (
            "the problem's tolerance" if self.rule_is_final else f"the {facts.dialect} rule"
        )

    def setup(self) -> bytes:
        return self._bytes_from("setup")

    def weights(self) -> bytes:
        return self._bytes_from("weights")

    def _bytes_from(self, method: str) -> bytes:
        packed = self._call(method)
        if not isinstance(packed, torch.Tensor) or packed.dtype != torch.uint8:
            raise Unsupported("the problem's code gave a malformed reply")
        return packed.cpu().numpy().tobytes()

    def reference(self, data: Data) -> Data:
        answer = super().reference(data)
        floats = (one for one in tensors_in([data, answer]) if one.is_floating_point())
        self._has_halves = any(tensor.element_size() <= 2 for tensor in floats)
        return answer

    def rule(self, case: Case, data: Data) -> Rule:
        match self._facts.TOLERANCE:
            case _Tolerance(rtol, atol):
                return Rule(rtol, atol, same_dtype=True)
            case float(both):
                return Rule(both, both, same_dtype=True)
        dialect = self._facts.dialect
        both = _HALF_TOLERANCE if self._has_halves else _FLOAT32_TOLERANCES[dialect]
        if dialect is Dialect.KERNELBENCH_COM:
            return Rule(both, both, relative_to="largest")
        return Rule(both, both, relative_to="solution", same_dtype=True)

    def baseline_module(self, baseline: Baseline) -> bytes:
        compiles = "model.forward = torch.compile(model.forward)"
        return (_BASELINE % (compiles if baseline is Baseline.COMPILE else "")).encode()

    def as_module(self, source: bytes) -> bytes:
        if b"PYBIND11_MODULE" not in source or _IS_PYTHON.search(source):
            return source
        if not _TAKES_FUNCTION.search(self._source):
            raise Unsupported(
                "it is a bare extension, and the problem's `forward` has no argument `fn` to "
                "call it by. Sakana's archive has that form as PyTorch_Code_Functional"
            )
        file = "kernel.cu" if re.search(rb"__global__|cuda|cublas", source) else "kernel.cpp"
        return (_EXTENSION % {"file": file, "source": source}).encode()

    def stubs(self) -> Mapping[str, bytes]:
        return {f"{PROBLEM_MODULE}.py": self._source}
