import asyncio
import itertools
import os
from datetime import UTC, datetime

import httpx
import pytest
from fastapi import FastAPI
from prometheus_client.parser import text_string_to_metric_families
from served_traffic import answer_of, traffic

import quantab
from quantab.service import Service

TOKEN = "0123456789abcdef"
GOOD = {"id": "good", "x": {"amount": 2.0}}


@pytest.mark.parametrize("key", [None, "shop"])
def test_the_answers_and_the_state_are_the_librarys(serve, key):
    kind = quantab.Fleet if key else quantab.Stream
    served, plain = (kind(quantab.EventClassifier(), ttl=60, default_label="ok", monitor=True) for _ in range(2))
    service = serve(served)
    for route, body in itertools.islice(traffic(key=key), 120):
        assert service.ask(route, body).json() == answer_of(plain, route, body)
    assert plain.stats.defaulted
    assert quantab.dumps(served) == quantab.dumps(plain)


@pytest.mark.parametrize(
    ("route", "body", "status", "named"),
    [
        ("/events", b"", 400, "not JSON"),
        ("/events", b'{"id": "\xff", "x": {}}', 400, "not JSON"),
        ("/events", b'{"id": 1, "x": {"a": NaN}}', 400, "null"),
        pytest.param("/events", b'{"id": 1, "x": ' + b"[" * 500_000, 422, "x is nested", id="deep"),
        pytest.param("/events", b" " * (2**20 + 1), 413, "1,048,576 bytes", id="large"),
        ("/events", [GOOD] * 1001, 422, "1000"),
        ("/events", {"x": {}}, 422, "`id`"),
        ("/events", {"id": 1}, 422, "`x`"),
        ("/events", {"id": "a" * 257, "x": {}}, 422, "$.id"),
        ("/events", {"id": 2**63, "x": {}}, 422, "$.id"),
        ("/events", {**GOOD, "key": "a"}, 422, "`key`"),
        ("/events", {**GOOD, "time": "noon"}, 422, "$.time"),
        ("/events", {"id": 1, "x": "words"}, 422, "x must be"),
        ("/events", {"id": 1, "x": {"card": {"bin": 4}}}, 422, "x['card']"),
        ("/events", {"id": 1, "x": {"amount": "41.5"}}, 422, "x['amount']"),
        ("/events", [GOOD, {"id": None, "x": {}}], 422, "$[1].id"),
        ("/events", [GOOD, {"id": 1, "x": {"tags": ["a"]}}], 422, "row 1: x['tags']"),
        ("/events", [GOOD, {"id": 1, "x": {"amount": "41.5"}}], 422, "row 1: x['amount']"),
        ("/events", [{"id": 1, "x": {"new": 1}}, {"id": 2, "x": {"new": "a"}}], 422, "row 1: x['new']"),
        ("/labels", {"id": "first", "label": None}, 422, "$.label"),
        ("/labels", {"id": "first", "label": "frod"}, 422, "label 'frod'"),
        ("/labels", [{"id": "first", "label": "ok"}, {"id": 1, "label": "frod"}], 422, "row 1: label 'frod'"),
        ("/labels", [{"id": "first", "label": "ok"}, {"id": 1, "label": "ok", "weight": -1}], 422, "row 1: weight"),
        ("/labels", None, 405, "POST"),
        ("/stats", {}, 405, "GET"),
        ("/event", GOOD, 404, "/events"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(serve, fraud, route, body, status, named):
    service = serve(fraud)
    service.ask("/events", {"id": "first", "x": {"amount": 1.0}})
    before = quantab.dumps(fraud)
    response = service.ask(route, body)
    assert (response.status_code, quantab.dumps(fraud)) == (status, before)
    assert named in response.json()["error"]


@pytest.mark.parametrize(
    ("model", "xs"),
    [
        (quantab.AntiBayes, [[1, 2], [1, 2, 3]]),
        (quantab.AntiBayes, [{"a": 1, "b": 2}, {"a": 1, "c": 2}]),
        (quantab.AutoClassifier, [1, None]),
        (quantab.TextClassifier, ["a flood", 3]),
    ],
)
def test_a_refused_list_does_not_fix_a_new_models_features(serve, model, xs):
    service = serve(quantab.Stream(model()))
    before = quantab.dumps(service.live)
    response = service.ask("/events", [{"id": id, "x": x} for id, x in enumerate(xs)])
    assert (response.status_code, response.json()["error"][:5]) == (422, "row 1")
    assert quantab.dumps(service.live) == before
    assert service.ask("/events", [{"id": id, "x": xs[0]} for id in range(2)]).status_code == 200


def with_room_for_two_classes():
    model = quantab.NearestMean()
    model.update_many([0] * 4094, range(4094))
    return model


@pytest.mark.parametrize(
    ("model", "xs"),
    [
        (quantab.AntiBayes(method="dumiqe"), [1, 2, -1]),
        (quantab.TextClassifier(with_room_for_two_classes()), ["calm", "flood", "fire"]),
    ],
)
def test_a_list_with_a_label_that_the_model_cannot_learn_changes_nothing(serve, model, xs):
    service = serve(quantab.Stream(model))
    service.ask("/events", [{"id": id, "x": x} for id, x in enumerate(xs)])
    before = quantab.dumps(service.live)
    response = service.ask("/labels", [{"id": id, "label": label} for id, label in enumerate("abc")])
    assert (response.status_code, response.json()["error"][:6]) == (422, "row 2:")
    assert quantab.dumps(service.live) == before


def test_each_key_has_its_own_kinds_and_a_list_that_would_trip_itself_is_refused_whole(serve):
    service = serve(quantab.Fleet(quantab.EventClassifier(), max_keys=2))

    def post(*pairs):
        first = service.live.stats.events
        return service.ask(
            "/events", [{"id": first + i, "key": key, "x": {"a": a}} for i, (key, a) in enumerate(pairs)]
        )

    assert post(("k", "text"), ("l", 1)).status_code == 200
    assert post(("k", "text"), ("l", "text")).status_code == 422
    response = post(("m", 1), ("k", 1), ("k", "text"))  # m pushes out k, which comes back with a quantity
    assert (response.status_code, service.live.stats.events) == (422, 2)
    assert response.json()["error"].startswith("row 2:")


@pytest.mark.parametrize(("classes", "spelt"), [([False, True], ["false", "true"]), ([0, 1], ["0", "1"])])
def test_classes_keep_their_json_type(serve, classes, spelt):
    service = serve(quantab.Stream(quantab.EventClassifier(), classes=classes))
    service.ask("/events", GOOD)
    service.ask("/labels", {"id": "good", "label": classes[1]})
    answer = service.ask("/events", {**GOOD, "id": "next"}).json()
    assert (answer["label"], type(answer["label"]), list(answer["probabilities"])) == (1, type(classes[1]), spelt)
    assert set(service.ask("/stats").json()["health"]["recall"]) <= set(spelt)


def test_stats_spell_out_names_that_json_cannot_hold(serve, fraud):
    fraud.classify(1, {("a", 1): 1.0, b"b": 2.0, "\udc80": 3.0})
    service = serve(fraud)
    assert set(service.ask("/stats").json()["health"]["fields"]) == {"('a', 1)", "b'b'", "\udc80"}
    assert [service.ask(route).status_code for route in ("/", "/metrics")] == [200, 200]


def test_a_time_may_be_written_out(serve):
    service = serve(quantab.Stream(quantab.AntiBayes(), ttl=60))
    service.ask("/events", [{"id": id, "x": 1, "time": "2025-01-01T01:00:00+01:00"} for id in "ab"])
    start = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
    labels = [{"id": "a", "label": 1, "time": start + 59}, {"id": "b", "label": 1, "time": start + 61}]
    assert service.ask("/labels", labels).json() == [{"outcome": "wrong"}, {"outcome": "unknown"}]


def test_stats_metrics_and_the_page(serve, fraud):
    service = serve(fraud)
    service.ask("/events", [{"id": id, "x": {"<b>": id}} for id in range(50)])
    stats = service.ask("/stats").json()
    assert (stats["events"], stats["failed_saves"], stats["health"]["alarms"]) == (50, 0, [])
    assert list(stats["health"]["fields"]) == ["<b>"]
    families = text_string_to_metric_families(service.ask("/metrics").text)
    samples = {sample.name: sample.value for family in families for sample in family.samples}
    assert (samples["quantab_events_total"], samples["quantab_failed_saves_total"]) == (50, 0)
    page = service.ask("/")
    assert "&lt;b&gt;" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_requests_that_come_together_share_a_commit_and_a_bad_one_spoils_nothing(serve, fraud):
    service = serve(fraud)
    bodies = [{"id": id, "x": {"amount": "text" if id == 3 else id}} for id in range(8)]

    async def post_all():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(service), base_url="http://localhost") as client:
            return await asyncio.gather(*(client.post("/events", json=body) for body in bodies))

    assert [response.status_code for response in asyncio.run(post_all())] == [200] * 3 + [422] + [200] * 4
    assert (fraud.stats.events, service._store._journal.last) == (7, 1)


def test_every_route_needs_the_token(serve, state, fraud):
    service = serve(service=Service(state, fraud, token=TOKEN))
    for route, body in [("/events", GOOD), ("/stats", None), ("/metrics", None), ("/", None)]:
        for wrong in ["", TOKEN, f"Bearer {TOKEN}0", "Basic ?"]:
            assert service.ask(route, body, headers={"authorization": wrong}).status_code == 401
    assert fraud.stats.events == 0
    assert service.ask("/events", GOOD, headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert service.ask("/", auth=("anyone", TOKEN)).status_code == 200


def test_a_web_page_cannot_post(serve, fraud):
    response = serve(fraud).ask("/events", GOOD, headers={"origin": "https://example.com"})
    assert (response.status_code, fraud.stats.events) == (403, 0)


def test_it_works_mounted_where_no_lifespan_reaches_it(serve, ask, fraud):
    app = FastAPI()
    app.mount("/risk", serve(fraud))
    assert ask(app, "/risk/events", GOOD, headers={"host": "shop.example"}).status_code == 200
    assert ask(app, "/risk/stats").json()["events"] == 1
    assert ask(app, "/risk/").status_code == 200


def test_the_end_of_a_lifespan_saves_and_closes(serve, state, fraud):
    service, told, said = serve(fraud), asyncio.Queue(), asyncio.Queue()
    service.ask("/events", GOOD)
    for step in ("startup", "shutdown"):
        told.put_nowait({"type": f"lifespan.{step}"})
    asyncio.run(service({"type": "lifespan"}, told.get, said.put))
    assert (said.qsize(), quantab.load(state).stats.events) == (2, 1)
    assert service.ask("/events", GOOD).status_code == 503


def test_a_forked_child_does_not_serve(serve, fraud, monkeypatch):
    service = serve(fraud)
    with monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: -1)
        assert "fork" in service.ask("/events", GOOD).json()["error"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"new": None}, FileNotFoundError, "there is no"),
        ({"new": quantab.AntiBayes()}, TypeError, "new must be"),
        ({"new": quantab.Stream(quantab.AntiBayes(), classes=[b"a"])}, ValueError, "JSON"),
        ({"token": ""}, ValueError, "16"),
        ({"save_every": 0}, ValueError, "save_every"),
    ],
)
def test_bad_arguments_leave_no_files(state, fraud, arguments, error, message):
    with pytest.raises(error, match=message):
        Service(state, **{"new": fraud, **arguments})
    assert not list(state.parent.iterdir())
