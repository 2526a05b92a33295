# Bytes that are put aside for later: in memory while a fixed room lasts, and then in a file.

cdef extern from "base/files.h":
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
    cdef uint32_t[::1] memory
    cdef int file  # its bytes are numbered on from the room's
    cdef int64_t room, end
    cdef ByteWriter window  # the bytes last read from the file
    cdef int64_t window_start

    def __cinit__(self, int file, int64_t room):
        self.memory, self.file, self.window = zeroed(room // 4 + 1), file, ByteWriter()
        self.room, self.end = room - room % ASIDE_UNIT, FIRST_TICKET * ASIDE_UNIT

    cdef uint32_t put(self, char* data, int64_t size) except 0:
        """Gives a ticket for `get`."""
        cdef int64_t start = (self.end + ASIDE_UNIT - 1) // ASIDE_UNIT * ASIDE_UNIT
        if start + size <= self.room:
            memcpy(<char*>&self.memory[0] + start, data, size)
        else:
            start = max(start, self.room)
            if start // ASIDE_UNIT >> 32:
                raise MemoryError("calls changed more than 64 GiB before it could be saved")
            self.transfer(data, size, start, True)
        self.end = start + size
        return start // ASIDE_UNIT

    cdef const char* get(self, uint32_t ticket, int64_t size) except NULL:
        """The first bytes of what was put, good until the next call."""
        cdef int64_t start = <int64_t>ticket * ASIDE_UNIT
        if start < self.room:
            return <char*>&self.memory[0] + start
        if not self.window_start <= start <= self.window_start + self.window.size - size:
            self.window_start, self.window.size = start, 0
            size = min(max(size, <int64_t>LEAST_READ), self.end - start)
            self.transfer(self.window.extend(size), size, start, False)
        return self.window.at(start - self.window_start)

    cdef int transfer(self, char* data, int64_t size, int64_t start, bint writing) except -1:
        cdef int error = file_transfer(self.file, data, size, start - self.room, writing)
        if error:
            raise OSError(error, os.strerror(error))
        return 0
