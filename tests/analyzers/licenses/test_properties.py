"""What holds for any source: silence grants nothing, and unread terms stop a conclusion."""

import re
import textwrap

from hypothesis import given, settings
from hypothesis import strategies as st

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.analyzers.licenses.expressions import normalise
from mirror.analyzers.licenses.keywords import Keywords
from mirror.analyzers.licenses.phrases import KEYWORDS
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION
from mirror.values.provenance import Origin, OriginKind

IDS = st.sampled_from(["MIT", "Apache-2.0", "BSD-3-Clause", "GPL-3.0-only", "MPL-2.0", "ISC"])
EXPRESSIONS = st.recursive(
    IDS,
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(["AND", "OR"]), inner),
    max_leaves=4,
)
TERMS = st.sampled_from([None, KERNELBOT_TERMS, "LicenseRef-Team"]) | EXPRESSIONS
CODE = st.lists(
    st.sampled_from(
        [
            "gpl = mit * bsd\n",
            "license = load('license')\n",
            "def kernel(a):\n    return a  # a may not be modified\n",
            'BLOB = "AAgplBB/MIT+apache=="\n',
            'SOURCE = """\n// one warp a row\nint x = 1;\n"""\n',
        ]
    ),
    min_size=1,
    max_size=5,
).map("".join)
MENTIONS = st.sampled_from(
    [
        "# https://www.gnu.org/licenses/agpl-3.0.html\n",
        "# An overview of the Apache-2.0 licence is on the wiki.\n",
        "# This file is not under AGPL-3.0.\n",
        'BANNED = ["SPDX-License-Identifier: AGPL-3.0-only"]\n',
    ]
)
LEGAL_WORDING = [
    "Not for commercial use.",
    "For research purposes only.",
    "This code may only be used on our own hardware.",
    "This file must not be shared.",
    "Please do not copy this code.",
    "Nobody may publish this code.",
    "Ask me before you ship it.",
    "Not for use by Example Org.",
    "This is not open source.",
    "Subject to export controls.",
    "All other rights are withheld.",
    "May not be used to train models.",
    "Licensed under the Example Community Terms.",
    "This part is covered by the LICENSE file of Example Org.",
    "Patent pending.",
    "禁止商用",
    "Keine kommerzielle Nutzung.",
]


def wrapped(sentence, width, place):
    lines = textwrap.wrap(sentence, width, break_long_words=False, break_on_hyphens=False)
    if place == "comment":
        return "".join(f"# {line}\n" for line in lines)
    if place == "docstring":
        return '"""' + "\n".join(lines) + '"""\n'
    return 'CUDA = """\n' + "".join(f"// {line}\n" for line in lines) + 'int y = 2;\n"""\n'


def tag(expression):
    return f"# SPDX-License-Identifier: {expression}\n"


def judge(source, declared=None, terms=KERNELBOT_TERMS):
    return reconcile(declared, find_statements(source.encode()), terms)


@given(CODE, st.lists(MENTIONS, max_size=2), TERMS)
def test_no_conclusion_from_silence_mentions_or_the_datasets_terms(code, mentions, terms):
    verdict = judge("".join(mentions) + code, terms=terms)
    assert (verdict.status, verdict.concluded, verdict.detected) == ("unknown", NOASSERTION, ())
    assert verdict.dataset_terms == (terms or NOASSERTION)


@given(CODE, st.sampled_from([KERNELBOT_TERMS, "LicenseRef-Team"]), EXPRESSIONS, st.booleans())
def test_the_datasets_own_reference_is_never_concluded(code, terms, other, is_combined):
    stated = f"{other} OR {terms}" if is_combined else terms
    assert judge(code, stated, terms).concluded == NOASSERTION
    assert judge(tag(stated) + code, None, terms).concluded == NOASSERTION


@given(EXPRESSIONS, CODE, MENTIONS, st.none() | IDS, TERMS)
def test_a_mention_or_other_dataset_terms_change_nothing(granted, code, mention, declared, terms):
    plain = judge(tag(granted) + code, declared)
    other = judge(tag(granted) + code + mention, declared, terms)
    assert (other.status, other.concluded) == (plain.status, plain.concluded)
    assert other.detected == plain.detected


@given(IDS, CODE, st.integers(8, 60), st.booleans())
def test_unread_legal_wording_gives_review(granted, code, width, is_in_row):
    header, declared = ("", granted) if is_in_row else (tag(granted), None)
    assert judge(header + code, declared).concluded == granted
    for sentence in LEGAL_WORDING:
        for place in ("comment", "docstring", "cuda"):
            source = header + code + wrapped(sentence, width, place) + code
            verdict = judge(source, declared)
            assert (verdict.status, verdict.concluded) == ("review", NOASSERTION), source


@given(EXPRESSIONS, CODE, TERMS)
def test_a_copy_without_the_grant_gets_nothing_from_its_original(granted, code, terms):
    holder = "# Copyright (c) 2025 Example Org\n"
    assert judge(holder + tag(granted) + code).concluded == normalise(granted)
    copy = judge(holder + code, terms=terms)
    assert (copy.status, copy.concluded, copy.detected) == ("unknown", NOASSERTION, ())


@settings(max_examples=100)
@given(
    st.sampled_from([("text-mit", "Permission is"), ("text-bsd3-all-rights-reserved", "Redistri")]),
    st.sampled_from(["never", "only for students", "except companies", "for non-commercial use"]),
    st.data(),
)
def test_a_text_that_is_only_similar_to_a_licence_is_not_that_licence(sources, text, limit, data):
    source = sources[text[0]]
    start, end = source.index(text[1]), source.index("# TH")
    gap = data.draw(st.sampled_from(list(re.compile(r"(?<=\w) ").finditer(source, start, end))))
    verdict = judge(f"{source[: gap.start()]} {limit} {source[gap.end() :]}")
    assert (verdict.status, verdict.detected) == ("review", ())


def test_the_screen_passes_each_of_its_keywords():
    screen = Keywords(KEYWORDS)
    assert [word for word in KEYWORDS if not screen.occur_in(f"x = 1  # {word.upper()}\n")] == []
    assert not screen.occur_in("tiling plan")


@given(EXPRESSIONS, CODE, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_spelling_and_line_ends_make_no_difference(granted, code, line_end, mark):
    verdict = judge(mark + (tag(granted.lower()) + code).replace("\n", line_end), granted)
    assert verdict.status == "concluded"
    assert verdict.concluded == normalise(granted) == normalise(verdict.concluded)


@given(st.sets(IDS, min_size=2))
def test_a_choice_is_never_settled(choices):
    assert judge(tag(" OR ".join(choices))).concluded == " OR ".join(sorted(choices))


PIECES = [b"#", b'"', b'"""', b"'", b"\\", b"\\n", b"\n", b"\r", b"/*", b"*/", b"//", b"(", b"="]
PIECES += [b"SPDX-License-Identifier: ", b"MIT", b" AND ", b"License: ", b"Copyright 2025 "]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=40), st.text(max_size=20))
def test_any_bytes_give_a_verdict_that_cites_real_lines(pieces, declared):
    source = b"".join(pieces)
    verdict = reconcile(declared, find_statements(source), None)
    assert (verdict.concluded != NOASSERTION) == (verdict.status in ("concluded", "restricted"))
    lines = len((source + b" ").splitlines())
    assert all(1 <= found.line <= found.end_line <= lines for found in verdict.statements)


ORIGINS = st.builds(
    Origin,
    kind=st.sampled_from(OriginKind),
    target=st.just("project:file.py"),
    lines=st.just(((1, 2),)),
    license=IDS | st.sampled_from([None, NOASSERTION, "LicenseRef-Closed"]),
    notice_missing=st.booleans(),
    same_author=st.sampled_from([None, False]),
)


@given(st.just("") | IDS.map(tag), st.none() | IDS, st.lists(ORIGINS, max_size=3))
@settings(max_examples=300)
def test_similarity_adds_duties_and_never_a_right(header, declared, origins):
    alone = judge(header, declared)
    matched = reconcile(declared, alone.statements, KERNELBOT_TERMS, origins)
    assert matched.detected == alone.detected
    if matched.concluded != NOASSERTION:
        owed = {alone.concluded, *(origin.license for origin in origins if origin.license)}
        assert set(matched.concluded.split(" AND ")) == owed
