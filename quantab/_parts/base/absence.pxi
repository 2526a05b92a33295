# A live batch runs the single calls' own code, but steps away from the GIL first. That code needs Python in two ways.
# It counts references to tokens, and while the thread is away those counts wait in a list. And now and then it makes an
# object; it calls `come_back` before that, and so keeps the GIL instead of queueing for it on every row.

cdef struct Absence:
    PyThreadState* thread
    uintptr_t* owed  # addresses, in order; with 1 added, a reference to drop
    Py_ssize_t count, room

cdef extern from *:
    """
    static THREAD_LOCAL void *own_absence;
    """
    void* own_absence  # this thread's, or NULL
    PyThreadState* PyEval_SaveThread() nogil
    void PyEval_RestoreThread(PyThreadState* thread) nogil
    void count_up "Py_INCREF" (PyObject* token) nogil
    void count_down "Py_DECREF" (PyObject* token) nogil

cdef enum:
    LEAST_OWED = 1 << 12
    MOST_OWED = 1 << 22


cdef inline void step_away(Absence* absence) noexcept nogil:
    """The caller must `come_back` before it uses Python again, after an error too."""
    global own_absence
    if not own_absence:
        absence[0] = Absence(PyEval_SaveThread(), NULL, 0, 0)
        own_absence = absence


cdef void come_back() noexcept nogil:
    global own_absence
    cdef Absence* absence = <Absence*>own_absence
    if not absence:
        return
    own_absence = NULL
    PyEval_RestoreThread(absence.thread)
    for i in range(absence.count):
        count_reference(absence.owed[i])
    free(absence.owed)


cdef inline void count_reference(uintptr_t owed) noexcept nogil:
    if owed & 1:
        count_down(<PyObject*>(owed - 1))
    else:
        count_up(<PyObject*>owed)


cdef inline void owe(uintptr_t owed) noexcept nogil:
    cdef Absence* absence = <Absence*>own_absence
    if likely(not absence) or (absence.count == absence.room and not owe_more(absence)):
        count_reference(owed)
    else:
        absence.owed[absence.count] = owed
        absence.count += 1


cdef bint owe_more(Absence* absence) noexcept nogil:
    """Make room, or else come back."""
    cdef Py_ssize_t room = max(2 * absence.room, <Py_ssize_t>LEAST_OWED)
    cdef void* owed = realloc(absence.owed, room * sizeof(uintptr_t)) if room <= MOST_OWED else NULL
    if not owed:
        come_back()
        return False
    absence.owed, absence.room = <uintptr_t*>owed, room
    return True


cdef inline PyObject* token_keep(token) noexcept nogil:
    """A reference of the core's own. None needs none."""
    if token is not None:
        owe(<uintptr_t><PyObject*>token)
    return <PyObject*>token


cdef inline void token_drop(PyObject* token) noexcept nogil:
    if token != NULL and token != <PyObject*>None:
        owe(<uintptr_t>token + 1)
