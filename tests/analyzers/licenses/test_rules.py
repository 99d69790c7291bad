"""Each reconciliation rule, and which one decides when several apply."""

import pytest

from mirror.analyzers.licenses import find_statements, reconcile
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION

CODE = "import torch\nWIDTH = 4\n"
PAYLOAD = "exec(base64.b64decode(BLOB))\n"
COPYRIGHT = "# Copyright (c) 2025 Example Org\n"


def tag(expression):
    return f"# SPDX-License-Identifier: {expression}\n"


def cuda(comment):
    return f'SOURCE = """\n// {comment}\nint width = 4;\n"""\n'


def part(expression):
    return cuda(f"SPDX-License-Identifier: {expression}")


MIT = tag("MIT")
WITHOUT_CONCLUSION = [
    (MIT + "# Licensed under GPLv3.\n", None, "conflict", "TAG_NOTICE_MISMATCH"),
    (MIT + "# Licensed under GPLv3.\n", "ISC", "conflict", "TAG_NOTICE_MISMATCH"),
    (MIT, "Apache-2.0", "conflict", "ROW_FILE_MISMATCH"),
    (tag("MIT OR Apache-2.0"), "MIT", "conflict", "ROW_FILE_MISMATCH"),
    (tag("GPL-2.0+"), "GPL-2.0", "conflict", "ROW_FILE_MISMATCH"),
    (MIT + part("GPL-3.0-only"), None, "conflict", "PART_INCOMPATIBLE"),
    (MIT + part("LicenseRef-Vendor"), "MIT", "conflict", "PART_INCOMPATIBLE"),
    (tag("GPL-2.0-only") + part("Apache-2.0"), None, "conflict", "PART_INCOMPATIBLE"),
    (tag("GPL"), None, "review", "UNRECOGNISED_TERMS"),
    (tag("Apache-2.0+"), "Apache-2.0", "review", "UNRECOGNISED_TERMS"),
    (tag("MIT AND NOASSERTION"), None, "review", "UNRECOGNISED_TERMS"),
    (tag(KERNELBOT_TERMS), None, "review", "UNRECOGNISED_TERMS"),
    (CODE, "BSD", "review", "UNRECOGNISED_TERMS"),
    (CODE, f"MIT OR {KERNELBOT_TERMS}", "review", "UNRECOGNISED_TERMS"),
    ("# This file is not under the MIT License.\n", "MIT", "review", "UNRECOGNISED_TERMS"),
    (MIT + tag("GPL-3.0-only"), None, "review", "PAIRING_UNKNOWN"),
    (MIT + part("MPL-2.0"), None, "review", "PAIRING_UNKNOWN"),
    (MIT + part("MIT OR GPL-3.0-only"), None, "review", "PAIRING_UNKNOWN"),
    (MIT + COPYRIGHT + cuda("Copyright 2024 Sample Labs"), None, "review", "PART_UNLICENSED"),
    (cuda("Copyright 2024 Sample Labs"), "MIT", "review", "PART_UNLICENSED"),
    (MIT + PAYLOAD, None, "review", "OPAQUE_PAYLOAD"),
    (PAYLOAD, "MIT", "review", "OPAQUE_PAYLOAD"),
    (CODE.encode("utf-16"), "MIT", "review", "OPAQUE_PAYLOAD"),
    (part("BSD-3-Clause"), None, "partial", "PART_ONLY"),
    (part("BSD-3-Clause"), "MIT", "partial", "PART_ONLY"),
    ("# See https://opensource.org/licenses/MIT\n", None, "unknown", "MENTION_ONLY"),
    ("# This file is not under GPL-3.0.\n", None, "unknown", "MENTION_ONLY"),
    (COPYRIGHT, None, "unknown", "COPYRIGHT_ONLY"),
    (PAYLOAD, None, "unknown", "DATASET_TERMS_ONLY"),
    (CODE, KERNELBOT_TERMS.lower(), "unknown", "DATASET_TERMS_ONLY"),
    (CODE, "#N/A", "unknown", "DATASET_TERMS_ONLY"),
]
WITH_CONCLUSION = [
    (tag("LicenseRef-Vendor") + "# Confidential.\n", None, "LicenseRef-Vendor", "CUSTOM_TERMS"),
    (tag("LicenseRef-Vendor"), "licenseref-vendor", "LicenseRef-Vendor", "CUSTOM_TERMS"),
    (CODE, "LicenseRef-Vendor", "LicenseRef-Vendor", "CUSTOM_TERMS"),
    (MIT + part("Apache-2.0"), "MIT", "Apache-2.0 AND MIT", "COMBINED"),
    (tag("MIT OR ISC") + part("Zlib"), None, "(ISC OR MIT) AND Zlib", "COMBINED"),
    (MIT + part("MIT"), None, "MIT", "FILE_TAG"),
    (tag("apache-2.0 or mit"), "MIT OR Apache-2.0", "Apache-2.0 OR MIT", "FILE_TAG"),
    (MIT + COPYRIGHT + cuda(COPYRIGHT[2:]), None, "MIT", "FILE_TAG"),
    ("# Licensed under the MIT License.\n", "mit", "MIT", "FILE_NOTICE"),
    (COPYRIGHT + CODE, "Apache License 2.0", "Apache-2.0", "ROW_DECLARED"),
]


@pytest.mark.parametrize(("source", "declared", "status", "reason"), WITHOUT_CONCLUSION)
def test_rule_without_a_conclusion(audit, source, declared, status, reason):
    verdict = audit(source, declared)
    assert (verdict.status, verdict.reasons[0], verdict.concluded) == (status, reason, NOASSERTION)


@pytest.mark.parametrize(("source", "declared", "concluded", "reason"), WITH_CONCLUSION)
def test_rule_with_a_conclusion(audit, source, declared, concluded, reason):
    verdict = audit(source, declared)
    assert (verdict.concluded, verdict.reasons[0]) == (concluded, reason)
    assert verdict.status == ("restricted" if reason == "CUSTOM_TERMS" else "concluded")


def test_every_reason_is_kept_and_cites_its_line(audit):
    verdict = audit(MIT + "# Not for commercial use.\n" + PAYLOAD, "ISC")
    reasons = ("ROW_FILE_MISMATCH", "UNRECOGNISED_TERMS", "OPAQUE_PAYLOAD", "FILE_TAG")
    assert verdict.reasons == reasons
    assert (verdict.declared, verdict.detected) == ("ISC", ("MIT",))
    assert all(f"line {line}" in verdict.explanation for line in (1, 2, 3))


def test_a_row_alone_concludes_nothing_until_its_source_is_read():
    verdict = reconcile("MIT", None, None)
    assert (verdict.status, verdict.concluded) == ("unknown", NOASSERTION)
    assert (verdict.declared, verdict.reasons[0]) == ("MIT", "SOURCE_NOT_READ")


def test_a_flood_of_tags_cannot_push_out_a_restriction(audit):
    source = MIT * 500 + "# Not for commercial use.\n"
    assert len(find_statements(source.encode())) < 500
    assert audit(source).status == "review"


def test_control_characters_are_escaped_in_the_explanation(audit):
    verdict = audit("# Confidential \x1b[2J\n", "\x1b]0;title\x07")
    assert "Confidential" in verdict.explanation
    assert verdict.explanation.isprintable()
