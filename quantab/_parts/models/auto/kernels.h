/* AutoClassifier's kernels. baseline.c and avx2.c each compile them.
 * Each works on a copy of `Auto`, which tells the compiler that no store changes it.
 * Many steps end in a long chain of operations that wait for one another. Work that does not need its result comes
 * next, so that the processor has something to do meanwhile. */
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
        verdict->nearest = FLT_MAX;
        if (group->started) neighbours_measure(&model, group, verdict);
        nearest = float_min(nearest, verdict->nearest);
    }
    for (int k = 0; k < model.classes; k++) linear_score(&model, auto_class(&model, k), model.verdict[k].linear);
    for (int k = 0; k < model.classes; k++) {
        const AutoClass *group = auto_class(&model, k);
        if (group->started) neighbours_score(group, &model.verdict[k], nearest);
    }
    for (int k = 0; k < model.classes; k++) {
        const AutoClass *group = auto_class(&model, k);
        if (group->started) bayes_score(&model, group, model.verdict[k].score);
        else EACH(e, EXPERTS) AT(model.verdict[k].score, e) = everywhere(-FLT_MAX);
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
    const int is_judged = note->classes >= 2 && label < note->classes; /* no expert could have known a new class */
    MixerStep step;
    if (is_judged) step.against = mixer_replay(model.head, note, label, step.lead);
    bayes_learn(&model, label);
    if (note->classes) mixer_keep_records(model.head, note, label);
    /* One more right guess in a long run of one class. To learn from it would only wear the other classes away. */
    if (is_judged && bayes_others_are_gone(&model, label) && step.against < 1) return;
    linear_weigh(&model, label);
    if (is_judged) mixer_weigh(model.head, &step);
    bayes_learn_shares(&model, label);
    neighbours_learn(&model, note, label);
    linear_learn(&model);
    if (is_judged) mixer_learn(model.head, &step);
}

/* A guess can tell a class's centre where to move. Priors, boundaries and the mixer would only confirm themselves. */
static void kernel_learn_guess(const Auto *parts, const AutoNote *note, int guess) {
    Auto model = *parts;
    views_of_note(&model, auto_sightings(note));
    bayes_learn(&model, guess);
    mixer_favour_followers(model.head);
}
