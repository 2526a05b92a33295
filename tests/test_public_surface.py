"""What is public stays supported, so it is pinned. Lines may join public_surface.txt; none may change or go.

After a deliberate addition, run this file to write the list anew.
"""

import argparse
import ast
import dataclasses
import inspect
import re
from pathlib import Path

import pytest

import quantab
from quantab._health import Alarm, FieldHealth, Health
from quantab.cli.arguments import build_parser
from quantab.evaluation._run import Run

PINNED = Path(__file__).with_name("public_surface.txt")
MAPPING = ("__len__", "__contains__", "__iter__", "__getitem__", "__delitem__")


def signature(function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in inspect.signature(function).parameters.items()
        if name != "self"
    ]
    return str(inspect.Signature(parameters))


def members(name, cls):
    """What quantab itself defines, of a class or of the instance that stands for one that users never make."""
    ours = [base for base in (cls if isinstance(cls, type) else type(cls)).__mro__ if "quantab" in base.__module__]
    names = {member for base in ours for member in vars(base)} | set(getattr(cls, "__dict__", ()))
    for member in sorted(member for member in names if member in MAPPING or not member.startswith("_")):
        value = getattr(cls, member)
        yield f"{name}.{member}" + (
            signature(value) if inspect.isroutine(value) and callable(value) and member not in MAPPING else ""
        )


def describe(name, obj):
    if obj is quantab.Report:
        yield from members(name, quantab.evaluate(quantab.AntiBayes(), [1], [1]))
    elif obj in (quantab.Outcome, quantab.SnapshotError):
        yield from [name, *(f"{name}.{member}" for member in getattr(obj, "__members__", ()))]
    elif isinstance(obj, type):
        yield name + signature(obj)
        yield from members(name, obj)
    else:
        yield name + signature(obj)


def library():
    for name in quantab.__all__:
        if name != "synthetic":
            yield from describe(name, getattr(quantab, name))
    for name in quantab.synthetic.__all__:
        yield from describe(f"synthetic.{name}", getattr(quantab.synthetic, name))
    yield from (f"stats.{field.name}" for field in dataclasses.fields(quantab.Stream(quantab.AntiBayes()).stats))
    yield from (f"concepts.{name}" for name in quantab.ConceptPool().concepts._fields)
    yield from (f"run.{name}" for name in vars(Run) if not name.startswith("_"))


def health():
    for name, reading in ("health", Health), ("field", FieldHealth), ("alarm", Alarm):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(reading))


def integrations():
    """Read from the source, since no one environment has all their libraries."""
    folder = Path(quantab.__file__).with_name("integrations")
    for path in sorted(
        [*folder.glob("[a-z]*.py"), *folder.glob("*/__init__.py"), folder.parent / "service/__init__.py"]
    ):
        module = path.parent.name if path.stem == "__init__" else path.stem
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_"):
                for function in [node] if isinstance(node, ast.FunctionDef) else node.body:
                    if isinstance(function, ast.FunctionDef) and re.match("[a-z]|__init__", function.name):
                        for argument in (*function.args.args, *function.args.kwonlyargs):
                            argument.annotation = None
                        name = node.name if function is node else f"{node.name}.{function.name}"
                        yield f"{module}.{name}({ast.unparse(function.args)})"


def command_line():
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        yield from (f"quantab {name} {flag}" for action in parser._actions for flag in action.option_strings)


def pinned(part):
    return PINNED.read_text().split(f"[{part.__name__}]\n")[1].split("\n\n")[0].splitlines()


@pytest.mark.parametrize("part", [library, health, integrations, command_line])
def test_the_public_surface_is_as_pinned(part):
    assert list(part()) == pinned(part)


@pytest.mark.parametrize("cls", [cls for cls in map(vars(quantab).get, quantab.__all__) if hasattr(cls, "_export")])
def test_a_signature_tells_the_true_defaults(cls):
    """Compiled classes spell theirs in the docstring, where Cython does not check it."""
    call = inspect.signature(cls).bind(
        *{"Stream": [quantab.AntiBayes()], "Fleet": [quantab.AntiBayes()], "QuantileTracker": [0.5]}.get(
            cls.__name__, []
        )
    )
    expected = cls(*call.args)
    call.apply_defaults()
    assert repr(cls(*call.args, **call.kwargs)) == repr(expected)


def test_the_api_page_names_all_of_it():
    page = Path(__file__).parents[1] / "docs" / "api.md"
    if not page.exists():
        pytest.skip("needs the docs")
    names = {line.partition("(")[0].rpartition(".")[2] for line in pinned(library)} - set(MAPPING)
    assert names <= set(re.findall(r"\w+", page.read_text("utf-8")))


if __name__ == "__main__":
    parts = ("\n".join([f"[{part.__name__}]", *part()]) for part in (library, health, integrations, command_line))
    PINNED.write_text("\n\n".join(parts) + "\n")
