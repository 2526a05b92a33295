# A run of numbered records that grows at one end and may shrink at the other. Records never move, so no call pays for
# copying the others, and pointers to them stay good.

cdef enum:
    SMALL_PAGE = 512
    LARGE_PAGE = 32768


cdef struct Pages:
    char** directory  # a ring of pages
    int64_t directory_mask
    int64_t mask  # records in a page, less one
    int64_t stride
    int shift
    int64_t first, end  # the pages that exist
    char* spare


cdef void pages_init(Pages* pages, int64_t stride, int64_t page_bytes, int64_t first_record) noexcept nogil:
    memset(pages, 0, sizeof(Pages))
    while stride << (pages.shift + 1) <= page_bytes:
        pages.shift += 1
    pages.stride = stride
    pages.mask = (1 << pages.shift) - 1
    pages.directory_mask = -1
    pages.first = pages.end = first_record >> pages.shift


cdef inline void* pages_at(const Pages* pages, int64_t n) noexcept nogil:
    return pages.directory[(n >> pages.shift) & pages.directory_mask] + (n & pages.mask) * pages.stride


cdef inline bint pages_reach(Pages* pages, int64_t n) noexcept nogil:
    """Make room for record n, the next one. Its bytes are not cleared. False means no memory."""
    return likely(n >> pages.shift < pages.end) or pages_add(pages)


cdef bint pages_add(Pages* pages) noexcept nogil:
    cdef int64_t i, size = pages.directory_mask + 1
    cdef char** directory
    if pages.end - pages.first == size:
        size = max(2 * size, 1)
        directory = <char**>malloc(size * sizeof(char*))
        if not directory:
            return False
        for i in range(pages.first, pages.end):
            directory[i & (size - 1)] = pages.directory[i & pages.directory_mask]
        free(pages.directory)
        pages.directory, pages.directory_mask = directory, size - 1
    cdef char* page = pages.spare if pages.spare else <char*>malloc(pages.stride << pages.shift)
    if not page:
        return False
    pages.spare = NULL
    pages.directory[pages.end & pages.directory_mask] = page
    pages.end += 1
    return True


cdef inline void pages_release_before(Pages* pages, int64_t n) noexcept nogil:
    while unlikely(pages.first < n >> pages.shift):
        free(pages.spare)
        pages.spare = pages.directory[pages.first & pages.directory_mask]
        pages.first += 1


cdef void pages_free(Pages* pages) noexcept nogil:
    pages_release_before(pages, pages.end << pages.shift)
    free(pages.spare)
    free(pages.directory)
    memset(pages, 0, sizeof(Pages))
