"""What importing a file may do, which a user should know before running it."""

from collections.abc import Iterator
from typing import NamedTuple

from mirror.analyzers.techniques.outline.expressions import DOWNLOADER, PIP
from mirror.analyzers.techniques.outline.module import Module
from mirror.analyzers.techniques.reading import hits_in
from mirror.analyzers.techniques.words import WordPatterns

DECODES = WordPatterns(
    python=r"(?:base64\.\w*decode\w*|binascii\.(?:a2b_\w+|unhexlify)|(?:marshal|pickle)\.loads"
    r"|(?:zlib|bz2|lzma|gzip)\.decompress)\(\)"
)
COMPILES = WordPatterns(
    python=r"(?:torch\.utils\.cpp_extension\.load(?:_inline)?|torch\.cuda\._compile_kernel"
    r"|[\w.]*nvrtcCompileProgram)\(\)"
)
_PROCESS = WordPatterns(
    python=r"(?:subprocess\.(?:run|call|check_\w+|Popen|get\w*output)|multiprocessing\.(?:Process|Pool)"
    r"|os\.(?:system|popen|fork|exec\w+|(?:posix_)?spawn\w*))\(\)"
)


class Effect(NamedTuple):
    name: str
    description: str
    words: WordPatterns
    #: The words of a command, which count only if a process is started too.
    command: WordPatterns | None = None


EFFECTS = (
    Effect(
        "installs-packages",
        "Runs pip.",
        WordPatterns(python=r"(?:pip|ensurepip)\.[\w.]*(?:main|bootstrap)\(\)"),
        WordPatterns(python=PIP),
    ),
    Effect("starts-process", "Starts another program.", _PROCESS),
    Effect(
        "uses-network",
        "Opens a URL or a socket, or runs wget, curl or `git clone`.",
        WordPatterns(
            python=r"(?:urllib\.request\.url\w+|(?:requests|httpx)\.(?:get|post|put|request)"
            r"|socket\.(?:socket|create_connection)|http\.client\.\w+)\(\)"
        ),
        WordPatterns(python=DOWNLOADER),
    ),
    Effect("decodes-payload", "Decodes, unpacks or unpickles data.", DECODES),
    Effect(
        "runs-generated-code", "Calls `exec` or `eval`.", WordPatterns(python=r"(?:exec|eval)\(\)")
    ),
    Effect("compiles", "Builds native code with torch or NVRTC.", COMPILES),
    Effect(
        "loads-library",
        "Loads a shared library.",
        WordPatterns(python=r"(?:ctypes\.(?:CDLL|cdll\.LoadLibrary)|torch\.ops\.load_library)\(\)"),
    ),
)


def import_effects(module: Module) -> Iterator[tuple[str, int]]:
    """Each effect's name, with the first line that has it."""
    first: dict[WordPatterns | None, int] = {}
    for part in module.on_import():
        for words, hit in hits_in(part):
            first[words] = min(hit.location.line, first.get(words, hit.location.line))
    for effect in EFFECTS:
        command = first.get(effect.command) if _PROCESS in first else None
        if line := first.get(effect.words, command):
            yield effect.name, line
