"""Licence files are read rightly or as NOASSERTION."""

import pytest

from mirror.analyzers.provenance.license_files import LicenseFiles
from mirror.analyzers.provenance.terms import own_terms
from mirror.compliance.duties import standard_text
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION

HOLDER = "Copyright (c) 2025 Example Org"
MIT, BSD, APACHE = map(standard_text, ("MIT", "BSD-3-Clause", "Apache-2.0"))
RECIPROCITY = "June 9 Researcher Reciprocity License\nVersion 1.0\n\nSome terms follow."
BSD_STYLE = "# Licensed under the BSD-style license found in the LICENSE file.\n"


def terms(texts, header=""):
    files = LicenseFiles({name: own_terms(name, text.encode()) for name, text in texts.items()})
    return files.apply("ops/add.py", own_terms("add.py", f"{header}x = 1\n".encode()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# MIT License\n\n{HOLDER}\nSample Labs and contributors\n\n{MIT}", "MIT"),
        (
            f"From Tiles:\n\n{HOLDER}\n\nAll contributions by Sample:\n{HOLDER}\n{BSD}",
            "BSD-3-Clause",
        ),
        (f"BSD License\n\nFor Tiles software\n\n{HOLDER}\n\n{BSD}", "BSD-3-Clause"),
        (RECIPROCITY, KERNELBOT_TERMS),
        (RECIPROCITY.replace("1.0", "2.0"), NOASSERTION),
        (f"Not the {RECIPROCITY}", NOASSERTION),
        (f"{MIT}\nThe ops folder is left out.", NOASSERTION),
        (f"{MIT}\nOPS FOLDER EXCLUDED", NOASSERTION),
        (f"What follows holds for the scripts alone.\n\n\n\n{HOLDER}\n\n{MIT}", NOASSERTION),
        (f"{MIT}\nThird-party Code\n\n{HOLDER}\n\n{BSD}", NOASSERTION),
        ("../LICENSE", NOASSERTION),
    ],
    ids=lambda text: text[:20] + text[-20:],
)
def test_a_licence_file(text, expected):
    assert terms({"LICENSE": text}).license == expected


@pytest.mark.parametrize(
    ("text", "holders"),
    [
        (f"{HOLDER}\nAll rights reserved.\n\n{BSD}", (HOLDER,)),
        (f"Copyright (c) <year> <owner>\n\n{MIT}", ()),
        (APACHE, ()),
        (APACHE.replace("Copyright [yyyy] [name of copyright owner]", HOLDER), (HOLDER,)),
    ],
    ids=["reserved", "template", "Apache", "Apache filled in"],
)
def test_only_real_holders_are_kept(text, holders):
    found = terms({"LICENSE": text})
    assert (found.copyrights, found.license == NOASSERTION) == (holders, False)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("LICENSE-MIT.txt", "MIT"),
        ("LICENSES/MIT.txt", "MIT"),
        ("LICENSE.tiles", NOASSERTION),
        ("TILES_LICENSE", NOASSERTION),
        ("LICENSES/tiles.txt", NOASSERTION),
    ],
)
def test_a_bundled_projects_licence_is_not_the_projects(name, expected):
    assert terms({name: MIT}).license == expected


@pytest.mark.parametrize(
    ("header", "text", "expected"),
    [
        (BSD_STYLE, BSD, "BSD-3-Clause"),
        (BSD_STYLE, MIT, NOASSERTION),
        ("# Adapted from Tiles.\n# License: Apache-2.0\n", MIT, "Apache-2.0 AND MIT"),
        ("# Adapted from Tiles.\n# License: GPLv3\n", MIT, NOASSERTION),
    ],
    ids=["fitting pointer", "other pointer", "fitting part", "other part"],
)
def test_the_files_own_words_are_held_against_the_licence_file(header, text, expected):
    assert terms({"LICENSE": text}, header).license == expected
