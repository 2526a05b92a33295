# A batch's columns. A poll may bring only a few rows, so the usual forms are taken without a call into Python.

cdef object as_column(column, name):
    """A list of our own, or a contiguous array of fixed-size items."""
    if type(column) is list:
        return list(column)
    if cnp.PyArray_CheckExact(column) and cnp.PyArray_NDIM(column) == 1 and cnp.PyArray_ISCARRAY_RO(column):
        if cnp.PyArray_ISINTEGER(column) or cnp.PyArray_ISFLOAT(column) or cnp.PyArray_ISBOOL(column):
            return column
    return arrays.as_column(column, name)


cdef cnp.ndarray new_column(cnp.npy_intp rows, int kind):
    """Its items are not cleared."""
    return cnp.PyArray_EMPTY(1, &rows, kind, False)
