/* Linear experts: softmax regression with steps normalised by the size of the input. Four share the eight lanes:
 * lanes 0 and 1 see the plain view alone; lanes 2, 4 and 6 are one expert that sees all three, as are 3, 5 and 7. */
#pragma once

#include "views.h"

static const float IS_ALONE[LANES] = {1, 1, 0, 0, 0, 0, 0, 0};
static const float IS_THIRD[LANES] = {0, 0, 1, 0, 1, 0, 1, 0};
static const float IS_FOURTH[LANES] = {0, 0, 0, 1, 0, 1, 0, 1};
static const float LINEAR_RATE[LANES] = {0.15f, 2, 0.1f, 1, 0.1f, 1, 0.1f, 1};
static const float HASTE = 3;   /* what learns by gradient starts this much faster, */
static const float YOUTH = 300; /* and has lost half of that after so many labels */

KERNEL float haste_of(const AutoHead *head) { return 1 + HASTE * YOUTH / (YOUTH + float_min(head->labels, GROWN)); }

/* Gives each lane the sum of its expert's lanes. */
KERNEL void linear_join(const float part[LANES], float whole[LANES]) {
    const float third = part[2] + (part[4] + part[6]), fourth = part[3] + (part[5] + part[7]);
    EACH(l, LANES)
        AT(whole, l) = AT(IS_ALONE, l) * AT(part, l) + (AT(IS_THIRD, l) * third + AT(IS_FOURTH, l) * fourth);
}

KERNEL void linear_score(const Auto *model, const AutoClass *group, float score[LANES]) {
    float part[LANES];
    EACH(l, LANES) {
        Vector sum = AT(group->bias, l);
        EACH_INPUT(input, model) sum += AT(slopes_of(group, input), l) * AT(input->squashed, l);
        AT(part, l) = sum;
    }
    linear_join(part, score);
}

/* Turns every class's linear scores into its step. */
KERNEL void linear_weigh(const Auto *model, int label) {
    float squares[LANES], size[LANES];
    EACH(l, LANES) {
        Vector sum = AT(IS_PLAIN, l); /* the bias is an input of 1 */
        EACH_INPUT(input, model) sum += AT(input->squashed, l) * AT(input->squashed, l);
        AT(squares, l) = sum;
    }
    linear_join(squares, size);
    EACH(l, LANES) {
        const Vector rate = haste_of(model->head) * AT(LINEAR_RATE, l) / AT(size, l);
        Vector best = everywhere(-FLT_MAX), total = everywhere(0);
        for (int k = 0; k < model->classes; k++) best = larger(best, AT(model->verdict[k].linear, l));
        for (int k = 0; k < model->classes; k++)
            total += AT(model->verdict[k].linear, l) = rough_exp2(AT(model->verdict[k].linear, l) - best);
        for (int k = 0; k < model->classes; k++)
            AT(model->verdict[k].linear, l) = rate * ((float)(k == label) - AT(model->verdict[k].linear, l) / total);
    }
}

KERNEL void linear_learn(const Auto *model) {
    for (int k = 0; k < model->classes; k++) {
        AutoClass *group = auto_class(model, k);
        EACH(l, LANES) {
            const Vector step = AT(model->verdict[k].linear, l);
            AT(group->bias, l) += AT(IS_PLAIN, l) * step;
            EACH_INPUT(input, model) AT(slopes_of(group, input), l) += step * AT(input->squashed, l);
        }
    }
}
