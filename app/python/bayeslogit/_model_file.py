"""The estimator's parameters and inputs, as a model file or a pickle keeps them."""

import json
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ._columns import array_names
from ._facts import Facts
from ._inputs import Inputs
from ._outcomes import classes_of, interval_of
from ._settings import TRAINING_KEYWORDS, is_list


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


def _parameter(kind: str, items: list[str]) -> Any:
    if kind in ("list", "bool"):
        return items if kind == "list" else True
    try:
        return {"float": float, "int": int, "str": str}[kind](items[0])
    except ValueError:
        return items[0]  # a word in place of a number


def _parameters_of_program(facts: Facts) -> dict[str, Any]:
    """Those that would fit the same model. A file that does not record its options gives what the model shows."""
    given = {name.replace("-", "_"): items for name, items in facts["options"].items()}
    parameters = {name: _parameter(kind, given[name]) for name, (kind, _) in TRAINING_KEYWORDS.items() if name in given}
    family, priors = facts["family"], given.get("prior", [])
    reference = dict(item.split("=", 1) for item in given.get("ref", []))
    if family == "multinomial" and len(facts["labels"]) == 2:
        reference.setdefault(facts["target"], facts["modelled_classes"][0])
    return parameters | {
        "prior": priors[0] if len(priors) == 1 else priors or None,
        "prior_scale": facts["asked_prior_scale"],
        "method": facts["asked_method"],
        "formula": facts["formula"],
        "subset": facts["subset"],
        "family": "binomial" if family == "matched" else family,
        "link": facts["link"],
        "order": classes_of(facts["labels"]).tolist() if family == "ordinal" else None,
        "strata": facts["strata"],
        "reference": reference or None,
        "missing": parameters.get("missing", "impute" if facts["imputes"] else "drop"),
    }


def _inputs_of_program(facts: Facts) -> Inputs:
    names = list(dict.fromkeys([*facts["inputs"], *facts["constants"]]))
    is_named = set(names) != set(array_names(len(names))) or not names
    classes, labels = classes_of(facts["labels"]), facts["labels"]
    if facts["modelled_classes"]:
        order = np.argsort(classes)
        classes, labels = classes[order], [labels[k] for k in order]
    return Inputs(names if is_named else array_names(len(names)), is_named, not is_named, classes, labels)


def recall(facts: Facts) -> tuple[dict[str, Any], Inputs, list[str]]:
    """The parameters and the inputs of a loaded model, and notes on them."""
    notes = [facts["inaccuracy"]] if facts["inaccuracy"] else []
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
        if facts["formula"] is None:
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


def upgraded_state(state: dict[str, Any], defaults: dict[str, Any], facts: Facts | None) -> dict[str, Any]:
    """A pickle of any release, as this one writes it. Each parameter that it lacks takes its default."""
    state = defaults | state
    if facts is not None and "_inputs" not in state:  # the first release
        names, takes_arrays = state.pop("_names"), state.pop("_takes_arrays")
        inputs = Inputs(names, "feature_names_in_" in state, takes_arrays, state["classes_"], facts["labels"])
        state["_inputs"] = vars(inputs)
    return state
