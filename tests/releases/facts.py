"""What a store holds, read through the public API. Verdicts may change, so they are left out."""

from mirror import Mirror
from mirror.output.serialization import plain

SUBMISSION = (
    "id origin board author submitted revisions previous source copies listings tombstone "
    "imported problem dialect reference board_status columns"
)
LICENSE = "declared dataset_terms"
CURATION = "digest license reviewer date grounds"
MEASUREMENT = "gpu seconds case runner mode passed profile"
SPEEDUP = "gpu speedup baseline case passed profile"
RUN = (
    "started device seconds sandbox problem_version profile versions runner marks timings vouchers "
    "work degenerate"
)
REPORT = "title toolchain gpu file digest line attachments"


def read_facts(home):
    with Mirror(home) as store:
        return {
            "submissions": [submission_facts(store, row.id) for row in store.submissions()],
            "upstreams": [plain(report.upstream) for report in store.upstreams()],
            "keys": plain(store.keys()),
        }


def submission_facts(store, submission_id):
    shown = store.show(submission_id)
    reported = [time for time in shown.measurements if time.origin == "reported"]
    return pick(shown, SUBMISSION) | {
        "code": shown.source and store.source(submission_id).decode(),
        "problem_code": shown.reference and store.source(submission_id, problem=True).decode(),
        "license": pick(shown.license, LICENSE),
        "curations": [pick(curation, CURATION) for curation in shown.curations],
        "claims": [pick(time, MEASUREMENT) for time in reported],
        "speedups": [pick(claim, SPEEDUP) for claim in shown.claimed_speedups],
        "runs": [pick(run, RUN) for run in (*shown.runs, *shown.uncounted_runs)],
        "report": shown.benchmark and pick(shown.benchmark, REPORT),
    }


def pick(result, names):
    return {name: plain(getattr(result, name)) for name in names.split()}
