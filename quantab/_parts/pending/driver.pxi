# What a stream, a fleet and a replay share: events wait in a buffer for their labels, and each belongs to a cell. With
# keys, the cells are in the slab and the model is only their pattern. Without, there is one cell, whose state is the
# model's own.

@cython.no_gc_clear
cdef class Driver(Follower):
    cdef object subject  # the classifier that the user gave
    cdef Model model
    cdef Input input
    cdef Lock lock
    cdef Spec* spec
    cdef State* model_state
    cdef Buffer buffer
    cdef Extras extras
    cdef Slab slab
    cdef Cell solo
    cdef CellExtra solo_extra
    cdef int64_t max_keys  # or 0
    cdef Py_ssize_t width  # the features that buffer and slab are laid out for; 0 before the first event
    cdef bint keyed, self_train
    cdef bint self_train_asked  # a model with HeapSteps goes without

    def __cinit__(self):
        self.lock = Lock()
        self.buffer.end = self.buffer.index.floor = 1

    def __dealloc__(self):
        for number in range(self.buffer.index.floor, self.buffer.end):
            self.let_go(event_at(&self.buffer, number))
            if extra_at(&self.extras, number):
                extra_clear(extra_at(&self.extras, number))
        pages_free(&self.extras.records)
        index_free(&self.buffer.index)
        slab_free(&self.slab, self.spec)
        trainer_free(self.spec, self.solo_extra.trainer)

    cdef int attach(self, subject, bint keyed, bint self_train) except -1:
        subject = copy.copy(as_classifier(subject)) if keyed else subject
        cdef Model model = as_classifier(subject).learner()
        cdef Input way_in = as_classifier(subject).way_in()
        if keyed:
            way_in.take_keys()
        if self.model is not None:
            raise TypeError(f"{type(self).__name__} cannot be initialised twice; make a new one")
        self.subject, self.model, self.lock = subject, model, model.lock
        self.spec, self.model_state = &model.spec, &model.state
        self.input, self.keyed = way_in, keyed
        self.self_train_asked, self.self_train = self_train, self_train and not model.spec.heap
        return 0

    cdef void stop_following(self) noexcept:
        """The last subclass calls this, since its destructor runs first."""
        if self.model is not None:
            remove_follower(self.model, <PyObject*>self)

    cdef inline int check_attached(self) except -1:
        if unlikely(self.model is None):
            raise TypeError(f"{type(self).__name__}.__init__ was not called")
        return 0

    cdef int lay_out(self, int64_t first) except -1:
        """Size the buffer and the slab for the model, whose width is now fixed."""
        if self.width:
            raise RuntimeError("the model was reset while events were pending")
        if self.self_train and not self.keyed:
            self.give_trainer(&self.solo)
        buffer_init(&self.buffer, self.spec, self.self_train, self.input.stateful, first)
        slab_init(&self.slab, self.spec, self.self_train or self.max_keys)
        self.width = self.spec.features
        return 0

    cdef int give_trainer(self, Cell* cell) except -1 nogil:
        self.extra_of(cell).trainer = <Trainer*>calloc(1, sizeof(Trainer))
        if not self.trainer_of(cell):
            raise_memory_error()
        return 0

    cdef inline CellExtra* extra_of(self, Cell* cell) noexcept nogil:
        return cell_extra(&self.slab, cell) if self.keyed else &self.solo_extra

    cdef inline Trainer* trainer_of(self, Cell* cell) noexcept nogil:
        return self.extra_of(cell).trainer if unlikely(self.self_train) else NULL

    cdef inline Cell* cell_at(self, int64_t number) noexcept nogil:
        return slab_cell(&self.slab, number) if self.keyed else &self.solo

    cdef inline State* state_in(self, Cell* cell) noexcept nogil:
        return &cell.state if self.keyed else self.model_state

    cdef inline const State* state_of(self, uint64_t hash, key) noexcept nogil:
        """The state that an event of this key would meet."""
        cdef int64_t number = index_find(&self.slab.keys.index, hash, key) if self.keyed else 0
        return &slab_cell(&self.slab, number).state if number else self.model_state

    cdef inline Cell* owner(self, const Event* event, int64_t number) noexcept nogil:
        """The cell of an event's key, or NULL if that key has gone."""
        if not self.keyed:
            return &self.solo
        cdef Cell* cell = slab_cell(&self.slab, event.cell) if likely(event.cell) else NULL
        return cell if cell and number >= cell.born else NULL

    cdef inline uint32_t first_cell(self) noexcept:
        return self.slab.oldest if self.keyed else self.width > 0

    cdef int64_t add_key(self, uint64_t hash, token) except 0 nogil:
        cdef int64_t number = slab_add(&self.slab, self.spec, hash, token, self.buffer.end)
        cdef Cell* cell = slab_cell(&self.slab, number)
        if state_copy(self.spec, &cell.state, self.model_state) or not self.input.key_comes(number):
            slab_remove(&self.slab, self.spec, &self.model.labels, number)
            raise_memory_error()
        for k in range(cell.state.classes):
            class_label(&cell.state, k).uses += 1
        if self.self_train:
            self.give_trainer(cell)
        return number

    cdef int check_history(self, Rows rows, list keys, const int32_t[::1] owners) except -1:
        """Raise, with nothing changed, if a row would be refused. With keys, row i is of the token keys[owners[i]].

        A key of None is new.
        """
        if rows.count:
            self.model.check_width(rows.size, "each row of X")
        if not self.spec.heap or not rows.count:
            return 0
        cdef uintptr_t[::1] states = np.full(len(keys) + 1, <uintptr_t>self.model_state, np.uintp)
        for place, key in enumerate(keys):
            if key is not None:
                states[place] = <uintptr_t>self.state_of(token_hash(key), key)
        cdef const int32_t* places = &owners[0] if self.keyed else <const int32_t*>NULL
        return self.model.vet_rows(rows, <const State**>&states[0], places, True)

    # `plain` promises that there are no keys, self-training, extras or stateful input, and saves the tests for those.

    cdef inline Event* admit(
        self, Cell* cell, uint32_t cell_number, const double* x, double* odds, bint plain
    ) except NULL nogil:
        """Guess an event and queue it. The caller fills in its route and slot. `odds` may be NULL."""
        cdef Event* event
        cdef State* state = self.model_state if plain else self.state_in(cell)
        cdef Trainer* trainer = NULL if plain else self.trainer_of(cell)
        if unlikely(not pages_reach(&self.buffer.index.records, self.buffer.end)):
            raise_memory_error()
        event = event_at(&self.buffer, self.buffer.end)
        (<void**>event_note(event))[0] = NULL
        if likely(not trainer):
            event.guess = step_observe(self.spec, state, x, event_note(event), odds)
        else:
            if trainer_catch_up(trainer, self.spec, state, &self.buffer, self.model.note):
                raise_memory_error()
            step_observe(self.spec, state, x, event_note(event), NULL)
            event.guess = trainer_serve(trainer, self.spec, &self.buffer, x, self.model.note, odds)
        if not plain:
            event.guess = self.input.final_guess(event.guess, state.classes, odds)
        if odds:
            odds_to_probabilities(odds, state.classes, event.guess)
        event.time, event.cell, event.label = 0, cell_number, PENDING
        self.buffer.end += 1
        return event

    cdef inline void mark_learned(
        self, Cell* cell, Event* event, int64_t number, int k, bint plain=False
    ) noexcept nogil:
        """Record that an event was learned as class k."""
        event.label = k
        if not plain and unlikely(self.trainer_of(cell) != NULL):
            trainer_note_label(&self.trainer_of(cell).progress, number, event_chain(&self.buffer, event))

    cdef inline void let_go(self, Event* event) noexcept nogil:
        """Free what an event holds beyond its record, once it can no longer be learned."""
        note_release(self.spec, event_note(event))
        self.input.let_go(event_slot(&self.buffer, event))

    cdef inline void retire(self, bint plain=False) noexcept nogil:
        """Drop the oldest event, which has been let go."""
        cdef int64_t number = self.buffer.index.floor
        cdef Event* event
        if not plain and unlikely(self.self_train):
            event = event_at(&self.buffer, number)
            trainer = self.trainer_of(self.cell_at(event.cell))
            trainer_lose_event(&trainer.progress, number, event_chain(&self.buffer, event))
        self.buffer.index.floor += 1
        pages_release_before(&self.buffer.index.records, number + 1)
        if not plain and unlikely(0 < self.extras.first <= number):
            pages_release_before(&self.extras.records, number + 1)
