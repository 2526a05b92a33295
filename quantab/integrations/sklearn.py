"""A scikit-learn classifier over an EventClassifier or any of quantab's numeric models."""

import copy
from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from quantab import _core
from quantab.integrations._common import fresh_copy, missing_extra, takes_fields
from quantab.integrations._weights import weight_shown_if

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import unique_labels
    from sklearn.utils.validation import check_consistent_length, check_is_fitted
except ModuleNotFoundError as error:
    raise missing_extra(error, "sklearn") from error

from quantab.integrations import _sklearn_inputs as inputs

__all__ = ["QuantabClassifier"]

_PREFIX = "model__"


def _takes_weights(classifier: Any, _: type) -> bool:
    return classifier is None or takes_fields(getattr(classifier, "model", None))


class QuantabClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains a copy of `model` (by default an `AutoClassifier`) on the rows in their order.

    The copy is `model_`. NaN is a missing feature. The model's own parameters can be set and searched
    as `model__rate` and so on. An `EventClassifier` also takes strings, sparse matrices and `sample_weight`.

    >>> classifier = QuantabClassifier(_core.NearestMean()).fit([[10], [50]], ["fast", "slow"])
    >>> classifier.predict([[41.5]]).tolist()
    ['slow']
    """

    model_: _core.Model
    classes_: NDArray[Any]
    # Defaults, since older pickles have neither.
    _counts: Mapping[Any, int] = Counter()  # of each label, to answer a row in which a numeric model finds nothing
    _began_sparse = False

    def __init__(self, model: _core.Model | None = None) -> None:
        self.model = model

    @weight_shown_if(_takes_weights)
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Start afresh and learn the rows in order. A numeric model refuses any weight but 1."""
        # If these rows are refused, the old model must not answer for their columns.
        for name in "model_", "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
        return self.partial_fit(X, y) if sample_weight is None else self.partial_fit(X, y, sample_weight=sample_weight)

    @weight_shown_if(_takes_weights)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. `classes` gives labels their column in `predict_proba` early; others may still appear."""
        first = not self.__sklearn_is_fitted__()
        model = fresh_copy(self.model) if first else self.model_
        began_sparse = hasattr(X, "tocsr") if first else self._began_sparse
        rows, y = self._read(model, X, first, began_sparse), inputs.as_labels(self, y)
        check_consistent_length(X, y)
        known = unique_labels(y, *([] if first else [self.classes_]), *([] if classes is None else [classes]))
        if classes is not None and not np.isin(y, classes).all():
            raise ValueError(f"y has labels that are not in classes: {_core.brief(np.setdiff1d(y, classes).tolist())}")
        weights = inputs.as_weights(model, sample_weight, len(y))
        if first and weights is not None and not weights.any():
            raise ValueError("sample_weight is zero for every row, so there is nothing to learn")
        if takes_fields(model):
            model.update_many(rows, y, weights=weights)
        else:
            _learn_numbers(model, rows, y)
        self._counts = Counter({} if first else self._counts) + Counter(y.tolist())
        self.model_, self.classes_, self._began_sparse = model, known, began_sparse
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        rows = self._rows(X)
        if takes_fields(self.model_):
            return np.array(self.model_.classify_many(rows), self.classes_.dtype)
        answered = self._answerable(rows)
        guesses = self.classes_[np.full(len(rows), self._rates().argmax())]
        guesses[answered] = _on_rows(self.model_.classify_many, rows, answered)
        return guesses

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        rows = self._rows(X)
        if takes_fields(self.model_):
            return self._probabilities(inputs.each_event(rows))
        answered = self._answerable(rows)
        probabilities = np.tile(self._rates(), (len(rows), 1))
        probabilities[answered] = self._probabilities(rows[answered])
        return probabilities

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        return params | _inner_parameters(self.model, _PREFIX) if deep else params

    def set_params(self, **params: Any) -> Self:
        inner = {name.removeprefix(_PREFIX): params.pop(name) for name in list(params) if name.startswith(_PREFIX)}
        if inner:
            params["model"] = _with_parameters(fresh_copy(params.get("model", self.model)), inner)
        super().set_params(**params)
        return self

    def get_metadata_routing(self) -> Any:
        """A numeric model declines weights unless it is told otherwise, so they can be routed to other steps."""
        routing = copy.deepcopy(super().get_metadata_routing())
        for method in () if takes_fields(self.model) else (routing.fit, routing.partial_fit):
            if method.requests.get("sample_weight", False) is None:
                method.add_request(param="sample_weight", alias=False)
        return routing

    def _read(self, model: _core.Model, X: Any, first: bool, began_sparse: bool) -> Any:
        if takes_fields(model):
            return inputs.as_fields(self, model, X, first, began_sparse)
        return inputs.as_numbers(self, X, first)

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._read(self.model_, X, False, self._began_sparse)

    def _answerable(self, rows: NDArray[Any]) -> NDArray[np.bool_]:
        return _have_a_number(rows) & bool(self.model_.classes)

    def _rates(self) -> NDArray[np.float64]:
        counts = self._counts or dict.fromkeys(self.model_.classes, 1)
        total = sum(counts.values())
        return np.array([counts.get(label, 0) / total for label in self.classes_.tolist()])

    def _probabilities(self, events: Any) -> NDArray[np.float64]:
        labels = self.classes_.tolist()
        found = (odds.get(label, 0.0) for odds in map(self.model_.probabilities, events) for label in labels)
        return np.fromiter(found, np.float64).reshape(-1, len(labels))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        given = tags.input_tags
        given.allow_nan = True
        given.string = given.categorical = given.sparse = given.dict = takes_fields(self.model)
        return tags


def _have_a_number(rows: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((rows == rows).any(axis=1))


def _learn_numbers(model: _core.Model, rows: NDArray[Any], y: NDArray[Any]) -> None:
    present = _have_a_number(rows)
    _on_rows(lambda chosen: model.update_many(chosen, y[present]), rows, present)


def _on_rows(call: Any, rows: NDArray[Any], chosen: NDArray[np.bool_]) -> Any:
    """Call with the chosen rows. A refusal counts rows as the user does."""
    try:
        return call(rows if chosen.all() else rows[chosen])
    except ValueError as error:
        parts = vars(error)
        if parts.get("row") is None or chosen.all():
            raise
        row = int(np.flatnonzero(chosen)[parts["row"]])
        raise _core.in_row(_core.with_subject(error, parts["subject"]), row) from None


def _inner_parameters(model: object, prefix: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in model._parameters().items() if isinstance(model, _core.Model) else ():
        found |= {prefix + name: value} | _inner_parameters(value, f"{prefix}{name}__")
    return found


def _with_parameters(model: object, changes: dict[str, Any]) -> _core.Model:
    """A model's parameters never change, so make another. `base__rate` is the rate of its base."""
    parameters = model._parameters() if isinstance(model, _core.Model) else {}
    if unknown := [name for name in changes if name.partition("__")[0] not in parameters]:
        hint = "; the default has none, so set a model in its place too" if model is None else ""
        raise ValueError(f"Invalid parameters {sorted(unknown)} for {model!r}{hint}")
    for name in parameters:
        parameters[name] = changes.get(name, parameters[name])
        if inner := {key.partition("__")[2]: value for key, value in changes.items() if key.startswith(f"{name}__")}:
            parameters[name] = _with_parameters(parameters[name], inner)
    assert isinstance(model, _core.Model)
    return type(model)(**parameters)
