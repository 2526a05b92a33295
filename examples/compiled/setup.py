"""Builds cython_loop.pyx against the installed quantab."""

from Cython.Build import cythonize
from setuptools import Extension, setup

import quantab

loop = Extension("cython_loop", ["cython_loop.pyx"], include_dirs=[quantab.get_include()])
setup(ext_modules=cythonize(loop, include_path=[quantab.get_include()]), py_modules=[])
