"""The library's notes and errors, which speak of flags and files, in the words of Python."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from . import _core


class Note(UserWarning):
    """Something to know about a result, which the program would print as a note."""


_REWORDINGS = {
    r"X, line (\d+)": r"X, row \1",
    r"the value is missing": "the value is missing (NaN)",
    r"; --na sets what counts as missing| See --missing and --na\.": "",
    r"Use --ignore, --missing impute or --na": "Drop those columns, or use missing='impute'",
    r"list it in --na": "make it NaN",
    r" with --ignore|--ignore or ": "",
    r"--ignore it": "leave it out",
    r"Choose another name with -o, or replace it with --force": "Choose another name, or pass force=True",
    r"--weights": "sample_weight",
    r"--prior-scale learn": "prior_scale='learn'",
    r"--prior-scale": "prior_scale",
    r"--(method|missing) (laplace|ep|sample|drop|impute)\b": r"\1='\2'",
    r"--prior flat": "prior='flat'",
    r"--(prior|formula|seed|method)\b": r"\1",
}


def _reworded(message: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message


def tell(notes: list[str], stacklevel: int) -> None:
    for note in notes:
        warnings.warn(note, Note, stacklevel=stacklevel + 1)


def reworded(notes: list[str]) -> list[str]:
    return [_reworded(note) for note in notes]


@contextmanager
def errors_as(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except _core.Error as error:
        raise kind(_reworded(str(error))) from None
