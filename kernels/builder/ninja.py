"""Stands in for ninja: it records a build in the builder's sandbox, and replays it in a kernel's.

It runs as a script, `ninja.py record|replay FOLDER ARGUMENTS...`, and so uses the standard library
alone. A record is replayed only for the same commands and input files. Anything else goes to the
real ninja, so a builder that took another path than the kernel does can only have wasted time.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RECORD, REPLAY = "record", "replay"
BUILT, FAILED = ".built", ".failed"

_BUILD_FILE, _MANIFEST, _PRODUCTS = "build.ninja", "manifest.json", "products/"
_PLAIN_BUILD = re.compile(r"( ?-v| ?-j ?\d+)*")
_COMPILER_VARIABLES = re.compile(
    r"(C?|\w+_INCLUDE_|LIBRARY_|COMPILER_|LD_RUN_)PATH|CC|CXX|(C|CXX|LD)FLAGS"
    r"|(NVCC|GCC|HIPCC|HIP_CLANG)_\w+"
)
# With no GPU to ask, the compiler would choose some other architecture.
_ASKS_GPU = re.compile(r"(?<!m)(arch|architecture|target)['\"]?[= ]+['\"]?native")
# A compiler that lacked something may do better next time.
_LACKED_RESOURCES = re.compile(
    r"(?i)killed|\bsignal\b|internal (compiler )?error|out of memory|memory exhausted"
    r"|cannot allocate|bad_alloc|no space|quota|file too large|too many open files|interrupted"
    r"|temporarily unavailable"
)
_SCRATCH = "<scratch>"


class Build:
    """What ninja has been asked to do in the current folder."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self.folder = scratch, Path.cwd()
        self.commands = (self.folder / _BUILD_FILE).read_text(errors="replace")

    def recipe(self) -> str:
        """Each run has another scratch folder, which matters only if a product can name it."""
        as_path = re.compile(rf"(?:(?<=\s)|(?<=-I)){re.escape(str(self._scratch))}")
        lines = [
            line if line.startswith("ldflags") else as_path.sub(_SCRATCH, line)
            for line in self.commands.splitlines()
        ]
        variables = sorted(
            pair for pair in os.environ.items() if _COMPILER_VARIABLES.fullmatch(pair[0])
        )
        place = self.anonymous(json.dumps([str(self.folder), variables]))
        return hashlib.sha256(json.dumps([lines, place]).encode()).hexdigest()

    def inputs(self) -> dict[str, str]:
        """Every file of the kernel's that the compiler may read, with its digest."""
        return {
            str(path.relative_to(self._scratch)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self._files(self._scratch)
            if path != self.folder / _BUILD_FILE
        }

    def _files(self, folder: Path) -> Iterator[Path]:
        for path in folder.iterdir():
            if path.is_file():
                yield path
            elif path.is_dir() and not path.is_symlink() and self._may_read(path):
                yield from self._files(path)

    def _may_read(self, folder: Path) -> bool:
        """Caches and other extensions differ from run to run, and count only if they are named."""
        if self.folder.is_relative_to(folder) or f"{folder}/" in self.commands:
            return True
        if re.search(rf"{re.escape(str(folder))}\s", self.commands):
            return True
        is_cache = folder.name.startswith((".", "torchinductor_"))
        return not is_cache and not any((folder / n).exists() for n in (_BUILD_FILE, "main.cpp"))

    def anonymous(self, text: str) -> str:
        return text.replace(str(self._scratch), _SCRATCH)

    def personal(self, text: str) -> str:
        return text.replace(_SCRATCH, str(self._scratch))


def record(build: Build, command: list[str], records: Path) -> int:
    if _ASKS_GPU.search(f"{build.commands} {' '.join(os.environ.values())}"):
        return 1
    recipe, inputs, before = build.recipe(), build.inputs(), _listing(build.folder)
    # The compiler's temporary files must not become inputs of a build on another thread.
    environment = {**os.environ, "TMPDIR": str(records)}
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    )
    output = done.stdout.decode(errors="replace")
    if done.returncode and ("error" not in output or _LACKED_RESOURCES.search(output)):
        return done.returncode
    products = [path for path, _ in _listing(build.folder) - before]
    if not products and not done.returncode:
        return 0
    manifest = {"inputs": inputs, "status": done.returncode, "output": build.anonymous(output)}
    unfinished = records / f"{recipe}-{os.urandom(4).hex()}"
    with zipfile.ZipFile(unfinished, "w") as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest))
        for path in [] if done.returncode else products:
            archive.write(path, f"{_PRODUCTS}{path.relative_to(build.folder)}")
    unfinished.rename(unfinished.with_suffix(FAILED if done.returncode else BUILT))
    return done.returncode


def replay(build: Build, records: Path) -> int | None:
    """ninja's exit code, or None if no record fits."""
    for path in sorted(records.glob(f"{build.recipe()}-*")):
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if _fits(manifest, build.inputs()):
                for name in archive.namelist():
                    if name.startswith(_PRODUCTS):
                        _restore(build.folder / name.removeprefix(_PRODUCTS), archive.read(name))
                sys.stdout.buffer.write(build.personal(manifest["output"]).encode())
                return int(manifest["status"])
    return None


def _fits(manifest: dict[str, Any], inputs: dict[str, str]) -> bool:
    """A build may have failed for want of a file that the kernel has written by now."""
    recorded: dict[str, str] = manifest["inputs"]
    return recorded == inputs if manifest["status"] else recorded.items() <= inputs.items()


def _listing(folder: Path) -> set[tuple[Path, int]]:
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {(path, path.stat().st_mtime_ns) for path in files}


def _restore(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # The old file may be loaded.
    # The sandbox ignores chmod, and a product may be a program.
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
        file.write(data)


def main() -> None:
    mode, records, arguments = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    # Each run has this script in a folder of its own, and that must not tell recipes apart.
    own = str(Path(__file__).parents[3] / "bin")
    os.environ["PATH"] = os.pathsep.join(path for path in os.get_exec_path() if path != own)
    if (ninja := shutil.which("ninja")) is None:
        sys.exit("ninja: not found")
    scratch, status = Path(os.environ["MIRROR_SCRATCH"]), None
    if _PLAIN_BUILD.fullmatch(" ".join(arguments)) and Path.cwd().is_relative_to(scratch):
        try:
            build = Build(scratch)
            if mode == RECORD:
                status = record(build, [ninja, *arguments], records)
            else:
                status = replay(build, records)
        except (OSError, ValueError, zipfile.BadZipFile):
            pass  # The real ninja still gives the right result.
    if status is None:
        os.execv(ninja, [ninja, *arguments])
    sys.exit(status)


if __name__ == "__main__":
    main()
