/* Hashing and comparing tokens. They never change, so whoever has a reference may read one without the GIL. */
#pragma once

#include <Python.h>
#include <string.h>

#include "base/threads.h"

#if PY_VERSION_HEX >= 0x030C0000
#define INT_DIGITS(number) ((PyLongObject *)(number))->long_value.ob_digit
#define INT_TAG(number) ((PyLongObject *)(number))->long_value.lv_tag
#define INT_SIZE(number) ((Py_ssize_t)(INT_TAG(number) >> _PyLong_NON_SIZE_BITS) * (1 - (int)(INT_TAG(number) & 3)))
#else
#define INT_DIGITS(number) ((PyLongObject *)(number))->ob_digit
#define INT_SIZE(number) Py_SIZE(number) /* its count of digits, with its sign */
#endif

#define SMALL_INT_LIMIT ((int64_t)_PyHASH_MODULUS)

/* The value of an int or bool that is its own hash, else -1. */
static inline int64_t small_int(PyObject *number) {
    const Py_ssize_t size = INT_SIZE(number);
    uint64_t value = 0;
    if ((size_t)size <= 1) return size * (int64_t)INT_DIGITS(number)[0];
    for (Py_ssize_t i = size - 1; i >= 0; i--) {
        if (value > (uint64_t)SMALL_INT_LIMIT >> PyLong_SHIFT) return -1;
        value = value << PyLong_SHIFT | INT_DIGITS(number)[i];
    }
    return size < 0 || value >= (uint64_t)SMALL_INT_LIMIT ? -1 : (int64_t)value;
}

static inline int is_int(PyObject *token) { return PyLong_CheckExact(token) || PyBool_Check(token); }

/* -1 unless it takes no work: a str remembers its hash. */
static inline int64_t known_hash(PyObject *token) {
    if (PyUnicode_CheckExact(token)) return (intptr_t)shared_load((uintptr_t *)&((PyASCIIObject *)token)->hash);
    return is_int(token) ? small_int(token) : -1;
}

/* `value` is not negative. */
static inline int equals_small_int(PyObject *token, int64_t value) {
    if (!PyFloat_CheckExact(token)) return is_int(token) && small_int(token) == value;
    return PyFloat_AS_DOUBLE(token) == (double)value && (int64_t)PyFloat_AS_DOUBLE(token) == value;
}

static inline int same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && !memcmp(a, b, a_size);
}

static inline int same_text(PyObject *a, PyObject *b) {
    const int64_t hash = known_hash(a), other = known_hash(b);
    const size_t kind = PyUnicode_KIND(a), length = PyUnicode_GET_LENGTH(a);
    if ((hash != other && hash != -1 && other != -1) || kind != PyUnicode_KIND(b)) return 0;
    return same_bytes(PyUnicode_DATA(a), kind * length, PyUnicode_DATA(b), kind * PyUnicode_GET_LENGTH(b));
}

/* As ==, or -1 for a float against an int that is not small, which is left to Python. */
static int compare_tokens(PyObject *a, PyObject *b) {
    if (a == b) return 1;
    if (PyUnicode_CheckExact(a)) return PyUnicode_CheckExact(b) && same_text(a, b);
    if (is_int(a) && is_int(b))
        return INT_SIZE(a) == INT_SIZE(b) && !memcmp(INT_DIGITS(a), INT_DIGITS(b), Py_ABS(INT_SIZE(a)) * sizeof(digit));
    if (PyFloat_CheckExact(a) && is_int(b)) return compare_tokens(b, a);
    if (is_int(a) && PyFloat_CheckExact(b)) return small_int(a) < 0 ? -1 : equals_small_int(b, small_int(a));
    if (Py_TYPE(a) != Py_TYPE(b)) return 0;
    if (PyFloat_CheckExact(a)) return PyFloat_AS_DOUBLE(a) == PyFloat_AS_DOUBLE(b);
    if (PyBytes_CheckExact(a)) return same_bytes(PyBytes_AS_STRING(a), Py_SIZE(a), PyBytes_AS_STRING(b), Py_SIZE(b));
    int equal = PyTuple_CheckExact(a) && Py_SIZE(a) == Py_SIZE(b);
    for (Py_ssize_t i = 0; equal == 1 && i < Py_SIZE(a); i++)
        equal = compare_tokens(PyTuple_GET_ITEM(a, i), PyTuple_GET_ITEM(b, i));
    return equal;
}

/* Whether two equal tokens are also spelled alike: 1, 1.0 and True are not. */
static int same_types(PyObject *a, PyObject *b) {
    int same = Py_TYPE(a) == Py_TYPE(b);
    for (Py_ssize_t i = 0; same && PyTuple_CheckExact(a) && i < Py_SIZE(a); i++)
        same = same_types(PyTuple_GET_ITEM(a, i), PyTuple_GET_ITEM(b, i));
    return same;
}
