"""Write names.json: the names that some releases of torch, Triton or Python have and others lack.

    python scripts/survey_names.py WHEEL... > kernels/judge/names.json

Give it a wheel of each release of torch and Triton, for any platform, and one of mypy, whose stubs
describe each Python. They are parsed, never run. Use a CPU build of torch to run this, so that
the names which only a GPU build has are found.
"""

import ast
import json
import operator
import pkgutil
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

Release = tuple[int, ...]
#: For each module or class, its names.
Namespaces = dict[str, set[str]]

_MODULES = {
    "torch": r"torch(\.(nn|nn\.(functional|init|attention)|cuda|cuda\.(amp|nvtx)|amp|linalg|fft"
    r"|special|compiler|library|autograd|backends|utils|utils\.cpp_extension|version))?",
    "triton": r"triton(\.(runtime|testing|tools|tools\.\w+_descriptor|experimental(\.gluon)?"
    r"|language(\.(core|math|random|standard|extra(\.[a-z]\w*)*))?"
    r"|experimental\.gluon\.language(\.nvidia(\.\w+)*)?))?",
    "python": r"collections|contextlib|ctypes|dataclasses|enum|functools|itertools|math|operator"
    r"|pathlib|random|time|typing",
}
# What these get from C, or by assignment in a loop, is declared elsewhere.
_ALSO_DECLARED_IN = {
    "torch": ("torch._C._VariableFunctions", "torch._C"),
    "torch.Tensor": ("torch._tensor:Tensor", "torch._C:TensorBase"),
    "triton.language.core.tensor": ("triton.language.core:tensor",),
}
_ALSO_HAS_FUNCTIONS = r"triton\.runtime\.(autotuner|jit)|triton\.experimental\..*\._(core|layouts)"
_PYTHONS = [(3, minor) for minor in range(10, 16)]
_STUBS = "mypy/typeshed/stdlib/"
_OPERATORS = "torchgen/packaged/ATen/native/native_functions.yaml"


class Wheel:
    """One release of a library."""

    def __init__(self, path: Path, library: str, release: Release) -> None:
        self.library, self.release = library, release
        self._archive = ZipFile(path)
        self._files: dict[str, list[str]] = defaultdict(list)
        root = _STUBS if library == "python" else ""
        for file in self._archive.namelist():
            if found := re.fullmatch(rf"{root}([\w/]+?)(/__init__)?\.pyi?", file):
                self._files[found[1].replace("/", ".")].append(file)

    def namespaces(self) -> Namespaces:
        modules = [name for name in self._files if re.fullmatch(_MODULES[self.library], name)]
        found = {name: self._names(name) | self.submodules(name) for name in modules}
        for owner, places in _ALSO_DECLARED_IN.items():
            for place in places if owner.startswith(self.library) else ():
                names = self._names(*place.split(":"))
                found.setdefault(owner, set()).update(
                    _public(names) if place == "torch._C" else names
                )
        if self.library == "torch":
            operators = self._archive.read(_OPERATORS).decode()
            found["torch.ops.aten"] = set(re.findall(r"(?:- func|autogen): (\w+)", operators))
        return {
            owner: {name for name in names if not name.startswith("__")}
            for owner, names in found.items()
        }

    def keywords(self) -> Namespaces:
        """The parameters of each public function and class. Python's error names no module."""
        found: Namespaces = defaultdict(set)
        pattern = f"{_MODULES[self.library]}|{_ALSO_HAS_FUNCTIONS}"
        modules = (name for name in self._files if re.fullmatch(pattern, name))
        files = (file for name in modules for file in self._files[name] if file.endswith(".py"))
        for file in files:
            for node in ast.parse(self._archive.read(file)).body:
                if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name[0] != "_":
                    found[node.name] |= _public(set(_parameters(node)))
        return found

    def submodules(self, module: str) -> set[str]:
        prefix = f"{module}."
        inside = (name.removeprefix(prefix) for name in self._files if name.startswith(prefix))
        return {name.partition(".")[0] for name in inside}

    def _names(self, module: str, class_name: str | None = None) -> set[str]:
        names: set[str] = set()
        for file in self._files.get(module, ()):
            body = ast.parse(self._archive.read(file)).body
            if class_name:
                classes = (node for node in body if isinstance(node, ast.ClassDef))
                body = next((node.body for node in classes if node.name == class_name), [])
            package = module if "/__init__." in file else module.rpartition(".")[0]
            names.update(self._bound(body, package))
        return names

    def _bound(self, body: Sequence[ast.AST], package: str) -> Iterator[str]:
        for node in body:
            match node:
                case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                    yield name
                case ast.ImportFrom():
                    yield from self._imported(node, package)
                case ast.If(ast.Compare(left, [compare], [ast.Tuple() as version])) if (
                    self.library == "python" and ast.unparse(left) == "sys.version_info"
                ):
                    holds = operator.ge if isinstance(compare, ast.GtE) else operator.lt
                    taken = holds(self.release, ast.literal_eval(version))
                    yield from self._bound(node.body if taken else node.orelse, package)
                case ast.Assign() | ast.AnnAssign() | ast.Tuple() | ast.If() | ast.Try():
                    yield from self._bound(list(ast.iter_child_nodes(node)), package)

    def _imported(self, node: ast.ImportFrom, package: str) -> Iterator[str]:
        parents = [package.rsplit(".", node.level - 1)[0]] if node.level else []
        source = ".".join([*parents, *filter(None, [node.module])])
        for alias in node.names:
            if alias.name == "*":
                yield from _public(self._names(source))
            # A stub exports an import by repeating its name.
            elif source.startswith(self.library) or alias.asname == alias.name:
                yield alias.asname or alias.name


def survey(wheels: Sequence[Wheel]) -> dict[str, object]:
    """One library's table. A name is left out if no installation should lack it."""
    names = {}
    for owner, by_release in _by_owner({wheel.release: wheel.namespaces() for wheel in wheels}):
        # A submodule is missing until something imports it.
        doubtful = {name for wheel in wheels for name in wheel.submodules(owner)}
        doubtful |= _missing_here(owner, set.intersection(*by_release.values()))
        names[owner] = _differences(by_release, doubtful)
    functions = _by_owner({wheel.release: wheel.keywords() for wheel in wheels})
    keywords = {function: _differences(by_release, set()) for function, by_release in functions}
    return {
        "releases": _span([wheel.release for wheel in wheels]),
        "names": names,
        "keywords": {function: spans for function, spans in keywords.items() if spans},
    }


def _by_owner(found: dict[Release, Namespaces]) -> Iterator[tuple[str, dict[Release, set[str]]]]:
    for owner in sorted({owner for namespaces in found.values() for owner in namespaces}):
        yield (
            owner,
            {release: found[release][owner] for release in found if owner in found[release]},
        )


def _differences(names: dict[Release, set[str]], doubtful: set[str]) -> dict[str, str]:
    """The names that some release lacks and the doubtful ones, by the releases that have them."""
    by_span = defaultdict(list)
    for name in sorted(set.union(*names.values())):
        having = [release for release in names if name in names[release]]
        if len(having) < len(names) or name in doubtful:
            by_span[_span(having)].append(name)
    return {span: " ".join(by_span[span]) for span in sorted(by_span)}


def _parameters(definition: ast.FunctionDef | ast.ClassDef) -> Iterator[str]:
    if isinstance(definition, ast.FunctionDef):
        yield from (
            parameter.arg for parameter in (*definition.args.args, *definition.args.kwonlyargs)
        )
        return
    for member in definition.body:
        match member:
            case ast.FunctionDef("__init__"):
                yield from set(_parameters(member)) - {"self"}
            case ast.AnnAssign(ast.Name(field)):
                yield field


def _missing_here(owner: str, names: set[str]) -> set[str]:
    try:
        installed = pkgutil.resolve_name(owner)
    except (ImportError, AttributeError):
        return set()
    return {name for name in _public(names) if not hasattr(installed, name)}


def _public(names: set[str]) -> set[str]:
    return {name for name in names if not name.startswith("_")}


def _span(releases: Sequence[Release]) -> str:
    return "-".join(".".join(map(str, release)) for release in (min(releases), max(releases)))


def main() -> None:
    wheels = defaultdict(list)
    for path in map(Path, sys.argv[1:]):
        project, version = path.name.split("-")[:2]
        if project == "mypy":
            wheels["python"] = [Wheel(path, "python", release) for release in _PYTHONS]
        else:
            library = project.removesuffix("_windows")
            wheels[library].append(Wheel(path, library, tuple(map(int, version.split(".")[:2]))))
    print(json.dumps({library: survey(wheels[library]) for library in sorted(wheels)}, indent=1))


if __name__ == "__main__":
    main()
