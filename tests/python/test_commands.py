# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Any command by its name, and any option by its name."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings("ignore::bayeslogit.Note")


@pytest.fixture
def both(program, births):
    """The same model in Python and, by its default name, in the program."""
    X, y = births
    X.assign(low=y).to_csv("data.csv", index=False)
    program("train", "data.csv", "-f", "low ~ age + lwt + smoke")
    return Model(formula="~ age + lwt + smoke").fit(X, y)


def test_evaluate_is_the_programs(program, births, both):
    scores = both.evaluate(*births, threshold=0.3, subset="age > 20")
    words = ["evaluate", "data.csv", "--threshold", "0.3", "--subset", "age > 20"]
    assert repr(scores) == program(*words).rstrip()
    expected = json.loads(program(*words, "--json"))
    assert (scores.rows, scores.log_loss) == (expected["rows"], pytest.approx(expected["log_loss"]))


def test_the_search_and_its_average_are_the_programs(program, births, both):
    found = both.search(*births, always=["smoke"], average=True)
    expected = json.loads(program("evidence", "--search", "--always", "smoke", "-o", "average.json", "--json"))
    assert found.models.terms.tolist() == [model["terms"] for model in expected["models"]]
    assert_allclose(found.models.probability, [model["probability"] for model in expected["models"]])
    printed = pd.read_csv(io.StringIO(program("predict", "data.csv", "-m", "average.json")))
    assert_allclose(found.model.predict_proba(births[0])[:, 1], printed.p, rtol=1e-5)
    assert both.search(*births).model is None


def test_a_report_is_saved_only_where_it_is_asked_for(births, both):
    before = set(Path().iterdir())
    page = both.report(*births, title="Births <1>").html
    assert "Births &lt;1&gt;" in page and set(Path().iterdir()) == before
    page = both.report(*births, "r.html", figures=Path("figures")).html
    assert Path("r.html").read_text() == page and any(Path("figures").glob("*.svg"))
    with pytest.raises(ValueError, match="force=True"):
        both.report(*births, "data.csv")


def test_any_command_can_be_asked(births, both):
    X, y = births
    assert_allclose(both.ask("predict", X=X, predictive="exact").table.p, both.predict_proba(X)[:, 1])
    assert both.ask("effects", "lwt=10", X=X, y=y).effects.equals(both.ask("effects", "lwt=10", X=X).effects)
    assert both.ask("summary").loo.elpd == both.loo_.elpd
    refusals = {
        "Did you mean 'evaluate'": lambda: both.ask("evalaute", X=X, y=y),
        "Did you mean 'threshold'": lambda: both.evaluate(X, y, treshold=0.3),
        "^threshold takes a probability": lambda: both.evaluate(X, y, threshold=3),
        "takes none": lambda: both.ask("train", X=X, y=y),
        "needs data": lambda: both.ask("evaluate"),
    }
    for message, ask in refusals.items():
        with pytest.raises(ValueError, match=message):
            ask()
    with pytest.raises(TypeError, match="'formual'"):
        Model(formual="~ age")


def test_a_figure_of_a_range(births, both):
    assert len(both.risks(births[0], at={"age": "20..40"}, plot=Path("risks.svg"), title="By age")) == 21
    assert "By age" in Path("risks.svg").read_text()


def test_the_options_of_a_survey_are_parameters_and_its_columns_no_predictors(program, births):
    X, y = births[0][["age", "smoke"]].assign(w=1.5 + births[0].ftv, psu=np.arange(189) % 30), births[1]
    X.assign(low=y).to_csv("data.csv", index=False)
    flags = ["-t", "low", "--sampling-weights", "w", "--cluster", "psu", "--json"]
    expected = {c["name"]: c["sd"] for c in json.loads(program("train", "data.csv", *flags))["coefficients"]}
    loaded = Model.load("bayeslogit-model.json")
    assert (loaded.sampling_weights, loaded.cluster) == ("w", "psu")
    for model in (Model(sampling_weights="w", cluster="psu").fit(X, y), clone(loaded).fit(X, y)):
        assert {c.name: c.sd for c in model.summary().coefficients} == pytest.approx(expected)
        risk = json.loads(program("risks", "--json"))["risks"][0]["upper"]
        assert [model.risks(X)["upper"][0], model.ask("risks", X=X).risks["upper"][0]] == pytest.approx([risk, risk])


def test_fractions_are_taken_with_a_warning_and_a_stack_is_not(births):
    X, y = births[0][["age", "smoke"]], births[1]
    with pytest.warns(Note, match="fractions.*sampling_weights"):
        Model().fit(X, y, sample_weight=1.5)
    stack, outcomes = pd.concat([X.assign(**{".imp": m}) for m in (1, 2)]), pd.concat([y, y])
    with pytest.raises(ValueError, match="imputations"):
        Model().fit(stack, outcomes)
    pooled = Model(imputations=".imp").fit(stack, outcomes)
    assert_allclose(pooled.covariance_, Model().fit(X, y).covariance_, rtol=0.05)
    helped = Model(missing="multiple", auxiliary=["lwt"]).fit(
        X.assign(age=X.age.where(X.index > 9), lwt=births[0].lwt), y
    )
    assert helped.coef_names_.tolist() == ["age", "smoke"]


def test_diagnose_and_estimate_are_the_programs(program, births, both):
    expected = json.loads(program("diagnose", "--json"))["tests"]
    tests = both.ask("diagnose", X=births[0], y=births[1]).tests
    assert dict(zip(tests["name"], tests.p, strict=True)) == pytest.approx({t["name"]: t["p"] for t in expected})
    ratio = "ratio = exp(smoke)"
    expected = json.loads(program("estimate", ratio, "--json"))["estimates"]
    assert both.ask("estimate", ratio).estimates["median"][0] == pytest.approx(expected[0]["median"])


@pytest.mark.parametrize("formula", ["low ~ s(lwt) + race", "low ~ 0 + race + poly(age, 2)", "low ~ race/age"])
def test_a_clone_keeps_the_programs_formula(program, births, formula):
    X, y = births[0].astype(int), births[1]
    X.assign(low=y).to_csv("data.csv", index=False)
    expected = json.loads(program("train", "data.csv", "-f", formula, "--categorical", "race", "--json"))
    again = clone(Model.load("bayeslogit-model.json")).fit(X, y)
    means = {c.name: c.mean for c in again.summary().coefficients}
    assert means == pytest.approx({c["name"]: c["mean"] for c in expected["coefficients"]}, abs=1e-5)
