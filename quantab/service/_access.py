"""Who may call: the holder of the token, and never a web page."""

import base64
import hmac
import ipaddress
import re

from quantab.service._bodies import Refusal

SHORTEST_TOKEN = 16
HOST = re.compile(r"\[(.*)\](?::\d*)?|([^:]*)(?::\d*)?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    """With `local`, a request must name this machine: a page can point its own name at loopback, and then read."""

    def __init__(self, token: str | None, local: bool) -> None:
        if token is not None and not (isinstance(token, str) and re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token)):
            raise ValueError(f"the token must be at least {SHORTEST_TOKEN} ASCII characters, with no spaces")
        self._token, self._local = token and token.encode(), local
        self._known_host = b"localhost"

    def check(self, method: str, headers: dict[bytes, bytes]) -> None:
        if self._token:
            if not hmac.compare_digest(_offered(headers.get(b"authorization", b"")), self._token):
                message = "send the token as Authorization: Bearer TOKEN, or in a browser as the password"
                raise Refusal(401, message, (b"www-authenticate", b'Basic realm="quantab"'))
        elif self._local and (host := headers.get(b"host", b"localhost")) != self._known_host:
            named = HOST.fullmatch(host.decode("latin-1"))
            if not (named and is_loopback(named[1] or named[2] or "")):
                raise Refusal(403, "Host must be localhost or a loopback address, unless the server has a token")
            self._known_host = host
        # Any page can make a browser post, to loopback too and with a stored password, but not without this header.
        if method == "POST" and b"origin" in headers:
            raise Refusal(403, "a post may not have an Origin header: send events from a server, not from a web page")


def _offered(authorization: bytes) -> bytes:
    scheme, _, secret = authorization.partition(b" ")
    if scheme.lower() != b"basic":
        return secret.strip() if scheme.lower() == b"bearer" else b""
    try:
        return base64.b64decode(secret).partition(b":")[2]
    except ValueError:
        return b""
