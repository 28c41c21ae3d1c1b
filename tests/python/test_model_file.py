# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Model files pass between Python and the program."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

FILE = "bayeslogit-model.json"


def assert_same_predictions(program, model, frame):
    frame.to_csv("new.csv", index=False)
    expected = pd.read_csv(io.StringIO(program("predict", "new.csv", "--level", "0.9")))
    assert expected.p.notna().mean() > 0.8
    assert_allclose(model.predict_proba(frame)[:, 1], expected.p, rtol=1e-5)
    assert_allclose(model.predict_interval(frame, 0.9), expected[["p_lower", "p_upper"]], rtol=1e-5)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--missing", "impute", "--method", "ep"],
        ["--method", "sample"],
        ["--na", "NA,2007,Dream", "--missing", "impute"],
        ["-f", "sex ~ species * log(body_mass_g) + spline(bill_depth_mm) + factor(year)"],
        ["--offset", "bill_depth_mm", "--weights", "flipper_length_mm"],
    ],
    ids=" ".join,
)
def test_the_programs_model_predicts_a_frame(program, penguins, flags):
    penguins.to_csv("data.csv", index=False)
    report = json.loads(program("train", "data.csv", "-t", "sex", "--json", *flags))
    model = Model.load(FILE)
    assert model.classes_.tolist() == ["female", "male"]
    assert model.log_evidence_ == report["log_evidence"]
    table = pd.DataFrame(model.summary().coefficients)
    pd.testing.assert_frame_equal(table, pd.DataFrame(report["coefficients"])[table.columns], rtol=1e-12)
    assert_allclose(np.sqrt(np.diag(model.covariance_)), table.sd)
    penguins.loc[:9, "species"] = "Emperor"
    assert_same_predictions(program, model, penguins)


def test_the_program_fits_the_same_model_and_carries_on_from_ours(program, births):
    X, y = births
    X.assign(low=y).to_csv("data.csv", index=False)
    model = Model().fit(X, y)
    assert program("train", "data.csv", "-t", "low", "--categorical", "race").startswith(model.summary().text)
    model.save(FILE)
    assert_same_predictions(program, model, X)
    evidence = json.loads(program("evidence", "--data", "data.csv", "--json"))
    assert evidence["log_evidence"] == pytest.approx(model.log_evidence_)
    program("update", "data.csv", "--allow-repeat")
    assert_allclose(Model.load(FILE).coef_, model.partial_fit(X, y).coef_)


def test_awkward_levels_reach_the_program(program, arrays):
    levels = np.resize(["NA", "007", "7", " padded ", "e\u0301", 'a,"b"', None], 1500)
    X = pd.DataFrame({"a b": arrays[0][:, 0], "g": levels, "flag": arrays[0][:, 1] > 3})
    model = Model(missing="impute").fit(X, arrays[1], sample_weight=1 + arrays[1])
    model.save(FILE)
    assert_same_predictions(program, model, X)
    assert_array_equal(Model.load(FILE).predict_proba(X), model.predict_proba(X))


def test_truth_values_as_r_writes_them(program, births):
    X, y = births
    words = {0: "FALSE", 1: "TRUE"}
    X.assign(smoke=X.smoke.map(words), low=y.map(words)).to_csv("data.csv", index=False)
    program("train", "data.csv", "-t", "low")
    frame, model = pd.read_csv("data.csv"), Model.load(FILE)
    expected = pd.read_csv(io.StringIO(program("predict", "data.csv")))
    assert_allclose(model.predict_proba(frame)[:, 1], expected.p, rtol=1e-5)
    program("update", "data.csv", "--allow-repeat")
    assert_allclose(model.partial_fit(frame, frame.low).coef_, Model.load(FILE).coef_)


def test_a_model_of_counts_takes_single_rows(program, births):
    X, y = births
    X.assign(low=y, n=1).to_csv("data.csv", index=False)
    program("train", "data.csv", "-t", "low", "--trials", "n")
    model = Model.load(FILE).partial_fit(X, y)
    program("update", "data.csv", "--allow-repeat")
    assert_allclose(model.coef_, Model.load(FILE).coef_)


def test_the_programs_event_stays_the_second_class(program, penguins):
    penguins.to_csv("data.csv", index=False)
    program("train", "data.csv", "-t", "sex", "--positive", "female")
    with pytest.warns(Note, match="not in sorted order.*A new fit would take 'male' as the event"):
        model = Model.load(FILE)
    known = penguins.dropna()
    assert model.classes_.tolist() == ["male", "female"]
    assert model.score(known, known.sex) > 0.85
    with pytest.raises(ValueError, match="Give a DataFrame"):
        model.predict(np.ones((1, 7)))


@pytest.mark.parametrize("classes", [[0, 1], [-1.0, 1.0], [False, True], ["007", "8"], ["NA", "yes"]], ids=str)
def test_a_model_of_arrays_comes_back(tmp_path, arrays, classes):
    X, y = np.insert(arrays[0], 1, 5, axis=1), np.array(classes)[arrays[1]]
    model = Model(method="ep").fit(X, y)
    model.save(tmp_path / FILE)
    loaded = Model.load(tmp_path / FILE)
    assert repr(loaded.classes_.tolist()) == repr(classes)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.partial_fit(X, y).coef_, model.partial_fit(X, y).coef_)


def test_other_files_are_refused_and_kept(tmp_path, arrays):
    model, path = Model().fit(*arrays), Path(tmp_path, "data.csv")
    with pytest.raises(FileNotFoundError):
        Model.load(path)
    path.write_text("a,b\n")
    with pytest.raises(ValueError, match="is not a bayeslogit model"):
        Model.load(path)
    with pytest.raises(OSError, match="force=True"):
        model.save(path)
    assert path.read_text() == "a,b\n"
    model.save(path, force=True)
    path.write_text(path.read_text().replace("x1", "x7"))
    with pytest.raises(ValueError, match="edited or damaged"):
        Model.load(path)


def test_derived_variables_and_a_subset_match_the_program(program, births):
    X, y = births
    formula, subset = "low ~ log(ftv + 1) + I(lwt / age) + bins(age, 20, 30)", "race != 3 & age >= 17"
    X.assign(low=y).to_csv("births.csv", index=False)
    program("train", "births.csv", "-f", formula, "--subset", subset)
    with pytest.warns(Note, match="keeps"):
        model = Model(formula=formula, subset=subset).fit(X, y)
    assert_same_predictions(program, model, X[(X.race != 3) & (X.age >= 17)])


def test_a_loaded_model_keeps_its_reading_rules(program, births):
    X, y = births
    frame = pd.DataFrame({"day": pd.to_datetime(X.lwt + 19000, unit="D"), "visits": X.ftv.replace(4, 99)})
    frame.assign(y=y).to_csv("visits.csv", index=False)
    program("train", "visits.csv", "--numeric", "day", "--na", "visits=99")
    with pytest.warns(Note, match="visits"):
        assert_same_predictions(program, Model.load(FILE), frame)


def test_save_and_load_keep_every_parameter(tmp_path, births):
    X, y = births
    grades = pd.cut(X.pop("lwt"), [0, 110, 140, 999], labels=["light", "middle", "heavy"]).astype(str)
    chosen: dict[str, Any] = {
        "prior": ["t(4)", "smoke=or(0.5,2)"],
        "prior_scale": 0.7,
        "method": "auto",
        "formula": "~ smoke * age + race",
        "subset": "age > 15",
        "family": "ordinal",
        "link": "probit",
        "order": ["light", "middle", "heavy"],
        "reference": {"race": 3},
        "missing": "drop",
        "new_levels": "error",
        "bad_rows": "note",
        "seed": 2**64 - 1,
        "threads": 1,
    }
    assert {*chosen, "strata"} <= set(Model().get_params())
    for model, outcome in ((Model(**chosen), grades), (Model(), y == 1), (Model(strata="ftv"), y.astype(str))):
        model.fit(X, outcome).save(tmp_path / FILE)
        loaded = Model.load(tmp_path / FILE)
        assert loaded.get_params() == model.get_params()
        assert repr(loaded.classes_) == repr(model.classes_)
        assert_array_equal(loaded.feature_names_in_, X.columns)
        assert (loaded.summary(), loaded.loo_, loaded.check_) == (model.summary(), model.loo_, model.check_)
        assert_array_equal(loaded.coef_, model.coef_)
        assert_array_equal(clone(loaded).fit(X, outcome).predict_proba(X), model.predict_proba(X))


def test_numpys_values_are_saved_and_the_programs_update_keeps_them(program, births):
    X, y = births
    parameters: dict[str, Any] = {"seed": np.int64(3), "prior_scale": np.float32(0.5), "order": np.array([1, 0])}
    Model(family="ordinal", **parameters).fit(X, y).save(FILE)
    X.assign(low=y).to_csv("data.csv", index=False)
    program("update", "data.csv", "--allow-repeat")
    loaded = Model.load(FILE)
    assert (loaded.seed, loaded.prior_scale, loaded.order, loaded.missing) == (3, 0.5, [1, 0], "error")


@pytest.mark.parametrize(
    "flags",
    [
        "-t low --ignore lwt --categorical race,ftv --ref race=3 --missing error --prior-scale 0.4",
        "-f low~.-ui+age:smoke --ignore ht --categorical race --prior t(3) --prior smoke=or(1.2,3.5)",
        "-f low~log(lwt)+I(age/2.5)+race --categorical race --offset ui --link cloglog --method sample --seed 7",
        "-f low~(`RACE`+age)^2+I(race==1&lwt>120)+(1|ftv) --categorical race,ftv --method laplace",
        "-f low~lwt+(0+race|ftv) --categorical race --method laplace",
        "-f low~I(race)*I(age)+I(`FTV`^1)+I(I(ptl)) --categorical race,ftv,ptl",
        "-f ftv~age+smoke --family ordinal --subset ftv<3",
        "-f race~age+smoke --family multinomial --ref race=2 --prior normal(0,1)",
        "-f low~lwt+smoke --strata age",
        "-f low~lwt+(1|ftv) --prior sd(ftv)=halfnormal(2)",
    ],
)
def test_a_clone_of_the_programs_model_fits_it_again(program, births, flags):
    frame = births[0].assign(low=births[1]).astype(int)
    frame.to_csv("data.csv", index=False)
    report = json.loads(program("train", "data.csv", "--json", *flags.split()))
    loaded = Model.load(FILE)
    again = clone(loaded).fit(frame.drop(columns=report["target"]), frame[report["target"]])
    assert again.log_evidence_ == pytest.approx(report["log_evidence"], abs=1e-6)
    means = {c.name: c.mean for c in again.summary().coefficients}
    assert means == pytest.approx({c["name"]: c["mean"] for c in report["coefficients"]}, abs=1e-5)
    assert loaded.missing == ("error" if "error" in flags else "drop")


def test_a_clone_of_a_model_of_counts_is_refused(program, births):
    X, y = births
    X.assign(low=y, n=2).to_csv("data.csv", index=False)
    program("train", "data.csv", "-t", "low", "--trials", "n")
    with pytest.raises(ValueError, match="Give the counts as sample_weight"):
        clone(Model.load(FILE)).fit(X, y)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("analysis/model/version-*/*.json")), ids=lambda p: p.stem
)
def test_saved_files_of_every_format_open(program, path):
    expected = json.loads(program("summary", path, "--json"))["coefficients"]
    assert {c.name: c.mean for c in Model.load(path).summary().coefficients} == {c["name"]: c["mean"] for c in expected}
