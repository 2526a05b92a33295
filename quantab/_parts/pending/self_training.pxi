# Learning from one's own guesses while labels are out, and undoing the wrong ones at constant cost.
#
# The confirmed state learns true labels only. The serving state answers, and learns each answer. After a true label, a
# shadow starts from the confirmed state, replays a few of the events since the newest labelled one on each call, and
# replaces the serving state when it has caught up.

cdef enum:
    REPLAYS_A_CALL = 8


cdef struct Progress:
    int64_t cursor  # the shadow's next event; 0 when it has caught up
    int64_t restart  # the event after the newest labelled one, or 0
    int64_t newest_labelled
    int64_t running  # the shadow is in use
    int64_t stale  # a true label has come since the shadow started


cdef struct Trainer:
    State serving, shadow
    Progress progress
    int64_t newest


assert_saved_size(sizeof(Progress), 40)


cdef void trainer_free(const Spec* spec, Trainer* trainer) noexcept nogil:
    if trainer:
        state_free(spec, &trainer.serving)
        state_free(spec, &trainer.shadow)
        free(trainer)


cdef inline int step_self_train(
    const Spec* spec, State* state, const double* x, void* note, int known, double* odds
) noexcept nogil:
    """Guess, and learn the guess unless the class is `known`."""
    cdef int guess = step_observe(spec, state, x, note, odds)
    cdef int k = known if known >= 0 else guess
    if k >= 0 and not step_refuses(spec, state, note, k):
        if known < 0 and spec.learn_guess:
            spec.learn_guess(spec, state, note, k)
        else:
            spec.learn(spec, state, note, k)
    return guess


cdef Fault trainer_catch_up(
    Trainer* trainer, Spec* spec, const State* confirmed, const Buffer* buffer, void* note
) noexcept nogil:
    cdef Progress* progress = &trainer.progress
    cdef Event* event
    cdef int replays = 0
    if trainer.serving.classes != confirmed.classes or not trainer.serving.head:  # a new class cannot wait
        if state_copy(spec, &trainer.serving, confirmed):
            return NO_MEMORY
        progress.running, progress.stale = False, True
    if progress.stale and not progress.running:
        if state_copy(spec, &trainer.shadow, confirmed):
            return NO_MEMORY
        progress.running, progress.stale, progress.cursor = True, False, progress.restart
    if progress.running:
        while progress.cursor and replays < REPLAYS_A_CALL:
            event = event_at(buffer, progress.cursor)
            step_self_train(spec, &trainer.shadow, event_x(buffer, event), note, event.label, NULL)
            progress.cursor = event_chain(buffer, event).later
            replays += 1
        if not progress.cursor:
            trainer.serving, trainer.shadow = trainer.shadow, trainer.serving
            progress.running = False
    return NO_FAULT


cdef void trainer_link(Trainer* trainer, const Buffer* buffer, int64_t number) noexcept nogil:
    event_chain(buffer, event_at(buffer, number)).later = 0
    if trainer.newest >= buffer.index.floor:
        event_chain(buffer, event_at(buffer, trainer.newest)).later = number
    trainer.newest = number


cdef int trainer_serve(
    Trainer* trainer, const Spec* spec, const Buffer* buffer, const double* x, void* note, double* odds
) noexcept nogil:
    """Answer the event that is about to join the buffer."""
    memcpy(event_x(buffer, event_at(buffer, buffer.end)), x, spec.features * sizeof(double))
    trainer_link(trainer, buffer, buffer.end)
    trainer.progress.restart = trainer.progress.restart or buffer.end
    return step_self_train(spec, &trainer.serving, x, note, -1, odds)


cdef inline void trainer_note_label(Progress* progress, int64_t number, const KeyChain* chain) noexcept nogil:
    progress.stale = True
    if number > progress.newest_labelled:
        progress.newest_labelled, progress.restart = number, chain.later


cdef inline void trainer_lose_event(Progress* progress, int64_t number, const KeyChain* chain) noexcept nogil:
    if progress.cursor == number:
        progress.cursor = chain.later
    if progress.restart == number:
        progress.restart = chain.later


cdef int write_trainer(ByteWriter writer, LabelWriter labels, const Spec* spec, const Trainer* trainer) except -1:
    writer.put(&trainer.progress, sizeof(Progress))
    writer.put_int(trainer.serving.head != NULL)
    if trainer.serving.head:
        write_state(writer, labels, spec, &trainer.serving)
    if trainer.progress.running:
        write_state(writer, labels, spec, &trainer.shadow)
    return 0


cdef int read_trainer(ByteReader reader, LabelList labels, Spec* spec, Trainer* trainer) except -1:
    reader.get(&trainer.progress, sizeof(Progress))
    if reader.get_int(0, 1):
        read_state(reader, labels, spec, &trainer.serving)
    if trainer.progress.running:
        read_state(reader, labels, spec, &trainer.shadow)
        expect(trainer.shadow.classes == trainer.serving.classes, "classes in self-training")
    return 0
