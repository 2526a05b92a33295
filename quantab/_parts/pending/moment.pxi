# A driver's cells and events at one moment, on their way into a snapshot: all at once, or in slices between calls.
#
# A slice holds the lock and runs no Python. Whatever a call has changed since the moment is already aside.

cdef extern from "Python.h":
    bint PyGC_Disable()
    bint PyGC_Enable()
    const bint COLLECTS_AS_IT_ALLOCATES "(PY_VERSION_HEX < 0x030C0000)"  # later, only between bytecodes

cdef enum:
    CELL_WALK, EVENT_WALK, EARLY_WALK

cdef enum:
    RECORDS_BETWEEN_GLANCES = 16  # at the clock
    SHARE_SET_ASIDE = 32  # one part in so many of the driver's size may wait in memory, and another be on its way out


@cython.final
cdef class Moment:
    """With the descriptor of a `file` to set records aside in, it is written in slices, and must then be closed."""

    cdef SavedDriver driver  # while its calls look out for this
    cdef Lock lock  # the driver's
    cdef list walks
    cdef LabelWriter labels
    cdef Parcels parcels
    cdef int file
    cdef int64_t least_room, forks
    cdef object error  # what ended it early

    def __cinit__(self, int file=-1, int64_t least_room=0):
        self.file, self.least_room, self.forks, self.walks = file, least_room, forks_behind, []
        self.lock = Lock()

    cdef int fix(self, SavedDriver driver) except -1:
        """The lock must be held."""
        cdef CellWalk cells = CellWalk(driver)
        cdef EventWalk events = EventWalk(driver, cells)
        cdef int64_t cell_bytes = cells.left * (sizeof(Cell) + state_bytes(driver.spec, CLASSES_IN_CELL))
        cdef int64_t event_bytes = events.left * driver.buffer.index.records.stride
        self.walks, self.labels, self.lock = [cells, events], LabelWriter(driver.model.labels.end), driver.lock
        if driver.width and not driver.keyed:  # like the model's own state, it cannot wait
            driver.write_cell(cells.run, cells.beside, self.labels, 1, driver.self_train)
        if self.file < 0:
            cells.run.reserve(cells.left * driver.slab.keys.index.records.stride)
            return events.run.reserve(event_bytes)
        self.parcels = Parcels(Aside(self.file, max((cell_bytes + event_bytes) // SHARE_SET_ASIDE, self.least_room)))
        cdef list moments = []
        driver.moments = driver.moments or moments
        driver.moments.append(self)
        self.driver = driver
        return 0

    cdef inline Walk walk(self, int which):
        return self.walks[which]

    cdef void keep(self, int which, int64_t first, int64_t end) noexcept:
        """Runs in the middle of a call, which must neither fail for it nor meet the garbage collector."""
        if self.error is not None or self.forks != forks_behind or which >= len(self.walks):
            return
        cdef bint collecting = COLLECTS_AS_IT_ALLOCATES and PyGC_Disable()
        try:
            self.walk(which).keep_all(first, end, self.parcels)
        except Exception as error:
            self.error = error
        if collecting:
            PyGC_Enable()

    cpdef bint write_slice(self, double seconds, int64_t most_bytes) except -1:
        """Add at least one record to the `runs`, and stop at either limit. Gives whether any may be left."""
        if self.forks != forks_behind:  # the parent is using the files
            raise RuntimeError("a save cannot go on in a forked child; begin another")
        with self.lock:
            return self.write_until(monotonic() + seconds, most_bytes)

    cdef bint write_until(self, double deadline, int64_t most_bytes) except -1:
        cdef int64_t size = 0, count = 0
        cdef Walk walk
        if self.error is not None:
            raise self.error
        cdef bint collecting = COLLECTS_AS_IT_ALLOCATES and PyGC_Disable()
        try:
            for walk in self.walks:
                while walk.left:
                    size += walk.step(self.labels, self.parcels)
                    if size >= most_bytes or (count % RECORDS_BETWEEN_GLANCES == 0 and monotonic() >= deadline):
                        return True
                    count += 1
            return False
        finally:
            if collecting:
                PyGC_Enable()

    def make_room(self):
        """Between slices: move what calls have set aside from memory to the file. It may let go of the GIL."""
        if self.forks == forks_behind:
            self.parcels.aside.flush(self.lock)

    @property
    def runs(self):
        cdef Walk walk
        runs = [self.labels.tokens]
        for walk in self.walks:
            runs += [walk.run, walk.beside]
        return runs

    cpdef Exported complete(self, Exported exported, dict contents):
        """Put the bytes in place of each of the `runs`: its item in `contents`, or else what it holds."""
        fill_runs(exported.state, contents)
        if not exported.state["extras"]:
            del exported.state["extras"]
        return exported

    def close(self):
        cdef bint held = self.lock.enter_without_fail()
        if self.driver is not None:
            self.driver.moments.remove(self)
            self.driver.moments = self.driver.moments or None
        self.lock.leave(held)
        self.error = self.driver = None
        self.parcels, self.labels, self.walks = None, None, []


cdef int fill_runs(dict state, dict contents) except -1:
    for name, value in state.items():
        if type(value) is ByteWriter:
            state[name] = contents[value] if value in contents else (<ByteWriter>value).finish()
        elif type(value) is dict:
            fill_runs(value, contents)
    return 0


@cython.final
cdef class CellWalk(ChainWalk):
    cdef SavedDriver driver
    cdef int64_t oldest_event, count
    cdef uint32_t[::1] places, births  # by cell; a birth counts from the oldest event

    def __cinit__(self, SavedDriver driver not None):
        self.start_chain(&driver.slab.keys, driver.slab.oldest)
        self.driver, self.oldest_event = driver, driver.buffer.index.floor
        self.places, self.births = zeroed(self.end), zeroed(self.end)

    cdef int64_t older(self, int64_t number) noexcept:
        return slab_cell(&self.driver.slab, number).older

    cdef int64_t newer(self, int64_t number) noexcept:
        return slab_cell(&self.driver.slab, number).newer

    cdef int write_record(self, int64_t number, ByteWriter run, ByteWriter beside, LabelWriter labels) except -1:
        self.births[number] = max(slab_cell(&self.driver.slab, number).born - self.oldest_event, 0)
        return self.driver.write_cell(run, beside, labels, number, self.driver.self_train)

    cdef int64_t leave(self, int64_t number, char* record) noexcept:
        self.count += 1
        self.places[number] = self.count
        return ChainWalk.leave(self, number, record)

    cdef inline uint32_t place_of_owner(self, uint32_t cell, int64_t event) noexcept:
        """`Driver.owner` as it was at the moment."""
        if not self.driver.keyed:
            return 1
        if cell >= self.places.shape[0] or event - self.oldest_event < self.births[cell]:
            return 0
        return self.places[cell]


@cython.final
cdef class EventWalk(Walk):
    cdef SavedDriver driver
    cdef CellWalk cells

    def __cinit__(self, SavedDriver driver not None, CellWalk cells not None):
        self.start(driver.buffer.index.floor, driver.buffer.end)
        self.driver, self.cells = driver, cells

    cdef int write_record(self, int64_t number, ByteWriter run, ByteWriter beside, LabelWriter labels) except -1:
        cdef Event* event = event_at(&self.driver.buffer, number)
        self.driver.write_event(run, event, event.cell, self.driver.self_train)
        self.driver.write_route(run, labels, event)
        self.driver.input.write_slot(run, event_slot(&self.driver.buffer, event))
        return write_extra(beside, extra_at(&self.driver.extras, number), number)

    cdef int64_t leave(self, int64_t number, char* record) noexcept:
        """The record has its cell's number, after the time, and needs that cell's place."""
        cdef uint32_t cell
        memcpy(&cell, record + 8, 4)
        cell = self.cells.place_of_owner(cell, number)
        memcpy(record + 8, &cell, 4)
        return number + 1
