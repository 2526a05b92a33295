# Bytes that are put aside for later: in a fixed room of memory, and from there in a file.

cdef extern from "base/files.h" nogil:
    enum:
        TRANSFERS_MAY_OVERLAP

    int file_transfer(int file, char* data, int64_t size, int64_t at, bint writing)

cdef enum:
    ASIDE_UNIT = 16  # bytes; a ticket counts in these, so that it fits 32 bits
    FIRST_TICKET = 2  # the numbers below are free for a caller's own meanings
    LEAST_READ = 4096  # bytes; what was put aside together is often wanted together
    LEAST_MAPPED = 1 << 16  # bytes


cdef object zeroed(Py_ssize_t count):
    """An array of uint32 that takes no time or memory until it is used, where calloc may clear it all at once."""
    if 4 * count < LEAST_MAPPED:
        return np.zeros(count, np.uint32)
    return np.frombuffer(mmap.mmap(-1, 4 * count, access=mmap.ACCESS_COPY), np.uint32)


@cython.final
cdef class Aside:
    """Any thread may `put`, under the lock that `flush` is given. One thread alone may `get` and `flush`."""

    cdef int file
    cdef int64_t end, file_end
    cdef uint32_t[::1] memory, spare  # the first stands in for the file's `room` bytes from `base` on
    cdef int64_t base, room, used
    cdef ByteWriter window  # the bytes last read from the file
    cdef int64_t window_start

    def __cinit__(self, int file, int64_t room):
        self.file, self.room, self.window = file, in_units(room), ByteWriter()
        self.memory, self.spare = zeroed(self.room // 4 + 1), zeroed(self.room // 4 + 1)
        self.base = self.end = FIRST_TICKET * ASIDE_UNIT

    cdef uint32_t put(self, char* data, int64_t size) except 0:
        """Gives a ticket for `get`."""
        cdef bint fits = self.end + size <= self.base + self.room
        cdef int64_t start = self.end if fits else max(self.end, self.base + self.room)
        if start // ASIDE_UNIT >> 32:
            raise MemoryError("calls changed more than 64 GiB before it could be saved")
        if fits:
            memcpy(<char*>&self.memory[0] + (start - self.base), data, size)
            self.used = start + size - self.base
        else:
            check_transfer(file_transfer(self.file, data, size, start, True))
            self.file_end = start + size
        self.end = in_units(start + size)
        return start // ASIDE_UNIT

    cdef int flush(self, Lock lock) except -1:
        """Empty the memory in good time, so that `put` need not wait for the disk."""
        cdef char* data = <char*>&self.memory[0]
        cdef int64_t start, size
        cdef int error
        with lock:
            start, size = self.base, self.used
            if size <= self.room // 4 and self.end <= self.base + self.room:
                return 0
            self.memory, self.spare = self.spare, self.memory
            self.base, self.used, self.window.size = self.end, 0, 0
            self.file_end = max(self.file_end, start + size)
            if not TRANSFERS_MAY_OVERLAP:
                return check_transfer(file_transfer(self.file, data, size, start, True))
        with nogil:
            error = file_transfer(self.file, data, size, start, True)
        return check_transfer(error)

    cdef const char* get(self, uint32_t ticket, int64_t size) except NULL:
        """The first bytes of what was put, good until the next call."""
        cdef int64_t start = <int64_t>ticket * ASIDE_UNIT
        if self.base <= start < self.base + self.room:
            return <char*>&self.memory[0] + (start - self.base)
        if not self.window_start <= start <= self.window_start + self.window.size - size:
            self.window_start, self.window.size = start, 0
            size = min(max(size, <int64_t>LEAST_READ), self.file_end - start)
            check_transfer(file_transfer(self.file, self.window.extend(size), size, start, False))
        return self.window.at(start - self.window_start)


cdef inline int64_t in_units(int64_t size) noexcept:
    """Rounded up."""
    return (size + ASIDE_UNIT - 1) // ASIDE_UNIT * ASIDE_UNIT


cdef int check_transfer(int error) except -1:
    if error:
        raise OSError(error, os.strerror(error))
    return 0
