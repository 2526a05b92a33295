# The lock of a tracker or model, shared by whatever drives it.
#
# A per-event call reads its arguments first, which may run Python code, and then calls `wait_until_free`, which
# takes nothing. From there to its return it neither releases the GIL nor runs Python code, so the GIL alone makes it
# atomic, at the price of one test.
# Whatever does either (batches, snapshots, readings that build objects) holds the lock: `with self.lock`.

@cython.final
@cython.no_gc
cdef class Lock:
    cdef int depth  # changed only under the GIL
    cdef long owner
    cdef PyThread_type_lock gate
    cdef PyThread_type_lock turnstile  # held by the next in line, so that a loop of batches cannot starve it

    def __dealloc__(self):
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
        if not (self.depth and self.owner == me):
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
        if PyThread_acquire_lock(self.turnstile, NOWAIT_LOCK):
            entered = PyThread_acquire_lock(self.gate, NOWAIT_LOCK)
            PyThread_release_lock(self.turnstile)
        if not entered:
            with nogil:
                PyThread_acquire_lock(self.turnstile, WAIT_LOCK)
                PyThread_acquire_lock(self.gate, WAIT_LOCK)
                PyThread_release_lock(self.turnstile)
        return 0

    cdef void release(self) noexcept:
        self.depth -= 1
        if not self.depth:
            PyThread_release_lock(self.gate)

    def __enter__(self):
        self.acquire()

    def __exit__(self, *exception):
        self.release()
