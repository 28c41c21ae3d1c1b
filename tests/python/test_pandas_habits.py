# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""What users of pandas and scikit-learn expect, judged by what those libraries do themselves."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import cross_val_predict

pytestmark = pytest.mark.filterwarnings("ignore::bayeslogit.Note")

WORDS = ["low", "middle", "high"]


@pytest.fixture
def tenths():
    rng = np.random.default_rng(3)
    X = pd.DataFrame({"x": (rng.integers(-9, 10, 400) / 10).astype(np.float32), "z": rng.normal(size=400)})
    return X, (X["x"] + X["z"] > rng.logistic(size=400)).astype(int).rename("y")


@pytest.fixture
def graded():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(300, 1))
    return X, np.digitize(2.5 * X[:, 0] + rng.logistic(size=300), [-1, 1])


@pytest.mark.parametrize("test", ["x >= 0.7", "x <= 0.1", "x == -0.3", "x > 7/10", f"x <= {float(np.float32(0.7))}"])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table, lambda X: X.astype({"x": "Float32"})])
def test_float32_compares_as_in_pandas(tenths, test, convert):
    X, y = tenths
    holds = eval(test, {"x": X["x"]})
    chosen = Model(formula="~ z", subset=test).fit(convert(X), y)
    assert_allclose(chosen.coef_, Model(formula="~ z").fit(X[holds], y[holds]).coef_)
    derived, given = Model(formula=f"~ I({test})").fit(convert(X), y), holds.to_frame().astype(float)
    assert_allclose(derived.predict_proba(convert(X)), Model().fit(given, y).predict_proba(given), atol=1e-6)
    derived.bayes_factors(convert(X), y)


def test_float32_falls_into_the_bins_of_its_decimals(tenths):
    X, y = tenths
    wide = X.astype({"x": float}).round({"x": 1})
    expected = Model(formula="~ bins(x, -0.1, 0.7)").fit(wide, y).predict_proba(wide)
    assert_array_equal(Model(formula="~ bins(x, -0.1, 0.7)").fit(X, y).predict_proba(X), expected)
    array = X[["x"]].to_numpy()
    assert_allclose(Model(formula="~ bins(x0, -0.1, 0.7)").fit(array, y).predict_proba(array), expected)
    model = Model().fit(X, y)
    assert_allclose(model.risks(X, by="bins(x, 0.7)")["mean"], model.risks(wide, by="bins(x, 0.7)")["mean"], atol=1e-6)


@pytest.mark.parametrize("order", [None, WORDS])
def test_grades_that_scikit_learn_has_recoded_are_refused(graded, order):
    X, codes = graded
    y, model = pd.Series(pd.Categorical.from_codes(codes, WORDS, ordered=True)), Model(family="ordinal", order=order)
    for ensemble in (BaggingClassifier(model, n_estimators=2), VotingClassifier([("a", model)])):
        with pytest.raises(ValueError, match="ensembles"):
            ensemble.fit(X, y)
    with pytest.raises(ValueError, match="ensembles"):
        cross_val_predict(model, X, y, method="predict_proba")


def test_codes_are_grades_if_order_lists_them(graded):
    X, codes = graded
    model = Model(family="ordinal", order=[0, 1, 2])
    expected = Model(family="ordinal", order=WORDS).fit(X, np.array(WORDS)[codes]).coef_
    assert_allclose(VotingClassifier([("a", model)]).fit(X, codes).estimators_[0].coef_, expected)
    assert_allclose(Model(family="ordinal").fit(X, codes + 1).coef_, expected)


@pytest.mark.parametrize("categories", [["c", "a", "b"], [3, 1, 2]])
def test_the_first_category_that_is_used_is_the_reference(births, categories):
    X, y = births
    first, second, third = categories
    race = X["race"].cat.rename_categories(sorted(categories)).cat.set_categories([categories[0] * 2 * 2, *categories])
    X = pd.DataFrame({"race": race, "age": X["age"]})
    model = Model(formula="~ race", prior="flat").fit(X, y)
    assert list(model.coef_names_) == [f"race[{second}]", f"race[{third}]"]
    odds = {level: y[race == level].mean() / (1 - y[race == level].mean()) for level in categories}
    assert_allclose(np.exp(model.coef_[0]), [odds[second] / odds[first], odds[third] / odds[first]], rtol=1e-6)
    assert list(Model(formula="~ race", subset=f"race != '{first}'").fit(X, y).coef_names_) == [f"race[{third}]"]
    assert f"race[{first}]" in Model(formula="~ race", reference={"race": third}).fit(X, y).coef_names_
    classes = Model().fit(X[["age"]], race)
    assert classes.classes_[classes.coef_[:, 0] == 0].tolist() == [first]
    classes = Model(subset=f"race != '{first}'").fit(X[["age"]], race)
    assert classes.coef_[classes.classes_ == third].all() and not classes.coef_[classes.classes_ == second].any()


def test_only_an_order_that_was_chosen_counts_in_polars_and_arrow(births):
    X, y = births
    words = X["race"].map({1: "c", 2: "a", 3: "b"}).astype(str).tolist()
    for frame in (
        pl.DataFrame({"r": words}),
        pa.table({"r": words}),
        pa.table({"r": pa.array(words).dictionary_encode()}),
    ):
        assert list(Model().fit(frame, y).coef_names_) == ["r[b]", "r[c]"]
    enum = pl.DataFrame({"r": pl.Series(words, dtype=pl.Enum(["c", "b", "a"]))})
    assert list(Model().fit(enum, y).coef_names_) == ["r[b]", "r[a]"]


def test_a_csv_that_pandas_reads_is_the_data_of_the_programs_model(program):
    rng = np.random.default_rng(5)
    rows = pd.DataFrame(rng.normal(size=(5000, 3)) * [1, 1e-2, 1e5], columns=["a", "b", "c"])
    rows.assign(y=rng.integers(0, 2, 5000)).to_csv("d.csv", index=False)
    program("train", "d.csv", "-o", "m.json")
    model, read = Model.load("m.json"), pd.read_csv("d.csv")
    assert not read[rows.columns].equals(rows)  # pandas does not round correctly
    assert_allclose(
        model.bayes_factors(read, read["y"])["log_bf"], model.bayes_factors(rows, read["y"])["log_bf"], atol=1e-6
    )
    for other in (read.assign(a=read["a"].to_numpy()[::-1]), read.assign(b=read["b"].round(6))):
        with pytest.raises(ValueError, match="not the data"):
            model.bayes_factors(other, read["y"])


def test_pyarrow_need_not_have_string_views(births, monkeypatch):
    X, y = births
    monkeypatch.delattr(pa, "string_view", raising=False)
    X = X.astype({"race": str})
    table = pa.table({"age": X["age"], "race": pa.array(X["race"].tolist()).dictionary_encode()})
    assert_array_equal(Model().fit(table, y).coef_, Model().fit(X[["age", "race"]], y).coef_)


@pytest.mark.parametrize("formula", [None, "~ z"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_subset_chooses_by_date(tenths, formula, zone):
    X, y = tenths
    visit = pd.Series(pd.date_range("2023-01-01", periods=400, freq="5h", tz=zone)).where(X.index != 3)
    kept = visit < pd.Timestamp("2023-02-01", tz=zone)
    expected = Model().fit(X.loc[kept, ["z"]], y[kept]).coef_
    frame = pd.DataFrame({"visit": visit, "z": X["z"]})
    for rows in (
        frame,
        frame.assign(visit=visit.dt.date),
        pa.table(frame),
        pl.from_pandas(frame.assign(visit=visit.dt.tz_localize(None))),
    ):
        model = Model(formula=formula, subset='visit <= "2023-01-31"').fit(rows, y)
        assert_allclose(model.coef_, expected)
        assert model.predict_proba(rows).shape == (400, 2)


@pytest.mark.parametrize("subset", ["id != {}", "id != '{}'", "!(id %in% c({}))", "id > {}"])
@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64"])
def test_a_subset_tells_long_ids_apart(tenths, subset, dtype):
    X, y = tenths
    first = 1234567890123456789
    X = X.assign(id=pd.Series(first + np.arange(400) % 4, dtype=dtype))
    kept = np.arange(400) % 4 > 0
    model = Model(formula="~ z", subset=subset.format(first)).fit(X, y)
    assert_allclose(model.coef_, Model(formula="~ z").fit(X[kept], y[kept]).coef_)


def test_intervals_serve_as_grades_and_as_levels(graded, tmp_path):
    X, codes = graded
    y = pd.Series(pd.cut(codes * 10 + 1, [0, 5, 20, np.inf]))
    expected = Model(family="ordinal", order=[0, 1, 2]).fit(X, codes)
    for model in (Model(family="ordinal"), Model(family="ordinal", order=y.cat.categories)):
        model.fit(X, y).save(tmp_path / "m.json")
        for fitted in (model, Model.load(tmp_path / "m.json"), Model.load(tmp_path / "m.json").fit(X, y)):
            assert_allclose(fitted.predict_proba(X), expected.predict_proba(X))
            assert list(fitted.predict(X)) == list(y.cat.categories[expected.predict(X)])
            assert fitted.score(X, y) == expected.score(X, codes)

    bands, event = y.to_frame("band"), X[:, 0] > 0
    low, middle, high = y.cat.categories
    model = Model(reference={"band": middle}).fit(bands, event)
    assert list(model.coef_names_) == [f"band[{low}]", f"band[{high}]"]
    p = model.predict_proba(pd.DataFrame({"band": pd.Categorical([low, high])}))[:, 1]
    assert_allclose(model.risks(bands, at={"band": [low, high]})["mean"], p, atol=0.01)
    assert_allclose(model.effects(bands, {"band": (low, high)})["mean"], p[1] - p[0], atol=0.01)


def test_selectors_judge_a_categorical_as_one_column():
    rng = np.random.default_rng(6)
    level, z = rng.integers(0, 4, 800), rng.normal(size=(800, 2))
    X = pd.DataFrame({"kind": pd.Categorical(level), "noise": z[:, 0], "signal": z[:, 1]})
    y = np.array([0, 0, 0, 3])[level] + 2 * z[:, 1] > rng.logistic(size=800)
    selector = SelectFromModel(Model()).fit(X, y)
    assert list(selector.get_feature_names_out()) == ["kind", "signal"]
    assert selector.transform(X).shape == (800, 2)
    assert selector.estimator_.coef_.shape == (1, 5)
    assert RFE(Model(), n_features_to_select=1).fit(z, y).support_.tolist() == [False, True]


def test_a_notebook_does_not_compute_the_covariance(births):
    model = Model().fit(*births)
    assert "BayesianLogisticRegression" in model._repr_mimebundle_()["text/html"]
    assert "coef_" in dir(model)
    assert model._covariance is None
    assert len(model.covariance_) == model.coef_.size + 1


def test_a_german_locale_changes_no_summary(births, tmp_path):
    subprocess.run([Path(__file__).parents[1] / "harness/german_locale", tmp_path], check=True)
    X, y = births
    X.assign(low=y).to_pickle(tmp_path / "rows.pickle")
    script = """
import locale, pandas, bayeslogit
locale.setlocale(locale.LC_ALL, "de_DE")
assert locale.localeconv()["decimal_point"] == ","
rows = pandas.read_pickle("rows.pickle")
bayeslogit.BayesianLogisticRegression().fit(rows.drop(columns="low"), rows["low"]).save("m.json")
print(bayeslogit.BayesianLogisticRegression.load("m.json").summary())
"""
    environment = os.environ | {"LOCPATH": str(tmp_path), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.rstrip() == Model().fit(X, y).summary().text
