"""Debian's Chromium, steered through its DevTools pipe. It can reach nothing but loopback."""

import base64
import itertools
import json
import os
import subprocess

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which cannot run as root, or in most containers
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Chromium reads commands from descriptor 3, and answers on 4.
ON_ITS_DESCRIPTORS = 'exec chromium "$@" 3<&0 4>&1 < /dev/null > /dev/null'


class Browser:
    def __init__(self, profile):
        self._process = subprocess.Popen(
            ["sh", "-c", ON_ITS_DESCRIPTORS, "sh", *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._numbers, self._unread, self._session, self._events = itertools.count(1), b"", {}, []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self._call(f"{domain}.enable")

    def open(self, url, width=1280, scheme="light"):
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self._call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self._events.clear()
        assert "errorText" not in self._call("Page.navigate", url=url)
        while not self._told("Page.loadEventFired"):
            self._events.append(self._read())
        self.value("window.stop()")  # or the page might refresh itself while a slow test reads it

    def value(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)")

    def screenshot(self):
        width, height = self.value("[innerWidth, Math.min(document.documentElement.scrollHeight, 2400)]")
        clip = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        return base64.b64decode(self._call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    @property
    def requests(self):
        return {event["request"]["url"] for event in self._told("Network.requestWillBeSent")}

    @property
    def complaints(self):
        """What the console shows, such as a breach of the page's policy or a bad path in a chart."""
        return [event["entry"]["text"] for event in self._told("Log.entryAdded")]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.communicate(timeout=120)  # it ends when its pipe does

    def _told(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _call(self, method, **parameters):
        command = {"id": next(self._numbers), "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._read()).get("id") != command["id"]:
            self._events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _read(self):
        while b"\0" not in self._unread:
            more = os.read(self._process.stdout.fileno(), 1 << 16)
            assert more, "Chromium has ended"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
