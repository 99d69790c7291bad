"""Links for the line numbers in a verdict's sentences."""

import re

from markupsafe import Markup, escape

from mirror.output.text import safe

_SPAN = re.compile(r"([0-9]+)(?:-[0-9]+)?")
# Quoted words are a submitter's, and a line that "cannot be read" is one of another file.
_CITATION = re.compile(
    r"""(?<!\w)(?:'(?:[^'\\]|\\.){0,400}'|"(?:[^"\\]|\\.){0,400}"|read at line [0-9]+)"""
    r"|\b(?P<word>[Ll]ines? )(?P<spans>[0-9]+(?:-[0-9]+)?(?:, [0-9]+(?:-[0-9]+)?\b)*)"
)


def link_lines(sentence: str, page: str = "") -> Markup:
    """Escaped, with each number of `line 3` or `lines 5-9, 12` leading to that line of `page`."""
    text, html, done = safe(sentence), Markup(), 0
    for cited in _CITATION.finditer(text):
        if cited["word"]:
            links = (
                Markup('<a href="{}#L{}">{}</a>').format(page, span[1], span[0])
                for span in _SPAN.finditer(cited["spans"])
            )
            html += escape(text[done : cited.end("word")]) + Markup(", ").join(links)
            done = cited.end()
    return html + text[done:]
