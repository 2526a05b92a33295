/* A bounded hash table of records of one size, in which no call does much work.
 *
 * Records lie in small pages and never move. The buckets grow by linear hashing, two for each new record, so nothing
 * is ever rehashed at once. A full table gives the place of a little-used record to the new one. What the table does
 * depends only on its records and their order, so the buckets need not be saved. */
#pragma once

#include "base/vector.h"

/* The start of every record. */
typedef struct {
    uint64_t key;
    uint32_t last;                /* the clock when it was last used */
    uint32_t next : 24, uses : 8; /* 1 + the index of the next in its bucket; a count that stops at MOST_USES */
} Slot;

typedef struct {
    char **pages;
    uint32_t *buckets;  /* 1 + the index of the first record, or 0 */
    uint32_t count, most;
    uint32_t room;      /* the records that `pages` and `buckets` are long enough for */
    uint32_t mask;      /* a power of two, less 1, that covers the buckets in use */
    uint32_t hand;      /* where the search for a record to evict goes on */
    uint16_t size, page_bits;
} Table;

enum { MOST_USES = 255, BUCKETS_PER_RECORD = 2 };

/* An empty table that will never take more than `budget` bytes. */
Table events_table(int size, int page_bits, int64_t budget);
void events_table_free(Table *);
int64_t events_table_bytes(const Table *);

/* A record of zeros for a key that the table lacks, or NULL if it has no place. */
void *events_table_add(Table *, uint64_t key, uint32_t now);

/* To fill an empty table: append each record, which fails without memory, then link, which fails on a long chain. */
int events_table_append(Table *, const void *record);
int events_table_link(Table *);

/* An array's next length. It doubles while copying it is quick, and then goes to its last length at once: pages that
 * are not touched cost no time. */
KERNEL uint32_t next_room(uint32_t room, uint32_t most) {
    enum { FIRST_ROOM = 16, LONGEST_COPIED = 4096 };
    const uint32_t wanted = room == 0 ? FIRST_ROOM : room < LONGEST_COPIED ? 2 * room : most;
    return wanted < most ? wanted : most;
}

/* What an allocation takes from the heap, with the allocator's header and rounding. */
KERNEL int64_t heap_bytes(int64_t size) { return size ? (size + 23) & ~(int64_t)15 : 0; }

KERNEL uint32_t scramble(uint64_t key) { return (uint32_t)(key * 0x9e3779b97f4a7c15u >> 32); }

KERNEL Slot *table_at(const Table *table, uint32_t index) {
    const size_t within = index & ((1u << table->page_bits) - 1);
    return (Slot *)(table->pages[index >> table->page_bits] + within * table->size);
}

KERNEL uint32_t *table_bucket(const Table *table, uint64_t key) {
    const uint32_t wide = scramble(key) & table->mask, narrow = wide & table->mask >> 1;
    return &table->buckets[wide < BUCKETS_PER_RECORD * table->count ? wide : narrow];
}

KERNEL void *table_find(const Table *table, uint64_t key) {
    if (!table->count) return NULL;
    for (uint32_t link = *table_bucket(table, key); link;) {
        Slot *slot = table_at(table, link - 1);
        if (slot->key == key) return slot;
        link = slot->next;
    }
    return NULL;
}

KERNEL void *table_obtain(Table *table, uint64_t key, uint32_t now) {
    void *record = table_find(table, key);
    return record ? record : events_table_add(table, key, now);
}

KERNEL void slot_use(Slot *slot, uint32_t now) {
    slot->last = now;
    if (slot->uses < MOST_USES) slot->uses++;
}
