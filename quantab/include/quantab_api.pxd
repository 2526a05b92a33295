# quantab's C API for Cython. quantab_api.h describes the calls.

cdef extern from "quantab_api.h":
    enum:
        QUANTAB_API_VERSION
        QUANTAB_NO_GUESS
        QUANTAB_OTHER_CLASS
        QUANTAB_BAD_X
        QUANTAB_REFUSED
        QUANTAB_FAILED

    ctypedef struct quantab_handle

    ctypedef struct quantab_api:
        int version
        quantab_handle* (*open)(object model, object classes, Py_ssize_t features) except NULL
        void (*close)(quantab_handle* handle) noexcept
        int (*classify)(quantab_handle* handle, const double* x) noexcept nogil
        int (*probabilities)(quantab_handle* handle, const double* x, double* probabilities) noexcept nogil
        int (*update)(quantab_handle* handle, const double* x, int label) noexcept nogil

    const quantab_api* quantab_import() except NULL
