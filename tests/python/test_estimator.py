# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""The numbers, against independent ones, and scikit-learn's conventions."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.parametrize(
    "model", [Model(), Model(method="ep", missing="impute"), Model(link="probit"), Model(family="multinomial")], ids=str
)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    passed = {r["check_name"] for r in results if r["status"] == "passed"}
    assert {"check_classifiers_train", "check_sample_weight_equivalence_on_dense_data"} <= passed


def test_a_normal_prior_gives_the_textbook_posterior(arrays):
    X, y = arrays[0][:60], arrays[1][:60]
    model = Model(prior="normal(0,2)", method="laplace").fit(X, y)
    features = np.column_stack([np.ones(len(X)), X])
    w = LogisticRegression(C=4, fit_intercept=False, solver="newton-cholesky", tol=1e-12).fit(features, y).coef_[0]
    a = features @ w
    precision = np.eye(4) / 4 + features.T * (expit(a) * expit(-a)) @ features
    log_joint = np.log(expit((2 * y - 1) * a)).sum() + norm(0, 2).logpdf(w).sum()
    assert_allclose([*model.intercept_, *model.coef_[0]], w, atol=1e-5)
    assert_allclose(model.covariance_, np.linalg.inv(precision), atol=1e-5)
    assert model.log_evidence_ == pytest.approx(log_joint - np.linalg.slogdet(precision / (2 * np.pi))[1] / 2)

    sd = np.sqrt(np.sum(features * np.linalg.solve(precision, features.T).T, axis=1))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    p = expit(a[:, None] + sd[:, None] * nodes) @ weights / weights.sum()
    assert_allclose(model.predict_proba(X), np.column_stack([1 - p, p]), atol=1e-5)
    assert_allclose(model.predict_interval(X, 0.8), expit(a[:, None] + sd[:, None] * norm.ppf([0.1, 0.9])), atol=1e-5)


def test_a_flat_prior_is_maximum_likelihood_in_the_order_of_the_names(births):
    X, y = births
    model = Model(prior="flat", formula="low ~ age + race + smoke + age:smoke").fit(X, y)
    assert model.coef_names_.tolist() == ["age", "race[2]", "race[3]", "smoke", "age:smoke"]
    features = np.column_stack([np.ones(len(X)), X.age, X.race == 2, X.race == 3, X.smoke, X.age * X.smoke])
    peer = LogisticRegression(C=1e15, fit_intercept=False, solver="newton-cholesky", tol=1e-12).fit(features, y)
    assert_allclose([*model.intercept_, *model.coef_[0]], peer.coef_[0], atol=1e-5)
    information = features.T * peer.predict_proba(features).prod(axis=1) @ features
    assert_allclose(model.covariance_, np.linalg.inv(information), atol=1e-5)
    assert model.log_evidence_ is None


def test_coefficients_follow_the_columns_and_not_the_formula(births):
    X, y = births[0][["age", "lwt", "smoke"]], births[1]
    plain, model = Model().fit(X, y), Model(formula="~ smoke + lwt + age").fit(X, y)
    assert model.coef_names_.tolist() == model.feature_names_in_.tolist()
    assert_allclose(model.coef_, plain.coef_, rtol=1e-6)
    assert_allclose(model.covariance_, plain.covariance_, rtol=1e-6)
    assert [c.mean for c in model.summary().coefficients] == [*model.intercept_, *model.coef_[0]]
    crossed = Model(formula="~ smoke * age + log(lwt)").fit(X, y)
    assert crossed.coef_names_.tolist() == ["age", "log(lwt)", "smoke", "smoke:age"]


def test_draws_have_the_posteriors_moments_and_move_all_rows_together(births):
    X, y = births[0][["age", "lwt", "smoke"]], births[1]
    model = Model(formula="~ smoke + lwt + age").fit(X, y)
    draws, sds = model.draws(20_000), np.sqrt(np.diag(model.covariance_))
    assert list(draws) == ["(Intercept)", *model.coef_names_]
    assert_allclose((draws.mean() - [*model.intercept_, *model.coef_[0]]) / sds, 0, atol=0.03)
    assert_allclose((draws.cov() - model.covariance_) / np.outer(sds, sds), 0, atol=0.04)
    assert model.draws(3).equals(model.draws(3, seed=1)) and not model.draws(3).equals(model.draws(3, seed=2))

    p = model.predict_draws(X, 4000)
    assert_allclose(p.mean(axis=1), model.predict_proba(X)[:, 1], atol=0.01)
    features = np.column_stack([np.ones(len(X)), X])
    weights = np.linalg.lstsq(features, logit(p), rcond=None)[0]
    assert_allclose(expit(features @ weights), p, atol=1e-8)
    with pytest.raises(ValueError, match="n_draws must be"):
        model.draws(0)


def test_leave_one_out_is_near_that_of_refits(arrays):
    X, y = arrays[0][:150], arrays[1][:150]
    p = cross_val_predict(Model(), X, y, cv=LeaveOneOut(), method="predict_proba")[:, 1]
    loo = Model().fit(X, y).loo_
    assert loo is not None
    assert loo.elpd == pytest.approx(np.log(np.where(y, p, 1 - p)).sum(), abs=0.5)
    assert loo.brier == pytest.approx(np.mean((p - y) ** 2), abs=0.002)


def test_a_scalar_weight_counts_for_every_row(arrays):
    X, y = arrays
    twice = Model().fit(np.tile(X, (2, 1)), np.tile(y, 2))
    for weight in (2, 2.0, np.float32(2), np.array(2)):
        assert_allclose(Model().fit(X, y, sample_weight=weight).covariance_, twice.covariance_, rtol=1e-5)
    updated = Model().fit(X, y).partial_fit(X, y, sample_weight=2)
    assert "4,500" in updated.summary().text


def test_pipelines_cross_validation_and_grids(arrays, births):
    X, y = arrays
    scores = cross_val_score(Model(), X, y, scoring="neg_log_loss")
    assert_allclose(scores, cross_val_score(LogisticRegression(), X, y, scoring="neg_log_loss"), atol=0.002)
    # The default prior does not depend on the columns' units.
    assert_allclose(scores, cross_val_score(make_pipeline(StandardScaler(), Model()), X, y, scoring="neg_log_loss"))
    search = GridSearchCV(Model(), {"prior_scale": [1e-3, 1.0]}, scoring="neg_log_loss", error_score="raise")
    assert search.fit(X, y).best_params_ == {"prior_scale": 1.0}
    assert cross_val_score(Model(), *births, scoring="roc_auc").mean() > 0.6


def test_batches_add_up_to_the_whole(arrays):
    X, y = arrays
    whole, model = Model().fit(X, y), Model()
    for part in np.split(np.arange(len(y)), 3):
        model.partial_fit(X[part], y[part])
    assert_allclose(model.coef_, whole.coef_, atol=0.01)
    assert_allclose(model.covariance_, whole.covariance_, atol=5e-4)
    assert model.log_evidence_ == pytest.approx(whole.log_evidence_, abs=0.3)
    # Rows may come again, and a weight is a frequency even if the first batch had none.
    twice = pickle.loads(pickle.dumps(model)).partial_fit(np.tile(X, (2, 1)), np.tile(y, 2))
    assert_allclose(model.partial_fit(X, y, sample_weight=np.full(len(y), 2)).coef_, twice.coef_, atol=1e-7)
    assert "6,000" in model.partial_fit(X, y).summary().text


@pytest.mark.parametrize("only", ["cat", "dog"])
def test_a_first_batch_may_hold_one_class(arrays, only):
    X, y = arrays[0], np.array(["cat", "dog"])[arrays[1]]
    with pytest.raises(ValueError, match="one class"):
        Model().partial_fit(X[y == only], y[y == only])
    model = Model().partial_fit(X[y == only][:5], y[y == only][:5], classes=["dog", "cat"])
    assert set(model.predict(X[y == only][:5])) == {only}
    assert model.partial_fit(X, y).score(X, y) == pytest.approx(Model().fit(X, y).score(X, y), abs=0.02)
    with pytest.raises(ValueError, match="y holds 'cow'"):
        model.partial_fit(X[:1], ["cow"])
    with pytest.raises(ValueError, match="the model's are"):
        model.partial_fit(X, y, classes=["cat", "cow"])


def test_a_new_level_is_scored_from_the_prior_and_then_joins(births):
    X, y = births
    model = Model().partial_fit(X[X.race != 3], y[X.race != 3])
    with pytest.warns(Note, match="new levels, scored from their prior: 'race' .67 rows"):
        before = model.predict_interval(X[X.race == 3])
    with pytest.warns(Note) as told:
        model.partial_fit(X[X.race == 3], y[X.race == 3])
    assert any("new levels joined" in str(note.message) for note in told)
    assert "race[3]" in model.coef_names_
    assert np.diff(model.predict_interval(X[X.race == 3])).mean() < np.diff(before).mean() / 1.5


@pytest.mark.filterwarnings("ignore::bayeslogit.Note")
def test_the_automatic_method_samples_and_updates_may_follow():
    X = np.arange(-15.0, 15.0)[:, None]
    y = X[:, 0] >= 0
    automatic, sampled = (Model(method=method, prior_scale=20).fit(X, y) for method in ("auto", "sample"))
    assert_array_equal(automatic.coef_, sampled.coef_)
    stepwise = Model(method="auto", prior_scale=20).partial_fit(X, y)
    assert_array_equal(stepwise.coef_, sampled.coef_)
    before = stepwise.log_evidence_
    after = stepwise.partial_fit(X, y).log_evidence_
    assert before is not None and after is not None and after < before


def test_sampling_follows_the_seed_and_not_the_threads(births):
    X, y = births
    first, second = (Model(method="sample", threads=threads).fit(X, y) for threads in (1, 3))
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert not np.array_equal(first.coef_, Model(method="sample", seed=2).fit(X, y).coef_)
    assert first.log_evidence_ == pytest.approx(Model(method="ep").fit(X, y).log_evidence_, abs=0.1)


def test_a_pickle_keeps_everything(births):
    X, y = births
    model = Model(prior=["smoke=or(1.2,3.5)"], prior_scale="learn").fit(X, y.map({0: "0", 1: "1"}))
    copy = pickle.loads(pickle.dumps(model))
    assert copy.summary() == model.summary()
    assert "Leave-one-out" in repr(copy.summary())
    assert_array_equal(copy.covariance_, model.covariance_)
    assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    assert set(copy.predict(X)) == {"0", "1"}


# The releases that wrote model formats 1 and 2 made these, with their own predictions. Never regenerate them.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_pickles_of_each_release_open(births, release):
    saved = pickle.loads((Path(__file__).parent / f"pickles/{release}.pickle").read_bytes())
    assert saved.pop("unfitted")["estimator"].fit(*births).seed == 3
    for name, then in saved.items():
        X = births[0][["age", "lwt", "race", "smoke"]]
        X = X.to_numpy(float) if name == "array" else X
        model = then["estimator"]
        assert model.get_params() == Model().get_params() | then["parameters"]
        for either in (model, pickle.loads(pickle.dumps(model))):
            assert_allclose(either.predict_proba(X[:5]), then["p"], rtol=1e-6)
            assert_allclose(either.coef_, then["coef"], rtol=1e-9)
        assert len(model.bayes_factors(X, then["y"])) >= 4
        before = np.diag(model.covariance_)
        assert_allclose(np.diag(model.partial_fit(X, then["y"]).covariance_) / before, 0.6, atol=0.2)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "mcmc"}, "^method takes one of 'laplace'"),
        ({"prior_scale": float("nan")}, "^prior_scale takes a number"),
        ({"prior": 1.0}, "^prior"),
        ({"threads": 0}, "^threads takes a whole number"),
        ({"missing": None}, "^missing takes one of"),
        ({"family": "poisson"}, "family must be 'auto', 'binomial', 'ordinal' or 'multinomial'"),
        ({"order": [0, 1]}, "family must be 'ordinal' when order is given"),
        ({"family": "ordinal", "order": "low,high"}, "order must be a list"),
        ({"reference": "race=2"}, "reference must be a dict"),
        ({"strata": "pair"}, "^strata: .*no column 'pair'"),
        ({"family": "multinomial", "link": "probit"}, "^link does not go with family='multinomial'"),
        ({"prior": "t(3)", "method": "ep"}, "^method='ep' needs a normal prior.*use method='sample'"),
        ({"formula": "y ~ agee"}, "^formula: there is no column 'agee'. Did you mean 'age'"),
    ],
)
def test_a_bad_parameter_leaves_the_earlier_fit(births, parameters, message):
    X, y = births
    model = Model().fit(X, y)
    before, usual = model.predict_proba(X), model.get_params()
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(X[["age"]], y)
    assert_array_equal(model.set_params(**usual).predict_proba(X), before)
