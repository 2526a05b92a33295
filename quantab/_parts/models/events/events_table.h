/* A bounded hash table of records of one size, in which no call does much work.
 *
 * Records lie in small pages and never move. The buckets grow by linear hashing, a few with each new record, so
 * nothing is rehashed at once. A full table gives the place of a little-used record to the new one. What the table does
 * depends only on its records and their order, so the buckets need not be saved. */
#pragma once

#include "base/vector.h"

/* The start of every record. */
typedef struct Slot {
    union {
        struct Slot *slot;
        uint64_t eight_bytes;
    } next; /* in its bucket; the only part of a record that is not saved */
    uint64_t key;
    uint32_t last; /* the clock when it was last used */
    uint32_t uses; /* stops at MOST_USES */
} Slot;

typedef struct {
    Slot **buckets;
    uint32_t open; /* buckets in use */
    uint32_t mask; /* a power of two, less 1, that covers them */
    char **pages;
    uint32_t count, most;
    uint32_t room; /* the records that `pages` and `buckets` are long enough for */
    uint32_t hand; /* where the search for a record to evict goes on */
    int size, page_bits;
} Table;

enum { MOST_USES = 1024, UNSAVED_BYTES = 8 };

/* An empty table that will never take more than `budget` bytes. */
Table events_table(int size, int page_bits, int64_t budget);
void events_table_free(Table *);

/* A record of zeros for a key that the table lacks, or NULL if it has no place. */
void *events_table_add(Table *, uint64_t key, uint32_t now);

/* To fill an empty table: append each record's saved part, which fails without memory; then link, which fails on a
 * chain that is too long. */
int events_table_append(Table *, const void *saved);
int events_table_link(Table *);

/* An array's next length. It grows by half while copying it is quick, and then to its last length at once: pages that
 * are not touched cost no time. */
KERNEL uint32_t next_room(uint32_t room, uint32_t most) {
    enum { FIRST_ROOM = 8, LONGEST_COPIED = 2048 };
    const uint32_t wanted = room == 0 ? FIRST_ROOM : room < LONGEST_COPIED ? room + room / 2 : most;
    return wanted < most ? wanted : most;
}

/* What an allocation takes from the heap, with the allocator's header and rounding. */
KERNEL int64_t heap_bytes(int64_t size) { return size ? (size + 23) & ~(int64_t)15 : 0; }

KERNEL uint32_t scramble(uint64_t key) { return (uint32_t)(key * 0x9e3779b97f4a7c15u >> 32); }

KERNEL Slot *table_at(const Table *table, uint32_t index) {
    const size_t within = index & ((1u << table->page_bits) - 1);
    return (Slot *)(table->pages[index >> table->page_bits] + within * table->size);
}

KERNEL const char *saved_part(const Table *table, uint32_t index) {
    return (const char *)table_at(table, index) + UNSAVED_BYTES;
}

KERNEL Slot **table_bucket(const Table *table, uint64_t key) {
    const uint32_t wide = scramble(key) & table->mask, narrow = wide & table->mask >> 1;
    return &table->buckets[wide < table->open ? wide : narrow];
}

KERNEL void *table_find(const Table *table, uint64_t key) {
    Slot *slot = *table_bucket(table, key);
    while (slot && slot->key != key) slot = slot->next.slot;
    return slot;
}

KERNEL void *table_obtain(Table *table, uint64_t key, uint32_t now) {
    void *record = table_find(table, key);
    return record ? record : events_table_add(table, key, now);
}

KERNEL void slot_use(Slot *slot, uint32_t now) {
    slot->last = now;
    slot->uses += slot->uses < MOST_USES;
}
