"""The pages about the store as a whole: the audit, and how levels are derived."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mirror.kernels.problems.boards import VERSIONS
from mirror.values.gpus import GPUS
from mirror.verify.evidence import ABSOLUTE_MARGIN, RELATIVE_MARGIN
from mirror.web.access import opened
from mirror.web.rendering import render


def audit_page(request: Request) -> Response:
    with opened(request) as (_, browser):
        overview = browser.overview()
        return render("audit.html", overview=overview, notes=[*browser.notes(), *overview.caveats])


def evidence_page(_: Request) -> Response:
    return render(
        "evidence.html",
        relative_margin=RELATIVE_MARGIN,
        absolute_margin=ABSOLUTE_MARGIN,
        boards=sorted(VERSIONS),
        gpus=GPUS,
    )


routes = [Route("/audit", audit_page), Route("/evidence", evidence_page)]
