"""A dataset on the Hugging Face Hub, at one commit."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import huggingface_hub
from huggingface_hub import constants, utils

from mirror.ingest.datasets import Dataset
from mirror.ingest.registry import load_formats
from mirror.readers.records import Item, Settings
from mirror.values.errors import MirrorError
from mirror.values.submissions import Copy


def hub_files(address: str) -> list["HubFile"]:
    """The file that `address` names, or the data files in the folder that it names."""
    with _fetch_errors(address):
        uri = huggingface_hub.parse_hf_uri(address)
    if uri.type != "dataset":
        raise MirrorError(
            f"{address} is not of the form hf://datasets/OWNER/NAME[@REVISION][/PATH]."
        )
    suffixes = [end for format in load_formats() if format.from_hub for end in format.suffixes]
    inside = glob.escape(uri.path_in_repo)
    patterns = [inside, *(f"{inside}/*{suffix}".lstrip("/") for suffix in suffixes)]
    with _fetch_errors(address):
        snapshot = _download(uri.id, uri.revision or constants.DEFAULT_REVISION, patterns)
    # The cache may hold more of this commit than was asked for.
    cached = (str(path.relative_to(snapshot)) for path in snapshot.rglob("*") if path.is_file())
    if not (paths := sorted(utils.filter_repo_objects(cached, allow_patterns=patterns))):
        where = " in the offline cache" * constants.HF_HUB_OFFLINE
        raise MirrorError(f"{address} is not a file, and has no {suffixes[0]} files{where}.")
    return [HubFile(snapshot, Copy(f"hf://datasets/{uri.id}", p, snapshot.name)) for p in paths]


def _download(name: str, revision: str, patterns: list[str]) -> Path:
    """The commit's folder in the Hub's cache."""
    # The library retries every request except the one that resolves a revision. So that one is
    # first made through its backoff, and the calls below report whatever is still wrong.
    url = f"{constants.ENDPOINT}/api/datasets/{name}/revision/{quote(revision, safe='')}"
    with suppress(Exception):
        utils.http_backoff("GET", url, headers=utils.build_hf_headers(), retry_on_exceptions=())
    commit = huggingface_hub.resolve_revision(name, repo_type="dataset", revision=revision)
    folder = huggingface_hub.snapshot_download(
        name, repo_type="dataset", revision=commit, allow_patterns=patterns
    )
    return Path(folder)


class HubFile(Dataset):
    def __init__(self, snapshot: Path, copy: Copy) -> None:
        super().__init__(snapshot / copy.path, f"{copy.location}/{copy.path}")
        self._copy = copy

    def read(self, settings: Settings) -> Iterator[Item]:
        return super().read(replace(settings, copies=(self._copy,)))


@contextmanager
def _fetch_errors(address: str) -> Iterator[None]:
    try:
        yield
    # huggingface_hub's errors have no common base class, and differ between its versions.
    except Exception as error:
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        raise MirrorError(f"Cannot fetch {address}: {cause}") from error
