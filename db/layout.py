"""The files in a store's folder."""

from pathlib import Path

DATABASE = "mirror.db"
REPOSITORY = "sources.git"
LOCK = "writer.lock"
TOMBSTONES = "tombstones.jsonl"
#: Where a repair puts the files that it replaced and could not read in full.
SET_ASIDE = "damaged"

REPAIR_ADVICE = "Run `mirror repair`."


def tombstone_files(home: Path) -> tuple[Path, Path]:
    """The second goes wherever the git half is copied."""
    return home / TOMBSTONES, home / REPOSITORY / TOMBSTONES


def has_git_objects(home: Path) -> bool:
    return any(path.is_file() for path in (home / REPOSITORY / "objects").glob("*/*"))


def has_content(home: Path) -> bool:
    """Whether anything beside the database shows that a store was in use here."""
    return (
        has_git_objects(home)
        or any(path.exists() for path in tombstone_files(home))
        or any((home / SET_ASIDE).glob("*.git"))
    )


def is_store(home: Path) -> bool:
    """Sound or damaged."""
    return (home / DATABASE).is_file() or has_content(home)
