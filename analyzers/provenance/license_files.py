"""Which of a project's licence files applies to a code file that states no licence."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from mirror.analyzers.licenses.compatibility import Fit, fit
from mirror.analyzers.licenses.expressions import conjunction, normalise
from mirror.analyzers.licenses.pointers import describes
from mirror.values.licenses import NOASSERTION
from mirror.values.provenance import FileTerms

_LICENSE_FILE = re.compile(
    r"(?i)(?:.*/)?(?:LICENSES/[^/]+|NOTICE(?:\.txt|\.md)?"
    r"|(?:[^/]*[-_.]|un)?(?:licen[cs]e|copying|eula)(?:[-_.][^/]*)?)"
)
_NO_TEXT = (".json", ".yml", ".yaml", ".toml", ".sh", ".cmake", ".js", ".png", ".in")
_FOR_OTHER_THINGS = re.compile(r"(?i)third|3rd|model|weights|docs?\b|data|^notice")
_FOR_THE_CODE = re.compile(r"(?i)licen[cs]e[-_.]code|copying\.lesser")
# Any other word in the name, as in LICENSE.cutlass, may be the name of a project that it bundles.
_FOR_THE_PROJECT = re.compile(
    r"(?i)(?:(?:un)?licen[cs]e|copying|code|lesser|lib|txt|md|rst|markdown"
    r"|mit|apache|bsd|clause|[al]?gpl|mpl|v?\d|[-_.])+"
)
#: The terms of code that says nothing of its own.
SILENT = FileTerms("", None, (), "")


def is_license_file(path: str) -> bool:
    return bool(_LICENSE_FILE.fullmatch(path)) and not path.endswith(_NO_TEXT)


class LicenseFiles:
    def __init__(self, terms: Mapping[str, FileTerms]) -> None:
        self._terms = terms
        self._by_folder: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        for path in sorted(map(PurePosixPath, terms)):
            # A file such as `kernel.cu.license` is for one file, and LICENSES is for its parent.
            if path.suffix != ".license" or not path.with_suffix("").suffix:
                folder = path.parent
                self._by_folder[folder.parent if folder.name == "LICENSES" else folder].append(path)

    def apply(self, path: str, own: FileTerms) -> FileTerms:
        terms = own
        if not own.license and (name := self._license_file_for(path)):
            copyrights = tuple(dict.fromkeys(own.copyrights + self._terms[name].copyrights))
            expression = _with_own_words(self._license(PurePosixPath(name)), own)
            terms = FileTerms(expression, name, copyrights, self._terms[name].notice)
        if "Apache-2.0" in terms.license and (notice := self._notice_file(path)):
            terms = replace(terms, notice=f"{terms.notice}\n\n{self._terms[notice].notice}")
        return terms if terms.license else replace(own, license=NOASSERTION)

    def _license_file_for(self, path: str) -> str | None:
        if f"{path}.license" in self._terms:
            return f"{path}.license"
        for folder in PurePosixPath(path).parents:
            near = self._by_folder.get(folder, [])
            near = [file for file in near if not _FOR_OTHER_THINGS.search(file.name)]
            near = [file for file in near if _FOR_THE_CODE.match(file.name)] or near
            # Of LICENSE-MIT and LICENSE-APACHE, only a README says whether both or either apply.
            if licenses := set(map(self._license, near)):
                own = (str(file) for file in near if _is_the_projects(file))
                return next(own, None) if len(licenses) == 1 else None
        return None

    def _license(self, file: PurePosixPath) -> str:
        """A GNU text is the same for "only" and "or later". Its name in LICENSES says which."""
        read = self._terms[str(file)].license
        later = f"{read.removesuffix('-only')}-or-later"
        return later if file.stem == later else read

    def _notice_file(self, path: str) -> str | None:
        folders = PurePosixPath(path).parents
        near = (file for folder in folders for file in self._by_folder.get(folder, ()))
        return next((str(file) for file in near if file.stem.upper() == "NOTICE"), None)


def _is_the_projects(file: PurePosixPath) -> bool:
    if file.parent.name == "LICENSES":
        return any(map(normalise, (file.stem, file.name)))
    return bool(_FOR_THE_PROJECT.fullmatch(file.name))


def _with_own_words(project: str, own: FileTerms) -> str:
    """The project's licence and those of the file's parts, unless the file speaks against it."""
    is_meant = project != NOASSERTION and all(describes(found, project) for found in own.pointers)
    if is_meant and all(fit(project, part) is Fit.COMPATIBLE for part in own.parts):
        return conjunction([project, *own.parts])
    return NOASSERTION
