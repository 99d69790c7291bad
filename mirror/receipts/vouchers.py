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
    """Oldest first, and each once, however many keys signed it."""
    accounts = [(run, store.keys.voucher(run.runner)) for run in store.all_runs(submission_id)]
    by_start: dict[datetime, list[Vouched]] = defaultdict(list)
    for run, voucher in sorted(accounts, key=lambda account: _precedence(*account)):
        rivals = by_start[run.started]
        if same := next((each for each in rivals if each.run.facts == run.facts), None):
            same.vouchers.append(voucher)
        else:
            rivals.append(Vouched(run, [voucher]))
    return [each for rivals in by_start.values() for each in rivals]


def _precedence(run: Run, voucher: Voucher) -> tuple[datetime, bool, bool]:
    return run.started, voucher.trust is not Trust.TRUSTED, run.runner != LOCAL_RUNNER
