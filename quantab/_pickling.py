"""Pickles name `revive` in this module, so it stays here for good."""

from quantab.snapshot._pickling import revive

__all__ = ["revive"]

revive.__module__ = __name__
