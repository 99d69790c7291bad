"""The site's HTML. Whatever a template prints is escaped, and loses its local paths."""

from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files

from markupsafe import Markup

from mirror.output.next_steps import STATUSES
from mirror.output.templates import templates_of
from mirror.publish import cells, layout, sources
from mirror.publish.audits import Machine
from mirror.publish.folder import File
from mirror.publish.method import METHOD
from mirror.publish.plot import scatter
from mirror.publish.redaction import LocalPaths
from mirror.publish.tables import Row
from mirror.ranking.labels import describe_speedup
from mirror.values.signs import OWN_KERNEL
from mirror.verify.evidence import assess, decisive_runs, is_current
from mirror.verify.speedups import speedups

#: After so many rows of a table, a page lists only the entries that have a page of their own.
MOST_PLAIN_ROWS = 500
_STYLES = ("web/static/site.css", "web/static/code.css", "publish/templates/publish.css")


class Pages:
    def __init__(self, paths: LocalPaths) -> None:
        self._environment = templates_of("mirror.publish", rewrite=paths.hidden)
        self._environment.lstrip_blocks = True
        self._environment.filters.update(speedup=describe_speedup, shown_rows=_shown_rows)
        self._environment.globals.update(
            cells=cells,
            layout=layout,
            assess=assess,
            decisive_runs=decisive_runs,
            is_current=is_current,
            scatter=scatter,
            speedups=speedups,
            Machine=Machine,
            METHOD=METHOD,
            OWN_KERNEL=OWN_KERNEL,
            STATUSES=STATUSES,
            WITHHELD=sources.REASONS,
            VERSION=version("kernel-mirror"),
        )

    def index_of(self, folder: str, template: str, /, **context: object) -> File:
        """The page of this folder, which is empty for the top of the site."""
        name = f"{folder}/{layout.INDEX}".lstrip("/")

        def href(path: str) -> Markup:
            """From this page to a path of the site. `Markup` keeps it from being hidden."""
            return Markup("{}{}").format("../" * name.count("/"), path)

        return name, self._environment.get_template(template).render(context, href=href).encode()


def assets() -> list[File]:
    """The site looks like that of `mirror serve`."""
    package = files("mirror")
    style = b"\n".join((package / name).read_bytes() for name in _STYLES)
    return [(layout.STYLE, style), (layout.ICON, (package / "web/static/icon.svg").read_bytes())]


def _shown_rows(rows: Sequence[Row]) -> list[Row]:
    return [*rows[:MOST_PLAIN_ROWS], *(row for row in rows[MOST_PLAIN_ROWS:] if row.entry.has_page)]
