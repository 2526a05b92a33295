"""Uses an installed quantab, from a folder without its source. With --bare, NumPy must be all that came with it."""

import importlib
import importlib.metadata
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import quantab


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
    for extra in ("river", "sklearn"):
        assert f"quantab[{extra}]" in import_error_of(f"quantab.integrations.{extra}")
    demo = subprocess.run([Path(sysconfig.get_path("scripts"), "quantab"), "demo"], capture_output=True, text=True)
    assert demo.returncode == 2, demo
    assert "quantab[cli]" in demo.stderr, demo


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
    print(f"quantab {quantab.__version__} works from {Path(quantab.__file__).parent}")
