# From a text to its distinct words. Text that is not ASCII is split by quantab/text/_words.py.

cdef extern from "Python.h":
    str PyUnicode_New(Py_ssize_t size, Py_UCS4 highest)

cdef enum:
    FEW_WORDS = 64  # a text with no more is rid of its repeats without a set

# Each ASCII character in lower case, or 0 if it is no part of a word.
cdef bytes FOLDED = bytes([ord(c.lower()) if c.isalnum() or c == "_" else 0 for c in map(chr, range(128))])


cpdef list ascii_words(text):
    """Its words in lower case. Their edges are found first, without a branch that would be mispredicted at each."""
    expect(isinstance(text, str) and PyUnicode_IS_ASCII(text), "text")
    cdef Py_ssize_t i, size, count = 0, length = PyUnicode_GET_LENGTH(text)
    cdef const uint8_t* characters = <const uint8_t*>PyUnicode_DATA(text)
    cdef const uint8_t* folded = FOLDED
    cdef uint32_t* edges = <uint32_t*>resized(NULL, (length + 1) * sizeof(uint32_t) + length)
    cdef uint8_t* letters = <uint8_t*>(edges + length + 1)
    cdef uint8_t letter
    cdef bint inside = False
    for i in range(length):
        letter = folded[characters[i]]
        letters[i], edges[count] = letter, i
        count += inside != (letter != 0)
        inside = letter != 0
    edges[count] = length
    cdef list words
    try:
        words = [None] * ((count + 1) // 2)
        for i in range(len(words)):
            size = edges[2 * i + 1] - edges[2 * i]
            word = PyUnicode_New(size, 127)
            memcpy(PyUnicode_DATA(word), letters + edges[2 * i], size)
            words[i] = word
    finally:
        free(edges)
    return words


cpdef tuple distinct_words(list words):
    """Each word once, in the order of their first appearance."""
    cdef Py_hash_t hashes[FEW_WORDS]
    cdef Py_hash_t hash
    cdef Py_ssize_t i, j, count = 0
    cdef uint64_t marks = 0
    cdef list kept = words  # until there is a repeat
    if len(words) > FEW_WORDS:
        return tuple(dict.fromkeys(words))
    for i in range(len(words)):
        word = words[i]
        hash = PyObject_Hash(word)
        for j in range(count if marks >> (hash & 63) & 1 else 0):
            if hashes[j] == hash and kept[j] == word:
                kept = words[:i] if kept is words else kept
                break
        else:
            if kept is not words:
                kept.append(word)
            hashes[count], marks, count = hash, marks | <uint64_t>1 << (hash & 63), count + 1
    return tuple(kept)
