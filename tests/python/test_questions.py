# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Effects, risks, Bayes factors and each row's remarks."""

import io
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note, compare_models
from numpy.testing import assert_allclose, assert_array_equal

FILE = "bayeslogit-model.json"


def assert_is_table(frame, records):
    expected = pd.DataFrame(records, columns=list(records[-1]))
    assert list(frame) == list(expected)
    for name in frame:
        assert frame[name].isna().tolist() == expected[name].isna().tolist()
        assert frame[name].dropna().tolist() == pytest.approx(expected[name].dropna().tolist(), rel=1e-6), name


def test_effects_and_risks_are_averages_of_predictions(births):
    X, y = births
    model = Model(formula="~ log(lwt) + age * smoke + race").fit(X, y)

    def risk(**values):
        return model.predict_proba(X.assign(**values))[:, 1]

    effects = model.effects(X, {"lwt": 10, "smoke": None, "race": (3, 2)})
    changes = [risk(lwt=X.lwt + 10) - risk(), risk(smoke=1) - risk(smoke=0), risk(race=2) - risk(race=3)]
    assert_allclose(effects["mean"], np.mean(changes, axis=1), atol=0.002)
    risks = model.risks(X.drop(columns="smoke"), at={"smoke": [0, 1]}, sample_weight=X.age)
    assert_allclose(risks["mean"], [np.average(risk(smoke=s), weights=X.age) for s in (0, 1)], atol=0.002)
    assert_allclose(model.risks(X, by="ui")["mean"], pd.Series(risk()).groupby(X.ui).mean(), atol=0.002)
    with pytest.warns(Note, match="'age' is set to 90, outside the range"):
        model.risks(X, at={"age": 90})


def test_the_answers_are_the_programs(program, births):
    X, y = births
    model = Model(formula="~ log(lwt) + age * smoke + race", seed=4).fit(X, y)
    model.save(FILE)
    X.assign(low=y).to_csv("data.csv", index=False)

    def answer(words):
        return json.loads(program(*words.split(), "--data", "data.csv", "--seed", "4", "--json"))

    assert_is_table(model.effects(X), answer("effects")["effects"])
    expected = answer("effects smoke --by bins(age,25) --at race=1,3 --scale ratio --above 1.5 --level 0.8")
    found = model.effects(X, "smoke", by="bins(age, 25)", at={"race": [1, 3]}, scale="ratio", above=1.5, level=0.8)
    assert_is_table(found, expected["effects"] + expected["differences"])
    over = json.loads(program("risks", "--by", "race,ui", "--over", "data.csv", "--seed", "4", "--json"))
    assert_is_table(model.risks(X, by=["race", "ui"]), over["risks"])
    assert_is_table(model.ask("risks", X=X, y=y, by="race").risks, answer("risks --by race")["risks"])
    assert_is_table(model.bayes_factors(X, y), answer("evidence")["terms"])


def test_grades_and_groups_have_risks(housing, clinics):
    X, y, weights = housing
    model = Model(family="ordinal", order=["Low", "Medium", "High"]).fit(X, y, weights)
    risks = model.risks(X, sample_weight=weights).set_index("class")["mean"]
    assert_allclose(risks[model.classes_], np.average(model.predict_proba(X), 0, weights), atol=0.002)
    assert model.bayes_factors(X, y, weights).term.tolist() == ["Infl", "Type", "Cont"]

    X, y = clinics
    model = Model(formula="~ x + (1|clinic)").fit(X, y)
    for population in (False, True):
        expected = model.predict_proba(X[:30], population=population)[:, 1].mean()
        assert model.risks(X[:30], population=population)["mean"][0] == pytest.approx(expected, abs=0.01)


def test_awkward_names_reach_the_question(arrays):
    X = pd.DataFrame({"a, b=c": np.resize(["x,y", "1..2", "z"], 1500), "d (e)": np.resize([False, True], 1500)})
    model = Model().fit(X, arrays[1])
    assert model.risks(X, at={"a, b=c": ["x,y", "z"], "d (e)": True})["a, b=c"].tolist() == ["x,y", "z"]
    assert model.effects(X, {"a, b=c": ("z", "1..2")})[["from", "to"]].to_numpy().tolist() == [["z", "1..2"]]
    assert len(model.risks(X, by="a, b=c")) == 3


def test_bayes_factors_are_differences_of_evidence(births):
    X, y = births
    both, one = (Model(formula=formula).fit(X, y) for formula in ("~ lwt + smoke", "~ lwt"))
    assert both.log_evidence_ is not None and one.log_evidence_ is not None
    gain = both.log_evidence_ - one.log_evidence_
    assert both.bayes_factors(X, y).set_index("term").log_bf["smoke"] == pytest.approx(gain, abs=1e-5)
    ranking = compare_models({"one": one, "both": both}, X, y)
    assert ranking.model.tolist() == ["both", "one"]
    assert_allclose(ranking.log_bf, [0, -gain])
    assert "both" in ranking.attrs["conclusion"]
    batched = Model(formula="~ lwt + smoke").partial_fit(X[::2], y[::2]).partial_fit(X[1::2], y[1::2])
    assert_allclose(batched.bayes_factors(X, y).log_bf, both.bayes_factors(X, y).log_bf, atol=0.2)


def test_a_question_that_has_no_answer_says_why(births):
    X, y = births
    model = Model().fit(X, y)
    refusals = {
        "X is not the data that the model was trained on": lambda: model.bayes_factors(X.assign(age=X.age + 1), y),
        "fitted without sample_weight": lambda: model.bayes_factors(X, y, 2),
        "flat prior.*without prior='flat'": lambda: Model(prior="flat").fit(X, y).bayes_factors(X, y),
        "Did you mean 'age'": lambda: model.effects(X, "agee"),
        "^scale takes one of": lambda: model.effects(X, scale="log"),  # type: ignore[arg-type]
        "at must be a dict": lambda: model.risks(X, at="age=30"),  # type: ignore[arg-type]
        "^above takes a probability": lambda: model.risks(X, above=20),
        "two or more fitted models": lambda: compare_models({"only": model}, X, y),
        "and other on 180 rows.*with the same event": lambda: compare_models(
            {"a": model, "other": Model().fit(X[9:], y[9:])}, X, y
        ),
    }
    for message, ask in refusals.items():
        with pytest.raises(ValueError, match=message):
            ask()


@pytest.fixture
def odd_rows(births):
    rows = births[0][:5].astype({"race": float, "age": float})
    rows.loc[1, "age"], rows.loc[2, "race"], rows.loc[3, ["lwt", "race"]] = np.nan, 7, [2000, 8]
    return rows


def test_each_rows_remarks_are_the_programs(program, births, odd_rows):
    model = Model(new_levels="error").fit(*births)
    model.save(FILE)
    odd_rows.to_csv("new.csv", index=False)
    notes = pd.read_csv(io.StringIO(program("predict", "new.csv"))).note.dropna()
    with warnings.catch_warnings(action="error"):
        remarks = model.remarks(odd_rows)
        assert model.remarks(births[0]).empty
    assert set(remarks.remark) == {"missing", "new_level", "out_of_range"}
    assert (remarks.remark + ":" + remarks.column).groupby(remarks.row).agg(";".join).to_dict() == notes.to_dict()


def test_odd_values_warn_at_the_callers_line(births, odd_rows):
    model = Model().fit(*births)
    with pytest.warns(Note) as told:
        assert np.isfinite(model.predict_proba(odd_rows.dropna())).all()
    assert [str(note.message) for note in told] == [
        "new levels, scored from their prior: 'race' (2 rows, such as '7.0').",
        "values out of the training range: 'lwt' (1 row).",
    ]
    assert {note.filename for note in told} == {__file__}


def test_a_bad_row_need_not_stop_the_batch(births):
    X, y = births
    model = Model(formula="~ age + log(lwt)", bad_rows="note").fit(X, y)
    rows = X[:5].astype({"age": object})
    rows.loc[0, "age"], rows.loc[1, "age"], rows.loc[2, "age"], rows.loc[3, "lwt"] = "old", np.inf, None, 0
    with pytest.warns(Note):
        p = model.predict_proba(rows)
    assert np.isnan(p[:4]).all()
    assert_array_equal(p[4], model.predict_proba(X)[4])
    remarks = model.remarks(rows)
    assert remarks.remark.tolist() == ["unreadable", "unreadable", "missing", "unreadable"]
    assert "'old'" in remarks.detail[0] and "log(lwt) is undefined" in remarks.detail[3]


def test_a_stray_among_levels_is_a_new_level(births):
    model = Model().fit(*births)
    remarks = model.remarks(births[0][:3].assign(race=[1, "other", None]))
    assert remarks[["row", "remark"]].values.tolist() == [[1, "new_level"], [2, "missing"]]
