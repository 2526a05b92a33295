/* A sample of labelled notes, from which the network learns a second time. A new note pushes out one at random, so the
 * sample leans toward the present. */
#pragma once

#include <stdlib.h>

#include "events_state.h"

#ifdef __GNUC__
#define PREFETCH __builtin_prefetch
#else
#define PREFETCH (void)
#endif

KERNEL int64_t memory_bytes(int64_t note_size) { return heap_bytes(sizeof(Memory) + note_size); }

KERNEL Memory **pick(const Memories *memories, uint64_t counter, uint32_t purpose) {
    return &memories->kept[(uint64_t)draw(counter, purpose) * memories->count >> 32];
}

/* The memories that a lesson will recall and forget are seldom in the cache: fetch their addresses, and later them. */
KERNEL void memories_prefetch(const Memories *memories, uint64_t counter, int are_addresses_here) {
    for (int purpose = DRAW_FORGOTTEN; memories->count && purpose <= DRAW_RECALLED; purpose++) {
        Memory **place = pick(memories, counter, purpose);
        if (are_addresses_here) PREFETCH(*place), PREFETCH((char *)*place + sizeof(Memory));
        else PREFETCH(place);
    }
}

KERNEL int memories_fit(const Memories *memories, int64_t note_size) {
    return memories->count < MOST_MEMORIES && memories->bytes + memory_bytes(note_size) <= memories->most_bytes;
}

/* Appends a copy of a note that fits, which may be unaligned. 0 means no memory. */
static inline int memories_append(Memories *memories, Memory label, const void *note, int64_t size) {
    if (memories->count == memories->room) {
        const uint32_t room = next_room(memories->room, MOST_MEMORIES);
        Memory **kept = realloc(memories->kept, room * sizeof *kept);
        if (!kept) return 0;
        memories->kept = kept, memories->room = room;
    }
    Memory *memory = malloc(sizeof *memory + size);
    if (!memory) return 0;
    *memory = label;
    memcpy(memory_note(memory), note, size);
    memories->kept[memories->count++] = memory;
    memories->bytes += memory_bytes(size);
    return 1;
}

static inline void memories_add(Memories *memories, Memory label, const Note *note, uint64_t counter) {
    if (memories->count && !memories_fit(memories, note->size)) {
        Memory **place = pick(memories, counter, DRAW_FORGOTTEN), *old = *place;
        if (memory_note(old)->size == note->size) {
            *old = label;
            memcpy(memory_note(old), note, note->size);
            return;
        }
        memories->bytes -= memory_bytes(memory_note(old)->size);
        free(old);
        *place = memories->kept[--memories->count];
    }
    if (memories_fit(memories, note->size)) memories_append(memories, label, note, note->size);
}
