/* Takes features out of their units, and follows the drift that all classes share. Needs no labels. */
#pragma once

#include "layout.h"

static const float IS_PLAIN[LANES] = {1, 1, 1, 1, 0, 0, 0, 0};
static const float IS_MEDIUM[LANES] = {0, 0, 0, 0, 1, 1, 0, 0};
static const float IS_FAST[LANES] = {0, 0, 0, 0, 0, 0, 1, 1};
static const float LEVEL_RATE[LANES] = {0.0005f, 0.0005f, 0.0005f, 0.0005f, 0.03f, 0.03f, 0.4f, 0.4f};
static const float SPREAD_RATE[LANES] = {0.0005f, 0.0005f, 0.0005f, 0.0005f, 0.002f, 0.002f, 0.002f, 0.002f};
static const float VIEW_LIMIT = 12; /* in spreads: a spike is no more than this to the experts, */
static const float STEP_LIMIT = 8;  /* and no more than this to the levels and spreads */
static const float SQUASH = 6;      /* the linear experts see a view of this size as half their limit */
static const float SQUASHED_LIMIT[LANES] = {4, 4, 4, 4, 4, 4, 4, 4};
static const float FRAME_SLACK = 0.15f;
static const float FRAMED_LIMIT = 1e9f, LEAST_SPREAD = 1e-6f; /* what a float can still tell apart */
static const float WILD = 1e4f;    /* values further out move nothing, so even frequent ones do no harm */
static const float MISFIT = 256;   /* a leap is so many spreads long, and a crawl so many times shorter than one */
static const double SHRINK = 0.25; /* values are kept this much smaller, so that no difference overflows */

/* A feature is seeded anew once leaps outnumber its other changes by LEAPS, or after CRAWLS crawls in a row. Classes
 * that come in long runs crawl too, so that takes long, unless the frame is YOUNG or the crawl minute. */
enum { LEAPS = 32, CRAWLS = 256, BLATANT_CRAWL = 16, YOUNG = 64 };

KERNEL int views_usable(const AutoFeature *feature, double x) { return x == x && feature->changes > 1; }

KERNEL float views_framed(const AutoFeature *feature, double x) {
    const double framed = (SHRINK * x - feature->origin) / feature->unit;
    return FLUSH((float)(fabs(framed) < FRAMED_LIMIT ? framed : copysign(FRAMED_LIMIT, framed)));
}

KERNEL void views_put(AutoInput *input, int l, Vector view) {
    AT(input->view, l) = view = clipped(view, everywhere(VIEW_LIMIT));
    AT(input->squashed, l) = AT(SQUASHED_LIMIT, l) * view / (SQUASH + magnitude(view));
}

KERNEL AutoInput *views_add(Auto *model, int j, double x) {
    AutoInput *input = model->input_end++;
    input->feature = &model->feature[j];
    input->cell = (uint32_t)(sizeof(AutoClass) + j * sizeof(AutoCell));
    input->slopes = (uint32_t)(sizeof(AutoClass) + model->features * sizeof(AutoCell) + j * sizeof(AutoSlopes));
    input->relevance = input->feature->relevance;
    input->framed = views_framed(input->feature, x);
    return input;
}

KERNEL void views_count(Auto *model) { model->inputs = float_max((float)(model->input_end - model->input), 1); }

/* Fills the inputs from an event that arrives. */
KERNEL void views_of_event(Auto *model, const double *x) {
    model->input_end = model->input;
    for (int j = 0; j < model->features; j++) {
        if (!views_usable(&model->feature[j], x[j])) continue;
        AutoInput *input = views_add(model, j, x[j]);
        const Vector framed = everywhere(input->framed);
        EACH(l, LANES) {
            const Vector residual = (framed - AT(input->feature->level, l)) / AT(input->feature->spread, l);
            views_put(input, l, choose(above(AT(IS_PLAIN, l), everywhere(0)), framed, residual));
        }
    }
    views_count(model);
}

/* The same from a note. The frame may have moved since. */
KERNEL void views_of_note(Auto *model, const AutoSighting *sighting) {
    model->input_end = model->input;
    for (int j = 0; j < model->features; j++) {
        if (!views_usable(&model->feature[j], sighting[j].x)) continue;
        AutoInput *input = views_add(model, j, sighting[j].x);
        const float framed = input->framed, medium = sighting[j].medium, fast = sighting[j].fast;
        EACH(l, LANES)
            views_put(input, l, AT(IS_PLAIN, l) * framed + (AT(IS_MEDIUM, l) * medium + AT(IS_FAST, l) * fast));
    }
    views_count(model);
}

/* Only the first lane counts. */
KERNEL Vector views_frame_error(const AutoFeature *feature) {
    return larger(magnitude(AT(feature->level, PLAIN)), magnitude(AT(feature->spread, PLAIN) - 1.0f));
}

KERNEL int views_need_frame(const AutoFeature *feature) { return first_lane(views_frame_error(feature)) > FRAME_SLACK; }

KERNEL int views_need_seed(const AutoFeature *feature) { return feature->leaps >= LEAPS || feature->crawls >= CRAWLS; }

/* Counts a change that is one of the feature's first, is a misfit, or follows one. Gives whether a seed is due. */
static int views_suspect(AutoFeature *feature, double value, int leap, int crawl) {
    const int first = ++feature->changes <= RECENT;
    if (first || leap || crawl) {
        double older[RECENT - 1]; /* memmove would be a call */
        memcpy(older, feature->recent, sizeof older);
        memcpy(feature->recent + 1, older, sizeof older);
        feature->recent[0] = value;
    }
    const int blatant = feature->changes < YOUNG || fabs(value - feature->anchor) < LEAST_SPREAD * feature->unit;
    feature->leaps += leap ? 1 : -(feature->leaps > 0);
    feature->crawls = first ? CRAWLS : crawl ? feature->crawls + (blatant ? BLATANT_CRAWL : 1) : 0;
    if (!crawl) feature->anchor = value;
    return views_need_seed(feature);
}

/* Repeats of a value leave the spreads alone, so that ties cannot shrink them to nothing. */
KERNEL void views_track(AutoFeature *feature, float framed, int changed) {
    const Vector level_warmth = everywhere(1 / ++feature->seen), spread_warmth = everywhere(1 / feature->changes);
    EACH(l, LANES) {
        const Vector level = AT(feature->level, l), spread = AT(feature->spread, l);
        const Vector pull = clipped(framed - level, STEP_LIMIT * spread);
        const Vector spread_rate = (float)changed * larger(AT(SPREAD_RATE, l), spread_warmth);
        AT(feature->level, l) = FLUSH(level + larger(AT(LEVEL_RATE, l), level_warmth) * pull);
        AT(feature->spread, l) = spread + spread_rate * (magnitude(pull) + LEAST_SPREAD - spread);
    }
}

/* Moves the levels and spreads after views_of_event, and writes the sightings. Gives whether any feature now needs a
 * seed or a frame. */
KERNEL int views_follow(const Auto *model, const double *x, AutoSighting *sighting) {
    const AutoInput *input = model->input;
    int upkeep = 0;
    Vector farthest = everywhere(0);
    for (int j = 0; j < model->features; j++) {
        AutoFeature *feature = &model->feature[j];
        const double value = SHRINK * x[j];
        const int changed = value != feature->previous;
        if (!views_usable(feature, x[j])) {
            sighting[j] = (AutoSighting){x[j], 0, 0};
            if (value != value) continue;
            if (changed || !feature->changes) upkeep |= views_suspect(feature, value, 0, 0);
            feature->previous = value;
            continue;
        }
        sighting[j] = (AutoSighting){x[j], input->view[MEDIUM], input->view[FAST]};
        const float framed = input++->framed;
        const int wild = fabsf(framed) > WILD;
        const int leap = wild || fabsf(framed - feature->level[FAST]) > MISFIT * feature->spread[FAST];
        const int crawl = fabs(value - feature->anchor) < feature->unit * (1 / MISFIT);
        const int is_settled = !(leap || feature->leaps || feature->crawls || feature->changes < RECENT);
        if (is_settled && !(changed & crawl)) {
            feature->anchor = feature->previous = value;
            feature->changes += (float)changed;
            views_track(feature, framed, changed);
        } else {
            if (changed) upkeep |= views_suspect(feature, value, leap, crawl);
            else if (!feature->crawls) feature->anchor = value;
            feature->previous = value;
            if (!wild) views_track(feature, framed, changed);
        }
        farthest = larger(farthest, views_frame_error(feature));
    }
    return upkeep | (first_lane(farthest) > FRAME_SLACK);
}
