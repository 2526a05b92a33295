"""A model in a Numba loop, without the GIL. Numba calls the table of quantab_api.h through ctypes."""

import ctypes
from collections.abc import Sequence
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_int, c_ssize_t, c_void_p, py_object
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

import quantab

NO_GUESS = -1


class Api(ctypes.Structure):
    _fields_ = (
        ("version", c_int),
        ("open", PYFUNCTYPE(c_void_p, py_object, py_object, c_ssize_t)),
        ("close", PYFUNCTYPE(None, c_void_p)),
        ("classify", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("probabilities", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)),
        ("update", CFUNCTYPE(c_int, c_void_p, c_void_p, c_int)),
    )


api = PYFUNCTYPE(ctypes.POINTER(Api), c_char_p, c_int)(("PyCapsule_Import", ctypes.pythonapi))(b"quantab._C_API", 0)[0]
classify, update = api.classify, api.update


@numba.njit(nogil=True)
def loop(handle: int, X: NDArray[np.float64], labels: NDArray[np.intc]) -> NDArray[np.intc]:
    guesses = np.empty(len(X), np.intc)
    for i in range(len(X)):
        x = X.ctypes.data + np.uintp(i * X.strides[0])  # X[i] would count references
        guesses[i] = classify(handle, x)
        if guesses[i] < NO_GUESS or update(handle, x, labels[i]):
            raise ValueError("a row was refused:", i)
    return guesses


def classify_then_learn(model: Any, classes: Sequence[Any], X: Any, labels: Any) -> NDArray[np.intc]:
    """Give each row's guess, made before its label was learned. Both are places in `classes`; -1 is no guess."""
    X, labels = np.ascontiguousarray(X, np.float64), np.asarray(labels, np.intc)
    if len(X) != len(labels):
        raise ValueError("X and labels must be of one length")
    handle = api.open(model, classes, X.shape[1])
    try:
        return loop(handle, X, labels)
    finally:
        api.close(handle)


if __name__ == "__main__":
    x, y = quantab.synthetic.jump(1_000_000)
    print("accuracy:", np.mean(classify_then_learn(quantab.AntiBayes(), [0, 1], x[:, None], y) == y))
