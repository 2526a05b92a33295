/* Neighbour experts, for classes of any shape. Each class keeps a fixed number of prototypes: an event joins the
 * nearest one, unless a rival class is clearly nearer; then it replaces the least used. Distance is a weighted sum of
 * absolute differences, and a feature gains weight when it tells an event's own prototype from the rival's. */
#pragma once

#include "linear.h"

static const float LASTING_FADE = 0.0002f; /* with each label */
static const float FLEETING_FADE = 0.01f;
static const float LEAST_LASTING = 1e-6f;
static const float LEAST_FLEETING = 0.01f; /* a class that has been away is unlikely, not impossible */
static const float IDLE = 0.2f;            /* a prototype with less lasting mass is free to take */
static const float SURPRISE = 1.3f;        /* how much nearer a rival must be */
static const float LEAST_PULL = 0.02f;     /* of an event on the prototype that it joins */
static const float BLUR = 0.001f;          /* for each feature: distances below it are as good as equal */

static const float RELEVANCE_RATE = 0.03f;
static const float RELEVANCE_RETURN = 0.0002f; /* towards equal weights, so that no feature is lost for good */
static const float MOST_GROWTH = 0.3f;         /* of a relevance, from one event */
static const float FOCUS = 4;                  /* how much less an event teaches when it is far from a boundary */

static const float LANE_NUMBER[LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
static const float IS_VOTE[4][LANES] = {{[4] = 1}, {[5] = 1}, {[6] = 1}, {[7] = 1}};
static const float VOTE_GAIN[LANES] = {0, 0, 0, 0, 1, 1, 1, 16}; /* the last vote is a closeness, not yet its power */
enum { REGISTERS = 8 }; /* so many vectors of distances are summed at once */

/* The least of some positive numbers, with its index in place of its last bits. A tree waits less than a row. */
KERNEL float neighbours_least(const float values[PROTOTYPES]) {
    Vector least[REGISTERS];
    EACH(i, PROTOTYPES) {
        const Integers index = truncated(AT(LANE_NUMBER, 0)) + i;
        const Vector marked = from_bits((bits_of(AT(values, i)) & -PROTOTYPES) | index);
        least[i / WIDTH % REGISTERS] = i < REGISTERS * WIDTH ? marked : smaller(least[i / WIDTH % REGISTERS], marked);
    }
    for (int half = REGISTERS / 2; half; half /= 2)
        for (int r = 0; r < half; r++) least[r] = smaller(least[r], least[r + half]);
    return least_lane(least[0]);
}

KERNEL int neighbours_index(float least) {
    int32_t bits;
    memcpy(&bits, &least, sizeof bits);
    return bits & (PROTOTYPES - 1);
}

KERNEL void neighbours_measure(const Auto *model, const AutoClass *group, AutoVerdict *verdict) {
    for (int first = 0; first < PROTOTYPES; first += REGISTERS * WIDTH) {
        Vector sum[REGISTERS];
        for (int r = 0; r < REGISTERS; r++) sum[r] = everywhere(BLUR * model->inputs);
        EACH_INPUT(input, model) {
            const float *prototype = cell_of(group, input)->prototype + first;
            for (int r = 0; r < REGISTERS; r++)
                sum[r] += input->relevance * magnitude(input->view[PLAIN] - AT(prototype, r * WIDTH));
        }
        for (int r = 0; r < REGISTERS; r++) AT(verdict->distance, first + r * WIDTH) = sum[r];
    }
    verdict->nearest = neighbours_least(verdict->distance);
}

/* Completes the scores with the four linear ones and four votes, in bits. A prototype counts by a power of its
 * closeness, which is about 1 for the nearest of any class. */
KERNEL void neighbours_score(const AutoClass *group, AutoVerdict *verdict, float nearest) {
    float *score = verdict->score + FIRST_LINEAR;
    float wide[LANES], close[LANES], recent[LANES];
    EACH(l, LANES) {
        Vector wide_sum = everywhere(1e-12f), close_sum = wide_sum, recent_sum = wide_sum;
        for (int i = l; i < PROTOTYPES; i += LANES) {
            const Vector closeness = nearest / AT(verdict->distance, i) + 0.02f; /* no power is subnormal */
            const Vector power4 = (closeness * closeness) * (closeness * closeness), power8 = power4 * power4;
            wide_sum += power4 * AT(group->lasting, i);
            close_sum += power8 * power8 * AT(group->lasting, i);
            recent_sum += power8 * AT(group->fleeting, i);
        }
        AT(wide, l) = wide_sum, AT(close, l) = close_sum, AT(recent, l) = recent_sum;
    }
    const float vote[4] = {sum_lanes(wide), sum_lanes(close), sum_lanes(recent), nearest / verdict->nearest};
    EACH(l, LANES) {
        const Vector votes = (AT(IS_VOTE[0], l) * vote[0] + AT(IS_VOTE[1], l) * vote[1]) +
                             (AT(IS_VOTE[2], l) * vote[2] + AT(IS_VOTE[3], l) * vote[3]);
        AT(score, l) = AT(IS_PLAIN, l) * AT(verdict->linear, l) + AT(VOTE_GAIN, l) * rough_log2(votes);
    }
}

/* A step of gradient descent on (own - rival) / (own + rival), largest where the two distances are alike. Gives
 * whether the rival was clearly nearer. */
KERNEL int neighbours_reweigh(const Auto *model, int label, const AutoClass *rival, int rival_index) {
    const AutoClass *own = auto_class(model, label);
    const float own_distance = model->verdict[label].nearest;
    const int own_index = neighbours_index(own_distance);
    float rival_distance = BLUR * model->inputs, total = 0;
    EACH_INPUT(input, model) {
        input->rival_gap = fabsf(cell_of(rival, input)->prototype[rival_index] - input->view[PLAIN]);
        rival_distance += input->relevance * input->rival_gap;
        total += input->relevance;
    }
    const float sum = own_distance + rival_distance, gap = own_distance - rival_distance;
    const float rate = RELEVANCE_RATE * haste_of(model->head) * sqrtf(model->inputs) / (sum * sum + FOCUS * gap * gap);
    const float reward = rate * own_distance, penalty = rate * rival_distance;
    const float scale = (1 - RELEVANCE_RETURN) * model->inputs / total; /* keeps the mean near 1 */
    EACH_INPUT(input, model) {
        const float own_gap = fabsf(cell_of(own, input)->prototype[own_index] - input->view[PLAIN]);
        const float growth = input->relevance * (reward * input->rival_gap - penalty * own_gap);
        const float factor = first_lane(clipped(everywhere(growth), everywhere(MOST_GROWTH))) + 1;
        input->feature->relevance = input->relevance * scale * factor + RELEVANCE_RETURN;
    }
    return own_distance > SURPRISE * rival_distance;
}

KERNEL void neighbours_fade(const Auto *model) {
    for (int k = 0; k < model->classes; k++) {
        AutoClass *group = auto_class(model, k);
        EACH(i, PROTOTYPES) {
            AT(group->lasting, i) += PERIOD * LASTING_FADE * (LEAST_LASTING - AT(group->lasting, i));
            AT(group->fleeting, i) += PERIOD * FLEETING_FADE * (LEAST_FLEETING - AT(group->fleeting, i));
        }
    }
}

/* Needs the label's class measured. The rival is the prototype that was nearest when the event arrived, which saves a
 * search of every class. */
KERNEL void neighbours_learn(const Auto *model, const AutoNote *note, int label) {
    AutoClass *group = auto_class(model, label);
    if (model->head->steps % PERIOD == 0) neighbours_fade(model);
    const float idlest = neighbours_least(group->lasting);
    const int second = note->near_class[0] == label, rival = note->near_class[second];
    int chosen = neighbours_index(model->verdict[label].nearest), replace = idlest < IDLE;
    if (model->input < model->input_end && rival >= 0 && rival < model->classes)
        replace |= neighbours_reweigh(model, label, auto_class(model, rival), note->near_prototype[second]);
    if (replace) {
        chosen = neighbours_index(idlest);
        group->lasting[chosen] = group->fleeting[chosen] = 0;
        AutoCell *cell = auto_cells(group);
        if (model->input_end < model->input + model->features) /* what is missing is taken to be typical */
            for (int j = 0; j < model->features; j++) cell[j].prototype[chosen] = cell[j].centre[1];
    }
    const float pull = float_max(1 / ++group->lasting[chosen], LEAST_PULL);
    group->fleeting[chosen]++;
    EACH_INPUT(input, model) {
        float *prototype = &cell_of(group, input)->prototype[chosen];
        *prototype = FLUSH(*prototype + pull * (input->view[PLAIN] - *prototype));
    }
}
