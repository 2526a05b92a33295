# AutoClassifier's steps: what surrounds the kernels in the headers.

cdef enum:
    CACHE_LINE = 64


cdef enum ScoresServe:
    SERVE_NOTHING, SERVE_OBSERVING, SERVE_LEARNING


# Users often classify an event and then learn it at once, which would score it three times. So the scratch keeps the
# last event's scores for the model's own state, which only the steps below change. It starts with what they are of:
# the x until that is observed, and then its sightings.
cdef struct ScoreCache:
    const State* own
    ScoresServe serve
    const void* scratch  # where the scores lie
    const char* head  # they point into the state
    int classes
    AutoInput* input_end


cdef inline bint take_scores(
    const Spec* spec, const State* state, ScoresServe serve, const void* event, size_t size
) noexcept nogil:
    """Whether the scratch has this event's scores. Either way, the cache is empty afterwards."""
    cdef ScoreCache* cache = <ScoreCache*>spec.settings
    cdef bint kept = cache.serve == serve and spec.scratch == cache.scratch
    cdef bint same_state = state == cache.own and state.head == cache.head and state.classes == cache.classes
    cache.serve = SERVE_NOTHING
    return kept and same_state and not memcmp(spec.scratch, event, size)


cdef inline void keep_scores(
    const Spec* spec, const State* state, ScoresServe serve, const void* event, size_t size
) noexcept nogil:
    cdef ScoreCache* cache = <ScoreCache*>spec.settings
    if state == cache.own:
        cache.serve, cache.scratch, cache.head, cache.classes = serve, spec.scratch, state.head, state.classes
        memcpy(spec.scratch, event, size)


cdef inline Auto auto_parts(const Spec* spec, const State* state) noexcept nogil:
    cdef Auto model
    model.head = <AutoHead*>state.head
    model.feature = <AutoFeature*>(model.head + 1)
    model.blocks, model.stride, model.classes = state.blocks, state.stride, state.classes
    model.features = <int>spec.features
    cdef size_t after_event = <size_t>(<AutoSighting*>spec.scratch + spec.features)
    model.favourite = <float*>((after_event + CACHE_LINE - 1) // CACHE_LINE * CACHE_LINE)
    model.input = model.input_end = <AutoInput*>(model.favourite + <int>EXPERTS)
    model.inputs = 0
    model.verdict = <AutoVerdict*>(model.input + spec.features)
    return model


cdef inline int likeliest_class(const Auto* model) noexcept nogil:
    cdef int k, best = -1
    cdef float most = -INFINITY
    cdef bint better
    for k in range(model.classes):
        better = (auto_class(model, k).started != 0) & (model.verdict[k].logit > most)
        best += better * (k - best)
        most = model.verdict[k].logit if better else most
    return best


cdef inline int auto_answer(const Auto* model, double* odds) noexcept nogil:
    cdef int k, best = likeliest_class(model)
    if odds and best >= 0:
        for k in range(model.classes):
            odds[k] = auto_class(model, k).started and float_exp2(model.verdict[k].logit - model.verdict[best].logit)
    return best


cdef inline void score_event(const Spec* spec, const State* state, const Auto* model, const double* x) noexcept nogil:
    if not take_scores(spec, state, SERVE_OBSERVING, x, spec.features * sizeof(double)):
        (<ScoreCache*>spec.settings).input_end = kernels.score(model, x)


cdef int auto_predict(const Spec* spec, const State* state, const double* x, double* odds) noexcept nogil:
    cdef Auto model = auto_parts(spec, state)
    score_event(spec, state, &model, x)
    keep_scores(spec, state, SERVE_OBSERVING, x, spec.features * sizeof(double))
    return auto_answer(&model, odds)


cdef inline void note_candidates(const Auto* model, AutoNote* note) noexcept nogil:
    """All the classes if they fit, else the likeliest in order."""
    cdef int k, row
    for row in range(CANDIDATES):
        note.candidate[row] = row if row < model.classes else -1
    if model.classes <= CANDIDATES:
        return
    for k in range(1, model.classes):
        row = min(k, <int>CANDIDATES)
        while row and model.verdict[k].logit > model.verdict[note.candidate[row - 1]].logit:
            if row < CANDIDATES:
                note.candidate[row] = note.candidate[row - 1]
            row -= 1
        if row < CANDIDATES:
            note.candidate[row] = k


cdef inline void note_neighbours(const Auto* model, AutoNote* note) noexcept nogil:
    cdef int64_t key, first = INT64_MAX, second = INT64_MAX  # as int16, no class: -1
    cdef int32_t bits  # of a positive float, which sort as it does
    cdef int k
    for k in range(model.classes):
        memcpy(&bits, &model.verdict[k].nearest, sizeof(bits))
        key = <int64_t>bits * 0x10000 + k
        second = min(second, max(first, key))
        first = min(first, key)
    note.near_class[0], note.near_prototype[0] = <int16_t>first, (first >> 16) & (PROTOTYPES - 1)
    note.near_class[1], note.near_prototype[1] = <int16_t>second, (second >> 16) & (PROTOTYPES - 1)


cdef int auto_observe(const Spec* spec, State* state, const double* x, void* memory, double* odds) noexcept nogil:
    cdef Auto model = auto_parts(spec, state)
    cdef AutoNote* note = <AutoNote*>memory
    note.classes = model.classes
    score_event(spec, state, &model, x)
    cdef int best = auto_answer(&model, odds)
    note_candidates(&model, note)
    note_neighbours(&model, note)
    if unlikely(kernels.follow(&model, x, note)):
        keep_up_features(&model)
    else:
        keep_scores(spec, state, SERVE_LEARNING, auto_sightings(note), spec.features * sizeof(AutoSighting))
    return best


cdef void start_mixer(AutoHead* head) noexcept nogil:
    cdef int e
    for e in range(EXPERTS):
        head.weight[e] = first_weight(e)
        head.doubt[e][e] = FIRST_DOUBT
    head.started = True


cdef void auto_learn_note(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef Auto model = auto_parts(spec, state)
    if unlikely(not model.head.started):
        start_mixer(model.head)
    cdef const AutoSighting* sightings = auto_sightings(<const AutoNote*>note)
    cdef bint scored = take_scores(spec, state, SERVE_LEARNING, sightings, spec.features * sizeof(AutoSighting))
    kernels.learn(&model, <const AutoNote*>note, k, (<ScoreCache*>spec.settings).input_end if scored else NULL)


cdef void auto_learn_guess(const Spec* spec, State* state, const void* note, int k) noexcept nogil:
    cdef Auto model = auto_parts(spec, state)
    (<ScoreCache*>spec.settings).serve = SERVE_NOTHING
    kernels.learn_guess(&model, <const AutoNote*>note, k)


cdef void auto_drop_class(const Spec* spec, State* state, int k) noexcept nogil:
    (<ScoreCache*>spec.settings).serve = SERVE_NOTHING


cdef void auto_note_drop_class(void* memory, int k) noexcept nogil:
    """The experts were weighing a class that is gone, so the mixer does not judge them by this event."""
    cdef AutoNote* note = <AutoNote*>memory
    note.classes = 0
    for i in range(2):
        note.near_class[i] = index_after_drop(note.near_class[i], k)
