# Bytes that are put aside for later: in memory while a fixed room lasts, and then in a file.

cdef extern from "base/files.h":
    int file_transfer(int file, char* data, int64_t size, int64_t at, bint writing)

cdef enum:
    ASIDE_UNIT = 16  # bytes; a ticket counts in these, so that it fits 32 bits
    FIRST_TICKET = 2  # the numbers below are free for a caller's own meanings
    LEAST_MAPPED = 1 << 16  # bytes


cdef object zeroed(Py_ssize_t count):
    """An array of uint32 that takes no time or memory until it is used, where calloc may clear it all at once."""
    if 4 * count < LEAST_MAPPED:
        return np.zeros(count, np.uint32)
    return np.frombuffer(mmap.mmap(-1, 4 * count, access=mmap.ACCESS_COPY), np.uint32)


@cython.final
cdef class Aside:
    cdef uint32_t[::1] memory
    cdef int file
    cdef int64_t room, end

    def __cinit__(self, int file, int64_t room):
        self.memory, self.file = zeroed(room // 4 + 1), file
        self.room, self.end = room - room % ASIDE_UNIT, FIRST_TICKET * ASIDE_UNIT

    cdef uint32_t put(self, char* data, int64_t size) except 0:
        """Gives a ticket for `get`."""
        cdef int64_t start = self.end if self.end + size <= self.room else max(self.end, self.room)
        if start // ASIDE_UNIT >> 32:
            raise MemoryError("calls changed more than 64 GiB before it could be saved")
        self.transfer(data, size, start, True)
        self.end = start + (size + ASIDE_UNIT - 1) // ASIDE_UNIT * ASIDE_UNIT
        return start // ASIDE_UNIT

    cdef int get(self, uint32_t ticket, int64_t skip, void* data, int64_t size) except -1:
        return size and self.transfer(<char*>data, size, <int64_t>ticket * ASIDE_UNIT + skip, False)

    cdef int transfer(self, char* data, int64_t size, int64_t start, bint writing) except -1:
        cdef char* memory = <char*>&self.memory[0]
        cdef int error = 0
        if start >= self.room:
            error = file_transfer(self.file, data, size, start - self.room, writing)
        elif writing:
            memcpy(memory + start, data, size)
        else:
            memcpy(data, memory + start, size)
        if error:
            raise OSError(error, os.strerror(error))
        return 0
