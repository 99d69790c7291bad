"""Reads whatever can still be read in a git repository, and changes nothing in it."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mirror.db.repository import Repository, object_name
from mirror.values.errors import DamagedError


class ObjectSalvage:
    """Needs only the `objects` folder, so it does not matter what became of refs or settings."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._objects, self._scratch = path.absolute() / "objects", scratch
        #: Whether anything could not be read. This and `objects_by_id` follow from `blobs`.
        self.is_damaged = False
        self._blob_of_tree: dict[str, str] = {}
        self._trees_of_id: dict[str, list[str]] = {}

    def blobs(self) -> Iterator[bytes]:
        """Each once, in the order stored, and checked against its name."""
        seen: set[str] = set()
        failed: set[str] = set()
        for repository in self._views():
            for name in repository.object_names():
                if name in seen:
                    continue
                try:
                    kind, content = repository.read_object(name)
                except DamagedError:
                    failed.add(name)
                    continue
                if object_name(content, kind) != name:
                    repository.close()  # Git may have died halfway through the object.
                    failed.add(name)
                    continue
                seen.add(name)
                if kind == b"blob":
                    yield content
                else:
                    self._note(name, kind, content)
        self.is_damaged |= not failed <= seen

    def objects_by_id(self) -> dict[str, str]:
        """The git object of each submission that a commit names."""
        return {
            name: self._blob_of_tree[tree]
            for name, trees in self._trees_of_id.items()
            for tree in trees
            if tree in self._blob_of_tree
        }

    def _views(self) -> Iterator[Repository]:
        """The objects as their indexes give them, and then as the packs themselves do."""
        with TemporaryDirectory(prefix="work-", dir=self._scratch) as work:
            if self._objects.is_dir():
                with closing(Repository.view(Path(work) / "indexed", self._objects)) as indexed:
                    yield indexed
            with closing(Repository(Path(work) / "unpacked")) as unpacked:
                unpacked.create()
                for pack in sorted(self._objects.glob("pack/*.pack")):
                    self.is_damaged |= not unpacked.add_pack(pack)
                yield unpacked

    def _note(self, name: str, kind: bytes, content: bytes) -> None:
        if kind == b"tree":
            self._blob_of_tree[name] = content[-20:].hex()
        elif kind == b"commit":
            with suppress(ValueError):
                header, message = content.decode().split("\n\n", 1)
                submission_id = message.strip().partition(": ")[0]
                self._trees_of_id.setdefault(submission_id, []).append(header.split()[1])
