"""Streams of text."""

from quantab.text._classifier import TextClassifier

__all__ = ["TextClassifier"]
