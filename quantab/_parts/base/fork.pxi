# A fork waits until no other thread holds a lock, so that the child gets every object whole.

cdef uintptr_t LOST_THREAD = <uintptr_t>-1  # holds a torn lock for good
cdef int64_t forks_behind = 0  # differs in a child from what its parent noted


def before_fork():
    """A thread that holds a lock itself cannot wait, since the others may be waiting for it."""
    cdef uintptr_t me = this_thread()
    if holds_a_lock(me, True):
        return
    while not shared_swap_if(&process.forking, 0, me):
        sleep(0.0005)
    while holds_a_lock(me, False):
        sleep(0.0005)


def after_fork_in_parent():
    shared_swap_if(&process.forking, this_thread(), 0)


def after_fork_in_child():
    """It writes only to the locks that need it, so the others' pages stay shared with the parent."""
    cdef PyObject* lock = process.first_lock
    global main_thread, forks_behind
    main_thread, forks_behind, process.forking = this_thread(), forks_behind + 1, 0
    while lock:
        if (<Lock>lock).heir:
            (<Lock>lock).heir = 0
        if (<Lock>lock).holder and (<Lock>lock).holder != main_thread:
            (<Lock>lock).torn = (<Lock>lock).depth > 0
            (<Lock>lock).holder = LOST_THREAD if (<Lock>lock).torn else 0
        lock = (<Lock>lock).next_lock


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=before_fork, after_in_parent=after_fork_in_parent, after_in_child=after_fork_in_child)
