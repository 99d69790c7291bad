"""Environment variables: what the file set, else its default or whatever the run inherits."""

from mirror.analyzers.techniques.flow.containers import find, put, update_from_call
from mirror.analyzers.techniques.flow.guards import NEVER
from mirror.analyzers.techniques.flow.library import models
from mirror.analyzers.techniques.flow.machine import Machine, constant, unknown
from mirror.analyzers.techniques.flow.values import Arguments, Value, within
from mirror.analyzers.techniques.syntax import Site


@models("os.environ.get", "os.getenv")
def _getenv(machine: Machine, arguments: Arguments, site: Site) -> Value:
    written, unset = find(machine, machine.environment, arguments.get(0, "key") or ())
    default = arguments.get(1, "default")
    # One question for all variables: a file with a hundred would otherwise have 2¹⁰⁰ kinds of run.
    is_bare = machine.answer("no variable is set") if default else NEVER
    inherited = (*within(is_bare, default or ()), *within(~is_bare, unknown(site)))
    return machine.bounded(written + within(unset, inherited), site)


@models("os.environ.setdefault")
def _default_environment(machine: Machine, arguments: Arguments, site: Site) -> Value:
    value = _getenv(machine, arguments, site)
    put(machine, machine.environment, arguments.get(0, "key") or (), value)
    return value


@models("os.environ.update")
def _update_environment(machine: Machine, arguments: Arguments, site: Site) -> Value:
    update_from_call(machine, machine.environment, arguments, site)
    return constant(None, site)


@models("os.environ.pop")
def _pop_environment(machine: Machine, arguments: Arguments, site: Site) -> Value:
    value = _getenv(machine, arguments, site)
    put(machine, machine.environment, arguments.get(0, "key") or (), None)
    return value
