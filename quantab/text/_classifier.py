"""Each text becomes one score, which a scalar model classifies (section 8.2 of the paper)."""

import contextlib
import copy
import os
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np

from quantab import _core
from quantab._parts.inputs import arrays
from quantab.snapshot._kinds import kind
from quantab.text import _corpus, _rarity, _tokenizing, _weighting, _words
from quantab.text._corpus import Fit, Wording
from quantab.text._tokenizing import MissingTokenizer, Tokenizer

_Duration = float | timedelta | np.timedelta64

_MAX_COUNT = 1_000_000
_GROWTH = 4  # a refit is due when the new labels of a class are a quarter of those that the weights know
_SMALLEST_SHARE = 256  # time alone brings no refit for less than this part of the history, which bounds a label's cost


@kind("TextClassifier")
class TextClassifier(_core.TextBase):
    """Sorts texts into two classes by a weighted sum of their words, which a copy of the scalar `model` classifies.

    `weighting` is "ridge", "keywords" (1 or -1) or "weighted" (the signed information gain). It weighs the `max_words`
    words of highest gain, or the given `keywords`, from the newest `history` labelled texts. A text counts half as much
    after each `half_life` labels, and after each `half_life_time` of stream time. The weights are refitted every
    `refit_time` of stream time, or every `refit_count` labels where there are no times, and more often at first.
    Without `auto_refit`, only `refit()` changes them.

    >>> model = TextClassifier()
    >>> model.update_many(["Flood warning!", "Lunch was nice", "flood in town", "a nice day"], ["crisis", "other"] * 2)
    >>> model.classify("The FLOOD is rising"), model.top_words(1)["other"][0][0]
    ('crisis', 'nice')
    """

    # With slots, setting `auto_refit` or another parameter fails, instead of doing nothing.
    __slots__ = (
        "__weakref__", "_auto_refit", "_code", "_due", "_fit", "_half_life", "_half_life_time", "_history",
        "_keyword_set", "_keywords", "_max_words", "_penalty", "_refit_count", "_refit_time", "_refitting_pid",
        "_weighting",
    )  # fmt: skip

    def __init__(
        self,
        model: _core.Model | None = None,
        *,
        weighting: Literal["ridge", "keywords", "weighted"] = "ridge",
        keywords: Iterable[str] | None = None,
        tokenizer: Tokenizer | None = None,
        max_words: int | None = None,
        penalty: float = 4.0,
        history: int = 5000,
        half_life: int | None = 2000,
        half_life_time: _Duration | None = None,
        refit_time: _Duration = 1800.0,
        refit_count: int = 100,
        auto_refit: bool = True,
    ) -> None:
        if model is not None and not isinstance(model, _core.Model):
            raise TypeError(
                f"model must be one of quantab's numeric models, like AntiBayes(), got {_core.brief(model)}"
            )
        # Scores are noisy, so half the usual rate; less would be slow to follow the first weights.
        super().__init__(_core.AntiBayes(rate=0.1) if model is None else copy.copy(model), 2)
        self._weighting = _weighting.WEIGHTINGS[_core.as_choice(weighting, "weighting", _weighting.WEIGHTINGS)]
        self._code: Tokenizer | None = None if tokenizer is None else _tokenizing.checked(tokenizer)
        self._keywords = None if keywords is None else _tokenizing.keyword_list(keywords)
        self._keyword_set = frozenset(_tokenizing.words_in_keywords(self._code, self._keywords or []))
        if max_words is None:
            max_words = 100 if weighting == "keywords" else 1000
        self._max_words = _core.as_count(max_words, "max_words", 1, _MAX_COUNT)
        self._penalty = _core.as_double(penalty, "penalty")
        if not 1e-6 <= self._penalty <= 1e6:
            raise ValueError(f"penalty must be from 1e-6 to 1e6, got {penalty}")
        self._history = _corpus.make_history(_core.as_count(history, "history", 2, _MAX_COUNT))
        self._half_life = None if half_life is None else _core.as_count(half_life, "half_life", 1, _MAX_COUNT)
        self._half_life_time = None if half_life_time is None else _duration(half_life_time, "half_life_time")
        self._refit_time = _duration(refit_time, "refit_time")
        self._refit_count = _core.as_count(refit_count, "refit_count", 1, _MAX_COUNT)
        self._auto_refit = _core.as_flag(auto_refit, "auto_refit")
        self._fit = Fit()
        self._due = False
        self._refitting_pid: int | None = None  # not a flag, since a forked child lacks the thread that would clear it
        _words.word_pattern()  # built here, so that no classify waits for it

    def update(
        self, x: str, label: Any, time: float | datetime | np.datetime64 | None = None, *, weight: float = 1.0
    ) -> None:
        """Learn that the text x belongs to the class `label`."""
        self._check_weight(weight)
        self._learn(self._read_at(x, time), _core.plain(label, "label"))

    def classify(self, x: str) -> Any:
        """Give the class of the text x, or None before the first label. Changes nothing."""
        words = _tokenizing.split(self._code, x)
        with self._lock:
            return self._scalar.classify(self._score((words,)))

    def probabilities(self, x: str) -> dict[Any, float]:
        """Give a dict of every class seen and its probability, as the scalar model has it. Changes nothing."""
        wording = self._read(x, None)
        with self._lock:
            return self._scalar.probabilities(self._score(wording))

    def score(self, x: str) -> float:
        """Give the weighted sum that the scalar model would get. The higher, the more like the first of `classes`."""
        wording = self._read(x, None)
        with self._lock:
            return self._score(wording)

    def update_many(self, X: Iterable[str], labels: Iterable[Any], *, weights: Any = None) -> None:
        """Learn texts in order, as `update` would. If one is refused, none is learned."""
        wordings = self._read_many(X, None)
        codes, values = _core.encode(labels, "labels", 2)
        if len(codes) != len(wordings):
            raise ValueError(f"X has {len(wordings):,} rows, but labels has {len(codes):,}")
        _core.checked_weights(self, weights, len(wordings))
        if not wordings:
            return
        with self._all_or_nothing(), self._scalar_transaction():
            for row, (wording, code) in enumerate(zip(wordings, codes.tolist(), strict=True)):
                try:
                    self._learn(wording, values[code])
                except ValueError as error:
                    raise _core.in_row(error, row) from None

    def classify_many(self, X: Iterable[str]) -> list[Any]:
        """Give a list of each text's class. Changes nothing."""
        wordings = self._read_many(X, None)
        with self._lock:
            return self._scalar.classify_many([self._score(wording) for wording in wordings])

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels learned, in the order of their first appearance."""
        return self._scalar.classes

    def drop_class(self, label: Any) -> None:
        """Forget a class and its texts. A KeyError if there is none."""
        with self._lock:
            before = self.classes
            self._scalar.drop_class(label)
            kept = [k for k, name in enumerate(before) if name in self.classes]
            examples = [(words, 0, *time) for words, k, *time in self._history.examples() if k in kept]
            self._history = _corpus.make_history(self._history.capacity, examples, (len(examples), 0))
            self._adopt(Fit())
            self._due = False

    @property
    def model(self) -> Any:
        """A copy of the scalar model as it is now."""
        return copy.copy(self._scalar)

    @property
    def tokenizer(self) -> Tokenizer | None:
        """The user's own tokenizer, if any. A snapshot holds no code, so set it again after loading one."""
        return self._code

    @tokenizer.setter
    def tokenizer(self, tokenizer: Tokenizer) -> None:
        if self._code is None:
            raise ValueError("this model was made with the default tokenizer; make a new model to use another")
        self._code = _tokenizing.checked(tokenizer)

    def top_words(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """Give each class the n words that favour it most, with the size of their weights, heaviest first."""
        n = _core.as_count(n, "n", 0, _MAX_COUNT)
        with self._lock:
            weights, classes = self._fit.weights, self.classes
        ranked = sorted(weights.items(), key=lambda item: -abs(item[1]))
        return {
            label: [(word, sign * weight) for word, weight in ranked if sign * weight > 0][:n]
            for label, sign in zip(classes, (1, -1), strict=False)
        }

    @property
    def refit_due(self) -> bool:
        """Whether enough labels or stream time have gone by since the weights were fitted."""
        with self._lock:
            return self._due

    def refit(self) -> None:
        """Fit the weights to the labels so far. Meanwhile, other threads go on classifying with the old weights."""
        with self._lock:
            history, learned = self._history, self._history.learned
            fresh = sum(learned) - sum(self._fit.learned)
            if not fresh:
                return
            vocabulary, texts, classes, times = self._history.tabulate()
        now = _corpus.present(times, fresh, self._refit_time)
        weights, intercept = _weighting.weigh(
            vocabulary,
            texts,
            classes == 0,
            _corpus.fade(classes, times, now, self._half_life, self._half_life_time),
            weighting=self._weighting,
            keywords=self._keyword_set,
            max_words=self._max_words,
            penalty=self._penalty,
        )
        bar = None
        if isinstance(self._scalar, _core.AntiBayes):
            bar = _rarity.bar_for(classes, lambda: intercept + _weighting.sums(vocabulary, texts, weights))
        fit = Fit(weights, intercept, learned, tuple(np.bincount(classes, minlength=2).tolist()), now, bar)
        with self._lock:
            # Another thread may have overtaken this one, or dropped a class.
            if sum(fit.learned) > sum(self._fit.learned) and history is self._history:
                self._adopt(fit)
                self._due = self._is_stale()

    def _adopt(self, fit: Fit) -> None:
        self._fit = fit
        if isinstance(self._scalar, _core.AntiBayes):
            self._scalar._set_bar(fit.bar)

    def _is_stale(self) -> bool:
        fit, history = self._fit, self._history
        first, second = history.learned[0] - fit.learned[0], history.learned[1] - fit.learned[1]
        if (first and _GROWTH * first >= fit.held[0]) or (second and _GROWTH * second >= fit.held[1]):
            return True
        if fit.time is None or (time := history.last_time) is None:
            return first + second >= self._refit_count
        return time >= fit.time + self._refit_time and _SMALLEST_SHARE * (first + second) >= len(history)

    def _learn(self, wording: Wording, label: Any) -> None:
        with self._lock:
            self._scalar.update(self._score(wording), label)
            self._absorb(wording, self._scalar.classes.index(label))
        self._tend()

    # The steps that Stream and evaluate call; see _parts/text/text_input.pxi.

    def _read(self, x: str, time: float | None) -> Wording:
        words = tuple(dict.fromkeys(_tokenizing.split(self._code, x)))
        # In whole microseconds, a datetime is the same whether it came alone or in an array.
        return (words,) if time is None else (words, round(time, 6))

    def _read_many(self, X: Any, times: list[float] | None) -> list[Wording]:
        texts: Any = arrays.as_column(X, "X")
        if times is not None and len(times) != len(texts):
            raise ValueError(f"X has {len(texts):,} rows, but times has {len(times):,}")
        if arrays.library_of(X):  # a data frame reads an empty cell as null
            texts = ["" if text is None or text != text else text for text in texts]
        wordings = []
        for row, text in enumerate(texts):
            try:
                wordings.append(self._read(text, times[row] if times else None))
            except (TypeError, ValueError) as error:
                raise _core.in_row(error, row) from error
        return wordings

    def _score(self, wording: Wording) -> float:
        fit = self._fit
        return fit.intercept + _core.weighted_sum(fit.weights, wording[0])

    def _absorb(self, wording: Wording, k: int) -> None:
        self._history.add(wording[0], k, *wording[1:])
        self._due = self._due or self._is_stale()

    def _tend(self) -> None:
        if not (self._due and self._auto_refit):
            return
        with self._lock:
            if not self._due or self._refitting_pid == os.getpid():
                return
            self._refitting_pid = os.getpid()
        try:
            self.refit()
        finally:
            self._refitting_pid = None

    _check = staticmethod(_corpus.check_wording)

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        with self._lock:
            examples, learned, fit, due = self._history.examples(), self._history.learned, self._fit, self._due
            self._refitting_pid = None  # a batch cannot wait for another thread's refit, which needs the lock to end
            try:
                yield
            except BaseException:
                self._history = _corpus.make_history(self._history.capacity, examples, learned)
                self._adopt(fit)
                self._due = due
                raise

    def _parameters(self) -> dict[str, Any]:
        return {
            "model": self._scalar,
            "weighting": self._weighting,
            "keywords": self._keywords,
            "tokenizer": self._code,
            "max_words": self._max_words,
            "penalty": self._penalty,
            "history": self._history.capacity,
            "half_life": self._half_life,
            "half_life_time": self._half_life_time,
            "refit_time": self._refit_time,
            "refit_count": self._refit_count,
            "auto_refit": self._auto_refit,
        }

    def _export(self) -> _core.Exported:
        with self._lock:
            parts = {"model": self._scalar._export(), "tokenizer": None if self._code is None else MissingTokenizer()}
            examples, learned, fit, due = self._history.examples(), self._history.learned, self._fit, self._due
        state = {"history": {"examples": _core.pack(examples), "learned": learned}, "fit": fit.export(), "due": due}
        return _core.Exported(type(self), self._parameters() | parts, state)

    def _restore(self, state: dict[str, Any]) -> None:
        self._history = _corpus.restore_history(state["history"], self._history.capacity, len(self.classes))
        self._adopt(Fit.restore(state["fit"], self._history))
        self._due = _core.as_flag(state["due"], "due")


def _duration(value: _Duration, name: str) -> float:
    seconds = _core.as_seconds(value, name)
    if seconds <= 0:
        raise ValueError(f"{name} must be positive, got {_core.brief(value)}")
    return seconds
