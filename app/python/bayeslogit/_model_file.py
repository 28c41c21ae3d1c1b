"""The estimator's parameters and inputs, as a model file keeps them."""

import json
import re
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import _core
from ._columns import array_names
from ._inputs import Inputs
from ._outcomes import classes_of, interval_of
from ._settings import CHOICES, is_list

if TYPE_CHECKING:
    from ._core import Facts

_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_WRAPPED = rf"I\s*\(\s*(?P<wrapped>{_QUOTED}|[\w.]+)\s*(?:\^\s*1\s*)?\)"  # I(x) and I(x^1) are the column itself
_TOKEN = re.compile(rf"{_WRAPPED}|{_QUOTED}|[\w.]+(?:\s*\()?|\S")  # a function's name comes with its "("


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if is_list(value):
        return list(value)
    return value.item() if isinstance(value, np.number | np.bool_) else str(value)


def record_of(parameters: dict[str, Any], inputs: Inputs) -> str:
    record = {
        "parameters": parameters,
        "columns": inputs.names,
        "named": inputs.is_named,
        "ordered": inputs.takes_arrays,
        "labels": inputs.labels,
    }
    classes = inputs.classes.tolist()
    if all(isinstance(value, str | int | float) for value in classes):
        record |= {"classes": classes, "dtype": inputs.classes.dtype.str}
    elif all(isinstance(value, pd.Interval) and isinstance(value.left, Real) for value in classes):
        record["intervals"] = True
    return json.dumps(record, default=_plain, allow_nan=False)


def _flag_values(facts: "Facts", flag: str) -> list[str]:
    words = facts["command"]
    return [value for word, value in zip(words, words[1:], strict=False) if word == f"--{flag}"]


def _flag_choice(facts: "Facts", flag: str) -> str | None:
    typed = [value.strip().casefold() for value in _flag_values(facts, flag)]
    return next((choice for choice in CHOICES[flag] if choice in typed), None)


def _name(column: str) -> str:
    return column if column.isidentifier() else f'"{column}"' if "`" in column else f"`{column}`"


def _respelled(right: str, spellings: dict[str, str]) -> str:
    """Replaces the names that stand outside every function. As in the program, case matters only in a tie."""
    folded = {name.casefold(): spelling for name, spelling in spellings.items()}
    in_function: list[bool] = []  # for each open parenthesis

    def respell(found: re.Match[str]) -> str:
        token = found[0]
        if token.endswith("("):
            in_function.append(token != "(")
        elif token == ")":
            del in_function[-1:]
        elif not any(in_function) and not token.isdigit():
            word = found["wrapped"] or token
            name = _core.as_cell(word[1:-1] if word[0] in "`\"'" else word)
            return spellings.get(name) or folded.get(name.casefold(), token)
        return token

    return _TOKEN.sub(respell, right)


def _formula_of_program(facts: "Facts") -> str:
    """It names the terms that the program kept, and says what its other flags said of the columns."""
    spelled = {c: f"factor({_name(c)})" if c in facts["coded"] else _name(c) for c in facts["inputs"]}
    every = " + ".join(spelled[column] for column in facts["plain_terms"]) or "1"
    typed = _flag_values(facts, "formula")
    right = _respelled(typed[-1].split("~", 1)[-1].strip(), spelled | {".": f"({every})"}) if typed else every
    if facts["offset"] is not None and _flag_values(facts, "offset"):
        right += f" + offset({_name(facts['offset'])})"
    left = _name(facts["target"])
    if facts["trials"] is not None:
        left = f"cbind({left}, {_name(facts['trials'])}{'' if facts['trials_are_non_events'] else f' - {left}'})"
    return f"{left} ~ {right}"


def _parameters_of_program(facts: "Facts") -> dict[str, Any]:
    """Those that would fit the same model. A file with no command gives only what the model itself shows."""
    family, priors, seeds = facts["family"], _flag_values(facts, "prior"), _flag_values(facts, "seed")
    references = [item for text in _flag_values(facts, "ref") for item in _core.list_items(text)]
    reference = dict(item.split("=", 1) for item in references)
    if family == "multinomial" and len(facts["labels"]) == 2:
        reference.setdefault(facts["target"], facts["modelled_classes"][0])
    return {
        "prior": priors[0] if len(priors) == 1 else priors or None,
        "prior_scale": facts["asked_prior_scale"],
        "method": facts["asked_method"],
        "formula": _formula_of_program(facts) if facts["command"] else None,
        "subset": facts["subset"],
        "family": "binomial" if family == "matched" else family,
        "link": facts["link"],
        "order": classes_of(facts["labels"]).tolist() if family == "ordinal" else None,
        "strata": facts["strata"],
        "reference": reference or None,
        "missing": "impute" if facts["imputes"] else _flag_choice(facts, "missing") or "drop",
        "seed": int(seeds[-1]) if seeds else 1,
    }


def _inputs_of_program(facts: "Facts") -> Inputs:
    names = list(dict.fromkeys([*facts["inputs"], *facts["constants"]]))
    is_named = set(names) != set(array_names(len(names))) or not names
    classes, labels = classes_of(facts["labels"]), facts["labels"]
    if facts["modelled_classes"]:
        order = np.argsort(classes)
        classes, labels = classes[order], [labels[k] for k in order]
    return Inputs(names if is_named else array_names(len(names)), is_named, not is_named, classes, labels)


def recall(facts: "Facts") -> tuple[dict[str, Any], Inputs, list[str]]:
    """The parameters and the inputs of a loaded model, and notes on them."""
    notes = list(facts["notes"])
    if facts["python_record"]:
        record = json.loads(facts["python_record"])
        labels = record["labels"]
        classes = np.array(record["classes"], record["dtype"]) if "classes" in record else classes_of(labels)
        parameters = record["parameters"]
        if record.get("intervals"):
            classes = np.array([interval_of(label) for label in labels])
            parameters["order"] = parameters["order"] and [interval_of(label) for label in parameters["order"]]
        inputs = Inputs(record["columns"], record["named"], record["ordered"], classes, labels)
    else:
        parameters, inputs = _parameters_of_program(facts), _inputs_of_program(facts)
        if not facts["command"]:
            notes.append(
                "this file does not record the parameters formula and prior, so they are None. predict and "
                "partial_fit use the model's own, but set them before you call fit."
            )
    if not facts["modelled_classes"] and inputs.classes[1] < inputs.classes[0]:
        first, event = inputs.classes.tolist()
        notes.append(
            f"the event is {event!r}, so classes_ is {[first, event]}, which is not in sorted order. "
            "scikit-learn's metrics assume that it is: give them y == classes_[1]. "
            f"A new fit would take {first!r} as the event."
        )
    return parameters, inputs, notes
