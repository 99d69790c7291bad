"""The command that writes a site again."""

import shlex
from collections.abc import Sequence

from mirror.export.command import POLICY_FILE, filters
from mirror.publish.sources import ALL, DEFAULT, NONE, SourceRule
from mirror.query.selection import Selection


def publish_command(chosen: Sequence[str | Selection], sources: SourceRule | None) -> str | None:
    """It names no path. None if a program selected in a way that no command can."""
    match chosen:
        case [Selection(drop_disputed=False) as selection]:
            words = list(filters(selection))
        case _ if all(isinstance(one, str) for one in chosen):
            words = [shlex.quote(str(one)) for one in chosen]
        case _:
            return None
    if sources is not None:
        words.append(f"--sources {sources if sources in (ALL, NONE, DEFAULT) else POLICY_FILE}")
    return " ".join(["mirror publish site", *words])
