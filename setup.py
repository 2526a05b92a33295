"""Builds the one extension. QUANTAB_SANITIZE=1 adds AddressSanitizer, UBSan and bounds checks."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

SANITIZE = os.environ.get("QUANTAB_SANITIZE") == "1"

if sys.platform == "win32":
    compile_flags = ["/O2", "/fp:precise"]
else:
    # Fused multiply-adds would round differently from one processor to the next.
    compile_flags = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden"]
    # In so large a file the compiler runs out of its allowance for inlining, and then a call takes a tenth longer.
    compile_flags += [] if SANITIZE else ["-DCYTHON_INLINE=inline __attribute__((always_inline))"]
link_flags = []
if SANITIZE:
    link_flags = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    compile_flags += [*link_flags, "-O1", "-g1", "-fno-omit-frame-pointer", "-fno-wrapv"]


def parts(*suffixes: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("quantab/_parts").rglob("*") if path.suffix in suffixes)


core = Extension(
    "quantab._core",
    ["quantab/_core.pyx", *parts(".c")],
    include_dirs=[numpy.get_include(), "quantab/_parts"],
    depends=parts(".h", ".pxi"),
    define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION"), ("CYTHON_CLINE_IN_TRACEBACK", "0")],
    extra_compile_args=compile_flags,
    extra_link_args=link_flags,
)

setup(
    ext_modules=cythonize(
        core,
        build_dir="build/sanitized" if SANITIZE else "build/plain",
        compiler_directives={"boundscheck": SANITIZE},
    )
)
