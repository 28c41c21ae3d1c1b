"""What the library says of a model's columns, its outcome and how it was trained."""

from typing import Literal, TypedDict, cast

from . import _core
from ._door import columns_of, run


class Facts(TypedDict):
    inputs: dict[str, list[str]]  # in the order of the terms, with the levels of each that has at most three
    constants: list[str]
    places: list[tuple[int, str]]  # for each coefficient, the number of variables in its term, and the first column
    comparisons: dict[str, list[float]]  # the columns that it compares, each with the numbers that it may meet
    target: str
    family: Literal["binomial", "ordinal", "multinomial", "matched"]
    link: str
    labels: list[str]  # the classes in the order of the predictions; of a binary outcome, the event last
    modelled_classes: list[str]  # grades from the lowest, or classes with the reference first; none if binary
    weights: str | None
    trials: str | None
    trials_are_non_events: bool
    strata: str | None
    imputes: bool
    subset: str | None
    asked_method: str | None
    asked_prior_scale: float | Literal["learn"] | None
    formula: str | None  # it says what the options said of the columns; None if the file does not record them
    options: dict[str, list[str]]  # of training, by the names of the program's flags
    python_record: str  # JSON, if Python saved it
    inaccuracy: str | None


def facts_of(model: _core.Model) -> Facts:
    facts = run("summary", {"facts": True}, models=[("the model", model, None)])["entries"]
    for name, kind in (("inputs", dict), ("options", dict), ("places", list)):
        facts[name] = kind(zip(*columns_of(facts[name]).values(), strict=True))
    return cast(Facts, facts | {"comparisons": model.comparisons()})
