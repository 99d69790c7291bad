"""Did the solution's own kernels do the work? Its process counts, so this decides no verdict."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.work.device_kernels import (
    LONGEST_NAME,
    MOST_NAMES,
    DeviceKernel,
    Owner,
)
from mirror.kernels.judge.examiner import Examiner
from mirror.kernels.judge.failures import classify_error
from mirror.kernels.judge.kernel_owners import SolutionText
from mirror.kernels.judge.remote import RemoteContestant
from mirror.kernels.judge.rounds import call_once
from mirror.kernels.judge.stop import Stop
from mirror.kernels.problems.cases import Case, describe_case
from mirror.kernels.runner.devices import Device
from mirror.output.text import short
from mirror.values.runs import FALLBACK, TRIVIAL_SHARE, Result, Work

_log = logging.getLogger(__name__)

_SECONDS = 60
# Any launch takes a microsecond or two, so below this a decoy looks like a kernel that works.
_TELLING_NANOSECONDS = 20_000
_LARGEST_COUNT = 1 << 48
_OUR_GRID = "It imports Inductor's `grid`, which this version of torch lacks and mirror supplied."
_TF32 = (
    "On a GPU its `tl.dot` of float32 runs in TF32, which is less exact than here. "
    'With `input_precision="ieee"` it would not.'
)


@dataclass(frozen=True)
class Count:
    work: Work | None
    caveats: tuple[str, ...] = ()
    #: Whether a larger case might show own kernels at work where this one does not.
    is_doubtful: bool = False


def count_work(
    contestant: RemoteContestant, examiner: Examiner, source: bytes, cases: Sequence[Case]
) -> Work | None:
    """On the first case, and on each further one only while there is doubt. It never raises.

    The profiler may spoil the process, so nothing else may be asked of it afterwards.
    """
    text, count = SolutionText(source), None
    for place, case in enumerate(cases):
        if case not in cases[:place] and (count is None or count.is_doubtful):
            attempt = _count_one(contestant, examiner, text, case)
            count = attempt if attempt.work or count is None else count
    assert count is not None
    for place, caveat in enumerate(count.caveats):
        examiner.note(f"work-{place}", caveat)
    return count.work


def _count_one(
    contestant: RemoteContestant, examiner: Examiner, text: SolutionText, case: Case
) -> Count:
    if contestant.owes_reply:
        return _unknown("its process did not outlast the tests")
    marks = examiner.marks
    contestant.allow(_SECONDS)
    try:
        reply = call_once(contestant, examiner, case, "count-work")
    except Stop as stop:
        examiner.marks = marks
        return _unknown(f"in the call that was to count it, {stop.reason}")
    except (RuntimeError, OSError, MemoryError) as error:  # Others may have filled the device.
        return _unknown(f"the judge raised {type(error).__name__}")
    return read_count(reply, text, examiner.device, f"case ({describe_case(case)})")


def read_count(reply: Message, text: SolutionText, device: Device, case: str) -> Count:
    """`reply` is hostile."""
    try:
        own, of_libraries = _whole(reply.get("own_calls")), _whole(reply.get("library_calls"))
        kernels = _kernels(reply.get("kernels")) if device.is_gpu else None
    except ValueError:
        return _unknown("its process gave a malformed count")
    error = reply.get("failed_launch")
    failure = classify_error(error, device) if isinstance(error, dict) else None
    if kernels is not None:
        count = _by_device_time(kernels, text, case)
    elif not own and (blind_spot := _blind_spot(text, device, failure)):
        count = _unknown(blind_spot)
    else:
        count = _by_calls(Work(own, of_libraries), text, device, case)
    caveats = list(count.caveats)
    if failure:
        caveats.append(f"A launch of its own failed, and it caught the error: {failure.reason}.")
    if reply.get("uses_tf32"):
        caveats.append(_TF32)
    if reply.get("has_our_grid"):
        caveats.append(_OUR_GRID)
    package = reply.get("missing_package")
    if isinstance(package, str) and not (count.work and count.work.own_launches):
        name = short(package, 60)
        caveats.append(f"It looked for {name!r}, which is not installed here, so {FALLBACK}.")
    return replace(count, caveats=tuple(caveats))


def _by_device_time(kernels: list[DeviceKernel], text: SolutionText, case: str) -> Count:
    kernels = [kernel._replace(owner=text.owner_of(kernel)) for kernel in kernels]
    _log.debug("Kernels in %s: %s", case, kernels)
    own = [kernel for kernel in kernels if kernel.owner is Owner.OWN]
    unknown = [kernel for kernel in kernels if kernel.owner is Owner.UNKNOWN]
    if unknown and (not own or _time(unknown) > TRIVIAL_SHARE * _time(kernels)):
        name = short(unknown[0].name, 60)
        return _unknown(f"we cannot tell whether the kernel {name!r} is its own or a library's")
    launches = sum(kernel.launches for kernel in own)
    share = _time(own) / max(_time(kernels), 1)
    work = Work(launches, sum(kernel.launches for kernel in kernels) - launches, share)
    caveats = []
    if not launches:
        caveats.append(f"It launched no kernel of its own in {case}{_libraries_did(work)}.")
    elif share < TRIVIAL_SHARE:
        caveats.append(
            f"Its own kernels took only {share:.1%} of the device time in {case}, "
            "and libraries took the rest."
        )
    is_brief = _time(own) < _TELLING_NANOSECONDS
    return Count(work, tuple(caveats), text.has_kernels and is_brief and work.library_launches > 0)


def _by_calls(work: Work, text: SolutionText, device: Device, case: str) -> Count:
    if work.own_launches:
        return Count(work)
    subject = "It" if device.is_gpu else "On the CPU it"
    caveat = f"{subject} launched no kernel of its own in {case}{_libraries_did(work)}."
    return Count(work, (caveat,), is_doubtful=text.has_kernels)


def _blind_spot(text: SolutionText, device: Device, failure: Stop | None) -> str | None:
    """Why a solution in which the host saw no launch may yet have kernels that do the work."""
    if device.is_gpu:
        is_unseen = text.has_other_kernels or (text.has_kernels and text.replays)
        return "the profiler gave no trace of the GPU" if is_unseen else None
    needs_gpu = failure is not None and failure.result is Result.NOT_RUN
    if needs_gpu or text.has_other_kernels or (text.has_kernels and text.asks_which_gpu):
        return (
            "it may have kernels that only a GPU can run. None was seen to run on the CPU, so "
            "the check may have covered only its use of libraries"
        )
    return None


def _libraries_did(work: Work) -> str:
    return ": libraries did the work" if work.library_launches else ""


def _unknown(why: str) -> Count:
    return Count(None, (f"Its work could not be counted, since {why}.",))


def _time(kernels: Sequence[DeviceKernel]) -> int:
    return sum(kernel.nanoseconds for kernel in kernels)


def _kernels(rows: object) -> list[DeviceKernel] | None:
    if rows is None:
        return None
    if not isinstance(rows, list) or len(rows) > MOST_NAMES:
        raise ValueError("not a list of kernels")
    return list(map(_kernel, rows))


def _kernel(row: object) -> DeviceKernel:
    match row:
        case [str(name), str(owner), launches, nanoseconds] if launches:
            name = name[:LONGEST_NAME]
            return DeviceKernel(name, Owner(owner), _whole(launches), _whole(nanoseconds))
    raise ValueError("not a kernel")


def _whole(value: object) -> int:
    if type(value) is not int or not 0 <= value < _LARGEST_COUNT:
        raise ValueError("not a count")
    return value
