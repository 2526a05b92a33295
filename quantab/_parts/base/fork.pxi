# Keeping locks, and what they guard, whole across a fork.

cdef int64_t forks_behind = 0  # differs in a child from what its parent noted


def before_fork():
    """A thread that holds a lock itself cannot wait, since the others may be waiting for it."""
    cdef long me = this_thread()
    if holds_a_lock(me, True):
        return
    take(forking.gate)
    forking.thread = me
    while holds_a_lock(me, False):
        sleep(0.0005)


def after_fork_in_parent():
    if forking.thread == this_thread():
        forking.thread = 0
        PyThread_release_lock(forking.gate)


def after_fork_in_child():
    """The gates are left behind, in whatever state the lost threads had them."""
    cdef long me = this_thread()
    cdef PyObject* in_use = forking.first_in_use
    cdef Lock lock
    global main_thread, forks_behind
    main_thread, forks_behind = me, forks_behind + 1
    forking.first_in_use, forking.thread, forking.gate = NULL, 0, PyThread_allocate_lock()
    while in_use:
        lock = <Lock>in_use
        in_use, lock.users = lock.next_in_use, 0
        lock.gate = lock.turnstile = NULL
        if lock.depth and lock.owner == me:
            lock.pass_gate()
        elif lock.depth:
            lock.torn = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=before_fork, after_in_parent=after_fork_in_parent, after_in_child=after_fork_in_child)
