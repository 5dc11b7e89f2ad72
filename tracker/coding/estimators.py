"""The coders and learners as scikit-learn estimators. No other module needs scikit-learn.

A coder holds a function's settings under the function's own names. A learner takes one as `coder`,
so that a grid search reaches its settings as `coder__lam`.
"""

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, sparray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tracker.coding.analysis import differences, recover_analysis
from tracker.coding.checks import as_atoms, check_choice
from tracker.coding.combined import Start, encode_combined
from tracker.coding.labelled import learn_label_consistent
from tracker.coding.lasso import Method, encode_lasso
from tracker.coding.layered import learn_layered
from tracker.coding.learning import (
    Coder,
    OnlineState,
    first_atoms,
    learn_dual,
    learn_ksvd,
    learn_online,
    typical_energy,
    unit_rows,
)
from tracker.coding.omp import encode_omp
from tracker.coding.vectors import Vector
from tracker.errors import InputError

_REALS = [np.float64, np.float32]
RandomState = int | np.random.RandomState | None


class _Transformer(TransformerMixin, BaseEstimator):
    def _signals(self, X: ArrayLike, *, reset: bool) -> Vector:
        if not reset:
            check_is_fitted(self)
        return validate_data(self, X, dtype=_REALS, reset=reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Dictionary(ClassNamePrefixFeaturesOutMixin, _Transformer):
    """Turns signals into codes over the atoms in `components_`, and back."""

    components_: Vector

    def _coder(self) -> "_Coder":
        raise NotImplementedError

    def transform(self, X: ArrayLike) -> Vector | csr_array:
        signals, coder = self._signals(X, reset=False), self._coder()
        codes = coder._function()(signals, self.components_)
        return codes if coder.sparse_output else codes.toarray()

    def inverse_transform(self, X: ArrayLike | sparray) -> Vector:
        check_is_fitted(self)
        codes = check_array(X, accept_sparse=True, dtype=_REALS)
        if codes.shape[1] != self._n_features_out:
            raise InputError(
                f"The codes have {codes.shape[1]} entries, for {self._n_features_out} atoms."
            )
        return codes @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


class _Coder(_Dictionary):
    _encode: ClassVar[Callable[..., csr_array]]

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Take `atoms` as the dictionary or, if there are none, these signals at length 1."""
        signals = self._signals(X, reset=True)
        atoms = unit_rows(signals) if self.atoms is None else self.atoms
        self.components_ = as_atoms(atoms, signals).copy()
        self._function()(signals[:0], self.components_)  # a bad setting is refused now
        return self

    def _coder(self) -> Self:
        return self

    def _function(self) -> Coder:
        settings = self.get_params()
        del settings["atoms"], settings["sparse_output"]
        return partial(type(self)._encode, **settings)


class LassoCoder(_Coder):
    """`encode_lasso` as a transformer. Codes are dense arrays unless `sparse_output`."""

    _encode = encode_lasso

    def __init__(
        self,
        atoms: ArrayLike | None = None,
        *,
        lam: float = 0.1,
        method: Method = "active-set",
        positive: bool = False,
        tolerance: float | None = None,
        max_iterations: int = 100_000,
        workers: int | None = None,
        sparse_output: bool = False,
    ) -> None:
        self.atoms, self.lam, self.method, self.positive = atoms, lam, method, positive
        self.tolerance, self.max_iterations = tolerance, max_iterations
        self.workers, self.sparse_output = workers, sparse_output


class CombinedCoder(_Coder):
    """`encode_combined` as a transformer. Codes are dense arrays unless `sparse_output`."""

    _encode = encode_combined

    def __init__(
        self,
        atoms: ArrayLike | None = None,
        *,
        lam: float = 0.1,
        gamma: float = 0.9,
        positive: bool = False,
        start: Start = "continuation",
        refit: bool = False,
        tolerance: float | None = None,
        max_iterations: int = 100_000,
        workers: int | None = None,
        sparse_output: bool = False,
    ) -> None:
        self.atoms, self.lam, self.gamma, self.positive = atoms, lam, gamma, positive
        self.start, self.refit = start, refit
        self.tolerance, self.max_iterations = tolerance, max_iterations
        self.workers, self.sparse_output = workers, sparse_output


class OmpCoder(_Coder):
    """`encode_omp` as a transformer. Codes are dense arrays unless `sparse_output`.

    With neither limit, `n_nonzero` is a tenth of a signal's length, as in scikit-learn.
    """

    @staticmethod
    def _encode(signals: Vector, atoms: Vector, **settings: Any) -> csr_array:
        if settings["n_nonzero"] is None and settings["max_error"] is None:
            settings["n_nonzero"] = min(max(signals.shape[1] // 10, 1), len(atoms))
        return encode_omp(signals, atoms, **settings)

    def __init__(
        self,
        atoms: ArrayLike | None = None,
        *,
        n_nonzero: int | None = None,
        max_error: float | None = None,
        order_recursive: bool = True,
        workers: int | None = None,
        sparse_output: bool = False,
    ) -> None:
        self.atoms, self.n_nonzero, self.max_error = atoms, n_nonzero, max_error
        self.order_recursive = order_recursive
        self.workers, self.sparse_output = workers, sparse_output


class _Learner(_Dictionary):
    _positive_codes: ClassVar[bool] = False  # of the default coder

    def set_params(self, **params: Any) -> Self:
        """A setting such as `coder__lam` reaches the default coder too."""
        if any(key.startswith("coder__") for key in params):
            coder = params.get("coder", self.coder)
            params["coder"] = self._default_coder() if coder is None else coder
        return super().set_params(**params)

    def _default_coder(self) -> LassoCoder:
        """Its `lam` is left open until there are signals to scale it to."""
        return LassoCoder(positive=self._positive_codes).set_params(lam=None)

    def _choose_coder(self, signals: Vector) -> Coder:
        if not isinstance(self.coder, _Coder | None):
            raise InputError(
                f"coder must be a LassoCoder, CombinedCoder or OmpCoder, not {self.coder!r}."
            )
        self.coder_ = self._default_coder() if self.coder is None else clone(self.coder)
        if isinstance(self.coder_, LassoCoder) and self.coder_.lam is None:
            self.coder_.lam = 0.1 * typical_energy(signals) ** 0.5
        return self.coder_._function()

    def _coder(self) -> _Coder:
        return self.coder_

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)  # so that it gives what the function's `seed` gives
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the mean squared length of what the codes leave of the signals."""
        signals = self._signals(X, reset=False)
        residuals = signals - self.coder_._function()(signals, self.components_) @ self.components_
        return -float((residuals**2).sum(axis=1).mean())


class DictionaryLearner(_Learner):
    """`learn_online`, `learn_ksvd` or `learn_dual`, by `method`. The atoms are `components_`.

    `coder` serves both `fit` and `transform`, and its own `atoms` are unused. The default is the
    lasso, with `lam` a tenth of a typical signal's length.
    """

    def __init__(
        self,
        atoms: int | ArrayLike = 100,
        coder: _Coder | None = None,
        *,
        method: str = "online",
        rounds: int = 10,
        batch_size: int = 512,
        positive: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.atoms, self.coder, self.method, self.rounds = atoms, coder, method, rounds
        self.batch_size, self.positive, self.random_state = batch_size, positive, random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        online = partial(learn_online, batch_size=self.batch_size)
        learners: dict[str, Any] = {"online": online, "ksvd": learn_ksvd, "dual": learn_dual}
        check_choice(self.method, "method", tuple(learners))
        signals = self._signals(X, reset=True)
        self.components_ = learners[self.method](
            signals,
            self.atoms,
            self._choose_coder(signals),
            rounds=self.rounds,
            positive=self.positive,
            seed=self._seed(),
        )
        self._online: OnlineState | None = None
        return self

    @available_if(lambda self: self.method == "online")
    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from one more batch. After `fit`, it starts from the atoms which that found."""
        fitted = hasattr(self, "components_")
        signals = self._signals(X, reset=not fitted)
        coder = self.coder_._function() if fitted else self._choose_coder(signals)
        online = getattr(self, "_online", None)
        if online is None:
            start = self.components_ if fitted else self.atoms
            atoms = first_atoms(signals, start, self.positive, self._seed())
            online = OnlineState(atoms, self.positive)
        online.update(signals.astype(online.atoms.dtype, copy=False), coder)
        self._online, self.components_ = online, online.atoms.copy()
        return self


class LayeredLearner(_Learner):
    """`learn_layered`. The atoms, `components_`, are `mixtures_ @ base_`."""

    def __init__(
        self,
        atoms: int | ArrayLike = 100,
        coder: _Coder | None = None,
        *,
        base_atoms: int = 25,
        parts: int = 3,
        rounds: int = 20,
        random_state: RandomState = 0,
    ) -> None:
        self.atoms, self.coder, self.base_atoms, self.parts = atoms, coder, base_atoms, parts
        self.rounds, self.random_state = rounds, random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        signals = self._signals(X, reset=True)
        layers = learn_layered(
            signals,
            self.atoms,
            self._choose_coder(signals),
            base_atoms=self.base_atoms,
            parts=self.parts,
            rounds=self.rounds,
            seed=self._seed(),
        )
        self.base_, self.mixtures_, self.components_ = layers.base, layers.mixtures, layers.atoms
        return self


class LabelConsistentClassifier(ClassifierMixin, _Learner):
    """`learn_label_consistent`. It predicts labels, and transforms signals into codes.

    The default `coder` is `DictionaryLearner`'s but `positive`, since scores that are linear in the
    codes cannot count an atom for its class under both signs.
    """

    _positive_codes = True

    def __init__(
        self,
        atoms: int = 100,
        coder: _Coder | None = None,
        *,
        consistency: float = 1.0,
        ridge: float = 0.01,
        rounds: int = 10,
        positive: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.atoms, self.coder, self.consistency, self.ridge = atoms, coder, consistency, ridge
        self.rounds, self.positive, self.random_state = rounds, positive, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        signals, labels = validate_data(self, X, y, dtype=_REALS)
        check_classification_targets(labels)
        self.classifier_ = learn_label_consistent(
            signals,
            labels,
            self.atoms,
            self._choose_coder(signals),
            consistency=self.consistency,
            ridge=self.ridge,
            rounds=self.rounds,
            positive=self.positive,
            seed=self._seed(),
        )
        self.components_, self.classes_ = self.classifier_.atoms, self.classifier_.classes
        return self

    def decision_function(self, X: ArrayLike) -> Vector:
        """A score for each class; with two classes, the second's lead."""
        signals = self._signals(X, reset=False)
        scores = self.classifier_.scores(signals)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray:
        signals = self._signals(X, reset=False)
        return self.classifier_.predict(signals)


class AnalysisDenoiser(OneToOneFeatureMixin, _Transformer):
    """`recover_analysis` as a transformer; by default, total variation along each signal."""

    def __init__(
        self,
        operator: ArrayLike | sparray | None = None,
        *,
        lam: float = 0.1,
        group: int = 1,
        tolerance: float = 1e-4,
        max_iterations: int = 100_000,
        workers: int | None = None,
    ) -> None:
        self.operator, self.lam, self.group = operator, lam, group
        self.tolerance, self.max_iterations, self.workers = tolerance, max_iterations, workers

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._recover(self._signals(X, reset=True)[:0])  # a bad setting is refused now
        return self

    def transform(self, X: ArrayLike) -> Vector:
        return self._recover(self._signals(X, reset=False))

    def _recover(self, signals: Vector) -> Vector:
        settings = self.get_params()
        if self.operator is None:
            settings["operator"] = differences(signals.shape[1])
        return recover_analysis(signals, **settings)
