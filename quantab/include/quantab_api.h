/* quantab's numeric models from compiled code. Add quantab.get_include() to the include path; nothing is linked.
 *
 * `open` and `close` need the GIL. The other calls do not, and any number of threads may make them on one handle, beside
 * Python's own calls and saves: each takes the model's lock. They take the GIL themselves only to wait for a batch or a
 * save, and for an update that adds a class or that might be refused. */
#ifndef QUANTAB_API_H
#define QUANTAB_API_H

#include <Python.h>

/* A later version only adds members at the end of the table. */
#define QUANTAB_API_VERSION 1

/* What a call gives in place of a class. Nothing has changed then. */
enum {
    QUANTAB_NO_GUESS = -1,    /* the model has had no label yet */
    QUANTAB_OTHER_CLASS = -2, /* the guess, or the class given, is not one of the handle's */
    QUANTAB_BAD_X = -3,       /* infinite, all NaN, or for a model of bits neither 0 nor 1 */
    QUANTAB_REFUSED = -4,     /* `update` would raise a ValueError */
    QUANTAB_FAILED = -5       /* no memory, or a fork tore the model */
};

typedef struct quantab_handle quantab_handle;

typedef struct {
    int version;
    /* `classes` is a sequence of labels, which the calls name by their places. Every x has `features` values, NaN for a
     * missing one, in the order of the model's columns. Gives NULL, with an exception, if the model cannot take that. */
    quantab_handle *(*open)(PyObject *model, PyObject *classes, Py_ssize_t features);
    /* No call on the handle may be under way. */
    void (*close)(quantab_handle *handle);
    /* Gives a class. */
    int (*classify)(quantab_handle *handle, const double *x);
    /* The same, and writes a probability for each of the handle's classes: 0 for one that the model has not met. */
    int (*probabilities)(quantab_handle *handle, const double *x, double *probabilities);
    /* Learns that x is of that class, and gives 0. */
    int (*update)(quantab_handle *handle, const double *x, int label);
} quantab_api;

/* Needs the GIL. Gives NULL, with an exception, if the installed quantab is missing or older than this header. */
static inline const quantab_api *quantab_import(void) {
    const quantab_api *api = (const quantab_api *)PyCapsule_Import("quantab._C_API", 0);
    if (api && api->version < QUANTAB_API_VERSION) {
        PyErr_Format(PyExc_ImportError, "this was built for version %d of quantab's C API, but found version %d",
                     QUANTAB_API_VERSION, api->version);
        return NULL;
    }
    return api;
}

#endif
