"""Where `Report` was first released. Programs and pickles still name this module."""

from quantab.evaluation._guesses import Guesses
from quantab.evaluation._report import Report

__all__ = ["Guesses", "Report"]
