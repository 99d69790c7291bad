"""A dataset on the Hugging Face Hub, at one commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import huggingface_hub

from mirror.ingest.datasets import Dataset
from mirror.ingest.registry import load_formats
from mirror.readers.records import Item, Settings
from mirror.values.errors import MirrorError
from mirror.values.submissions import Copy

_ADDRESS = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@([^/]+))?(?:/(.*?))?/?")


def hub_files(address: str) -> list["HubFile"]:
    """The file that `address` names, or the data files in the folder that it names."""
    if not (match := _ADDRESS.fullmatch(address)):
        raise MirrorError(
            f"{address} is not of the form hf://datasets/OWNER/NAME[@REVISION][/PATH]."
        )
    name, revision, inside = match.groups("")
    with _fetch_errors(address):
        dataset = huggingface_hub.dataset_info(name, revision=revision or None, files_metadata=True)
    below = f"{inside}/" if inside else ""
    suffixes = tuple(end for format in load_formats() if format.from_hub for end in format.suffixes)
    files = [
        HubFile(name, dataset.sha or "", file.rfilename, file.size or 0)
        for file in sorted(dataset.siblings or (), key=lambda file: file.rfilename)
        if file.rfilename == inside
        or (file.rfilename.startswith(below) and file.rfilename.endswith(suffixes))
    ]
    if not files:
        raise MirrorError(f"{address} is not a file, and has no {' or '.join(suffixes)} files.")
    return files


class HubFile:
    """Downloaded just before it is read, into the Hub's cache, which a second import reuses."""

    def __init__(self, dataset: str, commit: str, path: str, size: int) -> None:
        self._dataset, self._commit, self._path = dataset, commit, path
        self.name, self.size = f"hf://datasets/{dataset}/{path}", size
        self._local: Dataset | None = None

    @property
    def position(self) -> int:
        return self._local.position if self._local else 0

    def read(self, settings: Settings) -> Iterator[Item]:
        # The server chose these names, and the cache uses them as a local path.
        if {"", ".."} & set(self._path.split("/")) or not re.fullmatch("[0-9a-f]+", self._commit):
            raise MirrorError(f"{self.name} at {self._commit!r} has an unsafe path or commit id.")
        with _fetch_errors(self.name):
            path = huggingface_hub.hf_hub_download(
                self._dataset, self._path, repo_type="dataset", revision=self._commit
            )
        copy = Copy(f"hf://datasets/{self._dataset}", self._path, self._commit)
        self._local = Dataset(Path(path), self.name)
        return self._local.read(replace(settings, copies=(copy,)))


@contextmanager
def _fetch_errors(address: str) -> Iterator[None]:
    try:
        yield
    # huggingface_hub's errors have no common base class, and differ between its versions.
    except Exception as error:
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        raise MirrorError(f"Cannot fetch {address}: {cause}") from error
