"""The vendor workflow: write a source to a folder, with its notice and licence texts."""

from pathlib import Path

from mirror.compliance.dossier import Dossier
from mirror.compliance.duties import standard_text
from mirror.compliance.notice import LICENSE_FOLDER, notice, owed_identifiers, warning
from mirror.results import VendorReport
from mirror.values.errors import MirrorError

# A submitter's file name never chooses a path.
_SOURCE = "submission.py"


def vendor(dossier: Dossier, source: bytes, folder: Path) -> VendorReport:
    from mirror.compliance.spdx import single_document

    if dossier.submission.section:
        name = dossier.submission.id
        raise MirrorError(f"{name} is a benchmark report. Get it with `mirror source {name}`.")
    texts = {
        "NOTICE": notice(dossier, _SOURCE),
        **{
            f"{LICENSE_FOLDER}/{identifier}.txt": text
            for identifier in owed_identifiers(dossier)
            if (text := standard_text(identifier))
        },
        "submission.spdx.json": single_document([(dossier, source)], "json", _SOURCE),
    }
    # The source comes last, so that a full disk never leaves it without its notice.
    contents = {name: text.encode() for name, text in texts.items()} | {_SOURCE: source}
    try:
        for path in (folder / name for name in contents):
            if path.is_symlink() or path.exists():
                raise MirrorError(f"{path} exists already. Name a new folder.")
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise MirrorError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
    return VendorReport(dossier.submission.id, tuple(contents), dossier.license, warning(dossier))
