"""Where `Report` was first released. Programs and pickles still name this module."""

from quantab.evaluation._report import Guesses, Report

__all__ = ["Guesses", "Report"]
