# Early labels on their way into a snapshot.

@cython.final
cdef class EarlyWalk(ChainWalk):
    cdef Labelling live

    def __cinit__(self, Labelling live not None):
        self.start_chain(&live.early.ids, live.early.oldest)
        self.live = live

    cdef int64_t older(self, int64_t number) noexcept:
        return early_at(&self.live.early, number).older

    cdef int64_t newer(self, int64_t number) noexcept:
        return early_at(&self.live.early, number).newer

    cdef int write_record(self, int64_t number, ByteWriter run, ByteWriter beside, LabelWriter labels) except -1:
        return write_early(run, early_at(&self.live.early, number))
