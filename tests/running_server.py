"""`quantab serve` as a process of its own, on a free port of loopback."""

import http.client
import json
import multiprocessing
import os
import subprocess
import sys

import quantab.cli


class Client:
    """One connection. A call gives the status and the body, read if it is JSON."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def call(self, route, body=None, headers=None):
        method, sent = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, route, sent, headers or {})
        response = self.connection.getresponse()
        is_json = response.getheader("content-type") == "application/json"
        return response.status, json.loads(response.read()) if is_json else response.read().decode()


def command(state, *flags):
    return [sys.executable, "-m", "quantab", "serve", str(state), "--port", "0", *flags]


class Server:
    def __init__(self, state, *flags, **environment):
        self.process = subprocess.Popen(
            command(state, *flags),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **environment},
        )
        greeting = self.process.stdout.readline()
        assert greeting.startswith("Serving"), self.process.communicate()[1]
        self.url = greeting.split()[-1]
        self.port = int(self.url.rpartition(":")[2])
        self._clients = []
        self.call = self.connect().call

    def connect(self):
        self._clients.append(Client(self.port))
        return self._clients[-1]

    def stop(self):
        """Send SIGTERM. Gives the exit status and what it wrote to standard error."""
        self.process.terminate()
        errors = self.process.communicate(timeout=120)[1]
        return self.process.returncode, errors

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.process:
            self.process.kill()
        for client in self._clients:
            client.connection.close()


class ForkedServer:
    """The same command in a fork of a process that has done the imports, which are most of a start."""

    def __init__(self, state, *flags):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["quantab.cli.serve", "uvicorn.protocols.http.httptools_impl", "uvloop"])
        ours, theirs = context.Pipe(duplex=False)
        self.process = context.Process(target=_run, args=(command(state, *flags)[3:], theirs), daemon=True)
        self.process.start()
        theirs.close()
        with ours, open(ours.fileno(), closefd=False) as output:
            self.port = int(output.readline().rpartition(":")[2])
        self._clients = []
        self.call = self.connect().call

    connect, __enter__ = Server.connect, Server.__enter__

    def __exit__(self, *exception):
        self.process.kill()
        self.process.join()
        for client in self._clients:
            client.connection.close()


def _run(arguments, output):
    os.dup2(output.fileno(), sys.stdout.fileno())
    quantab.cli.main(arguments)
