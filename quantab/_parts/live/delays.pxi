# When to presume that an event is of the default class: at an age drawn from the delays of the reports, so that both
# kinds of example reach the model equally late. A key's events are dealt into queues, one for each quantile of delay.

cdef enum:
    DELAY_BINS = 64  # by the square root of delay over ttl, since most reports come early

cdef double DELAY_FADING = 1 - 1 / 256.0  # for each report


cdef struct DelayRecord:  # the part that is saved
    double mass[DELAY_BINS]
    double age[STRATA]  # at which each queue's events are presumed, as a share of ttl
    uint64_t events


cdef struct Delays:
    DelayRecord record
    int64_t oldest[STRATA]  # or 0
    int64_t newest[STRATA]


assert_saved_size(sizeof(DelayRecord), 648)


cdef Delays* delays_new() except NULL nogil:
    cdef Delays* delays = <Delays*>calloc(1, sizeof(Delays))
    if not delays:
        raise_memory_error()
    for queue in range(STRATA):
        delays.record.age[queue] = 1
    return delays


cdef void delays_add(DelayRecord* record, double share, double mass) noexcept nogil:
    record.mass[<int>lesser(DELAY_BINS * sqrt(greater(share, 0)), DELAY_BINS - 1)] += mass


cdef void delays_count(DelayRecord* record, double share, double heard) noexcept nogil:
    """Take in a report's delay. Only the share `heard` of reports find their event; the rest count as never coming."""
    cdef double total = 0, below = 0, wanted, root
    cdef int bin = 0
    for i in range(DELAY_BINS):
        record.mass[i] = record.mass[i] * DELAY_FADING if record.mass[i] > 1e-9 else 0
    delays_add(record, share, 1)
    for i in range(DELAY_BINS):
        total += record.mass[i]
    for queue in range(STRATA):
        wanted = total * (queue + 0.5) / (STRATA * heard)
        while bin < DELAY_BINS and below + record.mass[bin] < wanted:
            below += record.mass[bin]
            bin += 1
        root = (bin + (wanted - below) / record.mass[bin]) / DELAY_BINS if bin < DELAY_BINS else 1
        record.age[queue] = lesser(root * root, 1)


cdef void delays_rescale(DelayRecord* record, double factor) noexcept nogil:
    """The ttl has been divided by `factor`."""
    cdef DelayRecord old = record[0]
    memset(record.mass, 0, sizeof(record.mass))
    for i in range(DELAY_BINS):
        delays_add(record, (i + 0.5) * (i + 0.5) / (DELAY_BINS * DELAY_BINS) * factor, old.mass[i])
    for queue in range(STRATA):
        record.age[queue] = lesser(old.age[queue] * factor, 1) if old.age[queue] < 1 else 1


cdef bint delays_are_sound(const DelayRecord* record) noexcept nogil:
    for i in range(DELAY_BINS):
        if not (0 <= record.mass[i] <= 1e6 and 0 <= record.age[i % STRATA] <= 1):
            return False
    return True


cdef inline int delays_deal(DelayRecord* record) noexcept nogil:
    """The next event's queue. Each round fills all, and starts anywhere, so no cycle in the data can bias one."""
    record.events += 1
    return (record.events + scramble(record.events // STRATA)) % STRATA


cdef inline void delays_push(Delays* delays, const Extras* extras, int64_t number, int queue) noexcept nogil:
    extra_at(extras, number).queue = queue + 1
    (&extra_at(extras, delays.newest[queue]).later if delays.oldest[queue] else &delays.oldest[queue])[0] = number
    delays.newest[queue] = number


cdef inline void delays_pop(Delays* delays, Extra* extra) noexcept nogil:
    """`extra` is that of the oldest event in its queue."""
    delays.oldest[extra.queue - 1] = extra.later
    extra.queue = extra.later = 0
