"""Which name an exception says is missing, and from what."""

import difflib
import platform
import re
import sys
from types import ModuleType

from mirror.kernels.contestant.channel import Message
from mirror.kernels.contestant.own_code import FOLDER, own_file
from mirror.values.conventions import SOLUTION_MODULE

_CANNOT_IMPORT = re.compile(r"cannot import name '(\w+)'")
_LEAST_LIKENESS = 0.75


def missing_name(error: BaseException) -> Message | None:
    """`owner` is a module's or a class's full name, and is empty if a whole library is missing."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        parent, _, name = error.name.rpartition(".")
        if parent not in sys.modules:
            return {"owner": "", "name": error.name, "in_module": True}
        return _describe(sys.modules[parent], name)
    if isinstance(error, ImportError) and error.name in sys.modules:
        found = _CANNOT_IMPORT.match(str(error))
        return _describe(sys.modules[error.name], found[1]) if found else None
    if isinstance(error, AttributeError) and error.name:
        return _describe(error.obj, error.name)
    return None


def _describe(holder: object, name: str) -> Message:
    if isinstance(holder, ModuleType):
        is_own = holder.__name__.partition(".")[0] == FOLDER or own_file(
            str(vars(holder).get("__file__"))
        )
        owner = SOLUTION_MODULE if is_own else holder.__name__
    else:
        kind = holder if isinstance(holder, type) else type(holder)
        owner = f"{kind.__module__}.{kind.__name__}"
    library = owner.partition(".")[0]
    if library in sys.stdlib_module_names:
        version = platform.python_version()
    else:
        version = str(getattr(sys.modules.get(library), "__version__", ""))
    near = difflib.get_close_matches(name, dir(holder), n=1, cutoff=_LEAST_LIKENESS)
    return {
        "owner": owner[:200],
        "name": name[:200],
        "in_module": isinstance(holder, ModuleType),
        "version": version[:40],
        "near": near[0][:200] if near else "",
    }
