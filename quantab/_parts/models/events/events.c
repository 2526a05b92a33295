/* EventClassifier's calls, which choose the steps for this processor and turn labels into lessons. */

#include "events_learning.h"

static const float WEIGHT_WINDOW = 256;
static const float HURRY = 400; /* how much faster weights drift while the mix lags */

static const Steps *steps = &STEPS;

void events_use_avx2(int yes) { steps = yes ? events_avx2_steps() : &STEPS; }

void events_start_head(Head *head) {
    head->usual_weight = 1;
    head->bias_prior = prior_of(BIAS_VARIANCE);
    head->presence_prior = prior_of(PRESENCE_VARIANCE);
    head->mixer = mixer_new();
}

int events_is_quantity(const Events *model, uint64_t hash) {
    const Name *name = find_name(model, hash);
    return name ? name->is_quantity != 0 : -1;
}

int events_conflict(const Events *model, const Fields *fields) {
    for (int j = 0; j < fields->count; j++)
        if (isnan(fields->field[j].number) && events_is_quantity(model, fields->field[j].name) == 1) return j;
    return -1;
}

int64_t events_note_bytes(const Events *model, int classes, const Fields *fields) {
    return note_bytes(verdicts_of(model, classes), fields->count, text_length(fields));
}

static int answer(const Events *model, const Tally *tally, int classes, double *odds) {
    const int has_learned = model->head.lessons > 0 && classes > 0;
    int best = 0;
    double sum = 0;
    for (int k = 0; k < classes; k++) {
        sum += tally[k].mixed;
        if (tally[k].mixed > tally[best].mixed) best = k;
    }
    for (int k = 0; odds && k < classes; k++) odds[k] = has_learned ? tally[k].mixed / sum : 1.0 / classes;
    return has_learned ? best : -1;
}

int events_predict(const Events *model, void *memory, int classes, const Fields *fields, double *odds) {
    Scratch *scratch = memory;
    steps->judge(model, scratch, at_least_two(classes), fields, (Note *)scratch->note);
    return answer(model, scratch->tally, classes, odds);
}

int events_observe(Events *model, void *memory, int classes, const Fields *fields, void *note, double *odds) {
    Scratch *scratch = memory;
    steps->judge(model, scratch, at_least_two(classes), fields, note);
    steps->follow(model, scratch, fields, note);
    return answer(model, scratch->tally, classes, odds);
}

void events_explain(const Events *model, void *memory, int classes, const Fields *fields, double *shares) {
    Scratch *scratch = memory;
    for (int64_t i = 0; i < classes * fields->count; i++) shares[i] = 0;
    if (events_predict(model, scratch, classes, fields, NULL) >= 0 && classes > 1)
        steps->explain(model, scratch, classes, (Note *)scratch->note, shares);
}

/* Only the ratios of weights matter, so each is divided by the usual one. */
static float relative_weight(const Head *head, double weight) {
    const float bounded = float_max(weight < MOST_WEIGHT ? (float)weight : MOST_WEIGHT, LEAST_WEIGHT);
    return between(bounded / head->usual_weight, 1e-6f, MOST_RELATIVE_WEIGHT);
}

/* Counts an event that is learned for the first time, and gives its relative weight. */
static float count_event(Head *head, double weight) {
    const float relative = relative_weight(head, weight);
    head->usual_weight = between(head->usual_weight * (1 + (relative - 1) / WEIGHT_WINDOW), LEAST_WEIGHT, MOST_WEIGHT);
    head->age += is_in_lull(head) ? 0 : 1 + (uint32_t)(HURRY * handed_over(&head->mixer));
    return relative;
}

void events_learn(Events *model, void *scratch, int classes, const void *note, int k, double weight) {
    if (!(weight > 0)) return;
    const float relative = count_event(&model->head, weight);
    steps->teach(model, scratch, at_least_two(classes), note, (Lesson){k, 0, relative}, relative);
}

/* Every event is presumed silent, but only its probability of silence counts. So presuming and reporting together
 * give each class its true weight, and the odds need no correction. */
void events_presume(Events *model, void *scratch, int classes, const void *note, int silent, double weight) {
    if (!(weight > 0)) return;
    steps->teach(model, scratch, at_least_two(classes), note, (Lesson){silent, 1, count_event(&model->head, weight)},
                 0);
}

void events_report(Events *model, void *scratch, int classes, const void *note, int k, int silent, double weight) {
    if (!(weight > 0) || k == silent) return;
    steps->teach(model, scratch, at_least_two(classes), note, (Lesson){k, 0, relative_weight(&model->head, weight)}, 0);
}

/* The early steps say little about an event that was likely to be reported, so its final label makes up for that. */
void events_settle(Events *model, void *scratch, int classes, const void *note, int k, int silent, double weight) {
    if (!(weight > 0)) return;
    const float relative = relative_weight(&model->head, weight);
    const float untaught = 1 - chance_on_arrival(note, model->class[silent].serial);
    steps->teach(model, scratch, at_least_two(classes), note, (Lesson){k, 0, relative * untaught}, relative);
}
