"""Sparse coding and dictionary learning. Rows are signals and atoms, as in scikit-learn.

codes = encode_combined(signals, atoms, lam=0.05, gamma=0.9)
approximation = codes @ atoms

Each name is imported when it is first used, so that the trackers load only their own kernels.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracker.coding.analysis import differences, recover_analysis
    from tracker.coding.batch import ConvergenceWarning
    from tracker.coding.combined import encode_combined
    from tracker.coding.labelled import CodeClassifier, fit_classifier, learn_label_consistent
    from tracker.coding.lasso import encode_lasso
    from tracker.coding.layered import Layers, learn_layered
    from tracker.coding.learning import learn_dual, learn_ksvd, learn_online
    from tracker.coding.omp import encode_omp
    from tracker.coding.priors import Priors

__all__ = [
    "CodeClassifier",
    "ConvergenceWarning",
    "Layers",
    "Priors",
    "differences",
    "encode_combined",
    "encode_lasso",
    "encode_omp",
    "fit_classifier",
    "learn_dual",
    "learn_ksvd",
    "learn_label_consistent",
    "learn_layered",
    "learn_online",
    "recover_analysis",
]

_MODULES = {
    "CodeClassifier": "labelled",
    "ConvergenceWarning": "batch",
    "Layers": "layered",
    "Priors": "priors",
    "differences": "analysis",
    "encode_combined": "combined",
    "encode_lasso": "lasso",
    "encode_omp": "omp",
    "fit_classifier": "labelled",
    "learn_dual": "learning",
    "learn_ksvd": "learning",
    "learn_label_consistent": "labelled",
    "learn_layered": "layered",
    "learn_online": "learning",
    "recover_analysis": "analysis",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
