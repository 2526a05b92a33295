"""Bodies in and out, by ASGI."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, NamedTuple

import msgspec

from quantab.service._bodies import BODY_LIMIT, Refusal

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

JSON = b"application/json"
_encode = msgspec.json.Encoder().encode


class Response(NamedTuple):
    body: bytes
    content_type: bytes = JSON
    status: int = 200
    headers: tuple[tuple[bytes, bytes], ...] = ()


def as_json(value: Any) -> bytes:
    try:
        return _encode(value)
    except (TypeError, UnicodeError):  # msgspec takes no bool as a key and no lone surrogate, and a class may be either
        return json.dumps(value, separators=(",", ":")).encode()


def refused(refusal: Refusal) -> Response:
    return Response(as_json({"error": str(refusal)}), JSON, refusal.status, refusal.headers)


def route_of(scope: Message) -> str:
    """The path below where the app is mounted."""
    path: str = scope["path"]
    root: str = scope.get("root_path", "")
    return (path[len(root) :] or "/") if root and f"{path}/".startswith(f"{root}/") else path


async def read_body(receive: Receive) -> bytes:
    pieces, size = [], 0
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise Refusal(400, "the connection closed before the body had ended")
        pieces.append(message.get("body", b""))
        size += len(pieces[-1])
        if size > BODY_LIMIT:
            raise Refusal(413, f"the body is past the limit of {BODY_LIMIT:,} bytes; send shorter lists")
        if not message.get("more_body"):
            return b"".join(pieces)


async def respond(send: Send, response: Response) -> None:
    body, content_type, status, more = response
    headers = [(b"content-type", content_type), (b"content-length", b"%d" % len(body)), *more]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
