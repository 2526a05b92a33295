# The lock of a tracker or model, shared by whatever drives it. It is one word, so C callers can take it too.
#
# A per-event call reads its arguments first, which may run Python code, and does the rest between `enter` and `leave`.
# There it neither releases the GIL nor runs Python code. So as long as every caller needs the GIL, that alone makes it
# atomic, and `enter` takes nothing. It takes the lock on free-threaded Python, and while C callers have a handle.
# Whatever releases the GIL or runs Python (batches, snapshots, readings that build objects) always holds the lock.

cdef extern from "base/threads.h" nogil:
    const bint FREE_THREADED
    uintptr_t shared_load(const uintptr_t* word)
    void shared_store(uintptr_t* word, uintptr_t value)
    bint shared_swap_if(uintptr_t* word, uintptr_t expected, uintptr_t value)
    void relax()
    void nap(int microseconds)
    void prefetch(const void* address)
    void make_immortal(object shared)
    uintptr_t this_thread "PyThread_get_thread_ident" ()

cdef enum:
    SPINS = 500  # some microseconds, in which a per-event call on another core will usually end
    SHORTEST_NAP = 20  # microseconds
    LONGEST_NAP = 1000


cdef struct Process:
    PyObject* first_lock  # a borrowed list of them all, for a fork
    uintptr_t listing  # 1 while a thread is in that list, where it never waits or runs Python
    uintptr_t forking  # the thread that is, or 0

cdef Process process = Process(NULL, 0, 0)
cdef uintptr_t main_thread = threading.main_thread().ident


@cython.final
@cython.no_gc
cdef class Lock:
    cdef uintptr_t holder  # a thread, or 0
    cdef uintptr_t heir  # the waiting thread that goes next, so that a loop of batches cannot starve it; or 0
    cdef int handles  # of C callers; counted only where there is a GIL
    cdef int depth
    cdef bint paused  # its holder is letting signal handlers run, and the object is whole meanwhile
    cdef bint torn  # a thread that held it was lost in a fork
    cdef PyObject* next_lock
    cdef PyObject** link_here

    def __cinit__(self):
        begin_listing()
        self.next_lock, self.link_here, process.first_lock = process.first_lock, &process.first_lock, <PyObject*>self
        if self.next_lock:
            (<Lock>self.next_lock).link_here = &self.next_lock
        end_listing()

    def __dealloc__(self):
        begin_listing()
        if self.link_here:
            self.link_here[0] = self.next_lock
        if self.next_lock:
            (<Lock>self.next_lock).link_here = self.link_here
        end_listing()

    cdef inline int enter(self) except -1:
        """Gives what `leave` needs."""
        if not FREE_THREADED and likely(not (shared_load(&self.holder) | self.handles)):
            return False
        self.acquire()
        return True

    cdef bint enter_without_fail(self) noexcept:
        """For a destructor, which cannot raise, and so leaves signals for later."""
        if not self.torn and not self.acquire_at_once(this_thread()):
            self.wait(this_thread(), False)
        return not self.torn

    cdef inline void leave(self, bint held) noexcept:
        if unlikely(held):
            self.release()

    cdef inline bint is_mine(self) noexcept:
        return shared_load(&self.holder) == this_thread()

    cdef inline bint take_word(self, uintptr_t me) noexcept nogil:
        cdef uintptr_t heir = shared_load(&self.heir)
        return (not heir or heir == me) and shared_swap_if(&self.holder, 0, me)

    cdef inline bint try_acquire(self, uintptr_t me) noexcept nogil:
        if unlikely(not self.take_word(me)):
            return False
        if unlikely(shared_load(&process.forking) != 0):
            shared_store(&self.holder, 0)
            return False
        self.depth = 1
        return True

    cdef bint spin(self, uintptr_t me) noexcept nogil:
        for _ in range(<int>SPINS):
            if not shared_load(&self.holder) and self.try_acquire(me):
                return True
            relax()
        return False

    cdef inline bint acquire_at_once(self, uintptr_t me) noexcept:
        if shared_load(&self.holder) != me:
            return likely(self.try_acquire(me)) or self.spin(me)
        self.depth += 1
        return True

    cdef int acquire(self) except -1:
        cdef uintptr_t me = this_thread()
        return 0 if likely(self.acquire_at_once(me)) else self.wait(me, True)

    cdef int wait(self, uintptr_t me, bint heeds_signals) except -1:
        """Sleep and look again. A waiter leaves nothing that a release must see to, or that a fork could tear."""
        cdef int microseconds = SHORTEST_NAP
        cdef uintptr_t forking
        cdef bint taken = False
        if self.torn:
            raise RuntimeError("another thread was changing this object when the process forked; load a snapshot")
        while not taken:
            if heeds_signals:
                PyErr_CheckSignals()
            forking = shared_load(&process.forking)
            # A fork waits for the threads that hold a lock, so they must be able to go on.
            if forking and (forking == me or holds_a_lock(me, True)) and shared_swap_if(&self.holder, 0, me):
                self.depth = 1
                break
            if not forking:
                shared_swap_if(&self.heir, 0, me)
            with nogil:
                nap(microseconds)
            taken = self.try_acquire(me)
            shared_swap_if(&self.heir, me, 0)
            microseconds = min(microseconds + microseconds // 8, <int>LONGEST_NAP)
        return 0

    cdef inline void release(self) noexcept nogil:
        self.depth -= 1
        if likely(not self.depth):
            shared_store(&self.holder, 0)

    cdef int refuse_if_interrupted(self) except -1:
        """For a call that a signal handler may have brought into the middle of another on the same object."""
        if self.is_mine() and not self.paused:
            raise RuntimeError(
                "this object is in the middle of another call on the same thread; "
                "a signal handler should set a flag, or start a thread, and leave the work to that"
            )
        return 0

    cdef int run_signal_handlers(self) except -1:
        """The holder calls this where the object is whole."""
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


cdef inline void begin_listing() noexcept:
    while not shared_swap_if(&process.listing, 0, 1):
        relax()


cdef inline void end_listing() noexcept:
    shared_store(&process.listing, 0)


cdef bint holds_a_lock(uintptr_t thread, bint same) noexcept:
    """Whether that thread does; or, unless `same`, whether any other does."""
    cdef uintptr_t holder
    cdef bint found = False
    begin_listing()
    cdef PyObject* lock = process.first_lock
    while lock and not found:
        holder = shared_load(&(<Lock>lock).holder)
        found = holder != 0 and (holder == thread) == same and not (<Lock>lock).torn
        lock = (<Lock>lock).next_lock
    end_listing()
    return found
