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
from quantab.text import _corpus, _restoring, _tokenizing, _weighting, _words
from quantab.text._corpus import Wording
from quantab.text._fitting import Fitting, Method
from quantab.text._tokenizing import MissingTokenizer, Tokenizer

_Duration = float | timedelta | np.timedelta64

_MAX_COUNT = 1_000_000


@kind("TextClassifier")
class TextClassifier(_core.TextBase):
    """Sorts texts by a weighted sum of their words, which with two classes a copy of the scalar `model` classifies.

    With more, each class has a sum of its own against the rest, and the highest wins.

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
    __slots__ = ("__weakref__", "_code", "_half_life", "_half_life_time", "_keywords", "_method")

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
        capacity = _core.as_count(history, "history", 2, _MAX_COUNT)
        super().__init__(
            # Scores are noisy, so half the usual rate; less would be slow to follow the first weights.
            _core.AntiBayes(rate=0.1) if model is None else copy.copy(model),
            _core.TextMemory(_core.Corpus(capacity, _corpus.MAX_HISTORY_CHARACTERS)),
            _core.as_positive_seconds(refit_time, "refit_time"),
            _core.as_count(refit_count, "refit_count", 1, _MAX_COUNT),
            _core.as_flag(auto_refit, "auto_refit"),
            tokenizer is not None,
        )
        self._code: Tokenizer | None = None if tokenizer is None else _tokenizing.checked(tokenizer)
        self._keywords = None if keywords is None else _tokenizing.keyword_list(keywords)
        if max_words is None:
            max_words = 100 if weighting == "keywords" else 1000
        self._method = Method(
            _weighting.WEIGHTINGS[_core.as_choice(weighting, "weighting", _weighting.WEIGHTINGS)],
            frozenset(_tokenizing.words_in_keywords(self._code, self._keywords or [])),
            _core.as_count(max_words, "max_words", 1, _MAX_COUNT),
            _core.as_double(penalty, "penalty"),
        )
        if not 1e-6 <= self._method.penalty <= 1e6:
            raise ValueError(f"penalty must be from 1e-6 to 1e6, got {penalty}")
        self._half_life = None if half_life is None else _core.as_count(half_life, "half_life", 1, _MAX_COUNT)
        self._half_life_time = (
            None if half_life_time is None else _core.as_positive_seconds(half_life_time, "half_life_time")
        )
        _words.word_pattern()  # built here, so that no classify waits for it

    def update(
        self, x: str, label: Any, time: float | datetime | np.datetime64 | None = None, *, weight: float = 1.0
    ) -> None:
        """Learn that the text x belongs to the class `label`."""
        self._update(x, label, time, weight)

    def classify(self, x: str) -> Any:
        """Give the class of the text x, or None before the first label. Changes nothing."""
        wording = self._read(x, None)
        with self._lock:
            return self._classify(wording)

    def probabilities(self, x: str) -> dict[Any, float]:
        """Give a dict of every class seen and its probability. Changes nothing."""
        wording = self._read(x, None)
        with self._lock:
            return self._probabilities(wording)

    def score(self, x: str) -> float:
        """Give the weighted sum that the scalar model would get. The higher, the more like the first of `classes`."""
        wording = self._read(x, None)
        with self._lock:
            return self._score(wording)

    def update_many(self, X: Iterable[str], labels: Iterable[Any], *, weights: Any = None) -> None:
        """Learn texts in order, as `update` would. If one is refused, none is learned."""
        wordings = self._read_many(X, None)
        codes, values = _core.encode(labels, "labels", _core.CLASS_LIMIT)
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
                self._tend()

    def classify_many(self, X: Iterable[str]) -> list[Any]:
        """Give a list of each text's class. Changes nothing."""
        wordings = self._read_many(X, None)
        with self._lock:
            return [self._classify(wording) for wording in wordings]

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels learned, in the order of their first appearance."""
        return self._scalar.classes

    def drop_class(self, label: Any) -> None:
        """Forget a class and its texts. A KeyError if there is none."""
        with self._lock:
            self._drop_class(label)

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
            scorers, classes = self._memory.fit.scorers, self.classes
        if len(scorers) == 1:
            tops = [_heaviest(scorers[0].weights, sign, n) for sign in (1, -1)]
        else:
            tops = [_heaviest(scorer.weights, 1, n) for scorer in scorers]
        return {label: tops[k] if k < len(tops) else [] for k, label in enumerate(classes)}

    @property
    def refit_due(self) -> bool:
        """Whether enough labels or stream time have gone by since the weights were fitted."""
        with self._lock:
            return self._memory.due

    def refit(self) -> None:
        """Fit the weights to the labels so far. Meanwhile, other threads go on classifying with the old weights."""
        with self._lock:
            memory = self._memory
        self._refit(memory)

    def _refit(self, memory: _core.TextMemory) -> None:
        """Dropping a class or undoing a batch replaces the memory, and so makes a refit that is under way harmless."""
        with self._lock:
            learned, held = memory.history.learned, memory.history.held
            fresh = sum(learned) - sum(memory.fit.learned)
            if not fresh:
                return
            vocabulary, texts, classes, times = memory.history.tabulate()
        now = _corpus.present(times, fresh, self._refit_time)
        fade = _corpus.fade(classes, times, now, self._half_life, self._half_life_time)
        fitting = Fitting(self._method, vocabulary, texts, fade)
        if len(learned) == 2 and memory.paired:
            scorers = [fitting.of_two(classes == 0, isinstance(self._scalar, _core.AntiBayes))]
        else:
            scorers = fitting.of_many(classes, held)
        fit = _core.Fit(tuple(scorers), learned, held, now)
        with self._lock:
            memory.history.take_back(vocabulary)
            if sum(learned) > sum(memory.fit.learned):  # else another thread has overtaken this one
                memory.adopt(fit, self._refit_time, self._refit_count)

    # The steps that Stream and evaluate call; see _parts/text/text_input.pxi.

    def _split(self, x: str) -> list[str]:
        return _tokenizing.split(self._code, x)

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

    def _refit_if_due(self, memory: _core.TextMemory) -> None:
        with self._lock:
            if not memory.due or memory.refitting_pid == os.getpid():
                return
            memory.refitting_pid = os.getpid()
        try:
            self._refit(memory)
        finally:
            with self._lock:
                memory.refitting_pid = None

    _check = staticmethod(_corpus.check_wording)

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        with self._lock:
            backup = self._memory.clone()
            self._memory.refitting_pid = None  # a batch cannot wait for another thread's refit, which needs the lock
            try:
                yield
            except BaseException:
                self._memory = backup
                raise

    @property
    def _history(self) -> _core.Corpus:
        with self._lock:
            return self._memory.history

    def _parameters(self) -> dict[str, Any]:
        return {
            "model": self._scalar,
            "weighting": self._method.weighting,
            "keywords": self._keywords,
            "tokenizer": self._code,
            "max_words": self._method.max_words,
            "penalty": self._method.penalty,
            "history": self._history.capacity,
            "half_life": self._half_life,
            "half_life_time": self._half_life_time,
            "refit_time": self._refit_time,
            "refit_count": self._refit_count,
            "auto_refit": self._auto_refit,
        }

    def _export(self) -> _core.Exported:
        with self._lock:
            scalar, memory = self._scalar._export(), self._memory.clone()
        return self._export_with(scalar, memory, None if self._code is None else MissingTokenizer())

    def _export_with(self, scalar: _core.Exported, memory: _core.TextMemory, code: Tokenizer | None) -> _core.Exported:
        return _core.Exported(type(self), self._parameters() | {"model": scalar, "tokenizer": code}, memory.export())

    def _restore(self, state: dict[str, Any]) -> None:
        with self._lock:
            self._memory = self._restored(state, len(self.classes))

    def _restored(self, state: dict[str, Any], classes: int) -> _core.TextMemory:
        return _restoring.restore_memory(state, self._history.capacity, classes)


def _heaviest(weights: dict[str, float], sign: int, n: int) -> list[tuple[str, float]]:
    favouring = [(word, sign * weight) for word, weight in weights.items() if sign * weight > 0]
    return sorted(favouring, key=lambda item: -item[1])[:n]
