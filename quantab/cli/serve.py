"""`quantab serve`. It needs the serve extra, and none of the cli extra."""

import argparse
import logging
import os
import signal
import socket
from typing import Any

import uvicorn

from quantab.cli.messages import UsageError, plain_warnings, printable, quoted
from quantab.cli.serve_setup import ServeSetup
from quantab.service import Service
from quantab.service._access import is_loopback

TOKEN = "QUANTAB_TOKEN"  # not a flag, which every user of the machine could read
KEEP_ALIVE = 75  # seconds; longer than most clients keep a connection, so that none is closed as a request sets out
GRACE = 5  # seconds for the requests that are under way at a stop


class _Served(Service):
    _on_loopback = True  # unless it has a token

    def __init__(self, setup: ServeSetup, token: str | None) -> None:
        self._setup = setup
        super().__init__(setup.state, token=token, save_every=setup.save_every)

    def _adopt(self, held: Any) -> Any:
        return self._setup.adopt(held)


def command(options: argparse.Namespace) -> None:
    setup, token = ServeSetup(options), os.environ.get(TOKEN)
    if token is None and not is_loopback(options.host):
        raise UsageError(f"--host {quoted(options.host)} is not loopback, so it needs a token; put one in {TOKEN}")
    logging.basicConfig(format="%(asctime)s quantab: %(message)s")
    with listen(options.host, options.port) as listener, plain_warnings():
        try:
            service = _Served(setup, token)
        except (TypeError, ValueError) as error:
            raise UsageError(str(error)) from None
        with service:
            run(service, listener, printable(options.state))


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UsageError(f"cannot listen on --host {quoted(host)} --port {port}: {reason}") from None


def run(app: Any, listener: socket.socket, name: str) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    config = uvicorn.Config(
        app,
        http="httptools",
        ws="none",
        lifespan="off",
        workers=1,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE,
        timeout_graceful_shutdown=GRACE,
    )
    server = uvicorn.Server(config)
    # Once stopped, uvicorn raises the signal again for the earlier handler, which must not cut off the last save.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    host, port = listener.getsockname()[:2]
    print(f"Serving {name} at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    server.run([listener])
