"""The main line of a project's history: its commits, and the versions of each file."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from git import CommandError

from mirror.db.projects import MAX_FILE_BYTES, ProjectTree, read_object
from mirror.values.timelines import Commit, FileVersion, Timeline

_CHANGE = re.compile(rb"\n?:\d+ (\d+) \w+ (\w+) \w")


def read_timeline(project: ProjectTree, wanted: Callable[[str], bool]) -> Timeline | None:
    """Only first parents are followed. None for a folder, or a copy that lacks some history."""
    git, commit = project.git, project.commit
    if not (git and commit):
        return None
    try:
        listing: bytes = git.log(
            *("--first-parent", "--diff-merges=first-parent", "--reverse", "--root", "--raw", "-z"),
            *("--no-abbrev", "--no-renames", "--no-show-signature", "--format=%x01%H %at"),
            *(commit, "--"),
            stdout_as_string=False,
        )
    except CommandError:
        return None
    commits: list[Commit] = []
    versions: dict[str, list[FileVersion]] = defaultdict(list)
    fields = iter(listing.split(b"\0"))
    for field in fields:
        if field.startswith(b"\1"):
            name, _, seconds = field[1:].decode().partition(" ")
            commits.append(Commit(name, int(seconds) if seconds.isdigit() else 0))
        elif (change := _CHANGE.fullmatch(field)) and wanted(
            path := next(fields).decode(errors="backslashreplace")
        ):
            git_object = change[2].decode() if change[1].startswith(b"100") else None
            versions[path].append(FileVersion(len(commits) - 1, git_object))
    # The oldest commit of a shallow clone still names its parent.
    header = git.get_object_data(commits[0].name)[3].partition(b"\n\n")[0]
    read = partial(read_object, git, limit=MAX_FILE_BYTES)
    return Timeline(commits, dict(versions), b"\nparent " in header, read)
