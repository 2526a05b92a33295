# The rare upkeep of AutoClassifier's features. What the classes store is in units of a feature's frame; when the frame
# is renewed all of it is converted, so nothing goes stale.

cdef double lower_median(double* values, int count) noexcept nogil:
    cdef int i, place
    for i in range(1, count):
        place = i
        while place and values[place] < values[place - 1]:
            values[place], values[place - 1] = values[place - 1], values[place]
            place -= 1
    return values[(count - 1) // 2]


cdef inline double clamp(double x, double least, double most) noexcept nogil:
    return greater(lesser(x, most), least)


cdef inline float within(double x, double least, double most) noexcept nogil:
    return <float>clamp(x, least, most)


cdef void move_frame(const Auto* model, int j, double origin, double unit) noexcept nogil:
    cdef AutoFeature* feature = &model.feature[j]
    origin = clamp(origin, -SHRINK * DBL_MAX, SHRINK * DBL_MAX)
    unit = clamp(unit, DBL_MIN, SHRINK * DBL_MAX)
    cdef double stretch = lesser(feature.unit / unit, 1e30)
    cdef double shift = clamp((feature.origin - origin) / unit, -1e30, 1e30)
    cdef AutoCell* cell
    cdef int k, i
    feature.origin, feature.unit = origin, unit
    for i in range(LANES):
        feature.level[i] = within(feature.level[i] * stretch + shift, -FRAMED_LIMIT, FRAMED_LIMIT) if i >= MEDIUM else 0
        feature.spread[i] = within(feature.spread[i] * stretch, LEAST_SPREAD, FRAMED_LIMIT) if i >= MEDIUM else 1
    for k in range(model.classes):
        if not auto_class(model, k).started:
            continue
        cell = auto_cells(auto_class(model, k)) + j
        for i in range(PROTOTYPES):
            cell.prototype[i] = within(cell.prototype[i] * stretch + shift, -VIEW_LIMIT, VIEW_LIMIT)
        for i in range(MEDIUM):  # the other views are in units of their own spreads
            cell.centre[i] = within(cell.centre[i] * stretch + shift, -VIEW_LIMIT, VIEW_LIMIT)
            cell.width[i] = within(cell.width[i] * stretch, LEAST_WIDTH, VIEW_LIMIT)
        if stretch > MISFIT:  # what was learned in so coarse a frame is worthless
            cell.seen = 0


cdef void move_outermost(const Auto* model, int j, double level) noexcept nogil:
    """What lay at the limit of the view on the side of `level` was somewhere beyond it: take it to have been there."""
    cdef double place = clamp((level - model.feature[j].origin) / model.feature[j].unit, -1e30, 1e30)
    cdef double edge = (0.99 if place > 0 else -0.99) * VIEW_LIMIT
    cdef AutoCell* cell
    cdef int k, i
    if fabs(place) < VIEW_LIMIT:
        return
    for k in range(model.classes):
        cell = auto_cells(auto_class(model, k)) + j
        for i in range(PROTOTYPES):
            if cell.prototype[i] / edge > 1:
                cell.prototype[i] = <float>place
        for i in range(MEDIUM):
            if cell.centre[i] / edge > 1:
                cell.centre[i] = <float>place


cdef void seed_feature(const Auto* model, int j) noexcept nogil:
    """Take the frame, levels and spreads from the medians of the recent values, which a spike or two cannot move."""
    cdef AutoFeature* feature = &model.feature[j]
    cdef double values[RECENT]
    cdef int i, distinct = 0, count = <int>lesser(feature.changes, RECENT)
    memcpy(values, feature.recent, sizeof(values))
    cdef double level = lower_median(values, count)
    for i in range(count):
        if feature.recent[i] != level:
            values[distinct] = fabs(feature.recent[i] - level)
            distinct += 1
    cdef double spread = lower_median(values, distinct) if distinct else 0
    if feature.crawls >= CRAWLS:
        move_frame(model, j, level, spread)
        feature.seen = feature.changes = count
        feature.relevance = 1
    else:  # the values have leapt, perhaps only for one class: the frame keeps the old ones in sight
        move_outermost(model, j, level)
        move_frame(model, j, level, greater(feature.unit, greater(spread, fabs(level - feature.origin) / 4)))
        feature.changes = greater(feature.changes, YOUNG)
    for i in range(MEDIUM, LANES):
        feature.level[i], feature.spread[i] = 0, within(spread / feature.unit, LEAST_SPREAD, 1)
    feature.leaps = feature.crawls = 0


cdef void keep_up_features(const Auto* model) noexcept nogil:
    cdef AutoFeature* feature
    cdef int j
    for j in range(model.features):
        feature = &model.feature[j]
        if views_need_seed(feature):
            seed_feature(model, j)
        elif feature.changes and views_need_frame(feature):
            move_frame(
                model, j, feature.origin + feature.level[PLAIN] * feature.unit, feature.spread[PLAIN] * feature.unit
            )
