"""The upstream workflow: index a project at a commit, and find its code in the submissions."""

from collections.abc import Callable
from pathlib import Path

from mirror.db.store import Store
from mirror.progress import Progress
from mirror.reports import UpstreamReport


def add_upstream(
    home: Path,
    location: str,
    *,
    commit: str | None = None,
    name: str | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
) -> UpstreamReport:
    """Index a folder, a git repository or a git URL. It replaces an upstream of the same name.

    `commit` is any git revision, by default HEAD. A store is made if there is none.
    """
    raise NotImplementedError


def remove_upstream(
    home: Path, name: str, *, progress: Callable[[Progress], None] = lambda _: None
) -> None:
    raise NotImplementedError


def list_upstreams(store: Store) -> list[UpstreamReport]:
    raise NotImplementedError
