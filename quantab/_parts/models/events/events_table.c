/* How a table grows and evicts. events_table.h has the design. */

#include "events_table.h"

#include <stdlib.h>

enum {
    MOST_RECORDS = 1 << 28,
    SMALL = 128,        /* up to so many records there is one bucket for each, which saves memory */
    SPARSENESS = 2,     /* and beyond, so many */
    LONGEST_CHAIN = 16, /* keys come from outside; by chance, fewer than 1 bucket in 1e9 gets this long */
    CANDIDATES = 8,     /* records looked at for each eviction */
    LEAST_IDLE = 2,     /* a record that every event uses is never evicted */
};

/* The buckets of a table that has no room yet. */
static Slot *const NO_BUCKETS[1];

static uint32_t buckets_for(uint32_t records) { return records > SMALL ? SPARSENESS * records : records; }

static int64_t pages_for(const Table *table, uint32_t records) {
    return (records + (1u << table->page_bits) - 1) >> table->page_bits;
}

static int64_t page_bytes(const Table *table) { return (int64_t)table->size << table->page_bits; }

Table events_table(int size, int page_bits, int64_t budget) {
    Table table = {.buckets = (Slot **)NO_BUCKETS, .size = size, .page_bits = page_bits};
    const int64_t index_bytes = sizeof(char *) + (SPARSENESS * sizeof(Slot *) << page_bits);
    const int64_t most = budget / (heap_bytes(page_bytes(&table)) + index_bytes) << page_bits;
    table.most = (uint32_t)(most < MOST_RECORDS ? most : MOST_RECORDS);
    return table;
}

void events_table_free(Table *table) {
    for (int64_t p = 0; p < pages_for(table, table->count); p++) free(table->pages[p]);
    free(table->pages);
    if (table->room) free(table->buckets);
}

/* Gives the record after the last its memory. */
static int make_place(Table *table) {
    if (table->count == table->room) {
        const uint32_t room = next_room(table->room, table->most);
        char **pages = realloc(table->pages, pages_for(table, room) * sizeof(char *));
        if (!pages) return 0;
        table->pages = pages;
        Slot **buckets = realloc(table->room ? table->buckets : NULL, buckets_for(room) * sizeof(Slot *));
        if (!buckets) return 0;
        if (!table->room) buckets[0] = NULL;
        table->buckets = buckets;
        table->room = room;
    }
    const int64_t pages = pages_for(table, table->count);
    return pages_for(table, table->count + 1) == pages || (table->pages[pages] = malloc(page_bytes(table))) != NULL;
}

/* A record joins the end of its chain, since the oldest are used most. */
static void link_record(Table *table, Slot *slot) {
    Slot **link = table_bucket(table, slot->key);
    while (*link) link = &(*link)->next.slot;
    *link = slot;
    slot->next.slot = NULL;
}

static void unlink_record(Table *table, const Slot *slot) {
    Slot **link = table_bucket(table, slot->key);
    while (*link != slot) link = &(*link)->next.slot;
    *link = slot->next.slot;
}

static int chain_is_full(const Table *table, uint64_t key) {
    int length = 0;
    for (const Slot *slot = *table_bucket(table, key); slot; slot = slot->next.slot) length++;
    return length >= LONGEST_CHAIN;
}

/* Each new bucket takes its share of the one that stood in for it. */
static void open_buckets(Table *table) {
    while (table->open < buckets_for(table->count)) {
        const uint32_t fresh = table->open++;
        if (fresh > table->mask) table->mask = 2 * table->mask + 1;
        table->buckets[fresh] = NULL;
        Slot **parent = &table->buckets[fresh & table->mask >> 1], *slot = *parent, *next;
        for (*parent = NULL; slot; slot = next) next = slot->next.slot, link_record(table, slot);
    }
}

/* Of the next few records, the one with the fewest uses for the time that it has been idle; or NULL. */
static Slot *least_useful(Table *table, uint32_t now) {
    Slot *worst = NULL;
    uint64_t worst_uses = 1, worst_idle = 0;
    for (int i = 0; i < CANDIDATES && table->count; i++) {
        table->hand = table->hand + 1 < table->count ? table->hand + 1 : 0;
        Slot *slot = table_at(table, table->hand);
        const uint64_t idle = (uint32_t)(now - slot->last), uses = slot->uses + 1;
        if (idle >= LEAST_IDLE && idle * worst_uses > worst_idle * uses)
            worst = slot, worst_uses = uses, worst_idle = idle;
    }
    return worst;
}

void *events_table_add(Table *table, uint64_t key, uint32_t now) {
    Slot *slot;
    if (chain_is_full(table, key)) return NULL;
    if (table->count < table->most && make_place(table)) {
        slot = table_at(table, table->count++);
        open_buckets(table);
    } else {
        if (!(slot = least_useful(table, now))) return NULL;
        unlink_record(table, slot);
    }
    memset(slot, 0, table->size);
    slot->key = key;
    slot->last = now;
    link_record(table, slot);
    return slot;
}

int events_table_append(Table *table, const void *saved) {
    if (!make_place(table)) return 0;
    memcpy((char *)table_at(table, table->count++) + UNSAVED_BYTES, saved, table->size - UNSAVED_BYTES);
    return 1;
}

int events_table_link(Table *table) {
    open_buckets(table);
    for (uint32_t i = 0; i < table->count; i++) {
        if (chain_is_full(table, table_at(table, i)->key)) return 0;
        link_record(table, table_at(table, i));
    }
    return 1;
}
