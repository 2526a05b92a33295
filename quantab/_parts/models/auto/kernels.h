/* AutoClassifier's kernels. The core includes this file for the baseline, and avx2.c does for AVX2.
 * Each works on a copy of `Auto`, which tells the compiler that no store changes it. */
#pragma once

#include "bayes.h"
#include "linear.h"
#include "mixer.h"
#include "neighbours.h"
#include "views.h"

/* Fills the inputs, the favourites and every class's verdict. */
static void kernel_score(const Auto *parts, const double *x) {
    Auto model = *parts;
    float nearest = FLT_MAX;
    views_of_event(&model, x);
    for (int k = 0; k < model.classes; k++) {
        const AutoClass *group = auto_class(&model, k);
        AutoVerdict *verdict = &model.verdict[k];
        if (!group->started) {
            EACH(e, EXPERTS) AT(verdict->score, e) = everywhere(-FLT_MAX);
            verdict->nearest = FLT_MAX;
            continue;
        }
        neighbours_measure(&model, group, verdict);
        nearest = float_min(nearest, verdict->nearest);
        bayes_score(&model, group, verdict->score);
        linear_score(&model, group, verdict->score + FIRST_LINEAR);
    }
    for (int k = 0; k < model.classes; k++) {
        const AutoClass *group = auto_class(&model, k);
        if (group->started) neighbours_score(group, &model.verdict[k], nearest, model.verdict[k].score + FIRST_LINEAR);
    }
    mixer_combine(&model);
}

/* After kernel_score, and with the note's candidates chosen. Gives whether a feature needs upkeep. */
static int kernel_follow(const Auto *parts, const double *x, AutoNote *note) {
    const Auto model = *parts;
    mixer_note(&model, note);
    return views_follow(&model, x, auto_sightings(note));
}

/* Unused prototypes lie on the first event, where they do no harm. */
KERNEL void start_class(const Auto *model, AutoClass *group) {
    EACH_INPUT(input, model)
        EACH(i, PROTOTYPES) AT(cell_of(group, input)->prototype, i) = everywhere(input->view[PLAIN]);
    for (int j = 0; j < model->features; j++) EACH(l, LANES) AT(auto_cells(group)[j].width, l) = everywhere(1);
    EACH(i, PROTOTYPES) AT(group->lasting, i) = everywhere(LEAST_LASTING);
    group->started = 1;
}

/* One more right guess in a long run of one class. To learn from it would only wear the other classes away. */
KERNEL int is_old_news(const Auto *model, const AutoNote *note, int label) {
    float lead[EXPERTS];
    if (!bayes_others_are_gone(model, label) || note->classes < 2 || label >= note->classes) return 0;
    return mixer_replay(model->head, note, label, lead) < 1;
}

static void kernel_learn(const Auto *parts, const AutoNote *note, int label) {
    Auto model = *parts;
    views_of_note(&model, auto_sightings(note));
    if (!auto_class(&model, label)->started) start_class(&model, auto_class(&model, label));
    model.head->labels++, model.head->steps++;
    bayes_learn(&model, label);
    if (is_old_news(&model, note, label)) {
        mixer_keep_records(model.head, note, label);
        return;
    }
    mixer_learn(model.head, note, label);
    bayes_learn_shares(&model, label);
    linear_learn(&model, label);
    neighbours_learn(&model, note, label);
}

/* A guess can tell a class's centre where to move. Priors, boundaries and the mixer would only confirm themselves. */
static void kernel_learn_guess(const Auto *parts, const AutoNote *note, int guess) {
    Auto model = *parts;
    views_of_note(&model, auto_sightings(note));
    bayes_learn(&model, guess);
    mixer_favour_followers(model.head);
}
