"""HTML templates. Whatever they print is escaped, and has its control codes spelled out."""

import shlex
from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mirror.output.text import count, safe
from mirror.values.timing import format_seconds


def templates_of(package: str, *, rewrite: Callable[[str], str] = str) -> Environment:
    """Each printed text that is not `Markup` goes through `rewrite` first."""

    def printed(value: object) -> object:
        is_text = isinstance(value, str) and not isinstance(value, Markup)
        return safe(rewrite(str(value))) if is_text else value

    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        finalize=printed,
        undefined=StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        seconds=format_seconds, number="{:,}".format, counted=count, shell=shlex.quote
    )
    return environment
