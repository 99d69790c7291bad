"""The untimed part of a run on a `GradedProblem`: the problem first, and then the solution."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from mirror.kernels.contestant.channel import Message
from mirror.kernels.judge.degeneracy import why_degenerate
from mirror.kernels.judge.graded_examiner import GradedExaminer, HeldOutExaminer
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.rounds import run_test
from mirror.kernels.judge.stop import Stop, Unsupported
from mirror.kernels.judge.untimed import HELD_OUT_SECONDS, REPEATS, Tests
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.problems.variations import HELD_OUT, OTHER_SIGNS, REORDERED, UNEVEN
from mirror.kernels.runner.machine import Runner
from mirror.output.text import count
from mirror.values.runs import Result

# The reference, the judge and the solution each hold a call's tensors, and share them twice.
_COPIES_ON_GPU, _COPIES_ON_CPU, _COPIES_WITH_FLOAT64, _COPIES_OF_WEIGHTS = 5.5, 8, 14, 4
_CONTEXT_BYTES = 2 << 30
# Triton's interpreter takes milliseconds for each program, and a kernel may have one an element.
_SLOW_ON_CPU = 1 << 16
_FIRST_CALLS, _REPEAT_SECONDS = 2, 0.25
_AFTER_TIMING = (OTHER_SIGNS, UNEVEN)
_CALLS, _CALLS_OF_LARGE, _LARGE = 30, 10, 512 << 20
_NEEDS_STORED_ORDER = (
    "it differs from the reference once the rows of the inputs from files are put in another "
    "order. It may have their values built in, or rely on an order that their author intended"
)


class GradedTests(Tests):
    examiner: GradedExaminer

    def __init__(self, runner: Runner, examiner: GradedExaminer, own_cases: Sequence[Case]) -> None:
        super().__init__(runner, examiner, own_cases)
        self._problem = examiner.problem
        #: The bytes of the largest case's tensors, and of the weights. 0 if they are unknown.
        self._size = self._weights = 0
        #: A held-out draw on which it differed, where the problem could not tell who is right.
        self._undecided: str | None = None
        self._held_out_seconds: float = runner.timeout or HELD_OUT_SECONDS

    def cases_to_count(self, timed: Sequence[Case]) -> Sequence[Case]:
        return self.cases[0], self.cases[-1]

    def room(self) -> AbstractContextManager[None]:
        """Refuses what is too large, and waits until the device's other tests leave enough."""
        cases = self.cases
        device = self._runner.device
        sizes = [self._problem.measure(case) for case in cases]
        self._size, self._weights = _, weights = max(sizes)
        memory = device.memory or self._runner.limits.memory
        copies = _COPIES_ON_GPU if device.is_gpu else _COPIES_ON_CPU
        if (needed := copies * self._size + _COPIES_OF_WEIGHTS * weights) > memory:
            raise Unsupported(
                f"the problem is too large: case ({describe_case(cases[sizes.index(max(sizes))])}) "
                f"has {(self._size + weights) / 2**30:,.1f} GiB of tensors, so a run needs about "
                f"{needed / 2**30:,.1f} GiB, and on {device.name} it has {memory / 2**30:,.1f} GiB"
            )
        wide = _COPIES_WITH_FLOAT64 * self._size + 2 * _COPIES_OF_WEIGHTS * weights
        self.examiner.uses_float64 = wide <= memory
        needed = (wide if wide <= memory else needed) + _CONTEXT_BYTES
        return self._runner.lock.room(needed / memory if device.is_gpu else 0)

    def run(self, contestant: RemoteContestant, *, is_timed: bool) -> None:
        cases = self.cases
        # Making and checking a large case takes far longer than the call.
        self.most_calls = _CALLS_OF_LARGE if self._size > _LARGE else _CALLS
        self.degenerate = why_degenerate(self.examiner, cases[0])
        variations = self._problem.variations(cases[0])
        # An earlier try of this job may have set it.
        self._problem.shares_weights = self._problem.rule_shares_weights
        try:
            self._load(contestant)
            started = time.monotonic()
            self._first_test(contestant, cases[0])
            # Each draw gets twice the time of a usual call, however slow those are.
            self._held_out_seconds += len(variations) * (time.monotonic() - started)
            for case in cases[1:]:
                run_test(contestant, self.examiner, case)
            if not is_timed:
                self._repeat_for_a_while(contestant, cases[0])
        except Stop as stop:
            is_small = 0 < self._size <= _SLOW_ON_CPU - self._weights
            if stop.result is Result.TIMEOUT and not (self._runner.device.is_gpu or is_small):
                raise Unsupported(f"the problem may be too much for a CPU: {stop.reason}") from stop
            raise
        self._try_variations(contestant, variations)

    def after_timing(self, contestant: RemoteContestant) -> None:
        """A solution could count its calls, and skip work once the held-out ones are over."""
        held_out = self.examiner.marks.held_out
        if held_out or (held_out is None and self._undecided):
            self._try_variations(contestant, _AFTER_TIMING)

    def _first_test(self, contestant: RemoteContestant, case: Case) -> None:
        """A solution that is wrong with its own weights gets the reference's, by their names."""
        examiner, marks = self.examiner, self.examiner.marks
        try:
            run_test(contestant, examiner, case, _FIRST_CALLS)
        except Stop as stop:
            if stop.result is not Result.WRONG or not (weights := self._problem.weights()):
                raise
            try:
                reply = contestant.send_file("load-weights", weights)
            except Stop:
                raise stop from None  # Refusing them is no way round a wrong answer.
            with _blaming_weights(reply):
                if not reply.get("changed") or self._problem.shares_weights:
                    raise
                # A new model, since the old one may have kept something made from its weights.
                self._problem.shares_weights = True
                self._load(contestant)
                examiner.start_again(replace(marks, board_rule=False))
                run_test(contestant, examiner, case, _FIRST_CALLS)
            examiner.note(
                "weights",
                "From the same seed it draws other weights than the reference, so it fails "
                "KernelBench's own check. It is right with the reference's `state_dict`.",
            )

    def _repeat_for_a_while(self, contestant: RemoteContestant, case: Case) -> None:
        """New values catch a solution that replays an answer, or goes bad after some calls."""
        started = time.monotonic()
        run_test(contestant, self.examiner, case)
        if calls := min(int(_REPEAT_SECONDS / (time.monotonic() - started)), REPEATS):
            run_test(contestant, self.examiner, case, calls)

    def _try_variations(self, contestant: RemoteContestant, variations: Sequence[str]) -> None:
        """These come last in their process, since the corpus lets a solution crash on them."""
        examiner, shortfalls = self.examiner, []
        has_passed = examiner.marks.held_out
        contestant.allow(self._held_out_seconds)
        for variation in variations:
            apart = HeldOutExaminer(self._problem, examiner.device)
            apart.uses_float64 = examiner.uses_float64
            try:
                run_test(contestant, apart, {**self.cases[0], HELD_OUT: variation})
                # These are the usual values, so no loss of range or precision excuses a miss.
                if variation == REORDERED and apart.shortfall:
                    raise Stop(Result.WRONG, apart.shortfall)
            except Stop as stop:
                if stop.result in (Result.WRONG, Result.SUSPECT):
                    examiner.marks = replace(examiner.marks, held_out=False)
                    if variation == REORDERED and stop.result is Result.WRONG:
                        raise Unsupported(_NEEDS_STORED_ORDER) from stop
                    raise
                self.lacked_resources |= stop.result is Result.TIMEOUT or "memory" in stop.reason
                # A solution can feign a lack of this machine's, so only the problem skips a draw.
                if not stop.blames_problem:
                    shortfalls.append(f"with {variation}, {stop.reason}")
                elif isinstance(stop, Unsupported):
                    self._undecided = variation if apart.has_differed else self._undecided
                    continue
                break  # One of the two may have hung or died.
            shortfalls += [apart.shortfall] if apart.shortfall else []
            if variation != REORDERED:  # It tries no other scale or sign.
                has_passed = True
        if shortfalls:
            examiner.note("held-out", f"It fails on inputs that the corpus lacks: {shortfalls[0]}.")
        elif self._undecided:
            has_passed = None
            examiner.note(
                "held-out",
                f"It differs from the reference on held-out inputs ({self._undecided}). Ties or "
                "rounding may explain that, and so may a fault.",
            )
        elif not has_passed:
            examiner.note("held-out", "The reference takes no inputs of other scales or signs.")
        examiner.marks = replace(examiner.marks, held_out=False if shortfalls else has_passed)


@contextmanager
def _blaming_weights(reply: Message) -> Iterator[None]:
    """`reply` is the contestant's word on how many of the weights it lacks or drew otherwise."""
    try:
        yield
    except Stop as stop:
        if stop.result is not Result.WRONG:
            raise
        if type(lacking := reply.get("lacking")) is int and 0 < lacking < 1e6:
            cause = (
                f"That may be because it lacks {count(lacking, 'weight')} of the reference's. "
                "It must draw its weights in the same order, or give them the same names"
            )
        elif reply.get("changed"):
            cause = (
                "From the same seed it draws other weights than the reference. It is wrong with "
                "the reference's `state_dict` too, which reaches no copy that its constructor made"
            )
        else:
            raise
        raise Stop(Result.WRONG, f"{stop.reason}. {cause}", stop.mismatch) from stop
