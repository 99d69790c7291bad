"""Headers that leave the terms to a licence file, as in "BSD-style license found in LICENSE"."""

from mirror.values.licenses import LicenseStatement


def describes(pointer: LicenseStatement, expression: str) -> bool:
    """Whether a licence file under `expression` can be the one that the pointer means."""
    return pointer.expression in (None, expression)
