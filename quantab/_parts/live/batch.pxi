# Many events or labels for a Stream or Fleet. All are read, then checked, and only then taken, by the single calls' own
# steps. So a batch is taken whole or not at all, without a backup.

cdef enum:
    ROWS_AHEAD = 8  # a fetch from memory takes about as long as so many rows
    # Rows that are worth a wait for the GIL afterwards: with a model that only takes notes, and with one that observes.
    ROWS_WORTH_LEAVING = 256
    OBSERVED_ROWS_WORTH_LEAVING = 16
    ROWS_BETWEEN_LEAVINGS = 1024  # for a batch that had to come back


cdef class LiveBatch:
    cdef Live live
    cdef Py_ssize_t count
    cdef TokenColumn ids
    cdef cnp.ndarray time_array
    cdef const double* times

    cdef int read_ids_and_times(self, Live live, ids, times) except -1:
        live.check_attached()
        self.live, self.ids = live, TokenColumn(ids, "ids", "id")
        self.count = self.ids.count
        self.time_array = read_time_column(times, self.count)
        self.times = <const double*>cnp.PyArray_DATA(self.time_array)
        return 0

    cdef int check(self) except -1:
        """Raise, with nothing changed, if a row might be refused. The lock must be held from here to the last row."""
        raise NotImplementedError

    cdef int take(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        return 0

    cdef int run(self) except -1:
        self.live.lock.refuse_if_interrupted()
        with self.live.lock:
            self.check()
            self.take_all()
        return self.live.model.give_warning()

    cdef int take_all(self) except -1 nogil:
        cdef Absence absence
        cdef Py_ssize_t start = 0, least = OBSERVED_ROWS_WORTH_LEAVING if self.live.spec.observe else ROWS_WORTH_LEAVING
        try:
            while start < self.count:
                if self.count - start >= least and not self.live.input.stateful:
                    step_away(&absence)
                self.take(start, min(start + <Py_ssize_t>ROWS_BETWEEN_LEAVINGS, self.count))
                start += ROWS_BETWEEN_LEAVINGS
        finally:
            come_back()
        return 0

    cdef inline void look_ahead(self, const Index* index, TokenColumn column, Py_ssize_t i, bint known) noexcept nogil:
        """Fetch a later row's bucket, and its record if the token is likely to be `known`. Counts need neither."""
        if i + 2 * ROWS_AHEAD < self.count and column.hashes[i + 2 * ROWS_AHEAD] - column.hashes[i] > RUN_OF_HASHES:
            index_prefetch(index, column.hashes[i + 2 * ROWS_AHEAD])
            if known:
                index_prefetch_record(index, column.hashes[i + ROWS_AHEAD])
