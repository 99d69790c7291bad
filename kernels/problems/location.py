"""Where this user's checkout of gpu-mode/reference-kernels is, and which commit it holds."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from mirror.values.errors import MirrorError
from mirror.values.runs import MODIFIED

NEEDS_CHECKOUT = "it needs a checkout of gpu-mode/reference-kernels"
HOW_TO_GET_CHECKOUT = (
    "run `git clone https://github.com/gpu-mode/reference-kernels`, and give that folder once "
    "as --problems"
)


def remembered_checkout() -> Path | None:
    """The folder that was last given, if it is still there."""
    try:
        name = os.fsdecode(_note().read_bytes()).removeprefix("\ufeff").rstrip("\r\n")
        return Path(name) if Path(name).is_absolute() and Path(name).is_dir() else None
    except (OSError, RuntimeError):
        return None


def remember_checkout(folder: Path) -> None:
    try:
        _note().parent.mkdir(parents=True, exist_ok=True)
        _note().write_bytes(os.fsencode(folder.resolve()) + b"\n")
    except (OSError, RuntimeError) as error:
        raise MirrorError(f"Cannot remember {folder} for later runs: {error}.") from error


def commit_of(root: Path, files: Mapping[Path, bytes]) -> str | None:
    """HEAD, with `-modified` if it has other bytes for any of these files. None if it has none."""
    # Not `git status`, which can run programs that the checkout's settings name.
    found = [_git(root, "cat-file", "blob", f"HEAD:./{path.relative_to(root)}") for path in files]
    if not any(found) or not (head := _git(root, "rev-parse", "HEAD")):
        return None
    return head.decode().strip() + ("" if found == list(files.values()) else MODIFIED)


def _note() -> Path:
    """It is the user's and not a store's, since a store may come from someone else."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "mirror", "problems")


def _git(folder: Path, *arguments: str) -> bytes | None:
    # No transport is allowed, so a partial clone cannot fetch what it lacks.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_ALLOW_PROTOCOL": "none"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], capture_output=True, env=environment
        )
    except OSError:
        return None
    return None if done.returncode else done.stdout
