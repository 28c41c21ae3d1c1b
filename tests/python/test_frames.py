# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Frames of pandas, polars and pyarrow are read alike."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from numpy.testing import assert_allclose, assert_array_equal


def in_two_chunks(columns):
    """Each chunk has a dictionary of its own."""
    table = pa.table(columns)
    halves = [table[:100], table[100:]]
    encode = {name for name in columns if pa.types.is_string(table[name].type)}
    return pa.concat_tables(
        pa.table({name: half[name].dictionary_encode() if name in encode else half[name] for name in columns})
        for half in halves
    )


MAKERS = {
    "pandas": pd.DataFrame,
    "pandas on Arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas on Arrow dictionaries": lambda columns: in_two_chunks(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "polars categories": lambda columns: pl.DataFrame(columns).cast({pl.String: pl.Categorical}),
    "polars through Arrow": lambda columns: pa.table(pl.DataFrame(columns)),
    "polars categories through Arrow": lambda columns: pa.table(
        pl.DataFrame(columns).cast({pl.String: pl.Categorical})
    ),
    "pyarrow": pa.table,
    "pyarrow dictionaries": in_two_chunks,
    "pyarrow batch": pa.record_batch,
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


@pytest.fixture
def columns(births):
    X, y = births
    return {
        "age": X.age.tolist(),
        "lwt": (X.lwt / 2.2).tolist(),
        "race": X.race.map({1: "white", 2: "black", 3: "NA"}).tolist(),
        "smoke": (X.smoke == 1).tolist(),
        "low": y.map({0: "no", 1: "yes"}).tolist(),
    }


def test_every_frame_gives_the_same_fit_and_is_matched_by_name(make, columns):
    y = columns.pop("low")
    for name, row in (("age", 3), ("lwt", 4), ("race", 5), ("smoke", 150)):
        columns[name][row] = None
    expected = Model(missing="impute").fit(pd.DataFrame(columns), y)
    model = Model(missing="impute").fit(make(columns), make({"low": y})["low"], make({"w": [1] * len(y)})["w"])
    assert model.feature_names_in_.tolist() == list(columns)
    assert model.classes_.tolist() == ["no", "yes"]
    assert_array_equal(model.coef_names_, expected.coef_names_)
    assert {"race[white]", "smoke[True]", "age[missing]", "smoke[(missing)]"} <= set(model.coef_names_)
    assert_allclose(model.coef_, expected.coef_)
    shuffled = make({"extra": y, **dict(reversed(columns.items()))})
    assert_array_equal(expected.predict_proba(shuffled), expected.predict_proba(pd.DataFrame(columns)))
    assert_allclose(model.effects(shuffled)["mean"], expected.effects(pd.DataFrame(columns))["mean"])
    with pytest.raises(ValueError, match="X lacks the column 'age'"):
        model.predict(make({name.replace("age", "years"): values for name, values in columns.items()}))
    with pytest.raises(ValueError, match="Input y contains NaN"):
        Model().fit(make(columns), make({"low": [None, *y[1:]]})["low"])


@pytest.mark.parametrize(("trained", "later"), [(bool, int), (bool, float), (int, bool)])
def test_truth_values_and_zeros_and_ones_are_the_same(make, columns, trained, later):
    first, second = (
        make({"age": columns["age"], "smoke": list(map(kind, columns["smoke"]))}) for kind in (trained, later)
    )
    model = Model().fit(first, columns["low"])
    expected = model.predict_proba(first)
    assert abs(model.coef_[0, 1]) > 0.5
    with warnings.catch_warnings(action="error"):
        assert_array_equal(model.predict_proba(second), expected)
    with pytest.warns(UserWarning, match="by position"):
        assert_array_equal(model.predict_proba(np.column_stack([columns["age"], columns["smoke"]])), expected)
    updated = model.partial_fit(second, columns["low"]).coef_
    assert_allclose(updated, Model().fit(first, columns["low"]).partial_fit(first, columns["low"]).coef_)


@pytest.mark.parametrize("library", ["polars", "pyarrow", "pandas on Arrow"])
def test_long_identifiers_stay_apart_beside_nulls(library, arrays):
    X = MAKERS[library]({"g": [None] + [2**60 + n % 2 for n in range(1499)]})
    assert Model(formula="~ factor(g)", missing="drop").fit(X, arrays[1]).coef_names_.tolist() == [f"g[{2**60 + 1}]"]


def test_a_dictionary_may_hold_numbers_nulls_and_repeats(arrays):
    column = pa.DictionaryArray.from_arrays(np.resize([0, 1, 2, 3], 1500), pa.array([7, None, 10, 7]))
    model = Model(missing="impute").fit(pa.table({"g": column}), arrays[1])
    assert model.coef_names_.tolist() == ["g[10]", "g[(missing)]"]


def test_an_ordered_type_orders_the_grades(housing):
    X, y, weights = housing
    grades = ["Low", "Medium", "High"]
    enum = pl.Series(y.tolist(), dtype=pl.Enum(grades))
    for ordered in (enum, pa.array(pd.Categorical(y, grades, ordered=True))):
        assert_array_equal(Model(family="ordinal").fit(X, ordered, weights).grades_, grades)
    with pytest.warns(UserWarning, match="column-vector"):
        assert_array_equal(Model(family="ordinal").fit(X, enum.to_frame(), weights).grades_, grades)


def test_other_kinds_are_refused_by_name(make, columns):
    y = columns.pop("low")
    X = make({**columns, "when": [pd.Timestamp(0).to_pydatetime()] * len(y), "list": [[1]] * len(y)})
    for name in ("when", "list"):
        with pytest.raises(TypeError, match=f"X, column '{name}': it holds"):
            Model(formula=f"~ {name}").fit(X, y)
    assert Model(formula="~ age").fit(X, y).coef_.shape == (1, 1)


def test_a_lazy_frame_is_refused(columns):
    with pytest.raises(TypeError, match=r"X.collect\(\)"):
        Model().fit(pl.LazyFrame(columns), columns["low"])


def test_polars_widest_integers_are_numbers(columns):
    X, y = pl.DataFrame({"age": [None, *columns["age"][1:]]}), columns["low"]
    assert_array_equal(Model(missing="drop").fit(X.cast(pl.Int128), y).coef_, Model(missing="drop").fit(X, y).coef_)


def test_a_columns_own_values_may_be_set_in_turn(make, columns):
    y = columns.pop("low")
    X = make(columns)
    model = Model().fit(X, y)
    expected = model.risks(X, at={"race": ["black", "white"]})
    for values in (make({"race": ["black", "white"]})["race"], pd.Categorical(["black", "white", "black"]).unique()):
        pd.testing.assert_frame_equal(model.risks(X, at={"race": values}), expected)
