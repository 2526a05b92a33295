# A field of free text, read into the hashes of its different words. Snapshots hold those, so these rules are as fixed
# as the format. They follow TextClassifier's default tokenizer, with no Python frame and no string for a word.

cdef extern from "Python.h":
    bint Py_UNICODE_ISALNUM(Py_UCS4 character)

cdef enum:
    WORD_PLACES = 512
    NORMALIZED_AT_ONCE = 256  # characters; sorting a run of marks takes quadratic time

cdef object normalize, category_of
from unicodedata import category as category_of, normalize


cdef struct Splitter:
    uint32_t* words
    int count
    uint64_t word  # the hash of the letters so far, or 0 between words
    uint32_t unspaced  # the last character, if it is of a script without spaces
    bint is_paired  # whether that has been in a pair
    uint8_t places[WORD_PLACES]  # a hash table of the words' numbers, from 1


cdef inline uint64_t with_letter(uint64_t word, uint32_t letter) noexcept nogil:
    return ((word ^ word >> 32) + letter) * GOLDEN


cdef inline void add_word(Splitter* splitter, uint64_t letters) noexcept nogil:
    cdef uint32_t word = scramble(letters) >> 32
    cdef size_t place = word % <size_t>WORD_PLACES
    while splitter.places[place]:
        if splitter.words[splitter.places[place] - 1] == word:
            return
        place = (place + 1) % <size_t>WORD_PLACES
    if splitter.count < MAX_TEXT_WORDS:
        splitter.words[splitter.count] = word
        splitter.count += 1
        splitter.places[place] = splitter.count


cdef inline void end_word(Splitter* splitter) noexcept nogil:
    if splitter.word:
        add_word(splitter, splitter.word)
    splitter.word = 0


cdef inline void end_unspaced(Splitter* splitter) noexcept nogil:
    if unlikely(splitter.unspaced) and not splitter.is_paired:
        add_word(splitter, with_letter(0, splitter.unspaced))
    splitter.unspaced = 0


cdef inline void split_ascii(Splitter* splitter, uint32_t c) noexcept nogil:
    if c"a" <= c | 32 <= c"z":
        splitter.word = with_letter(splitter.word, c | 32)
    elif c"0" <= c <= c"9" or c == c"_":
        splitter.word = with_letter(splitter.word, c)
    else:
        end_word(splitter)


cdef inline bint is_ideograph(uint32_t c) noexcept nogil:
    return 0x3005 <= c <= 0x3007 or 0x3400 <= c <= 0x4dbf or 0x4e00 <= c <= 0x9fff or 0xf900 <= c <= 0xfaff or (
        0x20000 <= c <= 0x3ffff
    )


cdef inline bint is_unspaced(uint32_t c) noexcept nogil:
    """Thai and Lao, Burmese, Khmer, kana and the ideographs."""
    return 0xe00 <= c <= 0xeff or 0x1000 <= c <= 0x109f or 0x1780 <= c <= 0x17ff or 0x3040 <= c <= 0x30ff or (
        is_ideograph(c)
    )


cdef inline bint is_invisible(uint32_t c) noexcept nogil:
    """Soft hyphens, joiners, direction marks, variation selectors and byte-order marks."""
    return c in (0xad, 0x61c, 0xfeff) or 0x200c <= c <= 0x200f or 0x202a <= c <= 0x202e or 0x2060 <= c <= 0x2069 or (
        0xfe00 <= c <= 0xfe0f or 0xe0000 <= c <= 0xe01ef
    )


cdef int split_any(Splitter* splitter, uint32_t c) except -1:
    if is_invisible(c):
        return 0
    cdef str kind = "L" if c < 128 or is_ideograph(c) or Py_UNICODE_ISALNUM(c) else category_of(chr(c))
    if is_unspaced(c) and kind[0] in "LM":
        end_word(splitter)
        if splitter.unspaced:
            add_word(splitter, with_letter(with_letter(0, splitter.unspaced), c))
        if is_ideograph(c):
            add_word(splitter, with_letter(0, c))
        splitter.is_paired, splitter.unspaced = splitter.unspaced != 0, c
        return 0
    end_unspaced(splitter)
    if c < 128:
        split_ascii(splitter, c)
    elif kind[0] == "L" or (kind[0] == "M" and splitter.word):
        splitter.word = with_letter(splitter.word, c)
    else:
        end_word(splitter)
        if kind == "So":  # an emoji
            add_word(splitter, with_letter(0, c))
    return 0


cdef int split_text(Splitter* splitter, str text) except -1:
    cdef Py_ssize_t i = 0, end, length = min(len(text), <Py_ssize_t>MAX_VALUE_LENGTH)
    cdef Py_UCS4 c
    if PyUnicode_IS_ASCII(text):
        while i < length and splitter.count < MAX_TEXT_WORDS:
            split_ascii(splitter, (<const uint8_t*>PyUnicode_DATA(text))[i])
            i += 1
    while i < length and splitter.count < MAX_TEXT_WORDS:
        end = min(i + <Py_ssize_t>NORMALIZED_AT_ONCE, length)
        if end < length:  # a letter stays with its marks
            end = text.rfind(" ", i, end) + 1 or end
        for c in <str>normalize("NFKC", text[i:end]).casefold():
            split_any(splitter, c)
        i = end
    end_word(splitter)
    end_unspaced(splitter)
    return 0


cdef str as_text(value, name):
    """A reader of files may have made a number of a text."""
    if isinstance(value, str):
        return PyUnicode_FromObject(value)
    if isinstance(value, bytes):
        return str(value[:4 * <int>MAX_VALUE_LENGTH], "utf-8", "replace")
    if is_null(value):
        return ""
    if not isinstance(value, (int, float, cnp.integer, cnp.floating, np.bool_)):
        raise field_refusal(TypeError, name, f"is in texts, so it must be a str or None, got {brief(value)}")
    token = None if value != value else seal(value, "x")
    return "" if token is None else str(token).removesuffix(".0")


cdef int read_text(value, name, Field* field, uint32_t* words) except -1:
    """As `read_value`, with room for MAX_TEXT_WORDS in `words`. A text without a word is missing."""
    cdef Splitter splitter
    cdef uint64_t whole = 0
    memset(&splitter, 0, sizeof(splitter))
    splitter.words = words
    split_text(&splitter, value if type(value) is str else as_text(value, name))
    if not splitter.count:
        return 0
    for i in range(splitter.count):
        whole += words[i]
    # One word stands for the text in a monitor: it is as often new as the words are, and repeats if the text does.
    field.value = scramble(words[scramble(whole) % <size_t>splitter.count] + GOLDEN)
    field.number, field.is_category, field.words = NAN, True, splitter.count
    return 1
