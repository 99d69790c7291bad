"""Git repositories with dated commits, for upstreams that have a history."""

import os
import subprocess
from pathlib import Path


class Project:
    def __init__(self, folder: Path, url: str | None = None):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        if url:
            self.git("remote", "add", "origin", url)

    def git(self, *arguments, date=None):
        command = ["git", "-C", self.folder, "-c", "user.name=a", "-c", "user.email=a@example.org"]
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), date) if date else {}
        return subprocess.check_output([*command, *arguments], text=True, env=os.environ | dates)

    def commit(self, date, files):
        """`date` is a day, a day and a time, or git's own form. None removes a file."""
        for path, text in files.items():
            (file := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_text(text)
        self.git("add", "-A")
        date = f"{date}T00:00:00Z" if len(date) == 10 else date
        self.git("commit", "-qm", "Change", "--no-gpg-sign", "--allow-empty", date=date)
        return self.git("rev-parse", "HEAD").strip()
