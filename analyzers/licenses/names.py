"""Licences as people name them: "Apache License, Version 2.0", "GPLv3 or later"."""

import re

from mirror.analyzers.licenses.expressions import normalise

_MAX_LENGTH = 200
_FILLER = frozenset(
    {"the", "a", "an", "license", "licence", "licenses", "licences", "version", "v"}
)
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[^\s,\"'()-]")
_OR_LATER = re.compile(
    r",? or (?:\(at your option\) )?(?:any )?(?:later|newer)(?: version)?", re.IGNORECASE
)
_OR = re.compile(r",? or (?:under )?", re.IGNORECASE)
# A comma parts the names of a list, but not "Apache License, Version 2.0".
_LIST_COMMA = re.compile(r", (?!v(?:ersion|\.|\d)|\d\.|or )(?=.* or )", re.IGNORECASE)

# Only well-known names are read in prose. The SPDX list also holds `Intel`, `Fair` and `JSON`,
# which "the Intel license" seldom means. A family without its version is left out on purpose.
_ALIASES: dict[str, tuple[str, ...]] = {
    "0BSD": ("zero-clause BSD",),
    "Apache-2.0": ("Apache Software 2.0",),
    "Apache-2.0 WITH LLVM-exception": ("Apache 2.0 with LLVM exceptions",),
    "BSD-2-Clause": ("simplified BSD", "two-clause BSD", "BSD 2", "BSD 2-clause simplified"),
    "BSD-3-Clause": ("new BSD", "modified BSD", "revised BSD", "three-clause BSD", "BSD 3"),
    "BSL-1.0": ("Boost Software 1.0",),
    "CC-BY-4.0": ("Creative Commons Attribution 4.0 International",),
    "CC-BY-NC-4.0": (),
    "CC-BY-NC-SA-4.0": (),
    "CC-BY-SA-4.0": (),
    "CC0-1.0": ("CC0", "CC0 1.0 Universal"),
    "ISC": (),
    "MIT": ("Expat", "MIT (MIT)", "MIT software", "MIT/X11", "MIT/X11 software"),
    "MPL-2.0": ("Mozilla Public 2.0",),
    "Unlicense": (),
    "Zlib": (),
}
_GNU_FAMILIES = (
    ("GPL", "General Public", ("2.0", "3.0")),
    ("LGPL", "Lesser General Public", ("2.1", "3.0")),
    ("AGPL", "Affero General Public", ("3.0",)),
)


def read_names(text: str) -> str | None:
    """The expression for one licence name, or for a choice of names joined by "or"."""
    if len(text) > _MAX_LENGTH:
        return None
    choices = []
    for name in _OR.split(_LIST_COMMA.sub(" or ", _OR_LATER.sub("+", " ".join(text.split())))):
        expression = _BY_WORDS.get(_words(name))
        # In prose, "under MIT and Apache-2.0" offers a choice as often as it demands both.
        if expression is None and "-" in name and " and " not in name:
            expression = normalise(name)
        if expression is None:
            return None
        choices.append(f"({expression})")
    return normalise(" OR ".join(choices))


def _words(name: str) -> tuple[str, ...]:
    """What is left of a name without case, order, punctuation and filler."""
    words = _WORD.findall(re.sub(r"v\.? ?(?=\d)", " ", name.lower()))
    return tuple(sorted(word.removesuffix(".0") for word in words if word not in _FILLER))


def _index() -> dict[tuple[str, ...], str]:
    index = {_words(name): key for key, aliases in _ALIASES.items() for name in (key, *aliases)}
    for short, long, versions in _GNU_FAMILIES:
        for name in (short, f"GNU {short}", f"GNU {long}"):
            for version in versions:
                index[_words(f"{name} {version}")] = f"{short}-{version}-only"
                index[_words(f"{name} {version} only")] = f"{short}-{version}-only"
                index[_words(f"{name} {version}+")] = f"{short}-{version}-or-later"
    return index


_BY_WORDS = _index()
