"""Fails if a folder uses one below it, in the compiled core or in the Python around it."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE_LAYERS = ["base", "inputs", "trackers", "model", "models", "text", "pending", "live", "replay", "capi"]
PYTHON_LAYERS = [
    {"_core", "_parts"},
    {"snapshot", "_pickling"},
    {"text", "_health"},
    {"stream", "fleet", "synthetic"},
    {"evaluation", "report"},
    {"__init__"},
    {"integrations"},
    {"service"},
    {"cli", "__main__"},
]
NOT_CODE = re.compile(r'""".*?"""|#[^\n]*|"[^"\n]*"', re.DOTALL)
DEFINITION = re.compile(
    r"^(?:(?:cdef )?(?:class|struct|union|enum) (\w+)"  # types
    r"|(?:c?p?def|ctypedef) [^=(\n]*?(?:\(\*)?(\w+)\)?(?:\(| =|$)"  # functions and variables
    r"|(\w+) =)",
    re.MULTILINE,
)
DECLARATIONS = re.compile(r"^cdef (enum|extern)\b.*:\n((?:\n*    .*\n)+)", re.MULTILINE)


def defined_in(code: str) -> set[str]:
    names = {name for groups in DEFINITION.findall(code) for name in groups}
    for kind, body in DECLARATIONS.findall(code):
        members = r"(?:^    |, )([A-Z]\w*)" if kind == "enum" else r"^    \w[^(\n]*?(\w+)(?:\(|:$)"
        names.update(re.findall(members, body, re.MULTILINE))
    return names - {"", "enum"}


def core_faults(parts: Path) -> Iterator[str]:
    layers = {
        path: path.relative_to(parts).parts[0] for path in parts.rglob("*") if path.suffix in (".pxi", ".h", ".c")
    }
    yield from (f"{path}: {layer} is not a layer" for path, layer in layers.items() if layer not in CORE_LAYERS)
    depths = {path: CORE_LAYERS.index(layer) for path, layer in layers.items() if layer in CORE_LAYERS}
    code = {path: NOT_CODE.sub("", path.read_text("utf-8")) for path in depths if path.suffix == ".pxi"}
    homes = {name: depths[path] for path in code for name in defined_in(code[path])}
    for path, depth in sorted(depths.items()):
        used = {name: homes.get(name, 0) for name in re.findall(r"(?<![\w.])\w+", code.get(path, ""))}
        for header, folder in re.findall(r'(?:#include|extern from) "(?:\.\./)*((\w+)/.*)"', path.read_text("utf-8")):
            used[header] = CORE_LAYERS.index(folder)
        yield from (f"{path}: uses {name} from {CORE_LAYERS[at]}/" for name, at in used.items() if at > depth)


def imported_by(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def python_faults(package: Path) -> Iterator[str]:
    depths = {name: depth for depth, names in enumerate(PYTHON_LAYERS) for name in names}
    for path in sorted(package.rglob("*.py")):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        if layer not in depths:
            yield f"{path}: {layer} is not a layer"
            continue
        for module in imported_by(path):
            top, below, *_ = f"{module}.".split(".")
            if top == "quantab" and depths.get(below, depths["__init__"]) > depths[layer]:
                yield f"{path}: imports {module}"


if __name__ == "__main__":
    root = Path(sys.argv[1] if len(sys.argv) > 1 else "quantab")
    sys.exit("\n".join([*core_faults(root / "_parts"), *python_faults(root)]) or None)
