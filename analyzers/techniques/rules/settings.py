"""Finders for named integers, wherever a language keeps them."""

import re
from collections.abc import Iterator

from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.rules.rule import Finder, Finding, integers
from mirror.analyzers.techniques.words import Line, Words

_CUTE = Words(python=r"cutlass\.cute\.(?:kernel|jit)")


def launch_option(keyword: str, *, may_be_hidden: bool = False) -> Finder:
    """With `may_be_hidden`, a `**` of unknown content makes it dynamic."""

    def find(reading: Reading) -> Iterator[Finding]:
        for kernel in reading.trace.kernels:
            for launch in kernel.launches:
                yield from integers(launch.keywords.get(keyword, ()))
                if may_be_hidden and launch.more_keywords and keyword not in launch.keywords:
                    yield Finding(launch.more_keywords.site, dynamic=True)

    return find


def kernel_parameter(pattern: str) -> Finder:
    """A parameter of a Triton kernel."""
    named = re.compile(pattern).fullmatch

    def find(reading: Reading) -> Iterator[Finding]:
        for kernel in reading.trace.kernels:
            names = {name for launch in kernel.launches for name in launch.parameters}
            for name in sorted(filter(named, names)):
                for launch in kernel.launches:
                    yield from integers(launch.parameters.get(name, ()))

    return find


def native_constant(pattern: str) -> Finder:
    """A constant or macro that live CUDA or HIP reads."""
    named = re.compile(pattern).fullmatch
    return lambda reading: (
        Finding(setting.place, setting.value)
        for piece in reading.native
        for name, setting in piece.settings.items()
        if named(name)
    )


def cute_constant(pattern: str, index: int | None = None) -> Finder:
    """A module's constant that a CuTe DSL file reads, or one item of it."""
    named = re.compile(pattern).fullmatch

    def find(reading: Reading) -> Iterator[Finding]:
        module = reading.module
        for name, (value, line) in module.literals.items() if reading.hits(_CUTE) else ():
            if named(name) and any(name in part.block.dotted for part in module.live):
                if index is not None:
                    value = (
                        value[index] if isinstance(value, tuple) and len(value) > index else None
                    )
                if type(value) is int and value.bit_length() < 63:
                    yield Finding(Line(line), value)

    return find


def above_one(find: Finder) -> Finder:
    """A count of one is the technique switched off."""
    return lambda reading: (
        each for each in find(reading) if not isinstance(each.value, int) or each.value > 1
    )


def without_value(find: Finder) -> Finder:
    return lambda reading: (Finding(each.place) for each in find(reading) if not each.dynamic)
