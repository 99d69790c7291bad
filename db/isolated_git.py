"""GitPython, cut off from the user's configuration. Importing this module needs `git`."""

import os
from collections.abc import Sequence
from typing import Any

from git import CommandError, Git


class IsolatedGit(Git):
    """Runs git with no `GIT_*` variable and no user or system configuration."""

    def execute(self, command: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        # GitPython can only add to the environment, so `env -i` has to empty it.
        isolation = [
            "env",
            "-i",
            f"PATH={os.environ.get('PATH', os.defpath)}",
            "GIT_DIR=.",
            "GIT_CONFIG_NOSYSTEM=1",
        ]
        if "fast-import" in command:
            # Or glibc returns zlib's buffers after each object, which is most of a commit's cost.
            isolation.append(f"MALLOC_TOP_PAD_={2**24}")
        if "--batch" in command:
            # Nothing reads this process's complaints of damage, and a full pipe would stop it.
            isolation += ["sh", "-c", 'exec "$@" 2>/dev/null', "sh"]
        return super().execute([*isolation, *command], *args, **kwargs)


def git_error(error: CommandError) -> str:
    """Git's error message, on one line."""
    return " ".join(error.stderr.split()).removeprefix("stderr: ")
