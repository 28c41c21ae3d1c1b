"""Bayesian logistic regression, as a scikit-learn estimator."""

from . import _core
from ._door import Answer
from ._estimator import BayesianLogisticRegression, compare_models
from ._messages import Note
from ._summary import Summary

__all__ = ["Answer", "BayesianLogisticRegression", "Note", "Summary", "compare_models"]
__version__: str = _core.version
