"""Every example in the manual and the docstrings runs, and every link leads somewhere."""

import contextlib
import doctest
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running_server import Server

import quantab
import quantab.cli

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
pytestmark = pytest.mark.unsanitized
BLOCK = re.compile(r"^```(python|console|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SET_UP = ("make ", "pip ")  # .ci/run tries these


def blocks_of(page):
    return [(kind, text) for kind, text in BLOCK.findall(page.read_text("utf-8")) if not text.startswith(SET_UP)]


class Terminal:
    """Runs the manual's commands. A server gets a free port in place of the one that the page shows."""

    def __init__(self, capsys, servers):
        self.capsys, self.servers, self.server = capsys, servers, None

    def run(self, line):
        match shlex.split(line.replace("\\\n", ""), comments=True):
            case ["quantab", "serve", state, *flags, "&"]:
                self.server = self.servers.enter_context(Server(state, *flags))
                return f"Serving {state} at {self.server.url.replace(str(self.server.port), '8000')}\n"
            case ["quantab", *arguments]:
                self.capsys.readouterr()
                status = quantab.cli.main(arguments)
                output, errors = self.capsys.readouterr()
                assert (status, errors) == (0, ""), line
                return output
            case ["curl", address, "-d", body] if address.startswith("localhost:8000/"):
                status, answer = self.server.call(address.removeprefix("localhost:8000"), json.loads(body))
                assert status == 200, answer
                return json.dumps(answer, separators=(",", ":")) + "\n"
            case ["kill", "-9", "$!"]:
                self.server.process.kill()
                self.server.process.wait()
            case ["kill", "$!"]:
                assert self.server.stop() == (0, "")
            case _:
                pytest.fail(f"the test cannot run {line!r}")
        return ""

    def check(self, session):
        """What a page shows must match, but for `...` and the fractions, which move as the models improve."""
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
            output = self.run(command)
            wanted, got = (re.sub(r"\b0\.\d+", "0.", text) for text in (shown, output))
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(wanted, got, flags), output


def write_the_files_that_commands_name():
    x, y = quantab.synthetic.jump(400)
    readings = pd.DataFrame({"time": pd.date_range("2025-01-23", periods=len(x), freq="h"), "x": x, "label": y})
    readings.to_csv("readings.csv", index=False)
    for month, rows in readings.groupby(readings.time.dt.month_name()):
        rows.to_csv(f"{month.lower()}.csv", index=False)
    posts = np.where(y, "a flood in the town", "lunch in the sun")
    readings.assign(post=posts).to_csv("posts.csv", index=False)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {"__name__": "example"}
    with contextlib.ExitStack() as servers:
        terminal = Terminal(capsys, servers)
        for kind, text in blocks_of(page):
            if kind == "python":
                exec(compile(text, page.name, "exec"), namespace)
            elif kind == "console":
                terminal.check(text)
            else:
                write_the_files_that_commands_name()
                for line in text.splitlines():
                    terminal.run(line)


@every_page
def test_the_links_of_a_page_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


DOCUMENTED = {name: getattr(quantab, name) for name in quantab.__all__} | {
    name: getattr(quantab.synthetic, name) for name in quantab.synthetic.__all__
}


@pytest.mark.parametrize("name", [name for name, obj in DOCUMENTED.items() if ">>>" in obj.__doc__])
def test_the_example_of_a_docstring_runs(name):
    test = doctest.DocTestParser().get_doctest(DOCUMENTED[name].__doc__, dict(DOCUMENTED), name, None, 0)
    assert not doctest.DocTestRunner().run(test).failed
