"""The two errors that a user can cause, each with a one-line message."""

import linecache
import os
import sys
import traceback
from collections.abc import Callable
from types import FrameType

_CORE = os.path.dirname(__file__)


class InputError(ValueError):
    """An argument that cannot be used."""


class DefinitionError(InputError):
    """A cipher definition that cannot be run or traced.

    The message points at the user's line: where the function `at` is defined, where the exception `at`
    was raised, or else the line that is running.
    """

    def __init__(self, cause: str, at: Callable[..., object] | BaseException | None = None) -> None:
        frame = user_frame()
        places = [(frame.f_code.co_filename, frame.f_lineno)]
        if isinstance(at, BaseException):
            places += [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(at.__traceback__)]
        elif code := getattr(at, "__code__", None):
            places.append((code.co_filename, code.co_firstlineno))
        file, line = [place for place in places if not place[0].startswith(_CORE)][-1]
        source = linecache.getline(file, line).strip()
        super().__init__(f"{os.path.basename(file)}, line {line}: {cause}" + (source and f" (in `{source}`)"))


def user_frame() -> FrameType:
    """The innermost call that is not in this folder."""
    frame = sys._getframe(1)
    while frame.f_code.co_filename.startswith(_CORE) and frame.f_back:
        frame = frame.f_back
    return frame
