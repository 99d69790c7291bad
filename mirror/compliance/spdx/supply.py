"""A package's version, supplier and address. What is not known is NOASSERTION."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from spdx_tools.spdx.model.actor import Actor, ActorType
from spdx_tools.spdx.model.spdx_no_assertion import SpdxNoAssertion
from spdx_tools.spdx.validation.uri_validators import validate_download_location

from mirror.compliance.dossier import Dossier
from mirror.compliance.holders import holder
from mirror.compliance.places import Place
from mirror.compliance.spdx.text import line
from mirror.identity.ids import KERNELBOT, LOCAL
from mirror.values.provenance import Origin
from mirror.values.submissions import Submission

#: Keyword arguments for a `Package`.
Fields = dict[str, Any]


def of_submission(submission: Submission, place: Place | None, copyrights: Iterable[str]) -> Fields:
    author = _actor(ActorType.PERSON, submission.author)
    suppliers = (
        _organization("GPU Mode") if submission.origin == KERNELBOT else _owner(place, author),
        author,
        _organization(next(filter(None, map(holder, copyrights)), None)),
        _organization(submission.origin) if submission.origin != LOCAL else None,
    )
    digest = submission.source.digest if submission.source else submission.taken_down
    # With no source, the submission itself is the revision.
    revision = digest or f"submission-{submission.number or submission.id}"
    return _fields(place, revision, suppliers) | {"originator": author}


def of_origin(dossier: Dossier, origin: Origin) -> Fields:
    place = dossier.place_of(origin)
    if file := origin.upstream:
        return _fields(place, file.digest, (_owner(place, None), _organization(file.project)))
    known = dossier.known.get(origin.target)
    submission = known.submission if known else Submission(origin.target, LOCAL, "", None)
    return of_submission(replace(submission, author=origin.author), place, origin.copyrights)


def _actor(kind: ActorType, name: str | None) -> Actor | None:
    # SPDX reads what stands in brackets as an e-mail address.
    name = line(name or "").replace("(", "[").replace(")", "]")
    return Actor(kind, name) if name else None


def _fields(place: Place | None, revision: str, suppliers: Iterable[Actor | None]) -> Fields:
    commit = place.commit if place else None
    return {
        # A tag-value reader would take `sha256:…` for a checksum or a tag.
        "version": line(commit or revision).replace(":", "-"),
        "supplier": next(filter(None, suppliers), SpdxNoAssertion()),
        "download_location": _location(place) if place else SpdxNoAssertion(),
    }


def _organization(name: str | None) -> Actor | None:
    return _actor(ActorType.ORGANIZATION, name)


def _owner(place: Place | None, author: Actor | None) -> Actor | None:
    """The account that publishes a repository."""
    if not (place and place.project):
        return None
    owner = place.project[1]
    return author if author and author.name.lower() == owner.lower() else _organization(owner)


def _location(place: Place) -> str | SpdxNoAssertion:
    if not place.url:
        return SpdxNoAssertion()
    url = place.url
    if place.project and "://" not in url:
        url = f"https://{'/'.join(place.project)}"
    revision = f"@{place.commit}" if place.commit else ""
    path = quote(place.path, errors="replace")
    location = line(f"git+{url}{revision}#{path}").removesuffix("#")
    return SpdxNoAssertion() if validate_download_location(location) else location
