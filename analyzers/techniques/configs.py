"""Each autotuned kernel's configs as whole rows, since the values alone hide what goes together."""

from collections.abc import Iterator

from mirror.analyzers.techniques.flow.trace import Trace
from mirror.analyzers.techniques.flow.values import Config, Constant, Value, within
from mirror.values.techniques import ConfigRow

DYNAMIC = "dynamic"


def config_rows(trace: Trace) -> Iterator[ConfigRow]:
    for kernel in trace.kernels:
        name = getattr(getattr(kernel.function and kernel.function.node, "name", None), "value", "")
        # One `autotune` may be applied many times, as in a factory.
        for autotune in {tuner.site: tuner for tuner in kernel.autotunes}.values():
            for present, item in autotune.configs.items:
                for guard, config in within(present, item):
                    if isinstance(config, Config):
                        settings = {
                            key: _setting(within(guard, value))
                            for key, value in config.arguments.keywords.items()
                        }
                        yield ConfigRow(name, settings, config.site.line)


def _setting(value: Value) -> int | str:
    options = {atom.value if isinstance(atom, Constant) else DYNAMIC for _, atom in value}
    only = options.pop() if len(options) == 1 else DYNAMIC
    return only if type(only) is int else str(only)
