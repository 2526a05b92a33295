/* EventClassifier's steps: answering an event, and learning its label.
 *
 * Fields become a note's entries (events_fields.h). A linear model at four paces (events_linear.h) and a small network
 * (events_net.h) each give log odds on top of the classes' rates, and a mixer (events_mixer.h) joins them. */

#include "events_fields.h"
#include "events_memories.h"
#include "events_mixer.h"
#include "events_net.h"

static const float RATE_FADE = 5e-5f;
static const float UNSEEN_COUNT = 0.5f;
static const float WEIGHT_WINDOW = 256;
static const float LEAST_EARLY = 0.1f;
static const float MOST_EARLY = 1;
static const float REPLAYS = 1;

void events_use_avx2(int yes) { kernels = yes ? events_avx2_kernels() : &BASELINE_KERNELS; }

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

KERNEL int heads_of(const Events *model, int classes) {
    return !is_plural(model, classes) ? 1 : classes < MOST_HEADS ? at_least_two(classes) : MOST_HEADS;
}

int64_t events_note_bytes(const Events *model, int classes, const Fields *fields) {
    return note_bytes(heads_of(model, classes), fields->count);
}

KERNEL float smoothed_count(const Events *model, int k) { return float_max(model->class[k].count, 0) + UNSEEN_COUNT; }

/* Starts each class's tally with the log odds of its rate, and gives the sum of the counts. */
KERNEL float start_tallies(const Events *model, Tally *tally, int classes) {
    const int plural = is_plural(model, classes);
    float total = 0;
    for (int k = 0; k < classes; k++) total += smoothed_count(model, k);
    const float against = plural ? total / (float)classes : smoothed_count(model, 0);
    if (!plural) memset(tally, 0, sizeof *tally);
    for (int k = !plural; k < classes; k++) tally[k].odds[RATES] = float_log(smoothed_count(model, k) / against);
    return total;
}

/* The classes that a note speaks of: all that have weights, or the linear model's favourites. */
KERNEL void choose_heads(const Tally *tally, int classes, const Note *note, int *head) {
    for (int i = 0; i < note->heads; i++) head[i] = i + !note->is_plural;
    for (int k = MOST_HEADS, weakest = -1; k < classes; k++) {
        if (weakest < 0)
            for (int i = weakest = 0; i < MOST_HEADS; i++)
                if (tally[head[i]].odds[1] < tally[head[weakest]].odds[1]) weakest = i;
        if (tally[k].odds[1] > tally[head[weakest]].odds[1]) head[weakest] = k, weakest = -1;
    }
}

/* Writes the note, and leaves each class's probability in its tally. */
static void judge(const Events *model, Scratch *scratch, int classes, const Fields *fields, Note *note,
                  const Entry **yardstick) {
    Tally *tally = scratch->tally;
    const int heads = heads_of(model, classes);
    int head[MOST_HEADS];
    memset(note, 0, note_bytes(heads, fields->count));
    *note = (Note){note_bytes(heads, fields->count), (int32_t)fields->count, (int16_t)heads, (int16_t)is_plural(model, classes)};
    fields_read(model, scratch->found, fields, note, yardstick);
    const float total = start_tallies(model, tally, classes);
    linear_score(model, scratch, note, classes);
    choose_heads(tally, classes, note, head);
    for (int i = 0; i < heads; i++) {
        note_verdicts(note)[i].serial = model->class[head[i]].serial;
        linear_describe(model, scratch, note, i, smoothed_count(model, head[i]) / total);
    }
    net_score(model, scratch, note, classes);
    for (int k = 0; k < classes; k++)
        tally[k].mixed = fields->count ? mixer_odds(&model->head.mixer, tally[k].odds) : tally[k].odds[RATES];
    softmax(tally, classes);
    for (int i = 0; i < heads; i++) {
        Verdict *verdict = &note_verdicts(note)[i];
        for (int e = 0; e < EXPERTS; e++) verdict->odds[e] = fixed16(ODDS_UNIT * tally[head[i]].odds[e]);
        verdict->chance = fixed16(SHARE_UNIT * tally[head[i]].mixed);
    }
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
    const Entry *yardstick[YARDSTICKS];
    judge(model, scratch, at_least_two(classes), fields, (Note *)scratch->note, yardstick);
    return answer(model, scratch->tally, classes, odds);
}

int events_observe(Events *model, void *memory, int classes, const Fields *fields, void *note, double *odds) {
    Scratch *scratch = memory;
    const Entry *yardstick[YARDSTICKS];
    judge(model, scratch, at_least_two(classes), fields, note, yardstick);
    fields_follow(model, scratch->found, fields, note, yardstick);
    return answer(model, scratch->tally, classes, odds);
}

void events_explain(const Events *model, void *memory, int classes, const Fields *fields, double *shares) {
    Scratch *scratch = memory;
    for (int64_t i = 0; i < classes * fields->count; i++) shares[i] = 0;
    if (events_predict(model, scratch, classes, fields, NULL) < 0 || classes < 2) return;
    float trust[RATES];
    memcpy(trust, model->head.mixer.weight, sizeof trust);
    trust[1] += trust[NET] * (1 - net_trust(model));
    for (int k = !is_plural(model, classes); k < classes; k++) {
        linear_explain(model, scratch, (Note *)scratch->note, k, trust, shares + k * fields->count);
        net_explain(&scratch->layer, scratch->tally[k].output, trust[NET] * net_trust(model), shares + k * fields->count);
    }
}

/* Only the ratios of weights matter, so each is divided by the usual one. */
static float relative_weight(const Head *head, double weight) {
    const float bounded = float_max(weight < MOST_WEIGHT ? (float)weight : MOST_WEIGHT, LEAST_WEIGHT);
    return between(bounded / head->usual_weight, 1e-6f, MOST_RELATIVE_WEIGHT);
}

static void follow_weight(Head *head, float relative) {
    head->usual_weight = between(head->usual_weight * (1 + (relative - 1) / WEIGHT_WINDOW), LEAST_WEIGHT, MOST_WEIGHT);
}

static void count_lesson(Events *model, int classes, Lesson lesson) {
    if (lesson.undone >= 0) {
        model->class[lesson.undone].count = float_max(model->class[lesson.undone].count - lesson.weight, 0);
    } else {
        const float kept = 1 - RATE_FADE * lesson.weight;
        for (int k = 0; k < classes; k++) model->class[k].count = FLUSH(model->class[k].count * kept);
    }
    model->class[lesson.k].count += lesson.weight;
    model->head.lessons++;
}

static void teach(Events *model, Scratch *scratch, int classes, const Note *note, Lesson lesson) {
    Head *head = &model->head;
    start_tallies(model, scratch->tally, classes);
    fields_recall(model, scratch->found, note);
    linear_learn(model, scratch, note, classes, lesson);
    if (head->lessons >= NET_WAKES) {
        net_learn(model, scratch, note, classes, lesson, 1);
        head->practice = float_min(head->practice + 1, MOST_PRACTICE);
    }
    count_lesson(model, classes, lesson);
}

/* What only a final label can do: judge the experts, and join the memories, of which one is learned again. */
static void conclude(Events *model, Scratch *scratch, int classes, const Note *note, int k, float weight) {
    Memories *memories = &model->memories;
    const uint64_t lessons = model->head.lessons;
    if (note->count) mixer_learn(&model->head.mixer, note, model->class[k].serial, weight);
    if (lessons <= NET_WAKES) return;
    memories_add(memories, (Memory){model->class[k].serial, weight}, note, lessons);
    for (int r = 0; r < REPLAYS && memories->count; r++) {
        const Memory *memory = memories->kept[pick(memories, draw(lessons, DRAW_RECALLED + 8 * r))];
        for (int c = 0; c < classes; c++)
            if (model->class[c].serial == memory->serial)
                net_learn(model, scratch, memory_note(memory), classes, (Lesson){c, -1, memory->weight}, 0);
    }
}

void events_learn(Events *model, void *scratch, int classes, const void *note, int k, double weight) {
    if (!(weight > 0)) return;
    const float relative = relative_weight(&model->head, weight);
    model->head.age++;
    teach(model, scratch, at_least_two(classes), note, (Lesson){k, -1, relative});
    conclude(model, scratch, at_least_two(classes), note, k, relative);
    follow_weight(&model->head, relative);
}

/* The share of an event's lesson that is taken early, by presuming and reporting: the chance of silence on arrival.
 * Where a report is likely, those two steps mostly cancel and leave noise, so the rest waits for the settling. */
static float early_share(const Events *model, const Note *note, int silent) {
    const uint32_t serial = model->class[silent].serial;
    float chance = 0;
    for (int i = 0; i < note->heads; i++) {
        const Verdict *verdict = &note_verdicts(note)[i];
        const float said = (float)verdict->chance / SHARE_UNIT;
        if (verdict->serial == serial) chance = said;
        else if (!note->is_plural) chance = 1 - said;
    }
    return between(chance, LEAST_EARLY, MOST_EARLY);
}

void events_presume(Events *model, void *scratch, int classes, const void *note, int silent, double weight) {
    if (!(weight > 0)) return;
    const float relative = relative_weight(&model->head, weight);
    model->head.age++;
    teach(model, scratch, at_least_two(classes), note, (Lesson){silent, -1, relative * early_share(model, note, silent)});
    follow_weight(&model->head, relative);
}

void events_report(Events *model, void *scratch, int classes, const void *note, int k, int silent, double weight) {
    if (!(weight > 0) || k == silent) return;
    const float early = relative_weight(&model->head, weight) * early_share(model, note, silent);
    teach(model, scratch, at_least_two(classes), note, (Lesson){k, silent, early});
}

void events_settle(Events *model, void *scratch, int classes, const void *note, int k, int silent, double weight) {
    if (!(weight > 0)) return;
    const float relative = relative_weight(&model->head, weight);
    teach(model, scratch, at_least_two(classes), note, (Lesson){k, -1, relative * (1 - early_share(model, note, silent))});
    conclude(model, scratch, at_least_two(classes), note, k, relative);
}
