# Labels, ids and keys as users give them, turned into tokens.

cdef inline object seal(value, name):
    if type(value) is str or type(value) is bool or (type(value) is int and small_int(value) >= 0):
        return value
    return seal_other(value, name, 0)


cdef inline object exact_int(value):
    return value if type(value) is int else int.__add__(value, 0)


cdef object seal_other(value, name, int depth):
    # A subclass (an enum, a named tuple) counts as its built-in value, since that is all a snapshot can hold.
    if isinstance(value, str):
        return PyUnicode_FromObject(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int_token(exact_int(value), name)
    if isinstance(value, float):
        return float_token(PyFloat_AS_DOUBLE(value), name)
    if isinstance(value, bytes):
        return value if type(value) is bytes else bytes(memoryview(value))
    if isinstance(value, tuple):
        if depth == MAX_NESTING:
            raise ValueError(f"{name} may nest at most {MAX_NESTING} tuples, got {brief(value)}")
        return tuple([seal_other(item, name, depth + 1) for item in value])
    if isinstance(value, cnp.generic):
        kind = value.dtype.kind
        if kind in "iubf":
            return seal_other(float(value) if kind == "f" else bool(value) if kind == "b" else int(value), name, depth)
    elif isinstance(value, UUID_MARK):
        return (UUID_MARK, exact_int(value.int))
    raise TypeError(f"{name} must be a str, int, bool, float, bytes, UUID or a tuple of these, got {brief(value)}")


def plain(value, name):
    """`value` as quantab keeps it, or the error that it would raise as a label, id or key called `name`."""
    return unseal(seal(value, name))


def pack(values):
    """Labels, ids or keys (or None) as the bytes that a snapshot keeps, types and all."""
    cdef ByteWriter writer = ByteWriter()
    for value in values:
        writer.put_token(None if value is None else seal(value, "value"))
    return writer.finish()


def unpack(data):
    cdef ByteReader reader = ByteReader(data, "values")
    values = []
    while reader.left:
        values.append(unseal(reader.get_token(True)))
    return values


cdef Roster as_classes(classes):
    if isinstance(classes, (str, bytes)) or not hasattr(classes, "__iter__"):
        raise TypeError(f"classes must be a list of labels, got {brief(classes)}")
    cdef list tokens = [seal(label, "a class") for label in itertools.islice(classes, MAX_CLASSES + 1)]
    if isinstance(classes, Set):  # whose order may depend on the process
        tokens.sort(key=repr)
    if not 0 < len(set(tokens)) == len(tokens) <= MAX_CLASSES:
        raise ValueError(f"classes must be from 1 to {CLASS_LIMIT:,} different labels, got {brief(classes)}")
    return Roster(tokens)
