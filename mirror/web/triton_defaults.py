"""The launch options that a source leaves to Triton."""

from mirror.results import SubmissionReport

#: By the name of its technique.
OPTIONS = {"num-warps": "num_warps", "stages": "num_stages"}


def left_to_triton(report: SubmissionReport, source: bytes | None) -> list[str]:
    """The techniques that it surely does not set.

    That no value was found proves too little, so the option's name must not occur in the source.
    """
    is_read = source and not report.analysis_problem
    if not (is_read and report.own_kernel and "triton" in report.languages):
        return []
    found = {one.value if one.name == "dynamic" else one.name for one in report.techniques}
    return [
        name
        for name, option in OPTIONS.items()
        if name not in found and option.encode() not in (source or b"").lower()
    ]
