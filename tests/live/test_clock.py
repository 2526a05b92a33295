"""One wild time neither wipes what is pending nor stops the clock, and a real pause still expires things."""

import time

import pytest

from quantab import NearestMean, Outcome, Stream, dumps, loads

NOW, TTL = 1.7e9, 3600
pytestmark = [
    pytest.mark.parametrize("default_label", [None, "ok"]),
    pytest.mark.filterwarnings("ignore:a time far ahead"),
]


def busy(default_label, events=100):
    stream = Stream(NearestMean(), ttl=TTL, default_label=default_label)
    for id in range(events):
        stream.classify(id, 0, NOW + id)
    return stream


@pytest.mark.parametrize("wild", [NOW * 1000, NOW * 1e9, NOW + 365 * 86_400, 1e300])
@pytest.mark.parametrize("by", ["event", "label", "event, its retry and its label"])
def test_one_wild_time_changes_nothing_else(default_label, wild, by):
    stream = busy(default_label)
    for _ in range(by.count("event") + by.count("retry")):
        stream.classify("wild", 0, wild)
    if "label" in by:
        stream.label("wild", "bad", time=wild)
    stream = loads(dumps(stream))
    stream.classify("next", 0, NOW + 100)
    assert (stream.stats.dropped, stream.stats.defaulted, stream.stats.wild_times > 0) == (0, 0, True)
    assert stream.label(0, "bad") in (Outcome.WRONG, Outcome.CORRECT)
    stream.classify("later", 0, NOW + TTL + 50)
    assert stream.stats.dropped + stream.stats.defaulted == 49


def test_a_run_of_milliseconds_is_never_believed(default_label):
    stream = busy(default_label)
    with pytest.warns(UserWarning, match="seconds") as caught:
        [stream.classify(f"wild {i}", 0, NOW * 1000 + i) for i in range(50)]
    assert (len(caught), stream.stats.pending, stream.stats.wild_times) == (1, 150, 50)
    with pytest.raises(ValueError, match="unit"):
        stream.advance(NOW * 1000)


def test_a_real_pause_expires_things_and_spares_the_first_event_after_it(default_label):
    stream, later = busy(default_label), NOW + 1000 * TTL
    stream.classify("first", 0, later)
    stream = loads(dumps(stream))
    stream.classify("second", 0, later + 1)
    assert (stream.stats.pending, stream.stats.wild_times) == (2, 0)
    assert stream.label("first", "bad", time=later + TTL) is Outcome.WRONG


def test_advance_is_trusted_at_once(default_label):
    stream = busy(default_label)
    stream.advance()  # it has times of its own, so the wall clock is not read
    assert stream.stats.pending == 100
    stream.advance(NOW + 1000 * TTL)
    assert (stream.stats.pending, stream.model.classes) == (0, ("ok",) if default_label else ())


@pytest.mark.parametrize("wild", [[NOW * 1000], [NOW + 1e8, NOW + 1e8 + 1]])
def test_a_clock_that_was_fooled_comes_back(default_label, wild):
    stream = busy(default_label, 100 * (len(wild) > 1))
    for i, when in enumerate([*wild, *range(int(NOW) + 200, int(NOW) + 210)]):
        stream.classify(f"event {i}", 0, when)
        stream = loads(dumps(stream))
    assert stream.stats.pending >= len(wild) + 10
    stream.classify("later", 0, NOW + 300 + TTL)
    assert stream.stats.pending == 1


def test_a_sender_whose_clock_is_far_behind_does_not_take_the_clock_with_it(default_label):
    stream = busy(default_label)
    for i, when in enumerate([0] * 50 + [NOW + 100] * 2):
        stream.classify(f"event {i}", 0, when)
    assert stream.stats.pending == 152


def test_the_wall_clock_settles_without_any_event(default_label):
    stream = Stream(NearestMean(), ttl=0.01, default_label=default_label)
    stream.classify(1, 0)
    time.sleep(0.03)
    stream.advance()
    assert (stream.stats.pending, stream.model.classes) == (0, ("ok",) if default_label else ())
