"""The errors that `mirror` raises on purpose. Each message says what failed and what to try."""


class MirrorError(Exception):
    """The request cannot be met: an unknown id, unreadable input, an unusable store."""


class CannotRunError(MirrorError):
    """This machine lacks something that running a kernel needs."""


class UnknownReferenceError(MirrorError):
    """A reference fits no submission, or several."""


class DamagedError(MirrorError):
    """Stored bytes are missing or have changed. Work on other submissions can go on."""
