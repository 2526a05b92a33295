"""The command's flags against each kind of state. tests/service_slow runs it as a process."""

import socket

import pytest
from served_traffic import recovered

import quantab
from quantab.cli import main
from quantab.cli import serve as command

NEW = "--classes ok,fraud --default-label ok --ttl 7d --capacity 50 --categories terminal"


@pytest.fixture
def start(state, monkeypatch, capsys):
    """Run the command, with `visit` in place of the server. Gives the saved object, or the one line of a mistake."""
    monkeypatch.delenv("QUANTAB_TOKEN", raising=False)

    def start(flags="", visit=lambda app: None):
        monkeypatch.setattr(command, "run", lambda app, *_: visit(app))
        capsys.readouterr()
        if main(["serve", str(state), "--port", "0", *flags.split()]) == 0:
            return quantab.load(state)
        (mistake,) = capsys.readouterr().err.splitlines()
        return mistake

    return start


def test_a_new_state_follows_the_flags_and_the_same_command_starts_it_again(start, ask):
    start(NEW, lambda app: ask(app, "/events", {"id": 1, "x": {"terminal": 7}}))
    stream = start(NEW)
    assert (stream.ttl, stream.capacity, stream.stats.events) == (7 * 86_400, 50, 1)
    assert "terminal" in repr(stream.model)
    assert stream.label(1, "fraud") in ("correct", "wrong")


def test_classes_that_are_all_whole_numbers_are_numbers(start):
    flags = "--keyed --max-keys 5 --model anti-bayes:rate=0.1 --classes 0,1 --default-label 0 --ttl 1h"
    start(flags)
    assert list(start(flags).predict("key", "id", 1.0).probabilities) == [0, 1]


def test_a_resize_comes_after_the_replay_and_outlives_a_kill(start, state, ask):
    events, left = [{"id": id, "x": {}} for id in range(5)], {}

    def post_and_die(app):
        ask(app, "/events", events)
        left.update({path: path.read_bytes() for path in state.parent.iterdir()})

    start("", post_and_die)
    for path, content in left.items():
        path.write_bytes(content)
    seen = []
    start("--capacity 2 --ttl 1h", lambda app: seen.append(recovered(state.parent)))
    assert (seen[0].capacity, seen[0].ttl, seen[0].stats.events, seen[0].stats.dropped) == (2, 3600, 5, 3)


@pytest.mark.parametrize(
    "flag",
    [
        "--model auto",
        "--model events:max_bytes=2000000",
        "--classes ok,bad",
        "--default-label fraud",
        "--keyed",
        "--max-keys 3",
        "--categories shop",
    ],
)
def test_a_flag_that_disagrees_with_the_state_changes_nothing(start, state, flag):
    start(NEW)
    before = state.read_bytes()
    assert f"{flag.split()[0]} differs" in start(f"{flag} --capacity 9")
    assert state.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--model best", "--model"),
        ("--model auto --categories a", "--categories"),
        ("--default-label ok", "--ttl"),
        ("--classes a,b --default-label c --ttl 1d", "'c'"),
        ("--ttl 7", "--ttl"),
        ("--save-every 0s", "--save-every"),
        ("--capacity 0", "capacity"),
        ("--max-keys 3", "--keyed"),
        ("--port 70000", "--port"),
        ("--host 0.0.0.0", "QUANTAB_TOKEN"),
        ("--host=", "QUANTAB_TOKEN"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_files(start, state, flags, named):
    assert named in start(flags)
    assert not list(state.parent.iterdir())


def test_a_port_that_is_taken(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in start(f"--port {taken.getsockname()[1]}")


def test_a_bare_model_gets_a_stream_or_a_fleet_with_its_own_labels(start, state):
    model = quantab.NearestMean()
    model.update_many([1, 9], ["0", "1"])
    quantab.save(model, state)
    assert "--model differs" in start("--model auto")
    assert start("--keyed --classes 0,1").classify("key", "id", 8) == "1"
    quantab.save(quantab.MeanTracker(), state)
    assert "MeanTracker" in start()


@pytest.mark.parametrize("flags", ["", "--model nearest-mean --classes low,high --ttl 1d"])
def test_a_saved_run_goes_on_with_its_labels_still_due(start, state, ask, flags):
    history = state.with_name("history.csv")
    history.write_text("id,x,label\n" + "".join(f"a{i},1,low\nb{i},9,high\n" for i in range(20)))
    models = ["--model", "anti-bayes", "--model", "nearest-mean"]
    assert main(["run", str(history), "--id", "id", "--delay", "3", "--save", str(state), *models]) == 0
    answers = []
    start(flags, lambda app: answers.append(ask(app, "/labels", {"id": "b19", "label": "high"}).json()))
    assert answers == [{"outcome": "correct"}]
    assert start(flags).classify("c", {"x": 8}) == "high"


def test_without_a_token_a_request_must_name_this_machine(start, ask, monkeypatch):
    statuses = []

    def visit(app):
        for host in ["localhost:8000", "127.0.0.1", "[::1]:80", "shop.example:8000", "localhost.example"]:
            headers = {"host": host, "authorization": "Bearer 0123456789abcdef"}
            statuses.append(ask(app, "/stats", headers=headers).status_code)

    start("", visit)
    monkeypatch.setenv("QUANTAB_TOKEN", "0123456789abcdef")
    start("", visit)
    assert statuses == [200, 200, 200, 403, 403] + [200] * 5
