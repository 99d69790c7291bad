"""Packages that a solution asked for and this machine lacks. It may have gone on without them."""

import sys
from types import FrameType

from mirror.kernels.contestant.own_code import own_file

_IMPORTERS = ("importlib", "_frozen_importlib", "_frozen_importlib_external")


class MissingPackages:
    """As the last of Python's finders, it is asked only for what no other one has found."""

    def __init__(self) -> None:
        self._names: list[str] = []
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _IMPORTERS:
            frame = frame.f_back
        # Libraries try many optional imports of their own.
        if path is None and frame and own_file(frame.f_code.co_filename) is not None:
            self._names.append(name)

    def first(self) -> str | None:
        """One that was loaded later, as from a build, is not missing."""
        return next((name[:100] for name in self._names if name not in sys.modules), None)
