"""Removes what kernels leave on disk. As `sweeper.py FOLDER`, it first waits for its children."""

import contextlib
import os
import subprocess
import sys


def sweep(folder: str | os.PathLike[str]) -> None:
    # A kernel can leave folders too deep for shutil.rmtree, or closed to their owner.
    for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
        subprocess.run([*command, folder], capture_output=True)


if __name__ == "__main__":
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    sweep(sys.argv[1])
