# Times and durations as seconds.

cdef object EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
cdef object NAIVE_EPOCH = datetime(1970, 1, 1)
cdef object ONE_SECOND = np.timedelta64(1, "s")


cpdef str time_kind(value):
    """What a value is to a clock, alone or in a column: "moment", "duration", "number", or "" for none of these."""
    if isinstance(value, (int, float)):
        return "number"
    if isinstance(value, (date, np.datetime64)):
        return "moment"
    if isinstance(value, (timedelta, np.timedelta64)):
        return "duration"
    return "number" if hasattr(value, "__float__") and not isinstance(value, str) else ""


cpdef object since_epoch(moment):
    """The duration since 1970. A datetime without a zone counts as UTC, and a date as its midnight."""
    if isinstance(moment, datetime):
        return moment - (NAIVE_EPOCH if moment.tzinfo is None else EPOCH)
    try:
        return moment - (NAIVE_EPOCH.date() if isinstance(moment, date) else np.datetime64(0, "s"))
    except OverflowError:
        raise ValueError(f"time is out of range: {brief(moment)}") from None


cdef inline double read_time(time) except? -1:
    """Seconds since 1970, or NaN for None."""
    if time is None:
        return NAN
    return as_finite(time if type(time) is float or type(time) is int else epoch_seconds(time), "time")


cdef object epoch_seconds(time):
    kind = time_kind(time)
    if kind != "number" and kind != "moment":
        raise TypeError(f"time must be seconds or a datetime, got {brief(time)}")
    return time if kind == "number" else seconds_in(since_epoch(time))


cdef object seconds_in(duration):
    try:
        return duration.total_seconds() if isinstance(duration, timedelta) else duration / ONE_SECOND
    except OverflowError:
        return INFINITY


cpdef double as_seconds(duration, name) except? -1:
    kind = time_kind(duration)
    if kind != "number" and kind != "duration":
        raise TypeError(f"{name} must be seconds or a timedelta, got {brief(duration)}")
    return as_finite(duration if kind == "number" else seconds_in(duration), name)


cpdef double as_positive_seconds(duration, name) except -1:
    cdef double seconds = as_seconds(duration, name)
    if seconds <= 0:
        raise ValueError(f"{name} must be positive, got {brief(duration)}")
    return seconds


cdef cnp.ndarray read_time_column(times, Py_ssize_t rows):
    """What `read_time` gives for each row."""
    cdef cnp.ndarray one_by_one = new_column(rows, cnp.NPY_DOUBLE)
    cdef double* each = <double*>cnp.PyArray_DATA(one_by_one)
    cdef Py_ssize_t i = 0
    if times is None:
        for i in range(rows):
            each[i] = NAN
        return one_by_one
    if getattr(getattr(times, "dtype", None), "kind", "") == "M":  # pandas gives its zoned times as UTC
        times = np.asarray(times, f"datetime64[{times.dtype.unit}]" if hasattr(times.dtype, "tz") else None)
    column = as_column(times, "times")
    check_rows(rows, len(column), "times", "ids")
    if type(column) is not list and column.dtype.kind in "fiuM":
        seconds = since_epoch(column) / ONE_SECOND if column.dtype.kind == "M" else column.astype(np.float64)
        if np.isfinite(seconds).all():
            return seconds
    try:
        for i in range(rows):
            if column[i] is None and not isinstance(times, (list, tuple)):  # a gap in a column is no wish for the wall
                raise ValueError("time is missing")
            each[i] = read_time(column[i])
    except (TypeError, ValueError) as error:
        raise in_row(error, i) from None
    return one_by_one
