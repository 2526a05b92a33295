import json
import pickle

import pytest
from kept_snapshots import FOLDER, PAST, advance, subjects

import quantab


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*/*.qtab")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_kept_snapshot_loads_and_continues(path):
    future = json.loads(path.with_suffix(".json").read_text())
    X, y = ([None] * future["first"] + future[name] for name in "Xy")
    assert advance(quantab.load(path), X, y, PAST, len(y)) == future["answers"]


def test_everything_has_a_kept_snapshot():
    kept = {path.stem for path in FOLDER.glob("v*/*.qtab")}
    assert {name for name, *_ in subjects()} <= kept, "run python tests/kept_snapshots.py"
    classes = [cls for cls in map(quantab.__dict__.get, quantab.__all__) if hasattr(cls, "_export")]
    assert set(classes) <= {type(obj) for _, obj, *_ in subjects()}


@pytest.mark.parametrize(
    "call",
    [b"cquantab.snapshot\nloads\n(B%s%stR.", b"cquantab._pickling\nrevive\n(NB%s%sNtR."],
    ids=["plain", "with the user's code"],
)
def test_a_pickle_from_the_first_release_loads(call):
    data = (FOLDER / "v1" / "stream.qtab").read_bytes()
    loaded = pickle.loads(call % (len(data).to_bytes(4, "little"), data))
    assert loaded.stats == quantab.loads(data).stats


@pytest.mark.parametrize(
    "path",
    [
        "_core.Concepts", "_pickling.revive", "evaluation.evaluate", "evaluation.horizon_accuracy", "fleet.Fleet",
        "report.Guesses", "report.Report", "snapshot.SnapshotError", "snapshot.dumps", "snapshot.load",
        "snapshot.loads", "snapshot.save", "stream.Stats", "stream.Stream", "text.TextClassifier",
    ],
)  # fmt: skip
def test_a_released_path_still_leads_to_its_object(path):
    module, name = path.split(".")
    assert pickle.loads(f"cquantab.{module}\n{name}\n.".encode()) is getattr(getattr(quantab, module), name)


def test_results_pickled_by_the_first_release_load():
    pytest.importorskip("numpy._core", reason="NumPy 1.26.0 cannot unpickle the arrays of NumPy 2")
    report, stats, text = pickle.loads((FOLDER / "v1" / "results.pickle").read_bytes())
    stream = quantab.Stream(quantab.AntiBayes())
    stream.classify(1, 1.0)
    assert repr(report) == repr(quantab.evaluate(quantab.AntiBayes(), [1, 9, 2, 8], ["low", "high"] * 2))
    assert (report.predictions, stats, text.tokenizer) == ([None, "low", "low", "high"], stream.stats, str.split)
