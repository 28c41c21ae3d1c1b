# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Python and the program, each fitting the same table by itself, give the same results."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from numpy.testing import assert_allclose

DATA = Path(__file__).parents[2] / "data"

CASES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "plain": ("pima", "type ~ glu + bmi + age", {}),
    "multilevel": ("toenail", "outcome ~ treatment * time + (1|patientID)", {}),
    "ordinal": ("housing", "Sat ~ Infl + Type + Cont", {"family": "ordinal", "order": ["Low", "Medium", "High"]}),
    "multinomial": ("housing", "Sat ~ Infl + Cont", {"family": "multinomial", "method": "sample"}),
    "matched": ("infert", "case ~ spontaneous + induced", {"strata": "stratum"}),
    "cloglog": ("pima", "type ~ glu + bmi", {"link": "cloglog", "method": "ep"}),
}


def assert_same_fields(ours, theirs):
    assert (ours is None) == (theirs is None)
    for name, value in (theirs or {}).items():
        assert ours[name] == pytest.approx(value, rel=1e-6), name


@pytest.mark.parametrize("case", CASES)
def test_the_fit_and_the_predictions(program, case):
    table, formula, parameters = CASES[case]
    path = DATA / f"{table}.csv"
    X = pd.read_csv(path)
    y, weights = X.pop(formula.split()[0]), X.pop("Freq") if "Freq" in X else None
    model = Model(formula=formula, **parameters).fit(X, y, weights)

    flags = [f"--{name}={','.join(value) if name == 'order' else value}" for name, value in parameters.items()]
    flags += [] if weights is None else ["--weights=Freq"]
    flags += [] if "family" in parameters else [f"--positive={model.classes_[1]}"]
    report = json.loads(program("train", path, "-f", formula, "--json", *flags))
    ours, theirs = (pd.DataFrame(c).set_index("name") for c in (model.summary().coefficients, report["coefficients"]))
    pd.testing.assert_frame_equal(ours, theirs, check_like=True, rtol=1e-6)
    assert (model.family_, model.method_) == (report["family"], report["method"])
    assert (model.log_evidence_, model.log_bayes_factor_) == pytest.approx((report["log_evidence"], report["log_bf"]))
    for name in ("check", "loo", "loo_groups", "sampling"):
        assert_same_fields(getattr(model, f"{name}_"), report.get(name))
    assert model.summary().text == program("summary", "--all").rstrip()
    if case == "multilevel":
        pd.testing.assert_frame_equal(model.groups_, pd.DataFrame(report["groups"]), rtol=1e-6)

    X.sort_values("stratum" if case == "matched" else X.columns[0], inplace=True)  # the program needs sets adjacent
    X.to_csv("new.csv", index=False)
    expected = pd.read_csv(io.StringIO(program("predict", "new.csv", "--level", "0.9")))
    ends = [f"[{label}]" for label in model.classes_] if "family" in parameters else [""]
    p, lower, upper = (expected[[name + end for end in ends]].to_numpy() for name in ("p", "p_lower", "p_upper"))
    assert np.isfinite(p).all()
    for each in (model, Model.load("bayeslogit-model.json")):
        assert_allclose(each.predict_proba(X)[:, -len(ends) :], p, rtol=1e-5)
        assert_allclose(each.predict_interval(X, 0.9), np.stack([lower, upper], axis=-1).squeeze(), rtol=1e-5)
