"""Who vouches for each of a submission's runs."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from mirror.db.store import Store
from mirror.values.receipts import Trust, Voucher
from mirror.values.runs import LOCAL_RUNNER, Run


@dataclass(frozen=True)
class Vouched:
    run: Run
    #: The trusted ones first.
    vouchers: list[Voucher]

    @property
    def counts(self) -> bool:
        return self.vouchers[0].trust is Trust.TRUSTED


def vouched_runs(store: Store, submission_id: str) -> list[Vouched]:
    """Oldest first. A run appears once, however many keys signed it."""
    signed = [(run, store.keys.voucher(run.runner)) for run in store.all_runs(submission_id)]
    by_start: dict[datetime, list[Vouched]] = defaultdict(list)
    for run, voucher in sorted(signed, key=lambda pair: _precedence(*pair)):
        together = by_start[run.started]
        if same := next((other for other in together if other.run.facts == run.facts), None):
            same.vouchers.append(voucher)
        else:
            together.append(Vouched(run, [voucher]))
    return [vouched for together in by_start.values() for vouched in together]


def _precedence(run: Run, voucher: Voucher) -> tuple[datetime, bool, bool]:
    return run.started, voucher.trust is not Trust.TRUSTED, run.runner != LOCAL_RUNNER
