"""The C++ libraries that KernelBot's image has on the include path, and where they are here."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HeaderLibrary:
    name: str
    #: The variable that names its home, for us and for kernels.
    variable: str
    #: A file under the home's `include` that shows it to be there.
    header: str
    usual_homes: tuple[str, ...]
    #: Its home under site-packages, if it came from PyPI.
    in_package: str
    #: The folders of its home that go on the include path.
    includes: tuple[str, ...]

    def find(self, site_packages: Iterable[Path]) -> Path | None:
        homes = (Path(home) for home in self._candidates(site_packages))
        found = (home for home in homes if os.path.isfile(home / "include" / self.header))  # noqa: PTH113 (it may be closed to us)
        return next((home.absolute() for home in found), None)

    def _candidates(self, site_packages: Iterable[Path]) -> Iterator[str | Path]:
        if chosen := os.environ.get(self.variable):
            yield chosen
        yield from self.usual_homes
        for variable in ("CPLUS_INCLUDE_PATH", "CPATH"):
            for folder in filter(None, os.environ.get(variable, "").split(os.pathsep)):
                yield Path(folder).parent
        yield from (folder / self.in_package for folder in site_packages)


MATHDX = HeaderLibrary(
    "MathDx",
    "MATHDX_HOME",
    "cublasdx.hpp",
    ("/opt/mathdx",),
    "nvidia/mathdx",
    ("include", "external/cutlass/include"),
)
CUTLASS = HeaderLibrary(
    "CUTLASS",
    "CUTLASS_PATH",
    "cutlass/cutlass.h",
    ("/opt/cutlass", "/usr/local/cutlass"),
    "cutlass_library/source",
    ("include", "tools/util/include"),
)
HEADER_LIBRARIES = (CUTLASS, MATHDX)
