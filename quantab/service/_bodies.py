"""What the body of a request may hold."""

from datetime import datetime
from typing import Annotated, Any

import msgspec

BODY_LIMIT = 1 << 20  # bytes
LIST_LIMIT = 1000
NAME_LIMIT = 256  # characters of an id, key or label, which are kept for long

Name = Annotated[str, msgspec.Meta(max_length=NAME_LIMIT)] | Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class Event(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    id: Name
    x: Any  # the model reads it, and names the field that it refuses
    time: float | datetime | None = None


class KeyedEvent(Event, kw_only=True):
    key: Name | bool


class Label(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    id: Name
    label: Name | bool | float
    time: float | datetime | None = None
    weight: float = 1.0


class Refusal(Exception):
    """The answer to a request that is not taken."""

    def __init__(self, status: int, message: str, *headers: tuple[bytes, bytes]) -> None:
        super().__init__(message[:1000])  # it may quote the request
        self.status, self.headers = status, headers


class Reader:
    """Reads one item, or a list of them."""

    def __init__(self, item: Any) -> None:
        self._decoder = msgspec.json.Decoder(item | Annotated[list[item], msgspec.Meta(max_length=LIST_LIMIT)])

    def read(self, body: bytes) -> Any:
        try:
            return self._decoder.decode(body)
        except msgspec.ValidationError as error:
            raise Refusal(422, str(error)) from None
        except (msgspec.DecodeError, UnicodeError) as error:
            hint = "; JSON has no NaN, so write a missing value as null" * (b"NaN" in body)
            raise Refusal(400, f"the body is not JSON: {error}{hint}") from None
        except RecursionError:
            raise Refusal(422, "x is nested, but its values must be numbers, text, true, false or null") from None
