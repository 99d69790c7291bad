"""The licence expressions of one document, and the definitions that they need."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from spdx_tools.common.spdx_licensing import spdx_licensing  # type: ignore[import-untyped]
from spdx_tools.spdx.model.extracted_licensing_info import ExtractedLicensingInfo
from spdx_tools.spdx.model.spdx_no_assertion import SpdxNoAssertion

from mirror.analyzers.licenses.expressions import is_custom, syntax_tree
from mirror.compliance.duties import KERNELBOT_TERMS_NAME, KERNELBOT_TERMS_URL, KERNELBOT_URL, link
from mirror.compliance.spdx.text import paragraph
from mirror.values.licenses import KERNELBOT_TERMS, NOASSERTION

_TERM = re.compile(r"(?!(?:AND|OR) )(?<![^ (])[^ ()]+(?: WITH [^ ()]+)?")
_MAX_QUOTATIONS = 20
_KERNELBOT_TEXT = (
    f"A summary; the text is at {KERNELBOT_TERMS_URL} and comes with the dataset.",
    "GPU Mode permits copying, changing and distribution, for the rights that it has, and grants "
    "no patent rights. Pass on the licence, keep notices, credit GPU Mode and KernelBot, and mark "
    "changes. Training is permitted only under Attachment A, which the model's terms must carry.",
)


class Licenses:
    def __init__(self) -> None:
        #: By lower-case reference, since its case means nothing but has to be the same throughout.
        self._terms: dict[str, str] = {}
        self._quotations: dict[str, dict[str, None]] = {}

    def expression(self, canonical: str | None, wording: Iterable[str] = ()) -> Any:
        """The value of a licence field. `wording` is any text found for its custom terms."""
        if canonical is None or canonical == NOASSERTION:
            return SpdxNoAssertion()
        quotation = paragraph(wording) if "LicenseRef-" in canonical else None
        return syntax_tree(_TERM.sub(lambda term: self._name(term[0], quotation), canonical))

    def definitions(self) -> list[ExtractedLicensingInfo]:
        return [self._definition(key, term) for key, term in self._terms.items()]

    def _name(self, term: str, quotation: str | None) -> str:
        name = _reference(term)
        if name is None:
            return term
        first = self._terms.setdefault(name.lower(), term)
        quotations = self._quotations.setdefault(name.lower(), {})
        if quotation and len(quotations) < _MAX_QUOTATIONS:
            quotations[quotation] = None
        return _reference(first) or first

    def _definition(self, key: str, term: str) -> ExtractedLicensingInfo:
        name, links = term, []
        if term == KERNELBOT_TERMS:
            text, name = "\n".join(_KERNELBOT_TEXT), KERNELBOT_TERMS_NAME
            links = [KERNELBOT_URL, KERNELBOT_TERMS_URL]
        elif is_custom(term):
            found = self._quotations[key]
            head = f"Custom terms, named {term}. Their owner has the full text."
            text = "\n\n".join([head + (" This wording was found:" if found else ""), *found])
        else:
            links = [link(identifier) for identifier in term.split(" WITH ")]
            text = f"{term} of the SPDX licence list, which not every SPDX validator knows yet."
        return ExtractedLicensingInfo(_reference(term), text, name, links)


@lru_cache(maxsize=1024)
def _reference(term: str) -> str | None:
    """The LicenseRef to write for a term, or None if spdx-tools knows it by its own name.

    spdx-tools has an older list than ours, and reads some references as aliases:
    `LicenseRef-Apache` would come back as Apache-2.0.
    """
    license_id, _, exception = term.partition(" WITH ")
    if is_custom(license_id):
        if not exception and str(spdx_licensing.parse(term)) == term:
            return term
    else:
        known = spdx_licensing.validate(term)
        if known.normalized_expression == term and not known.errors:
            return None
    return "LicenseRef-mirror-" + term.removeprefix("LicenseRef-").replace(" ", "-")
