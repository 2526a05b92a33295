# What an object tells a snapshot. quantab/snapshot/ turns that into bytes and back.

@cython.final
cdef class Exported:
    """An object at one moment: `cls(**parameters)` and then `_restore(state)` bring it back."""

    cdef readonly object cls
    cdef readonly dict parameters, state

    def __init__(self, cls, parameters, state):
        self.cls, self.parameters, self.state = cls, parameters_to_spell(cls, parameters), state


cdef dict parameters_to_spell(cls, dict parameters):
    later = cls._later_defaults
    return {name: value for name, value in parameters.items() if name not in later or value != later[name]}


cdef object pickler = None


def pickle_with(reduce):
    global pickler
    pickler = reduce


cdef class Saved:
    """The base of all that a snapshot can hold. A subclass gives `_parameters`, `_export` and `_restore`.

    `_later_defaults` has the parameters that a kind gained after its first release. At their defaults they are left
    out, so that the bytes stay as they were and an earlier release can still read them.
    """

    _later_defaults = {}

    def _parameters(self):
        raise NotImplementedError

    def _refuse_if_interrupted(self):
        """Raise if this thread is in the middle of a call on the object, as it may be in a signal handler."""

    def __repr__(self):
        parameters = parameters_to_spell(type(self), self._parameters())
        return f"{type(self).__name__}({', '.join([f'{name}={value!r}' for name, value in parameters.items()])})"

    def __reduce__(self):
        return pickler(self)
