"""What a checkpoint holds must outlast releases, so no expected value here may ever change."""

from pathlib import Path

import pyarrow as pa
import pytest

from quantab import AntiBayes, AutoClassifier, ConceptPool, NaiveBayes, NearestMean
from quantab.integrations.spark import _checkpoint
from quantab.integrations.spark._bucket import Bucket

TYPES = {"key": "string", "id": "bigint", "label": "boolean"}


def settings(model, features=("x",)):
    return _checkpoint.settings(64, model, TYPES, list(features))


@pytest.mark.parametrize(
    ("model", "spelling"),
    [
        (AutoClassifier(), "AutoClassifier()"),
        (AntiBayes(), "AntiBayes()"),
        (AntiBayes(1 / 3, 0.2, shift=0), "AntiBayes()"),
        (AntiBayes(0.25, method="dumiqe", shift=30), 'AntiBayes(method="dumiqe", p=0.25, rate=0.05, shift=30.0)'),
        (NearestMean(1e-5), "NearestMean(rate=1e-05)"),
        (NaiveBayes(), "NaiveBayes()"),
        (ConceptPool(), "ConceptPool()"),
        (
            ConceptPool(NaiveBayes("bernoulli"), assign="ccp", threshold=4, subsample=7, seed=1),
            'ConceptPool(assign="ccp", base=NaiveBayes(kind="bernoulli"), seed=1, subsample=7, threshold=4.0)',
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_settings_are_spelled_as_released(model, spelling):
    assert settings(model) == f'buckets=64; {spelling}; key string, id bigint, label boolean; features ["x"]'


def test_the_checksum_is_as_released():
    assert _checkpoint.checksum(settings(NearestMean())) == [0, 0, 3, 3, 14, 6, 2, 0]


def test_a_new_parameter_counts_only_once_it_is_set():
    class Later(NearestMean):
        def __init__(self, rate=0.05, warmup=0):
            super().__init__(rate)
            self.warmup = warmup

        def _parameters(self):
            return {"warmup": self.warmup, **super()._parameters()}

    Later.__name__ = "NearestMean"
    assert _checkpoint._spell(Later(0.5)) == _checkpoint._spell(NearestMean(0.5))
    assert _checkpoint._spell(Later(0.5, 9)) == "NearestMean(rate=0.5, warmup=9)"


def test_neither_a_repr_nor_a_subclass_counts():
    class Mine(NearestMean):
        def __repr__(self):
            return f"<at {id(self)}>"

    assert settings(Mine(0.5)) == settings(NearestMean(0.5))


def test_features_count_by_name_and_order():
    assert len({settings(NearestMean(), names) for names in (["a", "b"], ["b", "a"], ["a, b"])}) == 3


def test_kept_rows_are_read_and_continue():
    """They are an event, its label and another event, which the watermark had not passed."""
    held = _checkpoint.from_text(Path(__file__).with_name("kept-held-rows.txt").read_text().strip())
    assert _checkpoint.from_text(_checkpoint.to_text(held)) == held
    bucket, rows = Bucket(NearestMean(), 100, None), pa.ipc.open_stream(held).read_all()
    state = bucket.advance(None, rows, 0).state._replace(held=held)
    assert bucket.advance(state, rows.slice(0, 0), 9).output["prediction"].to_pylist() == [None, "a"]


def test_a_later_option_counts_only_once_it_is_set():
    def spelled(**options):
        return _checkpoint.settings(64, NearestMean(), TYPES, ["x"], **options).removeprefix(settings(NearestMean()))

    assert spelled(classes=None, default_label=None) == ""
    assert spelled(default_label=False) == "; default_label=False"
    assert spelled(default_label="ok", classes=("ok", "é")) == r"; classes=('ok', '\xe9'); default_label='ok'"
