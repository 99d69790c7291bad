"""Triton's host API: `jit`, `autotune`, `heuristics`, `Config` and the launch itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import libcst as cst

from mirror.analyzers.techniques.flow.calls import call
from mirror.analyzers.techniques.flow.containers import as_keywords, as_table, items_of, layout
from mirror.analyzers.techniques.flow.functions import match_parameters
from mirror.analyzers.techniques.flow.library import MODELS, models, pure
from mirror.analyzers.techniques.flow.machine import Machine, unknown
from mirror.analyzers.techniques.flow.trace import Launch, LiveKernel
from mirror.analyzers.techniques.flow.values import (
    Arguments,
    Atom,
    Autotune,
    Config,
    Function,
    Heuristics,
    Kernel,
    Model,
    Unknown,
    Value,
    just,
)
from mirror.analyzers.techniques.syntax import Site

#: `Config`'s arguments after the first, in order.
_CONFIG_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def _spellings(name: str, module: str) -> tuple[str, ...]:
    return (f"triton.{name}", f"triton.runtime.{name}", f"triton.runtime.{module}.{name}")


MODELS["triton.cdiv"] = MODELS["triton.language.cdiv"] = pure(lambda x, y: (x + y - 1) // y)
MODELS["triton.next_power_of_2"] = pure(lambda n: 1 << (n - 1).bit_length() if n > 0 else 0)


@models("triton.language.constexpr", "triton.experimental.gluon.language.constexpr")
def _constexpr(machine: Machine, arguments: Arguments, site: Site) -> Value | None:
    return arguments.get(0, "value")


def _decorator(machine: Machine, wrap: Callable[[Atom], Atom]) -> Model:
    def apply(arguments: Arguments, site: Site) -> Value:
        return machine.for_each(arguments.get(0, "fn") or (), site, lambda atom: just(wrap(atom)))

    return Model(apply)


@models(*_spellings("jit", "jit"), "triton.experimental.gluon.jit")
def _jit(machine: Machine, arguments: Arguments, site: Site) -> Value:
    jit = _decorator(machine, lambda atom: Kernel(atom) if isinstance(atom, Function) else atom)
    return jit.apply(arguments, site) if arguments.get(0, "fn") else just(jit)


def _wrap_in(machine: Machine, wrapper: Autotune | Heuristics) -> Value:
    def wrap(atom: Atom) -> Atom:
        kernel = atom if isinstance(atom, Kernel) else Kernel(None)
        machine.spend(len(kernel.wrappers))
        return Kernel(kernel.function, (wrapper, *kernel.wrappers))

    return just(_decorator(machine, wrap))


@models(*_spellings("autotune", "autotuner"))
def _autotune(machine: Machine, arguments: Arguments, site: Site) -> Value:
    configs = items_of(machine, arguments.get(0, "configs") or unknown(site))
    lengths = list(layout(machine, configs)[1])
    count = lengths[0] if len(lengths) == 1 and not configs.open else None
    return _wrap_in(machine, Autotune(site, configs, count))


@models(*_spellings("heuristics", "autotuner"))
def _heuristics(machine: Machine, arguments: Arguments, site: Site) -> Value:
    functions = as_keywords(machine, arguments.get(0, "values") or unknown(site), site)
    return _wrap_in(machine, Heuristics(functions))


@models(*_spellings("Config", "autotuner"))
def _config(machine: Machine, arguments: Arguments, site: Site) -> Value:
    config = as_keywords(machine, arguments.get(0, "kwargs") or unknown(site), site)
    hidden = arguments.more_keywords or arguments.more_positional
    config.more_keywords = config.more_keywords or hidden
    for position, option in enumerate(_CONFIG_OPTIONS, 1):
        # Triton overwrites such a key in the dict with the option, given or not.
        config.keywords.pop(option, None)
        if value := arguments.get(position, option):
            config.keywords[option] = value
    return just(Config(config, site))


def launcher(machine: Machine, kernel: Kernel) -> Value:
    """What `kernel[grid]` is."""

    def apply(arguments: Arguments, site: Site) -> Value:
        launch(machine, kernel, arguments, site)
        return unknown(site)

    return just(Model(apply))


def launch(machine: Machine, kernel: Kernel, arguments: Arguments, site: Site) -> None:
    if not machine.path or machine.inside:
        return
    function = kernel.function
    definition = function.site if function else site
    live = machine.kernels.setdefault(definition.code, LiveKernel(function))
    if not kernel.wrappers:
        parameters = _parameters(machine, kernel, arguments, site)
        unread: list[Atom] = [Unknown(site)]
        data = _run_time_parameters(function.node) if function else frozenset()
        known = {
            name: unread if name in data else machine.atoms(value)
            for name, value in parameters.items()
        }
        options = {
            name: machine.atoms(value)
            for name, value in arguments.keywords.items()
            if name not in known or not function
        }
        live.launches.append(Launch(known, known | options, arguments.more_keywords))
        return
    wrapper, inner = kernel.wrappers[0], Kernel(function, kernel.wrappers[1:])
    if isinstance(wrapper, Heuristics):
        launch(machine, inner, _with_heuristics(machine, kernel, wrapper, arguments, site), site)
        return
    live.autotunes.append(wrapper)
    for guard, config in wrapper.configs.items:
        with machine.under(guard):
            for own, atom in machine.options(config):
                hidden = Arguments(more_keywords=Unknown(wrapper.site))
                added = atom.arguments if isinstance(atom, Config) else hidden
                with machine.under(own):
                    launch(machine, inner, arguments.followed_by(added), site)
    if wrapper.configs.open:
        launch(machine, inner, replace(arguments, more_keywords=Unknown(wrapper.site)), site)
    elif not wrapper.configs.items:
        launch(machine, inner, arguments, site)


@lru_cache(maxsize=256)
def _run_time_parameters(node: cst.FunctionDef | cst.Lambda) -> frozenset[str]:
    """Pointers, sizes and strides. The kernel is not compiled for their values."""
    names = (parameter.name.value for parameter in node.params.params if not parameter.annotation)
    return frozenset(name for name in names if not (name.isupper() and name[1:]))


def _parameters(
    machine: Machine, kernel: Kernel, arguments: Arguments, site: Site
) -> dict[str, Value]:
    if kernel.function is None:
        return arguments.keywords
    return match_parameters(machine, kernel.function, arguments, site)


def _with_heuristics(
    machine: Machine, kernel: Kernel, heuristics: Heuristics, arguments: Arguments, site: Site
) -> Arguments:
    arguments = arguments.followed_by(Arguments(more_keywords=heuristics.functions.more_keywords))
    for name, function in heuristics.functions.keywords.items():
        known = as_table(_parameters(machine, kernel, arguments, site), Unknown(site), site)
        arguments.keywords[name] = call(machine, function, Arguments([just(known)]), site)
    return arguments
