"""A definition of FlashInfer Trace or SOL-ExecBench as a problem. See docs/definitions.md."""

from collections.abc import Mapping, Sequence

import torch

from mirror.kernels.contestant.arena import tensors_in
from mirror.kernels.judge.graded import GradedProblem, Undecidable
from mirror.kernels.judge.solution_module import reference_module, solution_module
from mirror.kernels.judge.stop import Unsupported
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.definitions.definition import FP4, Definition
from mirror.kernels.problems.definitions.fields import InvalidRecord, shown
from mirror.kernels.problems.definitions.suite import SOURCE_FILE, Corpus, Suite
from mirror.kernels.problems.definitions.tensor_files import MOST_BYTES, sandbox_name, tensor_bytes
from mirror.kernels.problems.problem import Data
from mirror.kernels.problems.rule import Rule
from mirror.kernels.problems.variations import HELD_OUT, REORDERED, VARIATIONS
from mirror.kernels.runner.devices import Device
from mirror.values.conventions import DEFINITION
from mirror.values.references import Baseline, Reference
from mirror.values.timing import TimingProfile

# Each call is checked against a reference that may be a Python loop, so not every workload is run.
_MOST_CHECKED, _MOST_TIMED, _MOST_ON_CPU = 24, 4, 3
# Triton's interpreter takes seconds for each megabyte.
_SMALL_BYTES = 2 << 20
# With more, a CPU takes minutes just to draw the inputs and run the reference.
_MOST_BYTES_ON_CPU = 64 << 20
# Under the share of a GPU at which `Grading.room_for` would refuse the whole run.
_SHARE_OF_GPU = 1 / 8
_FLASHINFER_TOLERANCE, _MOE_MATCHED = 1e-2, 0.95


class DefinitionProblem(GradedProblem):
    format_name = "definition"
    convention = DEFINITION
    # Both corpora take the median, with a cold cache.
    profile = TimingProfile.EVENTS_MEDIAN

    def __init__(self, reference: Reference, device: Device, chosen: Sequence[Case] = ()) -> None:
        """`chosen` are the user's cases. Raises Unsupported if there is nothing to run."""
        super().__init__(reference)
        try:
            self._suite = Suite(reference.source)
        except InvalidRecord as error:
            raise Unsupported(f"the problem is not a valid definition: {error}") from None
        self._given, self._device = reference, device
        if obstacle := _obstacle(self._suite.definition):
            raise Unsupported(obstacle)
        self.settings, self.kernel_settings = {}, {"no_grad": True}
        is_sol = self.forbids_threads = self._suite.corpus is Corpus.SOL
        self.rule_name = f"{'SOL-ExecBench' if is_sol else 'FlashInfer-Bench'}'s rule"
        if refused := next(filter(None, map(self._why_not, chosen)), None):
            raise Unsupported(refused)
        self.tests = self.ranked = tuple(chosen)
        if not chosen:
            self._choose_workloads()
        if stored := {name for case in self.tests for name in self._suite.workload(case).stored}:
            self.caveats += (
                f"Inputs from files ({', '.join(sorted(stored))}) are not drawn anew for each "
                "call, so a solution that has them built in, or reuses work on them, may pass.",
            )

    def variations(self, case: Case) -> tuple[str, ...]:
        return (*VARIATIONS, REORDERED) if self._suite.reorderable(case) else VARIATIONS

    def rule(self, case: Case, data: Data) -> Rule:
        if self._suite.corpus is Corpus.SOL:
            usual = {name: value for name, value in case.items() if name != HELD_OUT}
            limits = self._suite.workload(usual).limits
            return Rule(**limits._asdict(), same_dtype=True, refuses_zeros=True)
        definition = self._suite.definition
        is_moe = definition.op_type == "moe" or "moe_fp8_block_scale" in definition.name
        both, matched = _FLASHINFER_TOLERANCE, _MOE_MATCHED if is_moe else 1
        return Rule(both, both, either=True, matched=matched, same_dtype=True)

    def complaint(self, rule: Rule, output: Data, answer: Data) -> str | None:
        declared = self._suite.definition.outputs.items()
        pairs = zip(tensors_in(output), tensors_in(answer), strict=False)
        for (name, argument), (got, want) in zip(declared, pairs, strict=False):
            # The buffers have the declared dtype, so no solution that fills them could pass.
            if rule.same_dtype and want.dtype != got.dtype == getattr(torch, argument.dtype):
                raise Undecidable(
                    f"the problem's reference returns {name} as {want.dtype}, and not as the "
                    f"declared {argument.dtype}, which the solution gives"
                )
        return super().complaint(rule, output, answer)

    def baseline_module(self, baseline: Baseline) -> bytes:
        return reference_module(self._suite.definition, compiled=baseline is Baseline.COMPILE)

    def as_module(self, source: bytes) -> bytes:
        return solution_module(source, self._device)

    def stubs(self) -> Mapping[str, bytes]:
        workloads = map(self._suite.workload, (*self.tests, *self.ranked))
        paths = {stored.path for workload in workloads for stored in workload.stored.values()}
        files = {sandbox_name(path): self._given.files[path] for path in paths}
        return {SOURCE_FILE: self._given.source, **files}

    def _choose_workloads(self) -> None:
        suite, device = self._suite, self._device
        if not (every := suite.cases) and suite.definition.variables:
            example = ",".join(f"{name}=8" for name in suite.definition.variables)
            raise Unsupported(
                f"the definition has no workloads, so give its axes, as in --case {example}"
            )
        reasons = [self._why_not(case) for case in every or [{}]]
        runnable = [case for case, why in zip(every or [{}], reasons, strict=True) if not why]
        if not runnable:
            raise Unsupported(f"no workload can run: {reasons[0]}")
        runnable.sort(key=suite.size)
        if not device.is_gpu and (least := suite.size(runnable[0])) > _MOST_BYTES_ON_CPU:
            raise Unsupported(
                f"the definition is too large for a CPU: its smallest workload "
                f"({describe_case(runnable[0])}) has {least / 2**20:,.0f} MiB of tensors. "
                "--case runs it all the same"
            )
        limit = device.memory * _SHARE_OF_GPU if device.is_gpu else _SMALL_BYTES
        fitting = [case for case in runnable if suite.size(case) <= limit] or runnable[:1]
        tests = list(_spread(fitting, _MOST_CHECKED if device.is_gpu else _MOST_ON_CPU))
        self.ranked = _spread(tests, _MOST_TIMED) if device.is_gpu else ()
        # The first also gets the held-out draws, and the smallest is often too small to show much.
        self.tests = (tests.pop(len(tests) // 2), *tests)
        if 0 < (len(self.ranked) or len(self.tests)) < len(every):
            timed = f" and timed on {len(self.ranked)}" if self.ranked else ""
            self.caveats += (
                f"Of the definition's {len(every)} workloads it was checked on {len(self.tests)}"
                f"{timed}, which says nothing of the others. --case runs any one.",
            )
        if refused := list(filter(None, reasons)):
            self.caveats += (f"{len(refused)} of the workloads cannot run. First, {refused[0]}.",)

    def _why_not(self, case: Case) -> str | None:
        definition, where = self._suite.definition, f"in case ({describe_case(case)})"
        try:
            workload = self._suite.workload(case)
        except InvalidRecord as error:
            return f"{where}, {error}"
        axes = definition.all_axes(workload.axes)
        for name, (path, key) in workload.stored.items():
            argument, needs = definition.inputs[name], f"{where}, {name} is in {shown(path, 240)}"
            if (file := self._given.files.get(path)) is None:
                return (
                    f"{needs}, which the definition's folder lacks (`git lfs pull` may bring "
                    f"it), or which is past the {MOST_BYTES >> 20} MiB of such files that are read"
                )
            try:
                tensor_bytes(file, key, argument.dtype, argument.sides(axes))
            except InvalidRecord as error:
                return f"{needs}, which {error}"
        return None


def _obstacle(definition: Definition) -> str | None:
    if definition.op_type == "sampling":
        return "the definition samples at random, and mirror cannot yet judge by a distribution"
    if definition.name.startswith(("dsa_sparse_attention", "dsa_topk_indexer")):
        return "FlashInfer-Bench judges this definition by an evaluator of its own, which we lack"
    if any(output.dtype == FP4 for output in definition.outputs.values()):
        return "the definition has an output of fp4, whose values torch cannot compare"
    return None


def _spread(cases: Sequence[Case], most: int) -> tuple[Case, ...]:
    """Evenly, with the first and the last."""
    if len(cases) <= most:
        return tuple(cases)
    return tuple(cases[round(step * (len(cases) - 1) / (most - 1))] for step in range(most))
