# Errors. One that refuses an event or a label is a plain TypeError or ValueError that also carries its parts as
# attributes, so that a caller who knows better names for rows and features never has to parse the message.

cdef object BRIEF = reprlib.Repr()
BRIEF.maxstring = BRIEF.maxother = 60


cpdef str brief(value):
    """A value as an error message shows it."""
    if isinstance(value, int) and int.bit_length(value) > 256:
        return f"an int of {int.bit_length(value)} bits"
    return BRIEF.repr(value)


cpdef object refusal(type kind, str rule, str subject, str reason, feature=None, str lead=""):
    """The error "`lead` `subject` `reason`". `feature` is a place or a field's name; `row` is None until `in_row`.

    `rule` is "x" for an event that cannot be read, "kind" for a value of the wrong kind for its field, "start" for an
    event that cannot be learned, and "classes" for a label.
    """
    error = kind(" ".join(filter(None, (lead, subject, reason))))
    vars(error).update(rule=rule, lead=lead, subject=subject, reason=reason, feature=feature, row=None)
    return error


def with_subject(error, str subject):
    """A refusal again, without its row, for a caller that has another name for what was refused."""
    return refusal(type(error), error.rule, subject, error.reason, error.feature, error.lead)


cpdef object in_row(error, row, str batch=""):
    """The same error for a row of a batch."""
    kind = TypeError if isinstance(error, TypeError) else ValueError
    if not hasattr(error, "rule"):
        error = refusal(kind, "", "", str(error))
    placed = kind(f"row {row}{batch and ' of '}{batch}: {error}")
    vars(placed).update(vars(error), row=row)
    return placed


cdef inline int expect(bint condition, what) except -1:
    """For what comes from a snapshot."""
    if unlikely(not condition):
        raise ValueError(f"bad {what}")
    return 0


cdef int raise_memory_error() except -1 with gil:
    raise MemoryError()
