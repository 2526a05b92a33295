import itertools
import shutil
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from served_traffic import recovered, traffic

import quantab
from quantab.service import Service, _journal, _store
from quantab.snapshot import _saving

EVENT = {"id": "a", "x": {"amount": 2.0}}


@pytest.fixture
def clock(monkeypatch):
    """The server's wall clock, which is far from the real one."""
    clock = SimpleNamespace(now=1.6e9, time=lambda: clock.now, sleep=time.sleep)
    monkeypatch.setattr(_store, "time", clock)
    return clock


@pytest.fixture
def killed(state, tmp_path_factory):
    """Give the path of a copy of the state, as a kill would leave it now."""
    return lambda: shutil.copytree(state.parent, tmp_path_factory.mktemp("killed"), dirs_exist_ok=True) / state.name


def silent():
    return quantab.Stream(quantab.EventClassifier(), classes=["ok", "fraud"], default_label="ok", ttl=30)


def test_a_replay_has_the_times_of_the_first_run(serve, state, clock):
    service = serve(silent())
    for number, request in enumerate(itertools.islice(traffic(timed=False), 100)):
        clock.now += 1
        service.ask(*request)
        service._store.tick()
        if number == 50:
            service._store.save()
            service.ask("/labels", {"id": "pay-3", "label": "fraud", "weight": -1})  # journalled, then refused
    clock.now += 1000
    assert service.live.stats.defaulted
    assert quantab.dumps(recovered(state.parent)) == quantab.dumps(service.live)


def test_a_kill_at_any_step_of_a_save_replays_each_request_once(serve, state, fraud, monkeypatch, killed):
    service, requests, moments = serve(fraud), traffic(), []
    for request in itertools.islice(requests, 10):
        service.ask(*request)

    def note_moment():
        if not service._store._lock.locked():
            service.ask(*next(requests))
            service.ask("/labels", {"id": "none", "label": "ok"})  # counted each time, unlike an event
        moments.append((killed(), quantab.dumps(fraud)))

    def watched(step):
        def run(*arguments):
            note_moment()
            result = step(*arguments)
            note_moment()
            return result

        return run

    with monkeypatch.context() as patch:
        patch.setattr(_journal, "GROUPS_A_TRIM", 6)
        for name in ("add_mark", "keep_only_mark", "trim_some"):
            patch.setattr(_journal.Journal, name, watched(getattr(_journal.Journal, name)))
        patch.setattr(Path, "replace", watched(Path.replace))
        service._store.save()
    assert len(moments) >= 12
    for copy, expected in moments:
        assert quantab.dumps(recovered(copy.parent)) == expected


def test_a_save_trims_the_journal_and_keeps_the_files_permissions(serve, state, fraud):
    service = serve(fraud)
    state.chmod(0o640)
    service.ask("/events", EVENT)
    service._store.save()
    assert not list(service._store._journal.after(0))
    assert (quantab.load(state).stats.events, state.stat().st_mode & 0o777) == (1, 0o640)
    service.close()
    assert sorted(path.name for path in state.parent.iterdir()) == ["state.qtab", "state.qtab.journal"]


def test_a_failed_save_is_logged_counted_and_tried_again(state, fraud, ask, monkeypatch, caplog):
    begin, errors, saved = _saving.begin, [MemoryError(), OSError("no space")], threading.Event()

    def fail_twice(*arguments):
        if errors:
            raise errors.pop()
        saved.set()
        return begin(*arguments)

    with Service(state, fraud, save_every=0.01) as service:
        monkeypatch.setattr(_saving, "begin", fail_twice)
        ask(service, "/events", EVENT)
        assert saved.wait(60)
        assert ask(service, "/stats").json()["failed_saves"] == 2
    assert "MemoryError" in caplog.text
    assert "no space" in caplog.text


def test_events_reach_their_ttl_with_no_request_and_after_a_restart(serve, clock):
    with serve(silent()) as service:
        service.ask("/events", EVENT)
    service = serve()
    clock.now += 31
    service._store.tick()
    assert service.ask("/stats").json()["defaulted"] == 1


def test_the_wall_clock_leaves_a_stream_of_the_senders_times_alone(serve, clock):
    service = serve(silent())
    service.ask("/events", [{**EVENT, "id": id, "time": 1e9} for id in range(3)])
    service.ask("/events", EVENT)  # one stray, without a time
    service._store.tick()
    outcomes = service.ask("/labels", [{"id": id, "label": "ok"} for id in range(3)]).json()
    assert {answer["outcome"] for answer in outcomes} <= {"correct", "wrong"}
    assert service.live.stats.pending == 4


def test_a_saved_stream_that_read_the_wall_clock_stops_reading_it(serve, state):
    stream = quantab.Stream(quantab.AntiBayes(), ttl=3600)
    stream.classify("a", 1.0)
    quantab.save(stream, state)
    service = serve()
    assert (quantab._core.clock_of(service.live)[1], service._store.calls.on_wall) == (False, True)
    assert service.ask("/labels", {"id": "a", "label": 1}).json() == {"outcome": "wrong"}


@pytest.mark.parametrize("change", ["replaced", "removed"])
def test_a_journal_is_never_replayed_into_another_state(serve, fraud, killed, change):
    serve(fraud).ask("/events", EVENT)
    copy = killed()
    own = copy.read_bytes()
    copy.unlink()
    if change == "replaced":
        quantab.save(silent(), copy)
    with pytest.raises(ValueError, match=f"has been {change}.*delete the journal"):
        Service(copy, silent())
    copy.write_bytes(own)
    assert recovered(copy.parent).stats.events == 1
    quantab.save(silent(), copy)
    copy.with_name("state.qtab.journal").unlink()
    assert recovered(copy.parent).stats.events == 0


def test_after_a_clean_stop_the_state_may_be_replaced(serve, state, fraud):
    with serve(fraud) as service:
        backup = state.read_bytes()
        service.ask("/events", EVENT)
    state.write_bytes(backup)
    serve().ask("/events", {**EVENT, "id": "b"})
    assert recovered(state.parent).stats.events == 1


def test_a_second_service_is_refused_by_any_name(serve, state, fraud):
    serve(fraud)
    state.with_name("link").symlink_to(state)
    for path in (state, state.with_name("link")):
        with pytest.raises(OSError, match="another server"):
            Service(path)


def test_a_damaged_file_stops_the_start_and_is_left_alone(state, fraud):
    journal = state.with_name("state.qtab.journal")
    for path, error in [(state, quantab.SnapshotError), (journal, OSError)]:
        path.write_text("something else entirely")
        with pytest.raises(error, match=path.name):
            Service(state, fraud)
        assert path.read_text() == "something else entirely"
