"""Keeps local paths, and the words of a source that is withheld, out of what is published."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from mirror.values.runs import Result
from mirror.verify.wrong_board import split_doubts

LOCAL_PATH, WITHHELD = "[local path]", "[withheld]"

_PART = r"""[^\s/\\'"`()<>\[\],;|]+"""
# A path starts a word, or follows a compiler's flag or an escaped break. Those of addresses do not.
_START = r"(?:(?<![\w./-])(?:file://|~\w*|\.\.?)?|(?<=\s-[IL])|(?<=\\[nrt]))"
_WINDOWS = rf"(?<!\w)(?:[A-Za-z]:|\\)(?:\\+{_PART}){{2,}}"
_ANY_PATH = rf"{_START}(?:/{_PART}){{2,}}|(?<!\w)~/{_PART}|{_WINDOWS}"
_CREDENTIALS = re.compile(r"(?<=://)[^\s/@]+@")

# The judge's words after which the kernel's own follow.
_QUOTING = (
    r"(?<=the kernel raised )|(?<=tampered with )|(?<=after printing: )|(?<=baseline failed: )"
    r"|(?<=the kernel returned )(?!shape \([\d, ]*\), not \([\d, ]*\)(?:$|\.))"
    r"|(?<=\()(?![\d(]|the last \d|all beyond the first \d)"
)
# In case another message quotes one: the judge's prose has no names, calls, strings or markup.
_CODE = r"""\b\w*(?:_\w|[a-z][A-Z]|[A-Za-z]{2}\.[A-Za-z]|\w[(\[=])|(?<!\w)['"]|[`{<#]"""
_OURS = r"case \([^()]*\)|`state_dict`|KernelBench|FlashInfer|NaN|[KMG]iB"
_KERNELS_WORDS = re.compile(rf"{_QUOTING}|(?P<ours>{_OURS})|{_CODE}")


class LocalPaths:
    """Any absolute path is taken for one. The `known` folders are found even with spaces."""

    def __init__(self, known: Iterable[str]) -> None:
        paths = sorted({PurePosixPath(path) for path in known}, key=lambda path: -len(str(path)))
        deep = [re.escape(str(path)) for path in paths if len(path.parts) > 2]
        # One such as `/data` is also a part of many web addresses.
        shallow = [_START + re.escape(str(path)) for path in paths if len(path.parts) == 2]
        self._folder = re.compile(rf"(?:{'|'.join(deep) or '(?!)'})(?![\w-])")
        folders = "|".join((*deep, *shallow)) or "(?!)"
        self._path = re.compile(rf"(?:{folders})(?![\w-])(?:/{_PART})*|{_ANY_PATH}")

    def hidden(self, text: str) -> str:
        if "/" not in text and "\\" not in text:
            return text
        return self._path.sub(_placeholder, _CREDENTIALS.sub("", text))

    def are_in(self, value: object) -> bool:
        """Whether any text in this JSON has one."""
        if isinstance(value, dict):
            return self.are_in([*value, *value.values()])
        if isinstance(value, list):
            return any(map(self.are_in, value))
        return isinstance(value, str) and self.hidden(value) != value

    def has_known_folder(self, source: bytes) -> bool:
        """A source may well name `/usr/local/cuda`, which says nothing of this machine."""
        return bool(self._folder.search(source.decode(errors="replace")))


def unquoted_reason(result: Result, reason: str) -> str:
    """A run's reason, as far as it cannot hold what the kernel wrote, printed or raised."""
    # A failure must not be published without the doubts that may excuse it.
    said, doubts = split_doubts(reason)
    return (WITHHELD if result in (Result.CRASHED, Result.NOT_RUN) else unquoted(said)) + doubts


def unquoted(message: str) -> str:
    quotes = (found for found in _KERNELS_WORDS.finditer(message) if not found["ours"])
    return message[: first.start()] + WITHHELD if (first := next(quotes, None)) else message


def without_names(sign_reason: str) -> str:
    """A name may itself hold a backtick, so all from the first to the last goes."""
    return re.sub(r"`.*`", WITHHELD, sign_reason, flags=re.DOTALL)


def _placeholder(path: re.Match[str]) -> str:
    """The sentence keeps its punctuation."""
    return LOCAL_PATH + path[0][len(path[0].rstrip(".:")) :]
