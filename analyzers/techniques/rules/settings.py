"""Finders for named integers, wherever a language keeps them."""

import re
from collections.abc import Iterator

from mirror.analyzers.techniques.languages import CUTE_DSL
from mirror.analyzers.techniques.reading import Reading
from mirror.analyzers.techniques.rules.rule import Finder, integers
from mirror.analyzers.techniques.words import Detection, KnownLine


def launch_option(keyword: str, *, may_be_hidden: bool = False) -> Finder:
    """A Triton launch option. With `may_be_hidden`, a `**` of unknown content makes it dynamic."""

    def find(reading: Reading) -> Iterator[Detection]:
        for kernel in reading.trace.kernels:
            for launch in kernel.launches:
                yield from integers(launch.keywords.get(keyword, ()))
                if may_be_hidden and launch.more_keywords and keyword not in launch.keywords:
                    yield Detection(launch.more_keywords.site, dynamic=True)

    return find


def kernel_parameter(pattern: str) -> Finder:
    """A parameter of a Triton kernel."""
    named = re.compile(pattern).fullmatch

    def find(reading: Reading) -> Iterator[Detection]:
        for kernel in reading.trace.kernels:
            for name in filter(named, kernel.parameter_names()):
                yield from integers(kernel.values_of(name))

    return find


def native_constant(pattern: str) -> Finder:
    """A constant or macro that live CUDA or HIP reads."""
    named = re.compile(pattern).fullmatch
    return lambda reading: (
        setting
        for piece in reading.native
        for name, setting in piece.settings.items()
        if named(name)
    )


def cute_constant(pattern: str, index: int | None = None) -> Finder:
    """A module's constant that a CuTe DSL file reads, or one item of it."""
    named = re.compile(pattern).fullmatch

    def find(reading: Reading) -> Iterator[Detection]:
        module = reading.module
        for name, (value, line) in module.literals.items() if reading.hits(CUTE_DSL) else ():
            if named(name) and any(name in part.block.dotted for part in module.live):
                if index is not None:
                    items = value if isinstance(value, tuple) else ()
                    value = items[index] if index < len(items) else None
                if type(value) is int and value.bit_length() < 63:
                    yield Detection(KnownLine(line), value)

    return find


def above_one(find: Finder) -> Finder:
    """Drops values of 1 or less, which mean that the technique is switched off."""
    return lambda reading: (
        found for found in find(reading) if not isinstance(found.value, int) or found.value > 1
    )


def without_value(find: Finder) -> Finder:
    return lambda reading: (
        Detection(found.location) for found in find(reading) if not found.dynamic
    )
