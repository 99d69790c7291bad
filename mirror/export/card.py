"""The dataset card of an exported folder. Submissions' text appears only escaped, in tables."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import version

import yaml

from mirror.compliance.dossier import Dossier
from mirror.compliance.duties import dataset_credit, general_duties
from mirror.compliance.places import Place
from mirror.compliance.policy import USES, read_policy
from mirror.export.command import POLICY_FILE, command
from mirror.export.options import Request
from mirror.export.rows import Row
from mirror.output import markdown
from mirror.output.text import count
from mirror.results import ExportReport
from mirror.values.licenses import NOASSERTION

#: Tells a card that an export wrote, and so may replace.
TAG = "kernel-mirror-export"

_MOST_LISTED = 500
_MOST_COUNTED = 20
_COUNTED = {
    "board": "Board",
    "languages": "Language",
    "outcome": "Outcome of our run",
    "evidence": "Evidence",
}


class Card:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        self._submissions = 0

    def add(self, row: Row, dossier: Dossier) -> None:
        self._submissions += 1
        counts, verdict = self._counts, dossier.license
        for column in _COUNTED:
            cells = row[column] if isinstance(row[column], list) else [row[column]]
            counts[column].update((cell or "none",) for cell in cells or [None])
        terms = _known(verdict.dataset_terms)
        counts["terms"][verdict.status, _known(verdict.concluded), terms] += 1
        counts["duties"].update(zip(general_duties(dossier, dossier.licenses, USES)))
        if dossier.has_dataset:
            counts["credits"][" ".join(dataset_credit(row["origin"], verdict.dataset_terms)),] += 1
        places = (Place(copy["location"], "", None).url for copy in row["copies"])
        counts["places"].update(zip(dict.fromkeys(filter(None, places))))
        counts["authors"][row["author"] or "not named", row["origin"]] += 1
        borrowed = (line for origin in dossier.borrowed for line in origin.copyrights)
        counts["copyrights"].update(zip(dict.fromkeys((*dossier.copyrights, *borrowed))))

    def text(
        self, request: Request, report: ExportReport, files: Mapping[str, str], digest: str
    ) -> str:
        """`files` has the pattern of each split's files, and `digest` stands for their content."""
        head = {
            "pretty_name": "GPU kernels, slow to fast" if request.pairs else "GPU kernels",
            # No one licence covers a set, and naming one would grant what we cannot.
            "license": "other",
            "tags": ["code", "gpu-kernels", TAG],
            "configs": [
                {
                    "config_name": "default",
                    # `datasets` knows a cached folder by its name and this header alone, and would
                    # otherwise go on giving the rows of an earlier export.
                    "description": f"The export with the digest {digest}",
                    "data_files": [{"split": name, "path": path} for name, path in files.items()],
                }
            ],
        }
        parts = (
            f"---\n{yaml.safe_dump(head, sort_keys=False)}---",
            f"# {head['pretty_name']}",
            *self._contents(request, report),
            *_filters(report),
            *self._terms(),
            *_recipe(request),
        )
        return "\n\n".join(filter(None, parts)) + "\n"

    def _contents(self, request: Request, report: ExportReport) -> Iterator[str]:
        if request.pairs:
            yield (
                f"{count(report.rows, 'pair')} of {count(self._submissions, 'submission')}. Each "
                "has two revisions by one author, `slow` and `fast`, with the `speedup` and the "
                "changed `techniques`. `times` says whether we measured both, or their board did."
            )
        else:
            bare = report.without_source + report.taken_down
            yield (
                f"{count(report.rows, 'row')}, {bare:,} of them with no source. Each is a "
                "submission, with its code in `source`."
            )
        yield (
            "A row whose `outcome` is null was never run by the store that wrote it, so it may be "
            "wrong, and its times are someone's claim. A lack of `signs` does not prove it honest."
        )
        yield "## Counts"
        yield markdown.table(("Split", "Rows"), report.splits.items())
        if report.times:
            yield markdown.table(("Times", "Pairs"), report.times.items())
        yield from (
            self._table(column, title, most=_MOST_COUNTED) for column, title in _COUNTED.items()
        )

    def _terms(self) -> Iterator[str]:
        yield "## Terms"
        yield (
            "This dataset is no permission to use its code. Each row has its own terms, in "
            "`license` and `dataset_terms`. Where no licence is concluded, the author may have "
            "granted nothing. A collection's terms cover only its publisher's rights."
        )
        yield self._table("terms", "Licence status", "Concluded", "Terms of its collection")
        yield self._table("duties", "Duty")
        yield "## Attribution"
        yield (
            "Whoever passes a row on owes the credit in its `attribution`, which also names the "
            "work that it borrows. `license.duties` has all its duties."
        )
        yield self._table("credits", "Collection")
        yield self._table("places", "Published at")
        yield self._table("authors", "Author", "Origin")
        yield self._table("copyrights", "Copyright notice")

    def _table(self, name: str, *headers: str, most: int = _MOST_LISTED) -> str:
        counts = self._counts[name]
        listed = ((*cells, number) for cells, number in counts.most_common(most))
        more = len(counts) - most
        ending = f"\n\nThe rows have {more:,} more." if more > 0 else ""
        return markdown.table((*headers, "Submissions"), listed) + ending


def _filters(report: ExportReport) -> Iterator[str]:
    yield "## Filters"
    yield f"The export began with {count(report.considered, 'submission')}."
    yield markdown.table(
        ("Step", "Left out", "Because", "What would admit them"),
        (
            (one.step, count(one.rows, one.unit), *_unquoted(one.reason, one.remedy))
            for one in report.dropped
        ),
    )


def _recipe(request: Request) -> Iterator[str]:
    yield "## Making it again"
    made = f"kernel-mirror {version('kernel-mirror')} wrote it"
    if (line := command(request)) is None:
        yield f"{made}, for a program that combined several selections. No command does that."
        return
    yield f"{made}. In a store with the same submissions and runs:"
    yield markdown.fenced("sh", [line])
    if request.excluded_paths:
        yield "It needs the files that were kept out, which are not included here."
    selection = request.selection
    if selection and selection.policy is not None and selection.policy != "permissive":
        settings = vars(read_policy(selection.policy, selection.uses))
        yield f"Save this as `{POLICY_FILE}` first:"
        yield markdown.fenced(
            "toml", (f"{name} = {json.dumps(one)}" for name, one in settings.items())
        )


def _unquoted(*clauses: str | None) -> list[str]:
    return [(clause or "").replace("`", "") for clause in clauses]


def _known(expression: str) -> str:
    return "unknown" if expression == NOASSERTION else expression
