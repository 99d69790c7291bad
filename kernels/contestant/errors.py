"""An exception in the sandbox, as the judge is told of it."""

import traceback

from mirror.kernels.contestant.channel import Message
from mirror.values.conventions import SOLUTION_MODULE

_LONGEST_ERROR = 3000


def describe_error(error: BaseException) -> Message:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.endswith(f"/{SOLUTION_MODULE}.py")]
    text = str(error)
    if len(text) > 2 * _LONGEST_ERROR:
        text = f"{text[:_LONGEST_ERROR]}\n{text[-_LONGEST_ERROR:]}"
    return {
        "type": type(error).__name__,
        "text": text.encode("ascii", errors="replace").decode(),
        "line": own[-1].lineno if own else None,
        "code": (own[-1].line or "")[:200] if own else "",
    }
