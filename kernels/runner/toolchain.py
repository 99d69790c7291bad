"""The Python that a contestant runs in, and what the sandbox must show of it."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mirror.values.errors import CannotRunError

_INSPECTION = """
import importlib.util, json, os, site, sys
specs = {name: importlib.util.find_spec(name) for name in ("torch", "triton", "numpy")}
homes = [os.path.dirname(os.path.dirname(spec.origin)) for spec in specs.values() if spec]
print(json.dumps({
    "executable": sys.executable,
    "usable": bool(specs["torch"]) and sys.version_info >= (3, 11),
    "prefixes": [sys.prefix, sys.base_prefix],
    "packages": [home for home in homes if home not in site.getsitepackages()],
}))
"""
# Not a prefix as a whole: `python -m venv .` makes one of the user's project folder.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "nvvm", "targets")
_LIBRARIES_WORTH_SHOWING = ("libcuda*", "libpython*", "libamdhip*")


@dataclass(frozen=True)
class Toolchain:
    python: Path
    readable: tuple[Path, ...]
    #: Where torch and its like are, if outside the interpreter's own site-packages.
    packages: tuple[Path, ...]
    programs: tuple[Path, ...]
    libraries: tuple[Path, ...]
    cuda_home: Path | None


def inspect_toolchain(python: str) -> Toolchain:
    """Ask the user's interpreter where it lives. No submission is involved."""
    try:
        answer = subprocess.run([python, "-P", "-c", _INSPECTION], capture_output=True, check=True)
        facts = json.loads(answer.stdout.splitlines()[-1])
    except OSError as error:
        raise CannotRunError(f"{python} cannot be started: {error.strerror}.") from error
    except (subprocess.CalledProcessError, ValueError, IndexError):
        facts = {"usable": False}
    if not facts["usable"]:
        raise CannotRunError(f"{python} is not Python 3.11 or later with torch installed.")

    executable = Path(facts["executable"])
    packages = tuple(dict.fromkeys(map(Path, facts["packages"])))
    libraries = tuple(_library_folders())
    cuda_home = find_cuda_home()
    roots = {Path(prefix) for prefix in facts["prefixes"]} | ({cuda_home} if cuda_home else set())
    roots |= {root.resolve() for root in roots}
    parts = (root / part for root in roots for part in _PREFIX_PARTS)
    programs = (executable.parent, *([cuda_home / "bin"] if cuda_home else []))
    return Toolchain(
        python=executable,
        readable=(*parts, *_link_chain(executable), *packages, *libraries),
        packages=packages,
        programs=(*programs, *map(Path, ("/usr/local/bin", "/usr/bin", "/bin", "/sbin"))),
        libraries=libraries,
        cuda_home=cuda_home,
    )


def find_cuda_home() -> Path | None:
    """The CUDA toolkit, looked for where torch looks."""
    nvcc = shutil.which("nvcc")
    places = (os.environ.get("CUDA_HOME"), nvcc and Path(nvcc).parents[1], "/usr/local/cuda")
    return next((Path(home) for home in places if home and Path(home, "bin/nvcc").exists()), None)


def _link_chain(path: Path) -> Iterator[Path]:
    yield path
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / path.readlink()))
        yield path


def _library_folders() -> Iterator[Path]:
    for folder in map(Path, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)):
        wanted = (any(folder.glob(pattern)) for pattern in _LIBRARIES_WORTH_SHOWING)
        if folder.is_absolute() and any(wanted):
            yield folder
