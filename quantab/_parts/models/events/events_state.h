/* What an EventClassifier keeps: a small head, seven tables of records, and a sample of old notes.
 *
 * Whatever belongs to a name, a value or a class is a record that is made when first needed and may be evicted, and a
 * record that is not there acts as one that has learned nothing. So a model starts small, a new class costs nothing,
 * and memory is bounded. These structs are saved as they are. */
#pragma once

#include "events_note.h"
#include "events_table.h"

enum {
    KNOTS = 16,          /* values that sum up a quantity's distribution */
    BENDS = 15,          /* weights along a quantity's score */
    LEADERS = 5,         /* fields that are crossed with each other */
    CROSSES = LEADERS * (LEADERS - 1) / 2,
    HIDDEN = 16,         /* the network's units */
    YARDSTICKS = 2,      /* quantities whose usual size each category value keeps */
    FAMILIAR_AFTER = 24, /* sightings of a name, before it gets curves and reaches the network */
    MOST_FAMILIAR = 256  /* such fields in one event */
};

/* The evidence about one weight of the linear model, without its prior: a normal likelihood for each pace. */
typedef struct {
    float pull[PACES], precision[PACES]; /* the pull is the mean times the precision */
    uint32_t stamp;                      /* the model's age when it last learned */
} Weight;

/* The prior that a family of weights shares, which is itself learned. */
typedef struct {
    float precision[PACES], energy[PACES]; /* an energy is a fading sum of squared gradients */
} Prior;

typedef struct {
    Slot slot;
    uint32_t check; /* the low half of its hash */
    uint8_t is_quantity;
    uint8_t seat;    /* among the leaders, from 1; or 0 */
    uint16_t polled; /* the head's polls when its sway last changed */
    float sway;
    float absence;
    Prior prior; /* of a category's values, or of a quantity's slope */
} Name;

typedef struct {
    Slot slot;
    double knot[KNOTS];                 /* values that came, in rising order */
    float below[KNOTS], through[KNOTS]; /* the fading shares of values under each knot, and under or at it */
    double level, spread;               /* of its latest values; both are halved, so that no difference overflows */
    int32_t knots, seen;
} Quantity;

/* One weight for one class. A category value's cell for the serial HOME also keeps what needs no labels. */
typedef struct {
    Slot slot;
    Weight weight;
    int16_t latest, lately; /* fading means of the residual */
    int16_t log_gap;        /* between two events with this value */
    int16_t usual[YARDSTICKS];
    int16_t unused;
} Cell;

/* A familiar field's weights for one class. A category's lie along the novelty of its values, which is its swing. */
typedef struct {
    Slot slot;
    Weight slope, swing, bend[BENDS];
    Prior swing_prior, bend_prior;
    uint32_t unused;
} Curve;

/* The network learns in one copy of its weights, and answers from their recent average, which is less noisy. */
enum { LEARNING, ANSWERING, COPIES };

/* The network's weights from one group of signals. */
typedef struct {
    Slot slot;
    float weight[COPIES][SIGNALS][HIDDEN], energy[SIGNALS];
} Block;

/* The network's weights from one category value, or to one class. */
typedef struct {
    Slot slot;
    float weight[COPIES][HIDDEN], energy;
    uint32_t unused;
} Row;

/* The priors of the crosses, one for each pair of the leaders' seats. It is the only record of its table. */
typedef struct {
    Slot slot;
    Prior prior[CROSSES];
} Seating;

enum { NAMES, QUANTITIES, CELLS, CURVES, BLOCKS, ROWS, SEATINGS, TABLES };

/* A class keeps its serial number when others are dropped, and keys are made from that. */
typedef struct {
    uint32_t serial;
    float count; /* its fading weight of labels */
} Class;

enum { HOME = 1 };

/* A labelled note, kept to be learned again. The note follows it. */
typedef struct {
    uint32_t serial;
    float weight, surprise;
    uint32_t unused;
} Memory;

enum { MOST_MEMORIES = 16384 };

typedef struct {
    Memory **kept;
    uint32_t count, room;
    int64_t bytes, most_bytes;
} Memories;

/* The experts' weights, and their covariance. */
typedef struct {
    float weight[LANES], covariance[EXPERTS][LANES]; /* the lanes past EXPERTS are 0 */
    float lag;                                       /* how much more it has lately lost than the quickest expert */
} Mixer;

/* For each learner that takes only some lessons, the part of one that it is owed. */
typedef struct {
    float linear, priors, fresh, replayed;
} Credit;

typedef struct {
    uint64_t events, lessons;
    uint32_t age;         /* the clock by which weights drift; like the slots' clock, it may wrap */
    uint32_t has_dropped; /* a class, ever */
    uint32_t yardstick[YARDSTICKS], yardstick_seen[YARDSTICKS];
    float usual_weight; /* of a label */
    float practice;     /* the network's lessons, up to a limit */
    float net_energy;
    float usual_surprise;
    uint32_t last_serial; /* of the latest label */
    float missed;         /* labels of other classes that the rates expected, since the last one came */
    uint32_t polls, leader[LEADERS]; /* the keys of their names */
    uint32_t unused;
    Credit credit;
    Prior bias_prior, presence_prior;
    Mixer mixer;
} Head;

struct Events {
    Head head;
    Table table[TABLES];
    Memories memories;
    Class *class; /* past the classes in use, serials run on by one and counts are 0 */
    int class_room;
    int64_t max_bytes;
};

/* One step of learning toward class `k`. If the class is only presumed, each learner multiplies the weight by its own
 * probability of that class. */
typedef struct {
    int k, is_presumed;
    float weight;
} Lesson;

/* Bounds that learning keeps and loading checks. */
static const float LEAST_PRIOR_PRECISION = 0.3f;
static const float MOST_PRIOR_PRECISION = 1e4f;
static const float MOST_PRECISION = 1e8f;
static const float MOST_ODDS = 20;
static const float LEAST_WEIGHT = 1e-9f;
static const float MOST_WEIGHT = 1e9f;
static const float MOST_RELATIVE_WEIGHT = 100;
static const float MOST_MIXER = 4;
static const float MOST_LAG = 40;
static const float MOST_SWAY = 1e9f;

static const float LN2 = 0.69314718f;

/* In a lull only one class comes, for far longer than chance allows. Then ranks, rates and memories stand still and no
 * weight fades, or the absent classes would be forgotten. A label that surprises still teaches. */
static const float LULL = 200;
KERNEL int is_in_lull(const Head *head) { return head->missed >= LULL; }

KERNEL uint32_t clock_of(const Events *model) { return (uint32_t)model->head.events; }

/* With two classes only the second has weights, which halves the work. A single class is weighed against the next. */
KERNEL int is_plural(const Events *model, int classes) { return classes > 2 || model->head.has_dropped; }
KERNEL int at_least_two(int classes) { return classes > 2 ? classes : 2; }

KERNEL int heads_of(const Events *model, int classes) {
    return !is_plural(model, classes) ? 1 : classes < MOST_HEADS ? at_least_two(classes) : MOST_HEADS;
}

/* A model too young for any field to be familiar writes brief notes. */
KERNEL int verdicts_of(const Events *model, int classes) {
    return model->head.events < FAMILIAR_AFTER ? 0 : heads_of(model, classes);
}

/* Gives `classes` for a class that was dropped. */
KERNEL int class_of(const Events *model, int classes, uint32_t serial) {
    int k = 0;
    while (k < classes && model->class[k].serial != serial) k++;
    return k;
}

KERNEL uint16_t experience_of(const Events *model) {
    return (uint16_t)(model->head.lessons < UINT16_MAX ? model->head.lessons : UINT16_MAX);
}

/* The low bits count too, since only they tell a moment's two names apart. */
KERNEL uint32_t tag_of(uint64_t name) {
    const uint32_t tag = (uint32_t)(name >> 32 ^ name << 2) & ~(uint32_t)TAG_FLAGS;
    return tag ? tag : TAG_FLAGS + 1;
}

KERNEL uint64_t name_key(uint32_t tag) { return tag >> 2; }
KERNEL uint64_t value_key(uint32_t tag, uint32_t value) {
    return (uint64_t)(tag & ~(uint32_t)IS_FAMILIAR) << 32 | value;
}
KERNEL uint64_t class_key(uint64_t key, uint32_t serial) { return key ^ (serial + (uint64_t)1) * 0xd6e8feb86659fd93u; }

enum { DRAW_SAMPLED, DRAW_FORGOTTEN, DRAW_RECALLED, DRAW_AVERAGED };

/* The model's only source of chance: a hash of a counter. */
KERNEL uint32_t draw(uint64_t counter, uint32_t purpose) {
    const uint64_t mixed = class_key(counter * 0xff51afd7ed558ccdu, purpose);
    return scramble(mixed ^ mixed >> 32);
}

/* Is true with the given probability. */
KERNEL int happens(float chance, uint64_t counter, uint32_t purpose) {
    return (float)(draw(counter, purpose) >> 8) < chance * (1 << 24);
}

/* Is true as often, but at even steps: a sample that is taken so is far less noisy. */
KERNEL int is_due(float *credit, float chance) {
    const int is_whole = (*credit += chance) >= 1;
    *credit -= (float)is_whole;
    return is_whole;
}

KERNEL float between(float x, float least, float most) { return float_min(float_max(x, least), most); }
KERNEL Note *memory_note(const Memory *memory) { return (Note *)(memory + 1); }

/* Sets the parts of a zeroed head that do not start at zero. */
void events_start_head(Head *);
