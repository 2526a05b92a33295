# The binary parts of a snapshot (docs/snapshot-format.md). A ByteReader checks every size before it is used.

cdef extern from "base/saved.h":
    void assert_saved_size "ASSERT_SAVED_SIZE" (size_t size, size_t expected)  # at compile time

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    void* PyUnicode_DATA(object text)

cdef enum:
    TAG_NONE, TAG_FALSE, TAG_TRUE, TAG_INT, TAG_BIG_INT, TAG_FLOAT, TAG_STR, TAG_BYTES, TAG_UUID, TAG_TUPLE


@cython.final
cdef class ByteWriter:
    cdef bytearray data
    cdef readonly Py_ssize_t size

    def __cinit__(self, Py_ssize_t expected=0):
        self.data = bytearray()
        self.reserve(expected)

    cdef int reserve(self, Py_ssize_t size) except -1:
        return PyByteArray_Resize(self.data, self.size + size)

    cdef inline char* at(self, Py_ssize_t offset) noexcept:
        return PyByteArray_AS_STRING(self.data) + offset

    cdef inline char* extend(self, Py_ssize_t size) except NULL:
        """Give the place of the next bytes, for the caller to fill."""
        if unlikely(self.size + size > len(self.data)):
            PyByteArray_Resize(self.data, 2 * self.size + size)
        self.size += size
        return self.at(self.size - size)

    cdef inline int put(self, const void* source, Py_ssize_t size) except -1:
        if size:
            memcpy(self.extend(size), source, size)
        return 0

    cdef inline int put_int(self, int64_t value) except -1:
        return self.put(&value, 8)

    cdef inline int put_tagged(self, uint8_t tag, int64_t value) except -1:
        self.put(&tag, 1)
        return self.put_int(value)

    cdef int put_sized(self, uint8_t tag, bytes content) except -1:
        self.put_tagged(tag, len(content))
        return self.put(<const char*>content, len(content))

    cdef int put_token(self, token) except -1:
        cdef uint8_t tag
        cdef double number
        cdef int64_t bits
        if type(token) is str:
            if not PyUnicode_IS_ASCII(token):
                return self.put_sized(TAG_STR, (<str>token).encode("utf-8", "surrogatepass"))
            self.put_tagged(TAG_STR, len(<str>token))
            return self.put(PyUnicode_DATA(token), len(<str>token))
        if type(token) is int:
            if is_small(token) or token.bit_length() < 64:
                return self.put_tagged(TAG_INT, token)
            return self.put_sized(TAG_BIG_INT, token.to_bytes(token.bit_length() // 8 + 1, "little", signed=True))
        if type(token) is float:
            number = token
            memcpy(&bits, &number, 8)
            return self.put_tagged(TAG_FLOAT, bits)
        if type(token) is bytes:
            return self.put_sized(TAG_BYTES, token)
        if type(token) is not tuple:
            tag = TAG_NONE if token is None else TAG_TRUE if token else TAG_FALSE
            return self.put(&tag, 1)
        if is_uuid(token):
            return self.put_sized(TAG_UUID, token[1].to_bytes(16, "little"))
        self.put_tagged(TAG_TUPLE, len(<tuple>token))
        for item in <tuple>token:
            self.put_token(item)
        return 0

    cdef bytearray finish(self):
        PyByteArray_Resize(self.data, self.size)
        return self.data

    def drain(self, write):
        """Give the bytes so far to `write`, and go on without them."""
        with memoryview(self.data) as whole, whole[:self.size] as written:
            write(written)
        self.size = 0


@cython.final
cdef class ByteReader:
    cdef const uint8_t[::1] data
    cdef Py_ssize_t left
    cdef const char* next
    cdef str what
    cdef object respell

    def __cinit__(self, data not None, str what, respell=None):
        self.data, self.what, self.respell = data, what, respell
        self.left = self.data.shape[0]
        self.next = <const char*>&self.data[0] if self.left else <const char*>""

    cdef inline const char* take(self, int64_t size) except NULL:
        if unlikely(not 0 <= size <= self.left):
            raise ValueError(f"{self.what}: expected {size:,} more bytes, found {self.left:,}")
        self.left -= size
        self.next += size
        return self.next - size

    cdef inline int get(self, void* target, int64_t size) except -1:
        cdef const char* source = self.take(size)
        if size:
            memcpy(target, source, size)
        return 0

    cdef inline int64_t get_int(self, int64_t least, int64_t most) except? -1:
        cdef int64_t value
        self.get(&value, 8)
        if unlikely(not least <= value <= most):
            raise ValueError(f"{self.what}: expected a number from {least:,} to {most:,}, found {value:,}")
        return value

    cdef object get_token(self, bint optional=False, int depth=0):
        cdef uint8_t tag = self.take(1)[0]
        cdef int64_t size
        cdef double number
        if tag == TAG_NONE and optional:
            return None
        if tag == TAG_FALSE or tag == TAG_TRUE:
            return tag == TAG_TRUE
        if tag == TAG_INT:
            return self.get_int(-INT64_MAX, INT64_MAX)
        if tag == TAG_FLOAT:
            self.get(&number, 8)
            return float_token(number, self.what)
        size = self.get_int(0, self.left)
        if tag == TAG_STR:
            return PyUnicode_DecodeUTF8(self.take(size), size, "surrogatepass")
        if tag == TAG_TUPLE and depth < MAX_NESTING:
            return tuple([self.get_token(False, depth + 1) for _ in range(size)])
        content = PyBytes_FromStringAndSize(self.take(size), size)
        if tag == TAG_BIG_INT:
            return int_token(int.from_bytes(content, "little", signed=True), self.what)
        if tag == TAG_UUID and size == 16:
            return (UUID_MARK, int.from_bytes(content, "little"))
        expect(tag == TAG_BYTES, f"value in {self.what}")
        return content

    cdef object get_name(self, bint optional=False):
        """A key, id or label. A file's run has them as text, and `respell` gives them the types that a service has."""
        token = self.get_token(optional)
        return token if self.respell is None or type(token) is not str else self.respell(token)

    cdef int finish(self) except -1:
        if self.left:
            raise ValueError(f"{self.what}: {self.left:,} bytes are left over")
        return 0
