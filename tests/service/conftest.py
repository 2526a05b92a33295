import asyncio

import httpx
import pytest

import quantab
from quantab.service import Service


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.qtab"


@pytest.fixture
def serve(state):
    """Make a Service, with `live` and ways to call it. It does its chores only when a test asks."""
    made = []

    def serve(new=None, service=None):
        service = service or Service(state, new)
        service._upkeep.stop()
        service.live = service._store.calls.live
        service.ask = lambda *request, **more: ask(service, *request, **more)
        made.append(service)
        return service

    yield serve
    for service in made:
        service.close()


@pytest.fixture
def fraud():
    return quantab.Stream(quantab.EventClassifier(), classes=["ok", "fraud"], monitor=True)


@pytest.fixture(name="ask")
def ask_fixture():
    return ask


def ask(app, route, body=None, **more):
    """A GET, or with a body a POST. Bytes are sent as they are."""

    async def request():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
            content = {"content" if isinstance(body, bytes) else "json": body}
            return await client.request("GET" if body is None else "POST", route, **content, **more)

    return asyncio.run(request())
