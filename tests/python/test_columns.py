# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""How arrays and frames are read."""

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose, assert_array_equal


def test_every_memory_layout_gives_the_same_bits(arrays):
    X, y = arrays
    model = Model().fit(X, y)
    packed = np.zeros(len(X), [("byte", "u1"), ("x", "f8", 3)])
    packed["x"] = X
    backwards = X[::-1].copy()[::-1]
    for same in (np.asfortranarray(X), backwards, X.astype(">f8"), packed["x"], X.tolist(), pd.DataFrame(X)):
        assert_array_equal(Model().fit(same, y).coef_, model.coef_)
        assert_array_equal(model.predict_proba(same), model.predict_proba(X))


def test_the_last_digits_count(arrays):
    X, y = np.round(arrays[0] * 8) / 8, arrays[1]
    assert_allclose(Model().fit(X + 2.0**48, y).coef_, Model().fit(X, y).coef_, atol=1e-5)


def test_no_column_is_left_out_by_guesswork(arrays):
    n, y = 60, arrays[1][:60]
    X = pd.DataFrame({"id": range(n), "": arrays[0][:n, 0], "name": [f"n{i}" for i in range(n)]})
    X["y"] = np.where(np.arange(n) < 40, np.nan, arrays[0][:n, 1])
    names = Model(missing="impute").fit(X, y).coef_names_.tolist()
    assert {"id", "", "name[n1]", "y", "y[missing]"} <= set(names)


def test_a_constant_column_has_a_zero_in_its_place(arrays):
    X, y = arrays
    plain = Model().fit(X, y)
    with pytest.warns(Note, match="'x0', 'x2' and 'x5': constant"):
        model = Model().fit(np.insert(X, [0, 1, 3], 7, axis=1), y)
    assert_array_equal(model.coef_, np.insert(plain.coef_, [0, 1, 3], 0, axis=1))
    assert_array_equal(model.covariance_, np.insert(np.insert(plain.covariance_, [1, 2, 4], 0, 0), [1, 2, 4], 0, 1))
    with pytest.warns(Note, match="starting to vary: 'x2'"):
        model.partial_fit(np.insert(X, [0, 1, 3], [7, 8, 7], axis=1), y)


def test_a_model_may_have_no_predictors():
    model = Model().fit(np.ones((400, 1)), np.arange(400) < 100)
    assert_allclose(model.predict_proba([[1]]), [[0.75, 0.25]], atol=0.002)


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_text_keeps_its_meaning(arrays, dtype):
    y = arrays[1]
    X = pd.DataFrame({"g": np.resize(["007", "7", "NA", "null", 'a,"b"'], len(y))}, dtype=dtype)
    assert Model().fit(X, y).coef_names_.tolist() == ["g[7]", "g[NA]", 'g[a,"b"]', "g[null]"]


def test_the_dtype_says_whether_a_column_has_levels(births):
    X, y = births
    expected = Model(formula="~ race + smoke + age").fit(X, y).predict_proba(X)
    for change in ({"race": str}, {"smoke": bool}, {"smoke": "boolean"}, {"age": "Int64"}, {"age": object}):
        changed = X[["race", "smoke", "age"]].astype(change)
        assert_allclose(Model().fit(changed, y).predict_proba(changed), expected, atol=1e-6)
    numbers = X[["race", "smoke", "age"]].to_numpy(float)
    assert_allclose(Model(formula="~ factor(x0) + x1 + x2").fit(numbers, y).predict_proba(numbers), expected)


def test_levels_are_matched_by_name_and_columns_too(births):
    X, y = births
    model = Model().fit(X.assign(race=X.race.cat.add_categories(9)), y)
    assert "race[9]" not in model.coef_names_
    for race in (X.race.cat.reorder_categories([3, 1, 2]), X.race.astype(float)):
        other = X.assign(race=race, when=pd.Timestamp(0)).iloc[:, ::-1]
        assert_array_equal(model.predict_proba(other), model.predict_proba(X))
    with pytest.warns(UserWarning, match="by position"):
        assert_array_equal(model.predict_proba(X.to_numpy(float)), model.predict_proba(X))
    with pytest.raises(ValueError, match="X lacks the column 'lwt'"):
        model.predict(X.drop(columns="lwt"))


def test_long_identifiers_stay_apart(arrays):
    X = pd.DataFrame({"g": 2**60 + np.arange(1500) % 2})
    assert Model(formula="~ factor(g)").fit(X, arrays[1]).coef_names_.tolist() == [f"g[{2**60 + 1}]"]


def test_a_float32_level_is_spelled_as_it_prints(arrays):
    X = pd.DataFrame({"x0": np.resize([0.1, 0.2], 1500)}, dtype=np.float32)
    for same in (X, X.astype("category"), X.to_numpy()):
        assert Model(formula="~ factor(x0)").fit(same, arrays[1]).coef_names_.tolist() == ["x0[0.2]"]


def test_a_formulas_outcome_may_stand_in_the_frame(births):
    X, y = births
    assert_array_equal(Model(formula="low ~ .").fit(X.assign(low=y), y).coef_, Model().fit(X, y).coef_)


@pytest.mark.parametrize("column", ["age", "race"])
def test_missing_values(births, column):
    X, y = births
    holed = X.assign(**{column: X[column].mask(X.index == 5)})
    for refuse in (lambda: Model().fit(holed, y), lambda: Model().fit(X, y).predict_proba(holed)):
        with pytest.raises(ValueError, match=f"X, row 5, column '{column}': the value is missing.*missing='impute'"):
            refuse()
    with pytest.warns(Note, match="dropped 1 of 189 rows"):
        model = Model(missing="drop").fit(holed, y)
    assert_allclose(model.coef_, Model().fit(X.drop(5), y.drop(5)).coef_)
    for values in (model.predict_proba(holed), model.predict_interval(holed)):
        assert np.argwhere(np.isnan(values)).tolist() == [[5, 0], [5, 1]]
    with pytest.raises(ValueError, match="row 5 has no prediction"):
        model.predict(holed)
    imputing = Model(missing="impute").fit(holed, y)
    alone = X.iloc[[5]].assign(**{column: None})
    assert_allclose(imputing.predict_proba(alone), imputing.predict_proba(holed)[[5]], equal_nan=False)


def test_refusals_name_the_place(births):
    X, y = births
    model = Model(formula="~ log(lwt) + age").fit(X, y)
    with pytest.raises(ValueError, match=r"X, row 567, column 'lwt': log\(lwt\) is undefined at 0"):
        model.predict(pd.concat([X, X, X, X.assign(lwt=0)]))
    with pytest.raises(ValueError, match="X, row 0, column 'age': the value is infinite"):
        model.predict(X.assign(age=np.inf))
    with pytest.raises(ValueError, match="column 'age': it holds text"):
        model.predict(X.astype({"age": str}))
    with pytest.raises(TypeError, match="column 'when': it holds datetime64 values"):
        Model().fit(X.assign(when=pd.Timestamp(0)), y)
    with pytest.raises(ValueError, match="two columns named 'age'"):
        Model().fit(X[["age", "age"]], y)
    with pytest.raises(ValueError, match="X, row 0.*negative. sample_weight takes"):
        Model().fit(X, y, sample_weight=-np.ones(len(y)))
    for alike in ({0: "a", 1: "A"}, {0: "$1", 1: "1"}):
        with pytest.raises(ValueError, match="could not tell the classes"):
            Model().fit(X, y.map(alike))
    with pytest.raises(ValueError, match="X holds strings"):
        Model().fit(X.assign(race="007").to_numpy(), y)
    with pytest.raises(ValueError, match="X, row 0, column 'x2': the value is missing"):
        Model().fit(np.ma.masked_equal(X.to_numpy(float), 2), y)
    with pytest.warns(Note, match="out of the training range: 'age'"):
        assert np.isnan(model.predict_proba(X.assign(age=1e300))).all()
    with pytest.raises(ValueError, match="^level takes a probability"):
        model.predict_interval(X, 95)


def test_the_outcome_may_be_written_as_a_factor(births):
    X, y = births
    assert_array_equal(Model(formula="factor(low) ~ .").fit(X.assign(low=y), y).coef_, Model().fit(X, y).coef_)
