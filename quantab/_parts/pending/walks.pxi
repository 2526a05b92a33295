# Writing a list of records as it was at one moment, while calls go on changing it. A call that is about to change a
# record that the walk has not reached first writes it aside, by the same code, and the walk later takes it from there.

cdef enum:
    UNTOUCHED, WRITTEN  # any other mark is a ticket


cdef struct Parcel:  # a record that is set aside: these sizes, and then the three parts
    int64_t run, beside, mentions


cdef struct Mention:  # of a label in a record; its token follows
    int64_t offset, number, token_bytes


@cython.final
cdef class Mentions(LabelWriter):
    """A label's place depends on all the records before, so one that is set aside notes where its labels go."""

    cdef ByteWriter run

    cdef int64_t place(self, const Label* label) except -1:
        cdef int64_t start = self.tokens.size
        self.tokens.extend(sizeof(Mention))
        self.tokens.put_token(<object>label.token)
        cdef Mention mention = Mention(
            self.run.size - sizeof(Parcel), label.number, self.tokens.size - start - sizeof(Mention)
        )
        memcpy(self.tokens.at(start), &mention, sizeof(Mention))
        return 0


@cython.final
cdef class Parcels:
    cdef Aside aside
    cdef ByteWriter run, beside  # these and the mentions are scratch
    cdef Mentions mentions

    def __cinit__(self, Aside aside not None):
        self.aside, self.beside, self.mentions = aside, ByteWriter(), Mentions(0)
        self.run = self.mentions.run = ByteWriter()

    cdef uint32_t wrap(self, Walk walk, int64_t number) except 0:
        self.run.size = self.beside.size = self.mentions.tokens.size = 0
        self.run.extend(sizeof(Parcel))
        walk.write_record(number, self.run, self.beside, self.mentions)
        cdef Parcel sizes = Parcel(self.run.size - sizeof(Parcel), self.beside.size, self.mentions.tokens.size)
        memcpy(self.run.at(0), &sizes, sizeof(Parcel))
        self.run.put(self.beside.at(0), sizes.beside)
        self.run.put(self.mentions.tokens.at(0), sizes.mentions)
        return self.aside.put(self.run.at(0), self.run.size)

    cdef int unwrap(self, uint32_t ticket, Walk walk, LabelWriter labels) except -1:
        cdef Parcel sizes
        cdef Mention mention
        cdef int64_t place
        memcpy(&sizes, self.aside.get(ticket, sizeof(Parcel)), sizeof(Parcel))
        cdef const char* parcel = self.aside.get(ticket, sizeof(Parcel) + sizes.run + sizes.beside + sizes.mentions)
        cdef const char* mentions = parcel + sizeof(Parcel) + sizes.run + sizes.beside
        cdef int64_t read = 0, start = walk.run.size
        walk.run.put(parcel + sizeof(Parcel), sizes.run)
        while read < sizes.mentions:
            memcpy(&mention, mentions + read, sizeof(Mention))
            place = labels.place_written(mention.number, mentions + read + sizeof(Mention), mention.token_bytes)
            memcpy(walk.run.at(start + mention.offset), &place, 8)
            read += sizeof(Mention) + mention.token_bytes
        return walk.beside.put(mentions - sizes.beside, sizes.beside)


cdef class Walk:
    """Through records in the order of their numbers. Each adds to one run of a snapshot, and may add to a second."""

    cdef ByteWriter run, beside
    cdef uint32_t[::1] marks  # from the first record on
    cdef int64_t first, end  # those from `end` on are new, or have all been set aside
    cdef int64_t next, left

    cdef int start(self, int64_t first, int64_t end) except -1:
        self.run, self.beside, self.marks = ByteWriter(), ByteWriter(), zeroed(end - first)
        self.first, self.end, self.next, self.left = first, end, first, end - first
        return 0

    cdef int write_record(self, int64_t number, ByteWriter run, ByteWriter beside, LabelWriter labels) except -1:
        """As it is now."""
        raise NotImplementedError

    cdef int64_t leave(self, int64_t number, char* record) noexcept:
        """Fill in what needed the records before it, and give the next one's number."""
        return number + 1

    cdef int keep(self, int64_t number, Parcels parcels) except -1:
        self.marks[number - self.first] = parcels.wrap(self, number)
        return 0

    cdef int keep_all(self, int64_t first, int64_t end, Parcels parcels) except -1:
        for number in range(max(first, self.first), min(end, self.end) if self.left else 0):
            if self.marks[number - self.first] == UNTOUCHED:
                self.keep(number, parcels)
        if end >= self.end:
            self.end = min(first, self.end)
        return 0

    cdef int64_t step(self, LabelWriter labels, Parcels parcels) except -1:
        """Write the next record, and give its size."""
        cdef int64_t number = self.next, start = self.run.size, beside = self.beside.size
        cdef uint32_t* mark = &self.marks[number - self.first]
        if mark[0] == UNTOUCHED:
            self.write_record(number, self.run, self.beside, labels)
        else:
            parcels.unwrap(mark[0], self, labels)
        mark[0] = WRITTEN
        self.next, self.left = self.leave(number, self.run.at(start)), self.left - 1
        return self.run.size - start + self.beside.size - beside


cdef class ChainWalk(Walk):
    """Through a table's records, from the oldest to the newest of a doubly linked list.

    A record leaves its place in the list only after `keep`, which notes the two links that this would lose. Records
    join at the newest end, whose link is never followed, since the walk counts.
    """

    cdef const Table* table
    cdef uint32_t[::1] links  # by record: the next one at the moment; or 0 while its own link still says so

    cdef int start_chain(self, const Table* table, int64_t oldest) except -1:
        self.start(1, max(table.end, 1))
        self.table, self.links, self.next, self.left = table, zeroed(self.end), oldest, table.count
        return 0

    cdef int64_t older(self, int64_t number) noexcept:
        return 0

    cdef int64_t newer(self, int64_t number) noexcept:
        return 0

    cdef int64_t leave(self, int64_t number, char* record) noexcept:
        return self.links[number] or self.newer(number)

    cdef int keep(self, int64_t number, Parcels parcels) except -1:
        if not index_at(&self.table.index, number).token:
            return 0
        self.keep_link(number)
        self.keep_link(self.older(number))
        return Walk.keep(self, number, parcels)

    cdef inline void keep_link(self, int64_t number) noexcept:
        if 0 < number < self.links.shape[0] and not self.links[number]:
            self.links[number] = self.newer(number)
