/* A note: an event as the model saw it on arrival, which is all that learning its label needs.
 *
 *     Note | a Verdict for each of `heads` classes | an Entry for each of `count` fields | Texts | zeros up to 8
 *
 * It names fields by tags and classes by serial numbers, so it outlives evictions and dropped classes. Past the sizes
 * in its header, every pattern of bits is harmless. */
#pragma once

#include "base/vector.h"
#include "events.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    LASTING,  /* the linear model's paces of forgetting */
    STEADY,   /* speaks where only one can */
    PASSING,  /* adds to the steady one */
    QUICKEST, /* of those that are whole models */
    PACES,
    NET = PACES, /* the experts are those paces, then the network, then the classes' rates */
    RATES,
    EXPERTS,
    MOST_HEADS = 8, /* a note keeps only the likeliest classes */
    SIGNALS = 4,    /* the network's inputs come in groups of so many */
};

/* A tag is 30 bits of a name's hash, above these two. An entry for a missing value has the tag 0. */
enum { IS_QUANTITY = 1, IS_FAMILIAR = 2, TAG_FLAGS = 3 };

/* What 1 is in the fixed-point numbers. */
enum { SIGNAL_UNIT = 32, SWING_UNIT = 14, SCORE_UNIT = 4096, ODDS_UNIT = 1024, SHARE_UNIT = 32767 };

typedef struct {
    int64_t size;
    int16_t count;
    int16_t text_length; /* of all its texts, in units of four bytes */
    int16_t heads;     /* with none, the entries have no signals either */
    int16_t is_plural; /* if not, the one verdict is that of the second class against the first */
} Note;

typedef struct {
    uint32_t serial;
    int16_t odds[EXPERTS]; /* logarithms */
    int16_t chance;        /* the probability that was answered */
    uint16_t experience;   /* the lessons that the model had had, up to a limit */
} Verdict;

typedef struct {
    uint32_t tag;
    union {
        uint32_t value; /* a category's hash */
        struct {
            int16_t score;   /* a quantity's rank, stretched toward both ends */
            int16_t absence; /* the share of events that lack it */
        } quantity;
    } is;
    int8_t signal[][SIGNALS]; /* a group that needs no labels, then one for each verdict */
} Entry;

enum { NOVELTY, BURST, UNUSUAL };                  /* a category's first group; UNUSUAL takes the rest */
enum { SCORE, SWING, FOLD, TAIL };                 /* a quantity's only group */
enum { SLOW_WEIGHT, LATEST, FAST_WEIGHT, LATELY }; /* a category's group for one class */

KERNEL int64_t entry_bytes(int heads) { return sizeof(Entry) + (heads ? SIGNALS * (1 + heads) : 0); }

KERNEL int64_t note_bytes(int heads, int64_t count, int64_t text_length) {
    const int64_t bytes = sizeof(Note) + heads * sizeof(Verdict) + count * entry_bytes(heads) + 4 * text_length;
    return (bytes + 7) & ~(int64_t)7;
}

KERNEL Verdict *note_verdicts(const Note *note) { return (Verdict *)(note + 1); }

KERNEL Entry *note_entry(const Note *note, int j) {
    return (Entry *)((char *)(note_verdicts(note) + note->heads) + j * entry_bytes(note->heads));
}

KERNEL int header_is_sound(const Note *note, int64_t size) {
    return note->size == size && note->count >= 0 && note->count <= EVENTS_MOST_FIELDS && note->heads >= 0 &&
           note->heads <= (note->is_plural ? MOST_HEADS : 1) && note->text_length >= 0 &&
           note->text_length <= EVENTS_MOST_TEXT && size == note_bytes(note->heads, note->count, note->text_length);
}

/* The entries in order, with their index. */
#define EACH_ENTRY(entry, j, note)                                                                                     \
    for (int j = 0, count_ = (note)->count, stride_ = (int)entry_bytes((note)->heads); count_; count_ = 0)             \
        for (Entry *entry = note_entry(note, 0); j < count_; j++, entry = (Entry *)((char *)entry + stride_))

KERNEL int held(int x, int limit) {
    const int raised = x > -limit ? x : -limit;
    return raised < limit ? raised : limit;
}

KERNEL int16_t fixed16(float x) { return (int16_t)float_clip(x, INT16_MAX); }
KERNEL int8_t to_signal(int x) { return (int8_t)held(x, INT8_MAX); }

/* Writes a vector's worth of signals. */
KERNEL void put_signals(int8_t *signal, Vector x) {
    const Integers whole = truncated(clipped(x, everywhere(INT8_MAX)));
#if WIDTH == 4 && defined(__SSE2__)
    const __m128i halves = _mm_packs_epi32((__m128i)whole, (__m128i)whole);
    const int32_t bytes = _mm_cvtsi128_si32(_mm_packs_epi16(halves, halves));
    memcpy(signal, &bytes, sizeof bytes);
#else
    int32_t lane[WIDTH];
    INTEGERS_AT(lane, 0) = whole;
    for (int l = 0; l < WIDTH; l++) signal[l] = (int8_t)lane[l];
#endif
}
