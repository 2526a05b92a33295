"""`Saver`, and the two steps of a save."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from quantab import AntiBayes, MeanTracker, Saver, Stream, dumps, load
from quantab.snapshot import _saving


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_it_saves_in_the_background_and_at_the_end(tmp_path):
    stream, path = Stream(AntiBayes()), tmp_path / "state.qtab"
    stream.classify(1, 1.0)
    with Saver(stream, path, every=timedelta(milliseconds=1)) as saver:
        wait_for(lambda: saver.saves >= 2)
        assert load(path).stats.events == 1
        stream.classify(2, 1.0)
    assert (path.read_bytes(), saver.failures, os.listdir(tmp_path)) == (dumps(stream), 0, ["state.qtab"])


def test_it_saves_when_the_block_raises(tmp_path):
    with pytest.raises(KeyError), Saver(MeanTracker(initial=3), tmp_path / "state.qtab") as saver:
        raise KeyError
    assert (load(tmp_path / "state.qtab").value, saver.saves) == (3, 1)


@pytest.mark.parametrize("error", [MemoryError, OSError])
def test_a_failure_is_logged_counted_and_tried_again(tmp_path, monkeypatch, caplog, error):
    errors, fsync = [error, error], os.fsync

    def flaky(descriptor):
        if errors:
            raise errors.pop()
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", flaky)
    with Saver(Stream(AntiBayes()), tmp_path / "state.qtab", every=0.001) as saver:
        wait_for(lambda: saver.saves)
    assert saver.failures == 2
    assert [(record.exc_info[0], "state.qtab" in record.message) for record in caplog.records] == [(error, True)] * 2


def test_a_failure_of_the_last_save_is_raised(tmp_path):
    with pytest.raises(FileNotFoundError), Saver(MeanTracker(), tmp_path / "missing" / "state.qtab") as saver:
        pass
    assert (saver.saves, saver.failures) == (0, 1)


def test_bad_arguments_are_refused_at_once(tmp_path):
    with pytest.raises(TypeError, match="first argument"):
        Saver("state.qtab", MeanTracker())
    with pytest.raises(TypeError, match="every"):
        Saver(MeanTracker(), tmp_path / "state.qtab", "1m")
    for every in (0, -1, float("nan")):
        with pytest.raises(ValueError, match="every"):
            Saver(MeanTracker(), tmp_path / "state.qtab", every)
    with Saver(MeanTracker(), tmp_path / "state.qtab") as saver, pytest.raises(RuntimeError, match="already"), saver:
        pass


def test_a_save_shows_the_moment_at_which_it_began(tmp_path):
    stream, path = Stream(AntiBayes()), tmp_path / "state.qtab"
    stream.classify(1, 1.0)
    expected, saving = dumps(stream), _saving.begin(stream, path)
    stream.label(1, "a")
    with ThreadPoolExecutor() as pool:
        pool.submit(saving.finish).result()
    assert path.read_bytes() == expected


def test_an_abandoned_save_writes_nothing(tmp_path):
    saving = _saving.begin(Stream(AntiBayes()), tmp_path / "state.qtab")
    saving.abandon()
    with pytest.raises(RuntimeError, match="over"):
        saving.finish()
    assert not os.listdir(tmp_path)
