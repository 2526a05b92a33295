"""The C API's table, as any language with a foreign function interface sees it."""

import contextlib
import ctypes
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_int, c_ssize_t, c_void_p, py_object

import numpy as np

NO_GUESS, OTHER_CLASS, BAD_X, REFUSED = -1, -2, -3, -4


def table(kind):
    """With CFUNCTYPE the calls give up the GIL, and with PYFUNCTYPE they keep it."""

    class Api(ctypes.Structure):
        _fields_ = (
            ("version", c_int),
            ("open", PYFUNCTYPE(c_void_p, py_object, py_object, c_ssize_t)),
            ("close", PYFUNCTYPE(None, c_void_p)),
            ("classify", kind(c_int, c_void_p, c_void_p)),
            ("probabilities", kind(c_int, c_void_p, c_void_p, c_void_p)),
            ("update", kind(c_int, c_void_p, c_void_p, c_int)),
        )

    find = PYFUNCTYPE(ctypes.POINTER(Api), c_char_p, c_int)(("PyCapsule_Import", ctypes.pythonapi))
    return find(b"quantab._C_API", 0)[0]


class Handle:
    def __init__(self, api, address, classes):
        self.api, self.address, self.classes = api, address, classes

    def call(self, name, x, *rest):
        row = np.array(x, float, ndmin=1)
        return getattr(self.api, name)(self.address, row.ctypes.data, *rest)

    def classify(self, x):
        return self.call("classify", x)

    def update(self, x, place):
        return self.call("update", x, place)

    def probabilities(self, x):
        written = np.full(len(self.classes), np.nan)
        return self.call("probabilities", x, written.ctypes.data), written.tolist()


@contextlib.contextmanager
def opened(model, classes, features=1, kind=CFUNCTYPE):
    api = table(kind)
    address = api.open(model, classes, features)
    try:
        yield Handle(api, address, classes)
    finally:
        api.close(address)
