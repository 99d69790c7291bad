"""The analysis workflow: each source goes through each analyzer once for each rules version."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mirror.db.store import Store
from mirror.progress import Progress, Stage
from mirror.values.analyses import Analysis, Analyzer
from mirror.values.techniques import TechniqueReport
from mirror.workers import Failure, Limits, map_in_workers

_SAVE_EVERY = 200
# Starting a worker costs about as much as analysing this many sources.
_SOURCES_PER_WORKER = 8
_MOST_WORKERS = 16


@dataclass(frozen=True)
class _Rules:
    analyzer: Analyzer
    version: int
    stage: Stage
    find: Callable[[bytes], Any]


def analyze_pending(store: Store, progress: Callable[[Progress], None]) -> int:
    """Bring all findings up to the current rules. Returns how many sources gave trouble."""
    troubled: set[str] = set()
    for rules in _all_rules():
        with closing(_analyses(store, rules, progress)) as analyses:
            while batch := list(islice(analyses, _SAVE_EVERY)):
                store.findings.save(rules.analyzer, batch)
                troubled.update(digest for digest, analysis in batch if analysis.problem)
    return len(troubled)


def _all_rules() -> tuple[_Rules, ...]:
    from mirror.analyzers import licenses, techniques

    # Each has a pass of its own, so a source that kills the parser still has its licence read.
    return (
        _Rules(Analyzer.LICENSES, licenses.RULES_VERSION, Stage.LICENSES, licenses.find_statements),
        _Rules(
            Analyzer.TECHNIQUES,
            techniques.RULES_VERSION,
            Stage.TECHNIQUES,
            techniques.find_techniques,
        ),
    )


def _analyses(
    store: Store, rules: _Rules, progress: Callable[[Progress], None]
) -> Generator[tuple[str, Analysis[Any]], None, None]:
    total = store.findings.count_pending(rules.analyzer, rules.version)
    if not total:
        return
    progress(Progress(rules.stage, 0, total))
    digests = store.findings.pending(rules.analyzer, rules.version)
    sources = ((digest, store.sources.read(digest)) for digest in digests)
    processes = min(os.cpu_count() or 1, _MOST_WORKERS, 1 + total // _SOURCES_PER_WORKER)
    results = map_in_workers(rules.find, sources, processes, Limits())
    for done, (digest, result) in enumerate(results, start=1):
        progress(Progress(rules.stage, done, total))
        match result:
            case Failure(reason):
                yield digest, Analysis(rules.version, problem=reason)
            case TechniqueReport(techniques, problem):
                yield digest, Analysis(rules.version, techniques, problem)
            case findings:
                yield digest, Analysis(rules.version, findings)
