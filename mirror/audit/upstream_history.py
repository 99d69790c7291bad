"""What a project's history adds to its files: their dates, and their earlier terms."""

from collections.abc import Iterable, Iterator
from itertools import chain

from mirror.analysis.pipeline import read_upstream_files
from mirror.analyzers.provenance.eras import Eras
from mirror.analyzers.provenance.license_files import is_license_file
from mirror.analyzers.provenance.line_dates import LineDates
from mirror.analyzers.provenance.terms import is_code
from mirror.db.project_history import read_timeline
from mirror.db.projects import ProjectTree
from mirror.output.text import listed
from mirror.progress import OnProgress
from mirror.values.provenance import FileTerms, ProjectFile
from mirror.values.timelines import Timeline

_MOST_SLIPS = 3


def is_indexed(path: str) -> bool:
    return is_code(path) or is_license_file(path)


def with_history(
    project: ProjectTree, present: Iterable[tuple[str, bytes | None]], progress: OnProgress
) -> tuple[str | None, Iterator[ProjectFile]]:
    """A note on what the history cannot be relied on for, and every version of a file to store."""
    files = (ProjectFile(path, content) for path, content in present)
    if (timeline := read_timeline(project, is_indexed)) is None:
        unread = "Its history cannot be read, so its dates and earlier licences are unknown."
        return unread if project.commit else None, files
    eras, dates = Eras(timeline, _license_texts(timeline, progress)), LineDates(timeline)
    # A licence file that cannot be read is kept empty, or the one above it would apply.
    earlier = (
        ProjectFile(path, timeline.read(git_object) or b"", commit)
        for commit, path, git_object in eras.earlier_files()
    )
    dated = (
        file._replace(line_dates=dates.of(file.content))
        if file.content and is_code(file.path)
        else file
        for file in chain(earlier, files)
    )
    return _note(timeline, eras.slips), dated


def _license_texts(timeline: Timeline, progress: OnProgress) -> dict[str, FileTerms]:
    paths = {
        version.git_object: path
        for path, versions in timeline.versions.items()
        for version in versions
        if version.git_object and not is_code(path)
    }
    files = ((key, path, timeline.read(key) or b"") for key, path in paths.items())
    read = read_upstream_files(files, len(paths), progress) if paths else {}
    return {key: terms for key, (terms, _) in read.items()}


def _note(timeline: Timeline, slips: Iterable[tuple[str, str]]) -> str | None:
    said = []
    if timeline.is_shallow:
        said.append("The clone is shallow, so earlier dates and licences are unknown.")
    if named := [f"{license} (commit {commit:.7})" for license, commit in sorted(slips)]:
        said.append(f"Gone too soon to be relied on: {listed(named, _MOST_SLIPS)}.")
    return " ".join(said) or None
