/* AutoClassifier's memory. States and notes go into snapshots as they are: a change here is a change of format.
 *
 *   head      AutoHead, then an AutoFeature for each feature
 *   class     AutoClass, then an AutoCell for each feature, then AutoSlopes for each feature
 *   note      AutoNote, then an AutoSighting for each feature
 *   scratch   an AutoInput for each feature, then an AutoVerdict for each class
 */
#pragma once

#include "base/saved.h"
#include "base/vector.h"

enum {
    FIRST_LINEAR = 8, /* experts 0 to 7 are naive Bayes, 8 to 11 linear, 12 to 15 neighbours */
    FIRST_NEIGHBOUR = 12,
    EXPERTS = 16,
    PROTOTYPES = 64, /* of each class; a power of two */
    CANDIDATES = 4,  /* the likeliest classes, whose scores a note keeps */
    RECENT = 5,
    PERIOD = 8,  /* slow changes are made once in so many labels */
    GROWN = 3000 /* labels, from which on a model must learn no more slowly with age */
};

/* The first lane of each view of a feature: as it is, and less a level that follows it at a medium or a fast pace. */
enum { PLAIN = 0, MEDIUM = 4, FAST = 6 };

typedef struct {
    double origin, unit;               /* the frame: all else about a feature is measured in it */
    double previous;                   /* the last value */
    double anchor;                     /* the last value that was not a crawl */
    double recent[RECENT];             /* the first changes, later the last misfits; newest first */
    float level[LANES], spread[LANES]; /* the plain lanes hold slow ones, from which the frame is renewed */
    float seen, changes;               /* values, and those among them that differed from the one before */
    int16_t leaps, crawls;             /* evidence that the frame is too fine, and too coarse */
    float relevance;                   /* the feature's weight in distances */
} AutoFeature;

typedef struct {
    float weight[EXPERTS];
    float doubt[EXPERTS][EXPERTS]; /* the covariance of the weights */
    float record[EXPERTS];         /* fading accuracy */
    float labels, judged;          /* labels learned, and those among them whose event got a guess */
    uint32_t steps, started;       /* steps: the labels again, wrapping around */
} AutoHead;

typedef struct {
    float prototype[PROTOTYPES];
    float centre[LANES], width[LANES];
    float seen, unused;
} AutoCell;

/* Apart from the cells, because each label changes those of every class. */
typedef struct {
    float slope[LANES];
} AutoSlopes;

typedef struct {
    float lasting[PROTOTYPES], fleeting[PROTOTYPES]; /* each prototype's events, fading slowly and fast */
    float bias[LANES];
    float share; /* of recent labels */
    float started;
} AutoClass;

typedef struct {
    double x;
    float medium, fast; /* the views at the event's own time */
} AutoSighting;

typedef struct {
    /* For each expert a byte of score for each candidate and for all other classes together, and its own guess. From
     * the lowest byte up, the first word holds candidates 0, 1, 2; the second candidate 3, the others, the guess. */
    int32_t opinion[2][EXPERTS];
    int16_t candidate[CANDIDATES];            /* -1: none */
    int16_t near_class[2], near_prototype[2]; /* the nearest prototypes of the two nearest classes */
    float crowd;                              /* the bits that the other classes gain by being many */
    int32_t classes;
} AutoNote;

SAVED_SIZE(AutoFeature, 152);
SAVED_SIZE(AutoHead, 1168);
SAVED_SIZE(AutoCell, 328);
SAVED_SIZE(AutoSlopes, 32);
SAVED_SIZE(AutoClass, 552);
SAVED_SIZE(AutoSighting, 16);
SAVED_SIZE(AutoNote, 152);

/* One usable feature of an event: it is present, and has varied before. */
typedef struct {
    float view[LANES];
    float squashed[LANES];
    float framed, relevance, rival_gap, unused;
    uint32_t cell, slopes; /* where the feature's parts lie in a class's block */
    AutoFeature *feature;
} AutoInput;

typedef struct {
    float distance[PROTOTYPES];
    float score[EXPERTS];
    float linear[LANES];
    float logit; /* in bits */
    float nearest;
    float unused[6]; /* no vector straddles a cache line */
} AutoVerdict;

/* Where the parts of one model lie. */
typedef struct {
    AutoHead *head;
    AutoFeature *feature;
    char *blocks;
    AutoInput *input, *input_end;
    AutoVerdict *verdict;
    float *favourite; /* of each expert */
    ptrdiff_t stride;
    int features, classes;
    float inputs; /* how many, but at least 1 */
} Auto;

typedef struct {
    const char *name;
    AutoInput *(*score)(const Auto *model, const double *x);
    int (*follow)(const Auto *model, const double *x, AutoNote *note);
    void (*learn)(const Auto *model, const AutoNote *note, int label, AutoInput *scored);
    void (*learn_guess)(const Auto *model, const AutoNote *note, int guess);
} AutoKernels;

extern const AutoKernels baseline_kernels;
const AutoKernels *avx2_kernels(void); /* NULL where they cannot run */

#define EACH_INPUT(each, model) for (AutoInput *each = (model)->input; each < (model)->input_end; each++)

KERNEL AutoClass *auto_class(const Auto *model, int k) { return (AutoClass *)(model->blocks + k * model->stride); }
KERNEL AutoCell *auto_cells(const AutoClass *group) { return (AutoCell *)(group + 1); }
KERNEL AutoCell *cell_of(const AutoClass *group, const AutoInput *input) {
    return (AutoCell *)((char *)group + input->cell);
}
KERNEL float *slopes_of(const AutoClass *group, const AutoInput *input) {
    return ((AutoSlopes *)((char *)group + input->slopes))->slope;
}
KERNEL AutoSighting *auto_sightings(const AutoNote *note) { return (AutoSighting *)(note + 1); }
