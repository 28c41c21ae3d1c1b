"""The library's notes and errors, as Python's warnings and exceptions."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from . import _core


class Note(UserWarning):
    """Something to know about a result, which the program would print as a note."""


def tell(notes: list[str], stacklevel: int) -> None:
    for note in notes:
        warnings.warn(note, Note, stacklevel=stacklevel + 1)


@contextmanager
def errors_as(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except _core.Error as error:
        raise kind(str(error)) from None
