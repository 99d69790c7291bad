"""Hostile text, made fit for an SPDX field in any of its formats.

Tag-value has no escapes: a line break starts a new tag, and `</text>` ends a text. JSON gets the
same treatment, since others will convert it.
"""

import hashlib
import re
from collections.abc import Iterable

from mirror.output.text import safe

_TEXT_MARK = re.compile(r"<(/?text)>", re.IGNORECASE)
_NOT_IN_AN_ID = re.compile(r"[^A-Za-z0-9.-]")
# A tag-value reader takes a line that starts like this for an actor, a checksum or a date.
_TYPED_VALUE = re.compile(r"\s*([\w-]+:|\d{4}-\d\d-\d\dT|[\w-]*\s*$)")


def line(text: str) -> str:
    return _TEXT_MARK.sub(r"&lt;\1&gt;", safe(text)).strip()


def package_name(text: str) -> str:
    """This field cannot be wrapped in <text>, and `Tool:` at its start would make it an actor."""
    return line(text).replace(":", "%3A")


def paragraph(lines: Iterable[str]) -> str | None:
    text = "\n".join(filter(None, map(line, lines)))
    # The writer wraps in <text> only what has a line break.
    return text + "\n" if text and "\n" not in text and _TYPED_VALUE.match(text) else text or None


def element_id(kind: str, name: str) -> str:
    """A valid identifier that differs for every name."""
    slug = _NOT_IN_AN_ID.sub("-", name)
    if slug != name:
        slug += "." + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:12]
    return f"SPDXRef-{kind}-{slug}"
