"""Builds the one extension. These variables are for tests:

QUANTAB_SANITIZE=address   AddressSanitizer, UBSan and bounds checks
QUANTAB_SANITIZE=thread    ThreadSanitizer
QUANTAB_OPTIMIZE=0 or 1    that level for Cython's output, which takes nearly all the time; the kernels stay at 3
QUANTAB_CYTHONIZED         the path of that output, a _core.c, which is the same for every Python and processor
"""

import os
import sys
from pathlib import Path

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.modified import newer_group

SANITIZERS = {
    "": [],
    "address": ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"],
    "thread": ["-fsanitize=thread"],
}
SANITIZE = os.environ.get("QUANTAB_SANITIZE", "").replace("1", "address")
OPTIMIZE = os.environ.get("QUANTAB_OPTIMIZE")
CYTHONIZED = os.environ.get("QUANTAB_CYTHONIZED")

if sys.platform == "win32":
    compile_flags, generated_flags = ["/O2", "/fp:precise"], []
else:
    # Fused multiply-adds would round differently from one processor to the next.
    compile_flags = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden"]
    # In so large a file the compiler runs out of its allowance for inlining, and then a call takes a tenth longer.
    generated_flags = [] if SANITIZE else ["-DCYTHON_INLINE=inline __attribute__((always_inline))"]
    if OPTIMIZE:
        generated_flags = [f"-O{OPTIMIZE}"]
if SANITIZE:
    compile_flags += [*SANITIZERS[SANITIZE], "-O1", "-g1", "-fno-omit-frame-pointer", "-fno-wrapv"]


def cythonized(extension: Extension) -> list[str]:
    if CYTHONIZED:
        return [CYTHONIZED, *extension.sources[1:]]
    from Cython.Build import cythonize

    directives = {"boundscheck": SANITIZE == "address"}
    folder = f"build/{SANITIZE or 'plain'}"
    [result] = cythonize(extension, include_path=["quantab/include"], build_dir=folder, compiler_directives=directives)
    return result.sources


class BuildCore(build_ext):
    def run(self) -> None:
        if self.editable_mode:  # a lasting folder, so that a further extra or environment compiles nothing
            self.build_lib = f"build/editable{SANITIZE}{OPTIMIZE or ''}"
        super().run()

    def build_extension(self, extension: Extension) -> None:
        built = self.get_ext_fullpath(extension.name)
        if not (self.force or newer_group(extension.sources + extension.depends, built)):
            return
        compile_files = self.compiler.compile

        def compile_each(sources: list[str], *, extra_postargs: list[str], **options: object) -> list[str]:
            """setuptools has one list of flags for all of an extension's files."""
            objects = []
            for source in sources:
                own_flags = generated_flags if Path(source).stem == "_core" else []
                objects += compile_files([source], extra_postargs=extra_postargs + own_flags, **options)
            return objects

        self.compiler.compile = compile_each
        extension.sources = cythonized(extension)
        super().build_extension(extension)


def parts(*suffixes: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("quantab").rglob("*") if path.suffix in suffixes)


core = Extension(
    "quantab._core",
    ["quantab/_core.pyx", *(path for path in parts(".c") if path.startswith("quantab/_parts/"))],
    include_dirs=[numpy.get_include(), "quantab/_parts", "quantab/include"],
    depends=["setup.py", *parts(".h", ".pxi", ".pxd")],
    define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION"), ("CYTHON_CLINE_IN_TRACEBACK", "0")],
    extra_compile_args=compile_flags,
    extra_link_args=SANITIZERS[SANITIZE],
)

setup(cmdclass={"build_ext": BuildCore}, ext_modules=[core])
