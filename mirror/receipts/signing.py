"""The workflow that writes this store's own runs as a file of receipts."""

import os
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from mirror.db.store import Store
from mirror.output.files import STANDARD_OUTPUT, open_output, refuse_inside_store
from mirror.receipts.envelopes import sign_run
from mirror.receipts.key_files import read_private_key
from mirror.receipts.trust import adopt
from mirror.values.errors import MirrorError
from mirror.values.receipts import Trust
from mirror.values.runs import LOCAL_RUNNER, Run
from mirror.values.submissions import Submission
from mirror.verify.evidence import decisive_runs


def write_receipts(
    store: Store, destination: str, submissions: Iterable[Submission], *, dry_run: bool
) -> int:
    """Returns how many were written. With none, the file is left as it was."""
    private = signing_key(store)
    _check_writable(store, destination)
    if dry_run:
        return 0
    lines = (
        sign_run(submission.id, run, private)
        for submission in submissions
        if submission.source
        for run in runs_to_sign(store, submission)
    )
    if (first := next(lines, None)) is None:
        return 0
    written = 0
    with open_output(destination) as file:
        for line in chain([first], lines):
            file.write(line.encode() + b"\n")
            written += 1
    return written


def signing_key(store: Store) -> Ed25519PrivateKey:
    private = read_private_key(store.keys.private_path)
    if adopt(store, private).trust is Trust.REVOKED:
        raise MirrorError(
            f"This store's key is revoked. Remove {store.keys.private_path}, "
            "and make another with `mirror key new`."
        )
    return private


def _check_writable(store: Store, destination: str) -> None:
    """Checked before a long batch of runs, so that their receipts can be written afterwards."""
    place = Path(os.path.realpath(destination))
    if destination == STANDARD_OUTPUT or place.is_dir():
        raise MirrorError(f"Receipts need the name of a file, not {destination!r}.")
    refuse_inside_store(destination, store.home)
    try:
        # A pipe or a device is written in place, and any other file is renamed into it.
        if Path(destination).is_file() or not Path(destination).exists():
            tempfile.TemporaryFile(dir=place.parent).close()
    except OSError as error:
        raise MirrorError(f"Cannot write {destination}: {error.strerror}.") from error


def runs_to_sign(store: Store, submission: Submission) -> list[Run]:
    """For each device, the newest run and the deciding one. They differ after a later crash."""
    # Signing an imported run would make one run look like two independent ones.
    own = [
        run
        for run in store.runs(submission.id)
        if run.runner == LOCAL_RUNNER and run.problem_version and run.content_digest
        if not run.report
    ]
    newest, deciding = ({run.device: run for run in runs} for runs in (own, decisive_runs(own)))
    return [run for run in own if run is newest[run.device] or run is deciding.get(run.device)]
