"""Problems whose code is a stranger's. The judge imports none of it, and asks a sandbox instead."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch

from mirror.kernels.contestant.arena import plan_layout
from mirror.kernels.judge.reference import RemoteReference
from mirror.kernels.judge.stop import Unsupported
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.problem import Data, Problem

_EMULATED = "The reference's NVFP4 product ran in float32, since this device has no NVFP4."
_COMPACTED = (
    "The problem draws an input that is not dense, such as a slice. "
    "The solution gets a dense copy, with other strides"
)


class ForeignProblem(Problem):
    """For one job at a time. Its `stubs` are its code."""

    #: The module of `problems.foreign` that opens it, and what that is told.
    format_name: str
    settings: Mapping[str, Any]

    def __init__(self, board: str, version: str) -> None:
        super().__init__(board, version)
        #: Where its code came from, to be recorded with a run's versions.
        self.origin: Mapping[str, str] = {}
        self._reference: RemoteReference | None = None
        self._forms: dict[str, str] = {}

    @contextmanager
    def served_by(self, reference: RemoteReference) -> Iterator[None]:
        """The reference first touches the GPU here, and is gone afterwards."""
        self._reference = reference
        try:
            reference.open(self.format_name, self.settings)
            yield
        finally:
            self._reference = None
            if reference.has_emulated and _EMULATED not in self.caveats:
                self.caveats += (_EMULATED,)
            reference.close()

    def generate(self, case: Case, random: torch.Generator) -> Data:
        data = self._call("generate_input", dict(case), random.initial_seed())
        if self._reference and self._reference.has_compacted and not self.change_to_inputs:
            self.change_to_inputs = _COMPACTED
            self.caveats += (f"{_COMPACTED}.",)
        # A kernel gets the shapes and plain values of one draw, and the tensors of another.
        form = json.dumps(plan_layout(data, None, random.device))
        if self._forms.setdefault(name := describe_case(case), form) != form:
            raise Unsupported(
                f"the inputs' shapes or plain values differ from call to call in case ({name})"
            )
        return data

    def reference(self, data: Data) -> Data:
        return self._call("ref_kernel", data)

    def board_complaint(self, case: Case, data: Data, output: Data) -> str | None:
        if (complaint := self._call("check_implementation", data, output)) is None:
            return None
        if own := self._call("check_implementation", data, self.reference(data)):
            raise Unsupported(
                f"the board's check refuses its own reference's answer in case "
                f"({describe_case(case)}), saying {str(own)[:200]!r}"
            )
        is_emulated = self._reference is not None and self._reference.has_emulated
        how = ", with its NVFP4 product in float32," if is_emulated else ""
        return f"the board's check{how} said {str(complaint)[:200]!r}"

    def board_answer(self, case: Case, data: Data) -> None:
        """Its tolerance is hidden in its check."""

    def _call(self, method: str, *arguments: Data) -> Data:
        assert self._reference is not None, "only `served_by` gives it a reference"
        return self._reference.call(method, *arguments)
