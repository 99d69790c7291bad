"""The receipts that may be published. A signed text cannot be edited, so each goes whole or not."""

import json
from base64 import b64decode
from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from mirror.db.store import Store
from mirror.publish.redaction import LocalPaths, unquoted, unquoted_reason
from mirror.receipts.envelopes import sign_run
from mirror.receipts.signing import runs_to_sign, signing_key
from mirror.values.errors import MirrorError
from mirror.values.runs import Result, Run
from mirror.values.submissions import Submission

_DECISIVE = (Result.RIGHT, Result.WRONG, Result.SUSPECT)


@dataclass(frozen=True)
class Signed:
    """One submission's receipts."""

    #: Each is a line of JSON.
    envelopes: tuple[str, ...] = ()
    keys: frozenset[str] = frozenset()
    #: How many are left out for what they quote, and how many own runs have no key to sign them.
    withheld: int = 0
    unsigned: int = 0


class Receipts:
    def __init__(self, store: Store, paths: LocalPaths) -> None:
        self._store, self._paths = store, paths
        #: Why the store's own runs cannot be signed.
        self.problem: str | None = None
        try:
            self._private: Ed25519PrivateKey | None = signing_key(store)
        except MirrorError as error:
            self._private, self.problem = None, str(error)

    def of(self, submission: Submission, *, may_quote: bool) -> Signed:
        if submission.source is None:
            return Signed()
        own = runs_to_sign(self._store, submission)
        signed = [(run, run.runner, line) for run, line in self._store.receipts.of(submission.id)]
        if self._private and (key := self._store.keys.own()):
            signed += ((run, key, sign_run(submission.id, run, self._private)) for run in own)
        barred = [run for run, _, line in signed if not self._is_fit(run, line, may_quote)]
        kept = [(key, line) for run, key, line in signed if run not in barred]
        # Without one run that decides, the others could give a level that this store does not.
        if any(run.result in _DECISIVE for run in barred):
            kept = []
        return Signed(
            envelopes=tuple(dict.fromkeys(line for _, line in kept)),
            keys=frozenset(key for key, _ in kept),
            withheld=len(signed) - len(kept),
            unsigned=0 if self._private else len(own),
        )

    def _is_fit(self, run: Run, envelope: str, may_quote: bool) -> bool:
        if self._paths.are_in(json.loads(b64decode(json.loads(envelope)["payload"]))):
            return False
        shown = (unquoted_reason(run.result, run.reason), *map(unquoted, run.caveats))
        return may_quote or shown == (run.reason, *run.caveats)
