# Numbers as x: one event into a Row, or a batch into a Matrix. Both end in the same check.

@cython.final
cdef class NumberInput(Input):
    cdef bint binary  # x holds only 0, 1 and NaN

    def __cinit__(self, bint binary=False):
        self.binary, self.takes_floats = binary, not binary

    cdef object read_other(self, x, double time, Row* row):
        owner = read_numbers(x, row, self.known_names())
        if not row_is_sound(row.values, row.size, self.binary):
            raise row_refusal(row.values, row.size, self.binary, "x")
        return owner

    cdef Rows read_many(self, X, times, bint lenient):
        return Matrix(X, "X", self.binary, self.known_names(), lenient)


cdef object read_numbers(x, Row* row, names):
    """The result owns the values of a long row."""
    if type(x) is list or type(x) is tuple:
        return read_items(x, row)
    if isinstance(x, cnp.ndarray) and cnp.PyArray_NDIM(x) > 0:
        return read_array(x, row)
    if isinstance(x, dict):
        return read_mapping(x, row, names)
    if isinstance(x, (int, float, cnp.generic, cnp.ndarray)) or not hasattr(x, "__len__"):
        make_room(row, 1)
        row.values[0] = as_double(x, "x")
        return None
    if hasattr(x, "__array__") or (names is not None and isinstance(x, tuple)):
        row.may_have_names = names is None
        return read_array(arrays.as_vector(x, names), row)
    if isinstance(x, Sequence) and not isinstance(x, (str, bytes, bytearray)):
        check_feature_count(len(x), "x")
        return read_items(list(x), row)
    if isinstance(x, Mapping):
        return read_mapping(x, row, names)
    raise TypeError(f"x must be a number, or a sequence or mapping of numbers, got {brief(x)}")


cdef object read_mapping(x, Row* row, tuple names):
    """By the model's names if it has any, else in the mapping's own order. None is missing, as in a frame."""
    cdef list values = None
    cdef Py_ssize_t j
    check_feature_count(len(x), "x")
    row.may_have_names = names is None
    if type(x) is dict and names is not None and len(x) == len(names):
        try:
            values = [(<dict>x)[name] for name in names]
        except KeyError:  # keys that are not text, or the wrong ones
            pass
    values = values or arrays.values_by_name(x, names)
    owner = make_room(row, len(values))
    for j, value in enumerate(values):
        try:
            row.values[j] = NAN if is_null(value) else as_double(value, "x")
        except (TypeError, ValueError) as error:
            name = (names or list(x))[j]
            reason = f"must be a number, got {brief(value)}; EventClassifier takes categories too"
            raise refusal(type(error), "x", f"x[{brief(name)}]", reason, j) from None
    return owner


cdef int check_feature_count(Py_ssize_t size, name) except -1:
    if not 0 < size <= MAX_FEATURES:
        raise ValueError(f"{name} must have from 1 to {MAX_FEATURES:,} features, got {size:,}")
    return 0


cdef object make_room(Row* row, Py_ssize_t size):
    check_feature_count(size, "x")
    row.size = size
    row.values = row.local
    if size <= LOCAL_WORDS:
        return None
    owner = PyBytes_FromStringAndSize(NULL, size * sizeof(double))
    row.values = <double*><char*>owner
    return owner


cdef object read_items(items, Row* row):
    cdef Py_ssize_t j
    cdef PyObject* item
    if FREE_THREADED:  # where another thread could change a list meanwhile
        items = tuple(items)
    owner = make_room(row, PySequence_Fast_GET_SIZE(items))
    for j in range(row.size):
        item = PySequence_Fast_ITEMS(items)[j]
        if likely(type(<object>item) is float):
            row.values[j] = PyFloat_AS_DOUBLE(<object>item)
        elif is_small(<object>item):
            row.values[j] = small_int(<object>item)
        else:
            row.values[j] = read_feature(<object>item, j)
            if PySequence_Fast_GET_SIZE(items) != row.size:
                raise RuntimeError("x changed size while it was read")
    return owner


cdef double read_feature(item, Py_ssize_t j) except? -1:
    if is_null(item):
        return NAN
    try:
        return as_double(item, "x")
    except (TypeError, ValueError):
        pass
    return as_double(item, f"x[{j}]")  # only a failure pays for the name


cdef object read_array(cnp.ndarray x, Row* row):
    cdef Py_ssize_t j
    if cnp.PyArray_NDIM(x) != 1:
        raise ValueError(f"x must be one event, got an array of shape {(<object>x).shape}; a batch goes to *_many")
    check_feature_count(cnp.PyArray_DIM(x, 0), "x")
    if not cnp.PyArray_CheckExact(x):
        x = arrays.as_vector(x, None)
    if not (cnp.PyArray_ISBOOL(x) or cnp.PyArray_ISINTEGER(x) or cnp.PyArray_ISFLOAT(x)):
        return read_items(list(x), row)
    if cnp.PyArray_TYPE(x) != cnp.NPY_DOUBLE or not cnp.PyArray_ISNOTSWAPPED(x):
        x = cnp.PyArray_Cast(x, cnp.NPY_DOUBLE)
    owner = make_room(row, cnp.PyArray_SIZE(x))
    cdef const char* data = cnp.PyArray_BYTES(x)
    cdef Py_ssize_t stride = cnp.PyArray_STRIDE(x, 0)
    for j in range(row.size):
        memcpy(&row.values[j], data + j * stride, sizeof(double))
    return owner


cdef inline bint feature_is_sound(double value, bint binary) noexcept nogil:
    if binary:
        return (value == 0) | (value == 1) | (value != value)
    return fabs(value) != INFINITY


cdef inline bint row_is_sound(const double* x, Py_ssize_t size, bint binary) noexcept nogil:
    cdef Py_ssize_t j
    cdef int64_t sound = 0
    if size == 1 and not binary:
        return isfinite(x[0])
    for j in range(size):
        sound += feature_is_sound(x[j], binary)
    if sound != size:
        return False
    for j in range(size):
        if not isnan(x[j]):
            return True
    return False


cdef bint all_finite(const double* values, Py_ssize_t count) noexcept nogil:
    """Adding one to an exponent of all ones carries into the sign; unlike a comparison, that vectorises anywhere."""
    cdef uint64_t bits, carried = 0
    for i in range(count):
        memcpy(&bits, &values[i], 8)
        carried |= (bits & 0x7FF0000000000000ULL) + 0x0010000000000000ULL
    return not carried >> 63


cdef object row_refusal(const double* x, Py_ssize_t size, bint binary, str name):
    cdef Py_ssize_t j
    for j in range(size):
        if not feature_is_sound(x[j], binary):
            reason = f"must be {'0 or 1' if binary else 'finite'}, got {x[j]}"
            return refusal(ValueError, "x", name if size == 1 else f"{name}[{j}]", reason, j)
    if size == 1:
        return refusal(ValueError, "x", name, "must be finite, got nan", 0)
    return refusal(ValueError, "x", name, f"has no feature present: all {size} are nan")


cdef bint is_ready_matrix(X) noexcept:
    if not cnp.PyArray_CheckExact(X) or cnp.PyArray_TYPE(X) != cnp.NPY_DOUBLE:
        return False
    return cnp.PyArray_ISCARRAY_RO(X) and 1 <= cnp.PyArray_NDIM(X) <= 2


@cython.final
cdef class Matrix(Rows):
    cdef cnp.ndarray array
    cdef bint binary

    def __cinit__(self, X, name, bint binary=False, names=None, bint lenient=False):
        cdef Py_ssize_t i = 0
        if is_ready_matrix(X):
            self.array = X if cnp.PyArray_NDIM(X) == 2 else X[:, None]
        else:
            self.array, self.names = arrays.as_matrix(X, name, names, read_any_row)
        self.values, self.binary = <const double*>cnp.PyArray_DATA(self.array), binary
        self.count, self.size = cnp.PyArray_DIM(self.array, 0), cnp.PyArray_DIM(self.array, 1)
        if self.count:
            check_feature_count(self.size, name)
        if lenient:
            return
        if self.count * self.size < ITEMS_WORTH_THE_GIL:
            i = self.first_unsound()
        else:
            with nogil:
                i = self.first_unsound()
        if i < self.count:
            raise in_row(row_refusal(self.at(i), self.size, binary, name), i)

    cdef Py_ssize_t first_unsound(self) noexcept nogil:
        cdef Py_ssize_t i = self.count if not self.binary and all_finite(self.values, self.count * self.size) else 0
        while i < self.count and row_is_sound(self.values + i * self.size, self.size, self.binary):
            i += 1
        return i

    cdef bint is_sound(self, Py_ssize_t i) except -1:
        return row_is_sound(self.at(i), self.size, self.binary)


def read_any_row(x, Py_ssize_t number, str name, names=None):
    """The features of one row of a batch, as floats: the slow way for what NumPy cannot read as numbers."""
    cdef Row row
    try:
        _owner = read_numbers(x, &row, names)
    except (TypeError, ValueError) as error:
        raise in_row(error, number, name) from None
    return [row.values[j] for j in range(row.size)]
