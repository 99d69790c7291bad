"""Whether a solution may time its own paths, as far as its source shows."""

import re

from mirror.kernels.judge.kernel_owners import searchable

# Triton's autotuner is not among them: it warms each config up before it times it.
_CLOCKS = re.compile(
    r"elapsed_time|EventElapsedTime|perf_counter|process_time|\btime\.(time|monotonic)(_ns)?\b"
    r"|\bimport time as\b|\bfrom time import [\w, ]*\b(time|monotonic)|\btimeit\b|\bdo_bench"
    r"|\butils(\.| import )benchmark\b|(\bdatetime\.|::)now\(|clock_gettime|gettimeofday"
)
_COMMENT = re.compile(r"(?m)^[ \t]*(# |//).*")


def names_clock(source: bytes) -> bool:
    return bool(_CLOCKS.search(_COMMENT.sub("", searchable(source))))
