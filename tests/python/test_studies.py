# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Survey designs and multiple imputation."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose

DATA = Path(__file__).resolve().parents[2] / "data"


def check_same_coefficients(model, printed):
    expected = {each["name"]: (each["mean"], each["upper"]) for each in json.loads(printed)["coefficients"]}
    for each in model.summary().coefficients:
        assert (each.mean, each.upper) == pytest.approx(expected[each.name])


def test_a_survey_is_the_programs(program):
    table = pd.read_csv(DATA / "nhanes.csv").dropna()
    table.to_csv("data.csv", index=False)
    X, y = table.drop(columns="chol"), table.chol
    model = Model(sampling_weights="weight", cluster="psu", design_strata="stratum", subset="race != 'other'").fit(X, y)
    design = "--sampling-weights=weight", "--cluster=psu", "--design-strata=stratum", "--subset=race != 'other'"
    check_same_coefficients(model, program("train", "data.csv", "-t", "chol", "--json", *design))
    assert model.log_evidence_ is None
    assert model.bayes_factors(X, y).tail_probability[1] < 1e-5
    kept = X.race != "other"
    assert model.risks(X[kept])["mean"][0] == pytest.approx(np.average(y[kept], weights=X.weight[kept]), rel=0.01)
    assert model.predict_proba(X[["race", "age", "sex"]][kept]).shape == (kept.sum(), 2)


def test_multiple_imputation_is_the_programs(program):
    table = pd.read_csv(DATA / "pima-gaps.csv")
    X, y = table[["glu", "skin", "bmi"]], table.type
    model = Model(formula="~ glu + skin", missing="multiple", auxiliary=["bmi"]).fit(X, y)
    flags = "-f", "type ~ glu + skin", "--missing=multiple", "--auxiliary=bmi", "--json"
    check_same_coefficients(model, program("train", str(DATA / "pima-gaps.csv"), *flags))
    p = pickle.loads(pickle.dumps(model)).predict_proba(X)[:, 1]
    assert_allclose(model.risks(X)["mean"], p.mean(), atol=0.003)
    assert set(model.remarks(X).row) == set(np.flatnonzero(X.skin.isna()))


def test_a_stack_is_pooled_and_never_taken_for_one_table(births):
    X, y = births
    stack = pd.concat([X.assign(**{".imp": k, ".id": X.index}) for k in (1, 2)], ignore_index=True)
    with pytest.raises(ValueError, match="imputations"):
        Model().fit(stack, np.tile(y, 2))
    pooled = Model(imputations=".imp", prior="flat").fit(stack, np.tile(y, 2))
    alone = Model(prior="flat").fit(X, y)
    assert_allclose(
        [each.sd for each in pooled.summary().coefficients], [each.sd for each in alone.summary().coefficients]
    )


def test_fractional_sample_weights_are_taken_with_a_warning(births):
    with pytest.warns(Note, match="sampling_weights"):
        Model().fit(*births, sample_weight=np.full(189, 0.5))
