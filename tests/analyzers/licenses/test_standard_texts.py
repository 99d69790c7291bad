"""A standard text may be set out in any way, and may not say anything else."""

import re
import textwrap

import pytest

from mirror.compliance.duties import standard_text

LGPL = """\
This program is free software: you can redistribute it and/or modify it under the terms of the GNU
Lesser General Public License as published by the Free Software Foundation, either version 3 of the
License, or (at your option) any later version.

This program is distributed in the hope that it will be useful, but WITHOUT ANY WARRANTY; without
even the implied warranty of MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE. See the GNU
General Public License for more details.

You should have received a copy of the GNU Lesser General Public License along with this program.
If not, see <https://www.gnu.org/licenses/>."""
TEXTS = {name: standard_text(name) for name in ("MIT", "BSD-2-Clause", "BSD-3-Clause")}
TEXTS["Apache-2.0"] = "Licensed under" + standard_text("Apache-2.0").rpartition("Licensed under")[2]
TEXTS["LGPL-3.0-or-later"] = LGPL


def header(name, words="", changed="", width=76):
    paragraphs = [" ".join(paragraph.split()) for paragraph in TEXTS[name].split("\n\n")]
    assert any(words in paragraph for paragraph in paragraphs)
    lines = ["Copyright (c) 2025 Example Org"]
    for paragraph in paragraphs:
        altered = paragraph.replace(words, changed, 1)
        lines += [
            "",
            *textwrap.wrap(altered, width, break_long_words=False, break_on_hyphens=False),
        ]
    return "".join(f"# {line}\n" for line in lines) + "x = 1\n"


@pytest.mark.parametrize("width", [50, 76, 400])
@pytest.mark.parametrize(
    ("name", "words", "changed"),
    [
        *((name, "", "") for name in TEXTS),
        ("MIT", "THE AUTHORS OR COPYRIGHT HOLDERS", "EXAMPLE ORG"),
        ("MIT", "NONINFRINGEMENT", "NON-INFRINGEMENT"),
        ("MIT", '"AS IS"', "\u201cAS IS\u201d"),
        ("BSD-2-Clause", "1.", "*"),
        ("BSD-2-Clause", "2.", "(b)"),
        ("BSD-2-Clause", "NEGLIGENCE", "NEGLIGENSE"),
        ("BSD-3-Clause", "the copyright holder", "tilelib"),
        ("BSD-3-Clause", "the copyright holder", "Example Org, Inc., the University of Sample"),
        ("Apache-2.0", "http:", "https:"),
    ],
)
def test_an_honest_variation_is_the_licence(audit, name, words, changed, width):
    assert audit(header(name, words, changed, width)).concluded == name


@pytest.mark.parametrize(
    ("name", "words", "changed"),
    [
        ("MIT", "free of charge, ", ""),
        ("MIT", "free of charge", "fee of charge"),
        ("MIT", "without restriction, ", ""),
        ("MIT", "sell", "sell modified"),
        ("MIT", "sell", "tell"),
        ("MIT", "this software and", "this software lawfully and"),
        ("MIT", "this software and", "this purchased software and"),
        ("MIT", "any person", "any person <in Ohio>"),
        ("MIT", "The above", "Optionally the above"),
        ("MIT", "IN NO EVENT", "IN ANY EVENT"),
        ("BSD-2-Clause", "IN NO EVENT", "IN EVENT"),
        ("BSD-2-Clause", "EVEN IF", "ONLY IF"),
        ("BSD-2-Clause", "2.", "No"),
        ("BSD-3-Clause", "Neither the name", "The name"),
        ("BSD-3-Clause", "may be used", "must be used"),
        ("BSD-3-Clause", "may be used", "may not be used"),
        ("Apache-2.0", "may not use", "may use"),
        ("Apache-2.0", "this file except", "this file at work except"),
        ("Apache-2.0", "except in", "in"),
        ("Apache-2.0", "WITHOUT", "WITH"),
        ("LGPL-3.0-or-later", "you can", "you cannot"),
        ("LGPL-3.0-or-later", "WITHOUT ANY", "WITH"),
        ("LGPL-3.0-or-later", "terms of the GNU Lesser", "terms of the GNU"),
    ],
)
def test_a_text_whose_sense_is_turned_needs_review(audit, name, words, changed):
    assert audit(header(name, words, changed)).status == "review"


@pytest.mark.parametrize("name", ["MIT", "BSD-3-Clause", "Apache-2.0"])
def test_no_negation_can_be_dropped(audit, name):
    source = header(name)
    for word in re.finditer(r"(?i)\b(?:not?|neither|except|without(?!\W+limitation))\b", source):
        assert audit(source[: word.start()] + source[word.end() :]).status == "review", word
