"""Encoded content: read where it can be, and never cleared."""

import base64
import gzip
import tracemalloc
import zlib

import pytest

from mirror.analyzers.licenses import find_statements

TAG = "# SPDX-License-Identifier: MIT\n"
CUDA = b"// Copyright 2020 Sample Labs\n// SPDX-License-Identifier: GPL-2.0-only\nint x = 1;\n"


@pytest.mark.parametrize("pack", [bytes, zlib.compress, gzip.compress])
@pytest.mark.parametrize(
    ("opening", "joint", "closing"), [('"""', "\n", '"""'), ('(b"', '"\n b"', '")')]
)
def test_a_notice_in_base64_is_cited_by_the_strings_lines(audit, pack, opening, joint, closing):
    lines = base64.encodebytes(pack(CUDA)).decode().split()
    verdict = audit(f"{TAG}BLOB = {opening}{joint.join(lines)}{closing}\nrun(b64decode(BLOB))\n")
    assert verdict.reasons[0] == "PART_INCOMPATIBLE"
    assert "OPAQUE_PAYLOAD" in verdict.reasons
    cited = {(s.kind, s.scope) for s in verdict.statements if (s.line, s.end_line) == (2, 3)}
    assert cited == {("tag", "part"), ("copyright", "part")}


@pytest.mark.parametrize(
    "code",
    [
        f'run(unpack("{base64.b64encode(bytes(range(256)) * 2).decode()}"))',
        f'run(unpack("{bytes(range(256)).hex()}"))',
        'run(getattr(base64, "b64" + "decode")(BLOB))',
        "exec(bytes([112, 97, 115, 115]))",
        'CUBIN = b"\\x7fELF\\x02\\x01\\x01\\x33\\x07"',
    ],
    ids=["base64", "hexadecimal", "getattr", "exec", "cubin"],
)
def test_a_payload_needs_no_known_decoder(audit, code):
    verdict = audit(TAG + code)
    assert (verdict.status, verdict.reasons[0]) == ("review", "OPAQUE_PAYLOAD")
    assert "line 2" in verdict.explanation


@pytest.mark.parametrize(
    "code", [f'SHA = "{"ab12" * 16}"', f'RULE = "{"/" * 500}"', "exec(SOURCE)"]
)
def test_a_digest_or_plain_source_is_no_payload(audit, code):
    assert audit(TAG + code).concluded == "MIT"


def test_a_bomb_is_not_inflated():
    source = b'BLOB = "%b"' % base64.b64encode(zlib.compress(bytes(20_000_000)))
    tracemalloc.start()
    (found,) = find_statements(source)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.kind == "opaque"
    assert peak < 5_000_000
