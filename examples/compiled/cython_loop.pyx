# cython: language_level=3, boundscheck=False, wraparound=False, freethreading_compatible=True
"""A model in a Cython loop, without the GIL. Build it here with `python setup.py build_ext --inplace`."""

import numpy as np

from quantab_api cimport QUANTAB_NO_GUESS, quantab_api, quantab_handle, quantab_import

cdef const quantab_api* api = quantab_import()


def classify_then_learn(model, classes, const double[:, ::1] X, const int[::1] labels):
    """Give each row's guess, made before its label was learned. Both are places in `classes`; -1 is no guess."""
    if labels.shape[0] != X.shape[0]:
        raise ValueError("X and labels must be of one length")
    guesses = np.empty(X.shape[0], np.intc)
    cdef int[::1] guess = guesses
    cdef Py_ssize_t i = 0
    cdef int status = 0
    cdef quantab_handle* handle = api.open(model, classes, X.shape[1])
    with nogil:
        for i in range(X.shape[0]):
            guess[i] = api.classify(handle, &X[i, 0])
            status = guess[i] if guess[i] < QUANTAB_NO_GUESS else api.update(handle, &X[i, 0], labels[i])
            if status:
                break
    api.close(handle)
    if status:
        raise ValueError(f"row {i} gave the status {status}")
    return guesses
