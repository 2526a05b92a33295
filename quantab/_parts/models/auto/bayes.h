/* Naive Bayes experts, one a lane. Each class and feature has a centre and a width that spikes cannot drag, and is
 * scored by Student's t with five degrees of freedom. */
#pragma once

#include "layout.h"

static const float CENTRE_RATE[LANES] = {0.002f, 0.01f, 0.05f, 0.3f, 0.002f, 0.05f, 0.002f, 0.1f};
static const float WIDTH_PACE = 0.3f; /* as a share of the centre's rate */
static const float LEAST_WIDTH = 0.03f; /* for ties */
static const float PULL_LIMIT = 3; /* in widths */
static const float TAIL = 0.25f;   /* see bayes_score */
static const float SHARE_RATE = 0.005f;
static const float LEAST_SHARE = 1e-4f;
static const float GONE_SHARE = 1e-6f; /* what is left of half of the labels after 2,600 of another class */
enum { FACTORS = 8 }; /* so many widths or squares can be multiplied within a float's range */

/* Log densities in bits. A density is width^5 / (width^2 + TAIL * error^2)^3, so products replace most logarithms. */
KERNEL void bayes_score(const Auto *model, const AutoClass *group, float score[LANES]) {
    /* Features are never as independent as naive Bayes takes them to be. */
    const float temper = 1 / sqrtf(sqrtf(model->inputs));
    EACH(l, LANES) {
        Vector total = rough_log2(everywhere(group->share + LEAST_SHARE));
        for (const AutoInput *input = model->input; input < model->input_end;) {
            Vector widths = everywhere(1), squares = widths;
            for (int factor = 0; factor < FACTORS && input < model->input_end; factor++, input++) {
                const AutoCell *cell = cell_of(group, input);
                const Vector width = AT(cell->width, l), error = AT(input->view, l) - AT(cell->centre, l);
                widths *= width;
                squares *= width * width + TAIL * error * error;
            }
            total += 5.0f * rough_log2(widths) - 3.0f * rough_log2(squares);
        }
        AT(score, l) = temper * total;
    }
}

KERNEL void bayes_learn_shares(const Auto *model, int label) {
    const float share_rate = float_max(SHARE_RATE, 1 / model->head->labels);
    for (int k = 0; k < model->classes; k++) {
        AutoClass *group = auto_class(model, k);
        group->share = FLUSH(group->share + share_rate * ((float)(k == label) - group->share));
    }
}

KERNEL int bayes_others_are_gone(const Auto *model, int label) {
    float others = 0;
    for (int k = 0; k < model->classes; k++) others += (float)(k != label) * auto_class(model, k)->share;
    return others < GONE_SHARE;
}

KERNEL void bayes_learn(const Auto *model, int label) {
    EACH_INPUT(input, model) {
        AutoCell *cell = cell_of(auto_class(model, label), input);
        if (++cell->seen == 1) {
            EACH(l, LANES) AT(cell->centre, l) = AT(input->view, l), AT(cell->width, l) = everywhere(1);
            continue;
        }
        const Vector warmth = everywhere(1 / cell->seen);
        EACH(l, LANES) {
            const Vector centre = AT(cell->centre, l), width = AT(cell->width, l), rate = AT(CENTRE_RATE, l);
            const Vector pull = clipped(AT(input->view, l) - centre, PULL_LIMIT * width);
            AT(cell->centre, l) = FLUSH(centre + larger(rate, warmth) * pull);
            AT(cell->width, l) = width + larger(WIDTH_PACE * rate, warmth) * (magnitude(pull) + LEAST_WIDTH - width);
        }
    }
}
