# Labels that overtake one another: a binary heap by time of arrival, and by row among equals.

cdef struct Arrival:
    int64_t time
    int64_t number


cdef struct Schedule:
    Arrival* heap
    int64_t size, room


cdef inline bint precedes(Arrival a, Arrival b) noexcept nogil:
    return (a.time < b.time) | ((a.time == b.time) & (a.number < b.number))


cdef int schedule_push(Schedule* schedule, Arrival arrival) except -1 nogil:
    cdef int64_t i = schedule.size
    cdef Arrival* heap = schedule.heap
    if i == schedule.room:
        heap = <Arrival*>realloc(heap, (2 * i + 64) * sizeof(Arrival))
        if not heap:
            raise_memory_error()
        schedule.heap, schedule.room = heap, 2 * i + 64
    schedule.size += 1
    while i and precedes(arrival, heap[(i - 1) // 2]):
        heap[i] = heap[(i - 1) // 2]
        i = (i - 1) // 2
    heap[i] = arrival
    return 0


cdef int64_t schedule_pop(Schedule* schedule) noexcept nogil:
    cdef Arrival* heap = schedule.heap
    cdef int64_t first = heap[0].number, i = 0, child = 1
    schedule.size -= 1
    while child < schedule.size:
        child += precedes(heap[child + 1], heap[child])  # at worst the item that is being placed
        if not precedes(heap[child], heap[schedule.size]):
            break
        heap[i] = heap[child]
        i, child = child, 2 * child + 1
    heap[i] = heap[schedule.size]
    return first
