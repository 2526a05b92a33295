"""Builds examples/compiled against the quantab that is installed. It needs Cython, setuptools and Numba."""

import importlib
import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import quantab

EXAMPLES = Path(__file__).parents[2] / "examples" / "compiled"


@pytest.fixture(scope="module", params=["cython_loop", "numba_loop"])
def example(request, tmp_path_factory):
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("example"), dirs_exist_ok=True)
    if request.param == "cython_loop":
        subprocess.run([sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"], cwd=folder, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module(request.param)


@pytest.mark.parametrize("make", [quantab.AntiBayes, quantab.AutoClassifier])
def test_an_example_gives_what_evaluate_does(example, make):
    draw, model, twin = np.random.default_rng(0), make(), make()
    y = draw.integers(3, size=3000, dtype=np.intc)
    X = draw.normal(size=(3000, 4)) + y[:, None]
    expected = [-1 if guess is None else guess for guess in quantab.evaluate(twin, X, y).predictions]
    assert example.classify_then_learn(model, range(3), X, y).tolist() == expected
    assert quantab.dumps(model) == quantab.dumps(twin)


def test_compiled_threads_on_one_model_lose_no_update(example):
    model, tracker, rows = quantab.NearestMean(1e-7), quantab.MeanTracker(1e-7, initial=0), 300_000
    model.update(0, "a")
    arguments = model, ["a"], np.ones((rows, 1)), np.zeros(rows, np.intc)
    with ThreadPoolExecutor(3) as pool:
        loops = [pool.submit(example.classify_then_learn, *arguments) for _ in range(3)]
        for _ in range(100):
            model.update(1, "a")
            model.update_many([1] * 9, ["a"] * 9)
        assert not any(loop.result().any() for loop in loops)
    tracker.update_many(np.ones(3 * rows + 1000))
    assert model.mean("a") == tracker.value


def test_an_example_raises_for_a_bad_row(example):
    with pytest.raises(ValueError, match="row"):
        example.classify_then_learn(quantab.AntiBayes(), ["a"], np.array([[1], [np.inf]]), np.zeros(2, np.intc))


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_header_stands_alone(language):
    folders = [f"-I{quantab.get_include()}", f"-I{sysconfig.get_path('include')}"]
    command = [os.environ.get("CC", "cc"), "-x", language, "-fsyntax-only", "-Wall", "-Werror", *folders, "-"]
    subprocess.run(command, input='#include "quantab_api.h"\n', text=True, check=True)
