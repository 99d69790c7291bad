"""Drop the side of each `#if` that the source itself rules out. Where unsure, keep both."""

import re
from collections.abc import Collection
from dataclasses import dataclass

_DIRECTIVE = re.compile(r"#[ \t]*+(\w++)[ \t]*+((?:\\\n|[^\n])*+)")
_TEST = re.compile(r"(!?)\s*(defined)?[\s(]*(\w+)[\s)]*(?:==\s*(\d{1,9})\s*)?")
_MACRO = re.compile(r"(\w+)(.*)", re.DOTALL)


@dataclass
class _Branch:
    """None stands for a test that the compiler or its flags decide."""

    is_taken: bool | None
    was_taken: bool | None


def preprocess(text: str, from_flags: Collection[str]) -> tuple[str, list[tuple[int, str]]]:
    """The code without its directives, and each `#define` with its offset.

    `text` has no comments. `from_flags` are the macros that the build may set with `-D`.
    """
    pieces, defines, position = [], [], 0
    values: dict[str, str | None] = {}
    stack: list[_Branch] = []
    for match in _DIRECTIVE.finditer(text):
        line_start = text.rfind("\n", max(match.start() - 200, 0), match.start()) + 1
        if text[line_start : match.start()].strip():
            continue
        is_dead = any(branch.is_taken is False for branch in stack)
        code = text[position : match.start()]
        pieces += [" " * len(code) if is_dead else code, " " * len(match[0])]
        position, (directive, rest) = match.end(), match.groups()
        if directive in ("if", "ifdef", "ifndef"):
            prefix = {"if": "", "ifdef": "defined ", "ifndef": "!defined "}[directive]
            holds = _evaluate(prefix + rest, values)
            # `#ifndef X` before `#define X` gives a default, which only a flag would overrule.
            if directive == "ifndef" and holds is None and rest.strip() not in from_flags:
                default = rf"\s*#\s*define {re.escape(rest.strip())}\b"
                holds = True if re.match(default, text[position : position + 200]) else None
            stack.append(_Branch(holds, holds))
        elif directive in ("elif", "else") and stack:
            holds = True if directive == "else" else _evaluate(rest, values)
            stack[-1] = _next_branch(stack[-1].was_taken, holds)
        elif directive == "endif" and stack:
            stack.pop()
        elif directive in ("define", "undef") and not is_dead and (macro := _MACRO.match(rest)):
            is_sure = directive == "define" and all(branch.is_taken for branch in stack)
            values[macro[1]] = macro[2].strip() if is_sure else None
            defines += [(match.start(), match[0])] * (directive == "define")
    is_dead = any(branch.is_taken is False for branch in stack)
    return "".join([*pieces, "" if is_dead else text[position:]]), defines


def _next_branch(was_taken: bool | None, holds: bool | None) -> _Branch:
    if was_taken or holds is False:
        return _Branch(False, was_taken)
    return _Branch(holds, holds) if was_taken is False else _Branch(None, holds)


def _evaluate(test: str, values: dict[str, str | None]) -> bool | None:
    if not (match := _TEST.fullmatch(test.strip()[:200])):
        return None
    negated, is_defined, name, wanted = match.groups()
    value = name if name.isdigit() else values.get(name)
    if value is None or not (is_defined or value.isdigit()):
        return None
    holds = bool(is_defined) or (value == wanted if wanted else bool(value.strip("0")))
    return holds != bool(negated)
