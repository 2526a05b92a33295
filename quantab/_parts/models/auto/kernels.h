/* AutoClassifier's kernels. baseline.c and avx2.c each compile them.
 * Each works on a copy of `Auto`, which tells the compiler that no store changes it. */
#pragma once

#include "bayes.h"
#include "linear.h"
#include "mixer.h"
#include "neighbours.h"
#include "views.h"

/* Fills the inputs, the favourites and every class's verdict. Gives the end of the inputs. */
static AutoInput *kernel_score(const Auto *parts, const double *x) {
    Auto model = *parts;
    float nearest = FLT_MAX;
    views_of_event(&model, x);
    for (int k = 0; k < model.classes; k++) {
        const AutoClass *group = auto_class(&model, k);
        AutoVerdict *verdict = &model.verdict[k];
        linear_score(&model, group, verdict->linear);
        if (!group->started) {
            EACH(e, EXPERTS) AT(verdict->score, e) = everywhere(-FLT_MAX);
            verdict->nearest = FLT_MAX;
            continue;
        }
        neighbours_measure(&model, group, verdict);
        nearest = float_min(nearest, verdict->nearest);
        bayes_score(&model, group, verdict->score);
    }
    for (int k = 0; k < model.classes; k++) {
        const AutoClass *group = auto_class(&model, k);
        if (group->started) neighbours_score(group, &model.verdict[k], nearest);
    }
    mixer_combine(&model);
    return model.input_end;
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

/* Fills the inputs, the linear scores and the label's distances, as kernel_score would have left them. */
KERNEL void score_note(Auto *model, const AutoNote *note, int label) {
    AutoClass *group = auto_class(model, label);
    views_of_note(model, auto_sightings(note));
    if (!group->started) start_class(model, group);
    for (int k = 0; k < model->classes; k++) linear_score(model, auto_class(model, k), model->verdict[k].linear);
    neighbours_measure(model, group, &model->verdict[label]);
}

/* `scored` is what kernel_score gave for this event, if the scratch and all that it depends on are as they were then.
 * Else it is NULL. */
static void kernel_learn(const Auto *parts, const AutoNote *note, int label, AutoInput *scored) {
    Auto model = *parts;
    if (scored && auto_class(&model, label)->started) {
        model.input_end = scored;
        views_count(&model);
    } else {
        score_note(&model, note, label);
    }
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
