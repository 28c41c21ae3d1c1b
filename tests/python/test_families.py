# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""Other outcomes and links, against independent fits."""

import pickle

import numpy as np
import pandas as pd
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import Note
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

GRADES = ["low", "middle", "high"]
LINKS = {"logit": expit, "probit": norm.cdf, "cloglog": lambda a: -np.expm1(-np.exp(a))}


@pytest.fixture
def graded():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(900, 2))
    return X, np.digitize(X @ [1, -0.5] + rng.logistic(size=len(X)), [-1, 1])


def maximum(log_likelihood, start):
    return minimize(lambda w: -log_likelihood(w), start, method="BFGS", jac="3-point", tol=1e-7).x


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_a_link_under_a_flat_prior_is_maximum_likelihood(graded, link):
    X, y = graded[0], graded[1] > 1
    model = Model(link=link, prior="flat").fit(X, y)
    w = maximum(lambda w: np.log(np.abs(LINKS[link](w[0] + X @ w[1:]) - ~y).clip(1e-300)).sum(), np.zeros(3))
    assert_allclose([*model.intercept_, *model.coef_[0]], w, atol=1e-4)
    assert_allclose(model.predict_proba(X)[:, 1], LINKS[link](w[0] + X @ w[1:]), atol=0.01)


@pytest.mark.parametrize("link", LINKS)
def test_grades_keep_their_order_while_the_classes_are_sorted(graded, link):
    X, grade = graded
    y = np.array(GRADES)[grade]

    def probabilities(w):
        return np.diff(LINKS[link](w[:2] - (X @ w[2:])[:, None]), prepend=0, append=1)

    w = maximum(lambda w: np.log(np.maximum(probabilities(w)[np.arange(len(y)), grade], 1e-300)).sum(), [-1, 1, 0, 0])
    model = Model(family="ordinal", order=GRADES, link=link, prior="flat").fit(X, y)
    assert model.thresholds_ is not None
    assert_allclose([*model.thresholds_, *model.coef_[0]], w, atol=1e-4)
    assert_array_equal(model.grades_, GRADES)
    assert model.classes_.tolist() == ["high", "low", "middle"]
    assert_allclose(model.predict_proba(X), probabilities(w)[:, [2, 0, 1]], atol=0.01)
    assert_allclose(np.sqrt(np.diag(model.covariance_)), [c.sd for c in model.summary().coefficients])


def test_where_the_order_of_the_grades_comes_from(graded):
    X, grade = graded
    y, expected = np.array(GRADES)[grade], Model(family="ordinal", order=[0, 1, 2]).fit(X, grade).coef_
    with pytest.warns(Note, match="no row used has 'y' = 'extreme'"):
        model = Model(family="ordinal").fit(X, pd.Categorical(y, [*GRADES, "extreme"], ordered=True))
    assert_allclose(model.coef_, expected)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.predict_interval(X).shape == (900, 3, 2)
    assert_allclose(Model(family="ordinal", order=[2, 1, 0]).fit(X, grade.astype(float)).coef_, -expected, atol=1e-6)
    for unordered in (y, pd.Categorical(y)):
        with pytest.raises(ValueError, match=r"order is not known.*order=\["):
            Model(family="ordinal").fit(X, unordered)
    with pytest.raises(ValueError, match="y holds 'high', which is not in order="):
        Model(family="ordinal", order=["low", "middle", "High"]).fit(X, y)


def test_more_than_two_classes_are_multinomial(graded):
    X, y = graded[0], np.array([10, 9, -1])[graded[1]]
    peer = LogisticRegression(C=1e12, tol=1e-10, max_iter=1000).fit(X, y)
    for reference, row in ((None, 0), ({"y": 10}, 2)):
        model = Model(prior="flat", reference=reference).fit(X, y)
        assert_array_equal(model.classes_, peer.classes_)
        assert_allclose(model.coef_, peer.coef_ - peer.coef_[row], atol=1e-4)
        assert_allclose(model.intercept_, peer.intercept_ - peer.intercept_[row], atol=1e-4)
        assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=0.01)
        sds = np.sqrt(np.diag(model.covariance_))
        assert_allclose(np.delete(sds.reshape(3, 3), row, axis=0).ravel(), [c.sd for c in model.summary().coefficients])
    model = Model().fit(X, y.astype(str))  # which sort otherwise than numbers
    p, interval = model.predict_proba(X), model.predict_interval(X)
    assert_allclose(p, softmax(X @ model.coef_.T + model.intercept_, axis=1), atol=0.01)
    assert log_loss(y.astype(str), p) == pytest.approx(log_loss(y, peer.predict_proba(X)), abs=0.002)
    assert ((interval[..., 0] < p) & (p < interval[..., 1])).all()
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), p)
    ours, theirs = (cross_val_score(each, X, y, scoring="roc_auc_ovr") for each in (Model(), peer))
    assert_allclose(ours, theirs, atol=0.003)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_two_classes_give_the_binary_fit(graded, family):
    X, y = graded[0], np.where(graded[1] > 0, "control", "case")
    model = Model(family=family, prior="flat", order=["case", "control"] if family == "ordinal" else None)
    binary = Model(prior="flat").fit(X, y)
    assert_allclose(model.fit(X, y).coef_[-1], binary.coef_[0], atol=1e-5)
    assert_allclose(model.predict_proba(X), binary.predict_proba(X), atol=0.002)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_batches_and_a_class_without_weight(graded, family):
    X, y = graded[0], graded[1] + 1
    model = Model(family=family).partial_fit(X[:450], y[:450]).partial_fit(X[450:], y[450:])
    assert_allclose(model.coef_, Model(family=family).fit(X, y).coef_, atol=0.02)
    with pytest.raises(ValueError, match=r"must hold every class, and it lacks \[2\]"):
        Model(family=family).partial_fit(X[y != 2], y[y != 2], classes=[1, 2, 3])
    assert_allclose(model.predict_draws(X[:20], 4001).mean(axis=1), model.predict_proba(X[:20]), atol=0.005)
    p = Model(family=family).fit(X, y, sample_weight=y != 1).predict_proba(X)
    assert_array_equal(p[:, 0], 0)
    assert_allclose(p[:, 1:], Model(family=family).fit(X[y != 1], y[y != 1]).predict_proba(X), atol=1e-6)


def test_a_binomial_model_refuses_three_classes(graded):
    for model in (Model(family="binomial"), Model(method="ep"), Model(link="probit")):
        with pytest.raises(ValueError, match="Only binary classification.*y has 3 classes"):
            model.fit(*graded)


def test_matched_sets_maximise_the_conditional_likelihood(infert):
    X, y = infert
    features = X[["spontaneous", "induced"]].to_numpy()

    def shares(w):
        odds = pd.Series(np.exp(features @ w))
        return odds / odds.groupby(X.stratum).transform("sum")

    w = maximum(lambda w: np.log(shares(w)[y == 1]).sum(), np.zeros(2))
    model = Model(strata="stratum", prior="flat").fit(X, y)
    assert model.coef_names_.tolist() == ["spontaneous", "induced"]
    assert_allclose([*model.intercept_, *model.coef_[0]], [0, *w], atol=1e-4)
    assert_allclose(np.sqrt(np.diag(model.covariance_)), [0, *(c.sd for c in model.summary().coefficients)])
    p = pd.Series(model.predict_proba(X)[:, 1])  # the file does not keep a set's rows together
    assert_allclose(p.groupby(X.stratum).sum(), 1)
    assert_allclose(p, shares(w), atol=0.03)
    remarks = model.remarks(X.assign(induced=X.induced.mask(X.index == 0)))
    assert set(remarks.row) == set(X.index[X.stratum == X.stratum[0]])
    assert set(remarks.remark) == {"missing", "incomplete"}
    with pytest.raises(ValueError, match="cannot be had from matched sets"):
        model.effects(X)


def test_the_order_needs_only_the_grades_that_a_subset_keeps(graded):
    X, grade = graded
    y, kept = np.array(GRADES)[grade], grade < 2
    model = Model(family="ordinal", order=GRADES[:2], subset="y != 'high'").fit(X, y)
    assert_allclose(model.coef_, Model(family="ordinal", order=GRADES[:2]).fit(X[kept], y[kept]).coef_)
    assert not model.predict_proba(X)[:, model.classes_ == "high"].any()
    with pytest.raises(ValueError, match="'high'.*order"):
        model.set_params(subset="x0 > 0").fit(X, y)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_weights_must_leave_two_classes(graded, family):
    X, grade = graded
    with pytest.raises(ValueError, match="Only one class of y has a sample_weight"):
        Model(family=family).fit(X, grade, grade == 1)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_a_code_among_the_classes_is_refused_unless_it_is_declared(graded, family):
    X, y = graded[0], np.where(np.arange(900) % 20 == 0, 99, graded[1] + 1)
    with pytest.raises(ValueError, match="y holds 99"):
        Model(family=family).fit(X, y)
    declared = pd.Series(pd.Categorical(y, ordered=True))
    assert_array_equal(Model(family=family, method="laplace").fit(X, declared).classes_, [1, 2, 3, 99])


def test_two_columns_may_name_the_matched_sets(infert):
    X, y = infert
    X = X.assign(
        ward=X["stratum"] // 10,
        bed=X["stratum"] % 10,
        notes=[[]] * len(X),
        seen=pd.Timestamp(2020, 1, 1),
    )
    one = Model(formula="~ induced", strata="stratum", method="laplace").fit(X, y)
    for two in (
        Model(formula="~ induced", strata="ward,bed", method="laplace").fit(X, y),
        Model(formula="~ induced + strata(ward, bed)", method="laplace").fit(X, y),
    ):
        assert_allclose(two.coef_, one.coef_)
        assert_allclose(two.predict_proba(X), one.predict_proba(X))
    with pytest.raises(ValueError, match="divides them into 83 sets"):
        Model(formula="~ induced", strata="bed").fit(X.drop(columns="stratum"), y)
