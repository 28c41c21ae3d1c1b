# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Group terms."""

import io

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose, assert_array_equal


def test_each_levels_effects_are_the_programs(program, clinics):
    X, y = clinics
    model = Model(formula="~ x + (x|clinic)", method="laplace").fit(X, y)
    assert model.groups_ is not None
    assert model.groups_.name.tolist() == ["sd(clinic)", "sd(x|clinic)", "cor(x|clinic)"]
    assert model.coef_names_.tolist() == ["x"]
    assert model.covariance_.shape == (2, 2)
    model.save("bayeslogit-model.json")
    expected = pd.read_csv(io.StringIO(program("summary", "--levels", "clinic", "--level", "0.8")))
    effects = model.group_effects("clinic", 0.8)
    figures = ["mean", "sd", "lower", "upper"]
    for effect, prefix in (("(Intercept)", ""), ("x", "x_")):
        own = effects[effects.effect == effect]
        assert_array_equal(own[["level", "rows"]], expected[["level", "rows"]])
        assert_allclose(own[figures], expected[[prefix + figure for figure in figures]], rtol=1e-5)
    with pytest.raises(ValueError, match="no group 'clinik'.*Did you mean 'clinic'"):
        model.group_effects("clinik")
    with pytest.raises(ValueError, match="group_effects is for a model with a group term"):
        Model().fit(X, y).group_effects("clinic")


def test_a_new_group_warns_and_is_the_population(clinics):
    X, y = clinics
    model = Model(formula="~ x + (1|clinic)").fit(X, y)
    with pytest.warns(Note, match="new levels.*'clinic' .600 rows, such as 'elsewhere'"):
        new = model.predict_interval(X.assign(clinic="elsewhere"))
    assert_allclose(model.predict_interval(X[["x"]], population=True), new)
    assert np.diff(new).mean() > 1.5 * np.diff(model.predict_interval(X)).mean()
    drawn = model.predict_draws(X[["x"]][:20], 4000, population=True)
    assert_allclose(drawn.mean(axis=1), model.predict_proba(X[:20], population=True)[:, 1], atol=0.02)
    with pytest.raises(ValueError, match="population=True is for a model with a group term"):
        Model().fit(X, y).predict(X, population=True)


def test_a_later_batch_brings_its_groups(clinics):
    X, y = clinics
    model = Model(formula="~ x + (1|clinic)").partial_fit(X[:450], y[:450])
    assert len(model.group_effects("clinic")) == 15
    after = model.partial_fit(X[450:], y[450:]).group_effects("(1|clinic)").set_index("level")["mean"]
    whole = Model(formula="~ x + (1|clinic)").fit(X, y).group_effects("clinic").set_index("level")["mean"]
    assert_allclose(after[whole.index], whole, rtol=0.1)  # an update holds the sd at that of the first batch


def test_an_array_may_hold_the_groups_of_an_ordinal_model(clinics):
    X, y = clinics
    grade = y + (X.x > 1)
    named = Model(formula="~ x + (1|clinic)", family="ordinal", order=[0, 1, 2], method="laplace").fit(X, grade)
    array = np.column_stack([X.x, X.clinic.str[1:].astype(int)])
    model = Model(formula="~ x0 + (1|x1)", family="ordinal", order=[0, 1, 2], method="laplace").fit(array, grade)
    assert_allclose(model.predict_proba(array), named.predict_proba(X), atol=2e-3)


def test_groups_of_truth_values_are_found_by_zeros_and_ones(births):
    X, y = births
    truths = X.astype({"smoke": bool})
    model = Model(formula="~ age + (1|smoke)", method="laplace").fit(truths, y)
    for kind in (int, float):
        assert_array_equal(model.predict_proba(X.astype({"smoke": kind})), model.predict_proba(truths))
    assert model.partial_fit(X, y).group_effects("smoke").level.tolist() == ["False", "True"]
