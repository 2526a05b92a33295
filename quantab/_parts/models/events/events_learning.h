/* Learning a note's label.
 *
 * The rates take every lesson. The linear model skips some that held no surprise. The network costs more, so it takes a
 * smaller sample of the fresh lessons, and of the remembered ones. Each is weighted to make up for what was skipped. */
#pragma once

#include "events_answering.h"
#include "events_linear_learning.h"
#include "events_memories.h"

static const float RATE_FADE = 2e-5f;
static const float SURPRISE_WINDOW = 256;

/* The linear model's share of the lessons of no surprise, and what a surprise adds: so many times itself, or where
 * surprises are rare, so much on average. */
static const float LINEAR_DULL = 0.15f, LINEAR_KEENNESS = 3, LINEAR_EFFORT = 0.3f;

/* The network's mean share of the fresh lessons, and of the old; and what is left of it where there is no surprise. */
static const float NET_EFFORT = 0.06f, DULL = 0.2f;
static const float YOUNG_EFFORT = 16, YOUTH = 2000; /* it tries so much harder for about so many lessons */

/* The probability that was answered for a class, or 0 if the note does not say. */
KERNEL float chance_on_arrival(const Note *note, uint32_t serial) {
    float chance = 0;
    for (int i = 0; i < note->heads; i++) {
        const Verdict *verdict = &note_verdicts(note)[i];
        const float said = between((float)verdict->chance * (1.0f / SHARE_UNIT), 0, 1);
        if (verdict->serial == serial) chance = said;
        else if (!note->is_plural && serial == 0) chance = 1 - said;
    }
    return chance;
}

/* What the experts said when they knew far less says little about them now. */
KERNEL float relevance(const Events *model, const Note *note) {
    const float share = float_min((note_verdicts(note)->experience + 1.0f) / (experience_of(model) + 1.0f), 1);
    return share * share;
}

KERNEL void rates_learn(Events *model, const Tally *tally, int classes, Lesson lesson) {
    Head *head = &model->head;
    const uint32_t serial = model->class[lesson.k].serial;
    const float weight = weight_at(lesson, tally[lesson.k].rate), kept = 1 - RATE_FADE * weight;
    const float missed = head->missed + float_min(weight, 1) * (1 - tally[lesson.k].rate);
    head->missed = serial == head->last_serial ? between(missed, 0, LULL) : 0;
    head->last_serial = serial;
    if (is_in_lull(head)) return;
    for (int k = 0; k < classes; k++) model->class[k].count = FLUSH(model->class[k].count * kept);
    model->class[lesson.k].count += weight;
}

/* The network takes a share of the lessons, the larger for their surprise. */
KERNEL void offer(Events *model, Scratch *scratch, int classes, const Note *note, Lesson lesson, float surprise,
                  int is_fresh) {
    Head *head = &model->head;
    const float eagerness = NET_EFFORT * (1 + YOUNG_EFFORT * YOUTH / (YOUTH + head->practice));
    const float chance = float_min(eagerness * (DULL + (1 - DULL) * surprise / (head->usual_surprise + 1e-4f)), 1);
    if (!is_due(is_fresh ? &head->credit.fresh : &head->credit.replayed, chance)) return;
    lesson.weight /= chance;
    net_learn(model, scratch, note, classes, lesson, is_fresh);
}

KERNEL void replay(Events *model, Scratch *scratch, int classes) {
    const Memory *memory = *pick(&model->memories, model->head.lessons, DRAW_RECALLED);
    const Lesson lesson = {class_of(model, classes, memory->serial), 0, memory->weight};
    if (lesson.k < classes) offer(model, scratch, classes, memory_note(memory), lesson, memory->surprise, 0);
}

/* `final_weight` is 0 unless the label is known for good. Only then does it join the memories. */
static void teach(Events *model, Scratch *scratch, int classes, const Note *note, Lesson lesson, float final_weight) {
    Head *head = &model->head;
    const uint32_t serial = model->class[lesson.k].serial;
    const float doubt = 1 - chance_on_arrival(note, serial);
    memories_prefetch(&model->memories, head->lessons + 1, 0);
    start_tallies(model, scratch->tally, classes);
    const float keenness = float_max(LINEAR_KEENNESS, LINEAR_EFFORT / (head->usual_surprise + 1e-4f));
    const float chance = float_min(LINEAR_DULL + keenness * lesson.weight * doubt, 1);
    if (is_due(&head->credit.linear, chance)) {
        fields_recall(model, scratch, note);
        crosses_find(model, scratch, note);
        linear_learn(model, scratch, note, classes, (Lesson){lesson.k, lesson.is_presumed, lesson.weight / chance});
    }
    memories_prefetch(&model->memories, head->lessons + 1, 1);
    rates_learn(model, scratch->tally, classes, lesson);
    if (note->count && note->heads)
        mixer_learn(&head->mixer, note, serial, lesson.is_presumed, lesson.weight * relevance(model, note));
    head->usual_surprise =
        FLUSH(head->usual_surprise + (lesson.weight * doubt - head->usual_surprise) / SURPRISE_WINDOW);
    if (++head->lessons <= NET_WAKES) return;

    offer(model, scratch, classes, note, lesson, lesson.weight * doubt, 1);
    head->practice = float_min(head->practice + 1, MOST_PRACTICE);
    if (!(final_weight > 0)) return;
    if (model->memories.count) replay(model, scratch, classes);
    if (is_in_lull(head)) return;
    memories_add(&model->memories, (Memory){serial, final_weight, final_weight * doubt, 0}, note, head->lessons);
}

/* The steps that are compiled once for each instruction set. */
typedef struct {
    void (*judge)(const Events *, Scratch *, int classes, const Fields *, Note *);
    void (*follow)(Events *, const Scratch *, const Fields *, const Note *);
    void (*explain)(const Events *, Scratch *, int classes, const Note *, double *shares);
    void (*teach)(Events *, Scratch *, int classes, const Note *, Lesson, float final_weight);
} Steps;

static const Steps STEPS = {judge, follow, explain, teach};

/* The baseline's again, where the compiler has no AVX2. */
const Steps *events_avx2_steps(void);
