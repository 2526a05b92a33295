/* A sample of labelled notes, from which the network learns a second time. A new note pushes out one at random, so the
 * sample leans toward the present. */
#pragma once

#include <stdlib.h>

#include "events_state.h"

KERNEL int64_t memory_bytes(int64_t note_size) { return heap_bytes(sizeof(Memory) + note_size); }

KERNEL uint32_t pick(const Memories *memories, uint32_t chance) {
    return (uint32_t)((uint64_t)chance * memories->count >> 32);
}

KERNEL int memories_fit(const Memories *memories, int64_t note_size) {
    return memories->count < MOST_MEMORIES && memories->bytes + memory_bytes(note_size) <= memories->most_bytes;
}

static inline void memories_forget(Memories *memories, uint32_t index) {
    memories->bytes -= memory_bytes(memory_note(memories->kept[index])->size);
    free(memories->kept[index]);
    memories->kept[index] = memories->kept[--memories->count];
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
    if (memories->count && !memories_fit(memories, note->size))
        memories_forget(memories, pick(memories, draw(counter, DRAW_FORGOTTEN)));
    if (memories_fit(memories, note->size)) memories_append(memories, label, note, note->size);
}
