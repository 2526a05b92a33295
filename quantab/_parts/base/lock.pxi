# The lock of a tracker or model, shared by whatever drives it.
#
# A per-event call reads its arguments first, which may run Python code, and then calls `wait_until_free`, which takes
# nothing. From there to its return it neither releases the GIL nor runs Python code, so the GIL alone makes it atomic,
# at the price of one test. Whatever does either (batches, snapshots, readings that build objects) holds the lock.
#
# A fork waits until no other thread holds any, so that the child gets every object whole.

cdef struct Forking:
    PyObject* first_in_use  # a borrowed list of the locks that are held or awaited
    long thread  # the one that is forking, or 0
    PyThread_type_lock gate  # held by that thread

cdef long main_thread = threading.main_thread().ident
cdef Forking forking = Forking(NULL, 0, PyThread_allocate_lock())


@cython.final
@cython.no_gc
cdef class Lock:
    cdef int depth  # changed only under the GIL, as is all else here
    cdef long owner
    cdef bint paused  # its owner is letting signal handlers run, and the object is whole meanwhile
    cdef bint torn  # a thread that held it was lost in a fork
    cdef PyThread_type_lock gate
    cdef PyThread_type_lock turnstile  # held by the next in line, so that a loop of batches cannot starve it
    cdef int users
    cdef PyObject* next_in_use

    def __dealloc__(self):
        if self.users:
            self.users = 1
            self.stop_using()
        if self.gate:
            PyThread_free_lock(self.gate)
        if self.turnstile:
            PyThread_free_lock(self.turnstile)

    cdef inline int wait_until_free(self) except -1:
        if unlikely(self.depth):
            self.acquire()
            self.release()
        return 0

    cdef int acquire(self) except -1:
        cdef long me = PyThread_get_thread_ident()
        if unlikely(self.torn):
            raise RuntimeError("another thread was changing this object when the process forked; load a snapshot")
        if not (self.depth and self.owner == me):
            self.pass_gate()
            while unlikely(forking.thread != 0) and forking.thread != me and not holds_a_lock(me, True):
                PyThread_release_lock(self.gate)
                self.stop_using()
                take(forking.gate)
                PyThread_release_lock(forking.gate)
                self.pass_gate()
            self.owner = me
        self.depth += 1
        return 0

    cdef int pass_gate(self) except -1:
        cdef bint entered = False
        if not self.gate:
            self.gate = PyThread_allocate_lock()
        if not self.turnstile:
            self.turnstile = PyThread_allocate_lock()
        if not self.gate or not self.turnstile:
            raise MemoryError()
        if not self.users:
            self.next_in_use, forking.first_in_use = forking.first_in_use, <PyObject*>self
        self.users += 1
        if PyThread_acquire_lock(self.turnstile, NOWAIT_LOCK):
            entered = PyThread_acquire_lock(self.gate, NOWAIT_LOCK)
            PyThread_release_lock(self.turnstile)
        if not entered:
            with nogil:
                PyThread_acquire_lock(self.turnstile, WAIT_LOCK)
                PyThread_acquire_lock(self.gate, WAIT_LOCK)
                PyThread_release_lock(self.turnstile)
        return 0

    cdef void stop_using(self) noexcept:
        cdef PyObject** link = &forking.first_in_use
        self.users -= 1
        if not self.users:
            while link[0] != <PyObject*>self:
                link = &(<Lock>link[0]).next_in_use
            link[0] = self.next_in_use

    cdef void release(self) noexcept:
        self.depth -= 1
        if not self.depth:
            PyThread_release_lock(self.gate)
            self.stop_using()

    cdef int refuse_if_interrupted(self) except -1:
        """For a call that a signal handler may have brought into the middle of another on the same object."""
        if self.depth and self.owner == PyThread_get_thread_ident() and not self.paused:
            raise RuntimeError(
                "this object is in the middle of another call on the same thread; "
                "a signal handler should set a flag, or start a thread, and leave the work to that"
            )
        return 0

    cdef int run_signal_handlers(self) except -1:
        """The owner calls this where the object is whole."""
        cdef bint paused = self.paused
        self.paused = True
        try:
            return PyErr_CheckSignals()
        finally:
            self.paused = paused

    def __enter__(self):
        self.acquire()

    def __exit__(self, *exception):
        self.release()


cdef void take(PyThread_type_lock gate) noexcept:
    with nogil:
        PyThread_acquire_lock(gate, WAIT_LOCK)


cdef bint holds_a_lock(long thread, bint same) noexcept:
    """Whether that thread does; or, unless `same`, whether any other does."""
    cdef PyObject* lock = forking.first_in_use
    while lock:
        if (<Lock>lock).depth and ((<Lock>lock).owner == thread) == same:
            return True
        lock = (<Lock>lock).next_in_use
    return False
