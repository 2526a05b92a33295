/* Combines the experts by logistic regression on the scores that they gave when each event arrived, so it trusts those
 * that do well at the real delay. Experts say much the same, which slows gradient descent but not a Kalman filter. */
#pragma once

#include "layout.h"

static const float WORST_SCORE = 16; /* in bits: no one expert can rule a class out */
static const float FIRST_WEIGHT[3] = {0.03f, 0.1f, 0.1f}; /* by kind of expert */
static const float MOST_WEIGHT = 100;
static const float FIRST_DOUBT = 0.003f;
static const float DOUBT_GROWTH = 5e-7f; /* with each label, so that the weights never settle for good */
static const float WEIGHT_RETURN = 5e-5f; /* to the first weights, or a long calm would silence the fast experts */
static const float LEAST_NOISE = 0.05f;  /* keeps one confident mistake from moving the weights far */
static const float RECORD_RATE = 0.005f;
static const float IS_FOLLOWER[EXPERTS] = {0, 0, 1, 1, 0, 1, 0, 1}; /* the fast naive Bayes experts */
static const float HANDOVER_RATE = 0.002f;

KERNEL float first_weight(int e) { return FIRST_WEIGHT[(e >= FIRST_LINEAR) + (e >= FIRST_NEIGHBOUR)]; }

KERNEL float mixer_dot(const float a[EXPERTS], const float b[EXPERTS]) {
    float products[LANES];
    EACH(l, LANES) AT(products, l) = AT(a, l) * AT(b, l) + AT(a, LANES + l) * AT(b, LANES + l);
    return sum_lanes(products);
}

/* Turns each score into a bounded distance behind the expert's favourite, and sums these to logits. */
KERNEL void mixer_combine(const Auto *model) {
    EACH(e, EXPERTS) {
        Vector best = everywhere(-FLT_MAX), favourite = everywhere(0);
        for (int k = 0; k < model->classes; k++) {
            const Vector score = AT(model->verdict[k].score, e);
            favourite = choose(above(score, best), everywhere((float)k), favourite);
            best = larger(score, best);
        }
        AT(model->favourite, e) = favourite;
        for (int k = 0; k < model->classes; k++) {
            const Vector behind = smaller(best - AT(model->verdict[k].score, e), everywhere(1e6f));
            AT(model->verdict[k].score, e) = -WORST_SCORE * behind / (WORST_SCORE + behind);
        }
    }
    for (int k = 0; k < model->classes; k++)
        model->verdict[k].logit = mixer_dot(model->head->weight, model->verdict[k].score);
}

KERNEL void mixer_pack(AutoNote *note, int row, const float score[EXPERTS]) {
    EACH(e, EXPERTS)
        INTEGERS_AT(note->opinion[row / 3], e) |= truncated(0.5f - AT(score, e) * (255 / WORST_SCORE)) << row % 3 * 8;
}

KERNEL Vector mixer_unpack(const AutoNote *note, int row, int e) {
    return floated(INTEGERS_AT(note->opinion[row / 3], e) >> row % 3 * 8 & 255) * (-WORST_SCORE / 255);
}

/* Notes the candidates' scores, and for the other classes their mean, weighted by their probabilities. */
KERNEL void mixer_note(const Auto *model, AutoNote *note) {
    EACH(e, EXPERTS) {
        INTEGERS_AT(note->opinion[0], e) = truncated(everywhere(0));
        INTEGERS_AT(note->opinion[1], e) = truncated(AT(model->favourite, e)) << 16;
    }
    for (int row = 0; row < CANDIDATES && row < model->classes; row++)
        mixer_pack(note, row, model->verdict[note->candidate[row]].score);
    note->crowd = 0;
    if (model->classes <= CANDIDATES) return;
    const float last = model->verdict[note->candidate[CANDIDATES - 1]].logit;
    float mean[EXPERTS], total = 0;
    EACH(e, EXPERTS) AT(mean, e) = everywhere(0);
    for (int k = 0; k < model->classes; k++) {
        int listed = 0;
        for (int row = 0; row < CANDIDATES; row++) listed |= note->candidate[row] == k;
        const float odds = (float)!listed * float_exp2(model->verdict[k].logit - last);
        total += odds;
        EACH(e, EXPERTS) AT(mean, e) += odds * AT(model->verdict[k].score, e);
    }
    EACH(e, EXPERTS) AT(mean, e) /= total;
    mixer_pack(note, CANDIDATES, mean);
    note->crowd = float_clip(last + float_log2(total) - mixer_dot(model->head->weight, mean), 30);
}

KERNEL void mixer_keep_records(AutoHead *head, const AutoNote *note, int label) {
    const float rate = float_max(RECORD_RATE, 1 / ++head->judged);
    EACH(e, EXPERTS) {
        const Vector guess = floated(INTEGERS_AT(note->opinion[1], e) >> 16);
        const Vector wrong = smaller(magnitude(guess - (float)label), everywhere(1));
        AT(head->record, e) = FLUSH(AT(head->record, e) + rate * (1.0f - wrong - AT(head->record, e)));
    }
}

/* Gives the odds against the true class, and in `lead` how far each expert had it ahead of its likely rivals. */
KERNEL float mixer_replay(const AutoHead *head, const AutoNote *note, int label, float lead[EXPERTS]) {
    const int others = note->classes > CANDIDATES ? CANDIDATES : note->classes - 1;
    int truth = CANDIDATES;
    float against = 0;
    for (int row = 0; row < CANDIDATES; row++) truth = note->candidate[row] == label ? row : truth;
    EACH(e, EXPERTS) AT(lead, e) = everywhere(0);
    for (int other = 0; other < others; other++) {
        const int row = other + (other >= truth);
        float margin[EXPERTS];
        EACH(e, EXPERTS) AT(margin, e) = mixer_unpack(note, truth, e) - mixer_unpack(note, row, e);
        const float crowd = (float)((row == CANDIDATES) - (truth == CANDIDATES)) * note->crowd;
        const float odds = float_exp2(crowd - mixer_dot(head->weight, margin));
        against += odds;
        EACH(e, EXPERTS) AT(lead, e) += odds * AT(margin, e);
    }
    EACH(e, EXPERTS) AT(lead, e) /= against;
    return against;
}

/* One step of the filter, on the question "the true class, or one of the others?"
 * mixer_replay begins it, mixer_weigh works it out, and mixer_learn takes it. */
typedef struct {
    float lead[EXPERTS], gain[EXPERTS];
    float against, pull, shrink;
} MixerStep;

KERNEL void mixer_weigh(const AutoHead *head, MixerStep *step) {
    const float miss = step->against / (1 + step->against), noise = miss * (1 - miss) + LEAST_NOISE;
    EACH(e, EXPERTS) {
        Vector even = everywhere(0), odd = even;
        for (int f = 0; f < EXPERTS; f += 2) {
            even += AT(head->doubt[f], e) * step->lead[f];
            odd += AT(head->doubt[f + 1], e) * step->lead[f + 1];
        }
        AT(step->gain, e) = clipped(FLUSH(even + odd), everywhere(1));
    }
    const float fit = first_lane(larger(everywhere(mixer_dot(step->gain, step->lead)), everywhere(0)));
    const float damping = 1 / (1 + noise * fit);
    step->pull = miss * damping, step->shrink = noise * damping;
}

KERNEL void mixer_learn(AutoHead *head, const MixerStep *step) {
    const float pull = step->pull, shrink = step->shrink;
    EACH(e, EXPERTS) {
        const Vector own = AT(step->gain, e);
        AT(head->weight, e) = clipped(AT(head->weight, e) + pull * own, everywhere(MOST_WEIGHT));
        for (int f = 0; f < EXPERTS; f++) AT(head->doubt[f], e) -= (step->gain[f] * own) * shrink;
    }
    if (head->steps % PERIOD) return;
    for (int e = 0; e < EXPERTS; e++) {
        float *doubt = &head->doubt[e][e];
        if (*doubt == 0) continue;
        if (*doubt < FIRST_DOUBT) *doubt += PERIOD * DOUBT_GROWTH;
        if (head->labels > GROWN) head->weight[e] += PERIOD * WEIGHT_RETURN * (first_weight(e) - head->weight[e]);
    }
}

/* The longer labels stay away, the more the say goes to the experts that can keep up without them. */
KERNEL void mixer_favour_followers(AutoHead *head) {
    EACH(e, EXPERTS) {
        const Vector weight = AT(head->weight, e);
        AT(head->weight, e) = FLUSH(weight + HANDOVER_RATE * (FIRST_WEIGHT[0] * AT(IS_FOLLOWER, e) - weight));
    }
}
