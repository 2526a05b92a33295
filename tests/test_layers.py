import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TOOL = ROOT / "tools" / "check_layers.py"
pytestmark = pytest.mark.skipif(not TOOL.exists(), reason="needs the source tree")
BREACHES = {
    "_parts/models/anti_bayes.pxi": ("cdef void quick():\n    sweep_with()\n", "sweep_with from replay/"),
    "_parts/model/model.pxi": ("cdef Sweep last_sweep\n", "Sweep from replay/"),
    "_parts/inputs/rows.pxi": ("cdef int first_mark = PENDING\n", "PENDING from pending/"),
    "_parts/base/vector.h": ('#include "models/auto/layout.h"\n', "layout.h from models/"),
    "_parts/loose.pxi": ("", "is not a layer"),
    "snapshot/_kinds.py": ("def late():\n    from quantab import stream\n", "imports quantab.stream"),
    "text/_words.py": ("import quantab\n", "imports quantab"),
}


def test_lint_names_each_folder_that_uses_one_below_it(tmp_path):
    package = shutil.copytree(ROOT / "quantab", tmp_path / "quantab", ignore=shutil.ignore_patterns("*.so", "*.pyc"))
    for name, (code, _) in BREACHES.items():
        with (package / name).open("a") as file:
            file.write("\n" + code)
    result = subprocess.run([sys.executable, TOOL, package], capture_output=True, text=True)
    faults = dict(line.removeprefix(f"{package}/").split(": ") for line in result.stderr.splitlines())
    assert (result.returncode, faults.keys()) == (1, BREACHES.keys())
    assert all(faults[name].endswith(fault) for name, (_, fault) in BREACHES.items())
