"""Templates into replies, and the filters and names that the site's templates use."""

from http import HTTPStatus

from starlette.responses import HTMLResponse

from mirror.analyzers.techniques.effects import EFFECTS
from mirror.analyzers.techniques.rules import RULES
from mirror.compliance.duties import (
    KERNELBOT_CREDIT,
    KERNELBOT_TERMS_NAME,
    KERNELBOT_TERMS_URL,
    KERNELBOT_URL,
)
from mirror.identity.ids import own_name
from mirror.output.next_steps import STATUSES, UNLISTED_CLAIMS
from mirror.output.templates import templates_of
from mirror.ranking.labels import (
    board_label,
    by_device,
    by_ranking,
    describe_rank,
    describe_speedup,
    is_upper_bound,
    other_reasons,
    rank_caveats,
    unusual_setting,
)
from mirror.values.boards import REPORT_BOARD
from mirror.values.claims import UNKNOWN_RUNNER
from mirror.values.conventions import KERNELBOT
from mirror.values.gpus import short_name
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION
from mirror.values.signs import OWN_KERNEL
from mirror.values.timing import measured_seconds
from mirror.web import links
from mirror.web.highlighting import plain
from mirror.web.line_links import link_lines
from mirror.web.technique_shares import by_name


def render(template: str, status: int = HTTPStatus.OK, /, **context: object) -> HTMLResponse:
    return HTMLResponse(_ENVIRONMENT.get_template(template).render(context), status)


def _change(ratio: float) -> str:
    """A new time over an old one, in words."""
    factor = max(ratio, 1 / ratio) if ratio else float("inf")
    if factor < 1.0005:
        return "the same"
    if factor < 1.5:
        return f"{abs(ratio - 1):.1%} {'less' if ratio < 1 else 'more'} time"
    return f"{factor:,.2f} times as {'fast' if ratio < 1 else 'slow'}"


_ENVIRONMENT = templates_of("mirror.web")
_ENVIRONMENT.filters.update(
    percent="{:.0%}".format,
    ratio=lambda ratio: "" if ratio is None else f"{ratio:.3f}",
    day=lambda moment: moment.date().isoformat(),
    change=_change,
    code=plain,
    link_lines=link_lines,
    short_name=short_name,
    own_name=own_name,
    by_name=by_name,
    by_ranking=by_ranking,
    by_device=by_device,
    rank=describe_rank,
    speedup=describe_speedup,
    board_label=board_label,
    other_reasons=other_reasons,
    rank_caveats=rank_caveats,
    measured=measured_seconds,
    unusual_setting=unusual_setting,
    license=lambda expression: "unknown" if expression == NOASSERTION else expression,
)
_ENVIRONMENT.tests.update(web_address=links.is_web_address, upper_bound=is_upper_bound)
_ENVIRONMENT.globals.update(
    links=links,
    TECHNIQUES={rule.name: rule.description for rule in RULES},
    EFFECTS={effect.name: effect.description for effect in EFFECTS},
    OWN_KERNEL=OWN_KERNEL,
    REPORT_BOARD=REPORT_BOARD,
    STATUSES=STATUSES,
    UNKNOWN_RUNNER=UNKNOWN_RUNNER,
    UNLISTED_CLAIMS=UNLISTED_CLAIMS,
    KERNELBOT_SIGNATURE=KERNELBOT.signature,
    NOASSERTION=NOASSERTION,
    KERNELBOT_CREDIT=KERNELBOT_CREDIT,
    KERNELBOT_TERMS=KERNELBOT_TERMS,
    KERNELBOT_TERMS_NAME=KERNELBOT_TERMS_NAME,
    KERNELBOT_TERMS_URL=KERNELBOT_TERMS_URL,
    KERNELBOT_URL=KERNELBOT_URL,
)
