import os
import subprocess
from itertools import count

import pytest


class Repository:
    def __init__(self, path):
        self.path, self._numbers = path, count()
        path.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, by="Ada Quill"):
        email = f"{by.replace(' ', '.').lower()}@example.org"
        command = ["git", "-C", self.path, "-c", f"user.name={by}", "-c", f"user.email={email}"]
        subprocess.run([*command, *arguments], check=True, env={"PATH": os.environ["PATH"]})

    def commit(self, files=None, by="Ada Quill", options=()):
        for name, text in (files or {"notes.txt": str(next(self._numbers))}).items():
            (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.git("add", ".")
        self.git("commit", "-qm", "Change", *options, by=by)


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "project")
