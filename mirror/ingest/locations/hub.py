"""A dataset on the Hugging Face Hub, at one commit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub

from mirror.ingest.datasets import Dataset
from mirror.readers.records import Item, Settings
from mirror.values.errors import MirrorError
from mirror.values.submissions import Copy

_ADDRESS = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@([^/]+))?(?:/(.*?))?/?")


def hub_files(address: str) -> list["HubFile"]:
    """The file that `address` names, or the Parquet files below it."""
    if not (match := _ADDRESS.fullmatch(address)):
        raise MirrorError(
            f"{address} is not of the form hf://datasets/OWNER/NAME[@REVISION][/PATH]."
        )
    name, revision, inside = match.groups("")
    with _explained(address):
        facts = huggingface_hub.dataset_info(name, revision=revision or None, files_metadata=True)
    below = f"{inside}/" if inside else ""
    files = [
        HubFile(name, facts.sha or "", each.rfilename, each.size or 0)
        for each in sorted(facts.siblings or (), key=lambda each: each.rfilename)
        if each.rfilename == inside
        or (each.rfilename.startswith(below) and each.rfilename.endswith(".parquet"))
    ]
    if not files:
        raise MirrorError(f"{address} is no file, and has no Parquet files.")
    return files


class HubFile:
    """It is downloaded in its turn, into the Hub's own cache, so a second import is local."""

    def __init__(self, dataset: str, commit: str, path: str, size: int) -> None:
        self._dataset, self._commit, self._path = dataset, commit, path
        self.name, self.size = f"hf://datasets/{dataset}/{path}", size
        self._local: Dataset | None = None

    @property
    def position(self) -> int:
        return self._local.position if self._local else 0

    def read(self, settings: Settings) -> Iterator[Item]:
        # The server chose these names, and the cache makes a path of them.
        if {"", ".."} & set(self._path.split("/")) or not re.fullmatch("[0-9a-f]+", self._commit):
            raise MirrorError(f"{self.name} at {self._commit!r} is not a plain name.")
        with _explained(self.name):
            path = huggingface_hub.hf_hub_download(
                self._dataset, self._path, repo_type="dataset", revision=self._commit
            )
        copy = Copy(f"hf://datasets/{self._dataset}", self._path, self._commit)
        self._local = Dataset(Path(path), self.name, copy)
        return self._local.read(settings)


@contextmanager
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    # Its errors have no common base, and their HTTP library depends on its version.
    except Exception as error:
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        raise MirrorError(f"Cannot fetch {address}: {cause}") from error
