"""Tell a name that exists elsewhere from one that exists nowhere."""

import difflib
import functools
import json
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from typing import Any, Self

from mirror.kernels.judge.libraries import WHAT_TO_INSTALL
from mirror.values.conventions import SOLUTION_MODULE

_TITLES = {"python": "Python", "triton": "Triton"}
_BOARD_MODULES = ("reference", "task", "utils", "eval")
# The attributes of other objects, such as a layer or a list, hardly differ between releases.
_CHANGING_CLASSES = re.compile(
    r"triton\.|torch\.(Tensor$|backends\.|cuda\.|_C\._Cuda|_\w+\.config)"
)
_UNEXPECTED_KEYWORD = re.compile(
    r"\b(\w+)(?:\.__init__)?\(\) got an unexpected keyword argument \\?'(\w+)"
)
_LEAST_LIKENESS = 0.8


@dataclass(frozen=True)
class Missing:
    """See `kernels.contestant.missing_names`."""

    owner: str
    name: str
    version: str
    near: str
    in_module: bool

    @classmethod
    def read(cls, account: object) -> Self | None:
        if not isinstance(account, Mapping):
            return None
        words = (str(account.get(key) or "") for key in ("owner", "name", "version", "near"))
        owner, name, version, near = (re.sub(r"[^\w.+]", "?", word[:100]) for word in words)
        return cls(owner, name, version, near, account.get("in_module") is True)

    def suggestion(self) -> str:
        """The end of a reason, which names what was probably meant."""
        libraries = [name for name in WHAT_TO_INSTALL if name != self.name and not self.owner]
        near = self.near or "".join(
            difflib.get_close_matches(self.name, libraries, 1, _LEAST_LIKENESS)
        )
        return f"; did you mean {near}?" if near else ""


def exists_elsewhere(missing: Missing, code: str) -> str | None:
    """Why the kernel is not to blame for the name, if it is not. `code` is the line that failed."""
    full_name = f"{missing.owner}.{missing.name}".lstrip(".")
    top = full_name.partition(".")[0]
    if top in _BOARD_MODULES:
        return f"it uses a part of the board's own modules that our stand-ins lack ({full_name})"
    if not missing.owner or full_name in WHAT_TO_INSTALL:
        return _library_to_install(full_name, code)
    if top == SOLUTION_MODULE or not (missing.in_module or _CHANGING_CLASSES.match(missing.owner)):
        return None
    library = "python" if top in sys.stdlib_module_names else top
    title = _TITLES.get(library, library)
    installed = f"{title} {missing.version}".strip()
    lack = f"it uses {full_name}, which {installed} lacks"
    survey = _surveys().get(library)
    if survey is None or missing.owner not in survey["names"]:
        if missing.owner == "torch._C" and re.search("(?i)cuda|hip|rocm|miopen", missing.name):
            return f"{lack}; a GPU build of torch, or another version, may have it"
        doubt = f"we have no list of the names in {missing.owner}, so another version may have it"
        return f"{lack}; {doubt}{missing.suggestion()}"
    if releases := _releases_with(missing.name, survey["names"][missing.owner]):
        if _includes(releases, missing.version):
            return f"it uses {full_name}, which is not imported or not in this build of {installed}"
        return f"{lack}; install {title} {_spelled(releases)}"
    if not _includes(survey["releases"], missing.version):
        doubt = f"we know only the names of {title} {_spelled(survey['releases'])}"
        return f"{lack}; {doubt}{missing.suggestion()}"
    return None


def keyword_exists_elsewhere(error: str) -> str | None:
    """The same for the text of an error that refuses a keyword argument."""
    if found := _UNEXPECTED_KEYWORD.search(error):
        function, keyword = found.groups()
        for library, survey in _surveys().items():
            if releases := _releases_with(keyword, survey["keywords"].get(function, {})):
                title = _TITLES.get(library, library)
                lack = f"it passes {keyword} to {function}, which this version of {title} refuses"
                return f"{lack}; install {title} {_spelled(releases)}"
    return None


def _releases_with(name: str, table: Mapping[str, str]) -> str | None:
    return next((releases for releases, names in table.items() if name in names.split()), None)


def _library_to_install(module: str, code: str) -> str | None:
    top = module.partition(".")[0]
    # Several packages share `cuda`, and the error names only the first part that is missing.
    imported = re.sub(r"\s+import\s+", ".", code)
    parts = [f"{top}.{part}" for part in re.findall(rf"\b{re.escape(top)}\.(\w+)", imported)]
    for name in (*parts, module, top):
        if remedy := WHAT_TO_INSTALL.get(name):
            return f"it needs a library that is not installed ({name}); install {remedy}"
    return None


@functools.cache
def _surveys() -> dict[str, Any]:
    """scripts/survey_names.py writes the file."""
    return dict(json.loads(resources.files(__package__).joinpath("names.json").read_text()))


def _includes(releases: str, version: str) -> bool:
    first, last = map(_release, releases.split("-"))
    return first <= _release(version) <= last


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", version)[:2]]


def _spelled(releases: str) -> str:
    return " to ".join(dict.fromkeys(releases.split("-")))
