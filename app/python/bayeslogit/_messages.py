"""The library's notes and errors, as Python's warnings and exceptions."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from . import _core


class Note(UserWarning):
    """Something to know about a result, which the program would print as a note."""


def warn(text: str, kind: type[Warning]) -> None:
    """The warning points at the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, kind, stacklevel=level)


def tell(notes: list[str]) -> None:
    for note in notes:
        warn(note, Note)


@contextmanager
def errors_as(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except _core.Error as error:
        raise kind(str(error)) from None
