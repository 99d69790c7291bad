"""The upstream workflow: index a project at a commit, and find its code in the submissions."""

import re
from itertools import chain
from pathlib import Path

from mirror.analysis.pipeline import analyze_pending
from mirror.db.repository import require_git
from mirror.db.store import Store
from mirror.progress import OnProgress, Progress, Stage, on_wait
from mirror.results import UpstreamReport
from mirror.values.errors import MirrorError

_NAME = re.compile(r"\w[\w.+-]{0,63}")


def add_upstream(
    home: Path, location: str, commit: str | None, name: str | None, progress: OnProgress
) -> UpstreamReport:
    require_git()
    from mirror.analyzers.provenance.terms import is_code
    from mirror.audit.upstream_history import is_indexed, with_history
    from mirror.db.projects import open_project

    if name is not None:
        _check_name(name)
    progress(Progress(Stage.FETCHING))
    with open_project(location, commit, is_indexed) as read:
        chosen = name or _check_name(_default_name(read.location))
        # Look before writing, so that a wrong path replaces nothing and makes no store.
        seen = []
        for file in read.files:
            seen.append(file)
            if is_code(file[0]):
                break
        else:
            raise MirrorError(f"{read.location} holds no Python, C, C++, CUDA or HIP file.")
        with Store.writing(home, on_wait(progress)) as store:
            if not name and store.upstreams.location(chosen) not in (None, read.location):
                raise MirrorError(f"Another upstream is called {chosen}. Give this one a --name.")
            note, files = with_history(read, chain(seen, read.files), progress)
            store.upstreams.add(chosen, read.location, read.url, read.commit, note, files)
            analyze_pending(store, progress)
            return next(added for added in list_upstreams(store) if added.upstream.name == chosen)


def remove_upstream(home: Path, name: str, progress: OnProgress) -> None:
    with Store.writing(home, on_wait(progress)) as store:
        if name not in (names := store.upstreams.rules()):
            known = ", ".join(names) or "none"
            raise MirrorError(f"There is no upstream named {name!r}. This store has: {known}.")
        store.upstreams.remove(name)


def list_upstreams(store: Store) -> list[UpstreamReport]:
    upstreams = store.upstreams
    return [
        UpstreamReport(
            upstream,
            upstreams.count_licenses(upstream.name),
            upstreams.count_matches(upstream.name),
            upstreams.count_earlier_licenses(upstream.name),
        )
        for upstream in upstreams
    ]


def _default_name(location: str) -> str:
    return re.split("[/:]", location.rstrip("/").removesuffix(".git").rstrip("/"))[-1]


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        allowed = "up to 64 letters, digits and the characters . + - _"
        raise MirrorError(f"{name!r} cannot name an upstream. Use {allowed}")
    return name
