"""Uses an installed quantab, from a folder without its source.

With --bare, NumPy must be all that came with it. With --serve, it runs a server too.
"""

import http.client
import importlib
import importlib.metadata
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import quantab

COMMAND = Path(sysconfig.get_path("scripts"), "quantab")


def check_files() -> None:
    package = Path(quantab.__file__).parent
    assert package.parent.samefile(sysconfig.get_path("platlib")), f"this is not the installed copy: {package}"
    assert (package / "py.typed").exists()
    assert (package / "_core.pyi").exists()
    assert importlib.metadata.version("quantab") == quantab.__version__


def check_use() -> None:
    for model, low, high in (
        (quantab.AntiBayes(), 1.0, 9.0),
        (quantab.TextClassifier(), "a calm day", "flood"),
        (quantab.EventClassifier(), {"sky": "clear"}, {"sky": "dark", "rain": 9}),
    ):
        assert quantab.evaluate(model, [low, high] * 50, ["low", "high"] * 50, delay=2).accuracy > 0.9
        stream = quantab.Stream(model)
        assert stream.classify("pending", high) == "high"
        with tempfile.TemporaryDirectory() as folder:
            quantab.save(stream, Path(folder, "state.qtab"))
            assert quantab.load(Path(folder, "state.qtab")).label("pending", "high") is quantab.Outcome.CORRECT


def check_bare() -> None:
    installed = {each.name.lower() for each in importlib.metadata.distributions()}
    assert installed == {"numpy", "quantab"}, installed
    for extra in ("prometheus", "river", "sklearn"):
        assert f"quantab[{extra}]" in import_error_of(f"quantab.integrations.{extra}")
    assert "quantab[serve]" in import_error_of("quantab.service")
    for extra, arguments in (("cli", ["demo"]), ("serve", ["serve", "state.qtab"])):
        result = subprocess.run([COMMAND, *arguments], capture_output=True, text=True)
        assert result.returncode == 2, result
        assert f"quantab[{extra}]" in result.stderr, result


def check_serve() -> None:
    with subprocess.Popen(
        [COMMAND, "serve", "served.qtab", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            connection = http.client.HTTPConnection(server.stdout.readline().split("//")[1].strip())
            for route, body in (("/events", '{"id": 1, "x": {"a": 2}}'), ("/metrics", None), ("/", None)):
                connection.request("POST" if body else "GET", route, body)
                response = connection.getresponse()
                assert (response.status, bool(response.read())) == (200, True), route
        finally:
            server.terminate()
    assert (server.returncode, quantab.load("served.qtab").stats.events) == (0, 1)


def import_error_of(module: str) -> str:
    try:
        importlib.import_module(module)
    except ImportError as error:
        return str(error)
    return ""


if __name__ == "__main__":
    check_files()
    check_use()
    if "--bare" in sys.argv:
        check_bare()
    if "--serve" in sys.argv:
        check_serve()
    print(f"quantab {quantab.__version__} works from {Path(quantab.__file__).parent}")
