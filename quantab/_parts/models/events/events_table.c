/* How a table grows and evicts. events_table.h has the design. */

#include "events_table.h"

#include <stdlib.h>

enum {
    MOST_RECORDS = (1 << 24) - 1, /* what a slot's link can reach */
    LONGEST_CHAIN = 12,           /* keys come from outside; by chance, fewer than 1 bucket in 1e9 gets this long */
    CANDIDATES = 8,               /* records looked at for each eviction */
    LEAST_IDLE = 2,               /* a record that every event uses is never evicted */
};

static int64_t pages_for(const Table *table, uint32_t records) {
    return (records + (1u << table->page_bits) - 1) >> table->page_bits;
}

static int64_t page_bytes(const Table *table) { return (int64_t)table->size << table->page_bits; }

Table events_table(int size, int page_bits, int64_t budget) {
    Table table = {.size = (uint16_t)size, .page_bits = (uint16_t)page_bits};
    const int64_t index_bytes = sizeof(char *) + (BUCKETS_PER_RECORD * sizeof(uint32_t) << page_bits);
    const int64_t most = budget / (heap_bytes(page_bytes(&table)) + index_bytes) << page_bits;
    table.most = (uint32_t)(most < MOST_RECORDS ? most : MOST_RECORDS);
    return table;
}

void events_table_free(Table *table) {
    for (int64_t p = 0; p < pages_for(table, table->count); p++) free(table->pages[p]);
    free(table->pages);
    free(table->buckets);
}

int64_t events_table_bytes(const Table *table) {
    return pages_for(table, table->count) * heap_bytes(page_bytes(table)) +
           heap_bytes(pages_for(table, table->room) * sizeof(char *)) +
           heap_bytes((int64_t)table->room * BUCKETS_PER_RECORD * sizeof(uint32_t));
}

/* Gives the record after the last its memory. */
static int make_place(Table *table) {
    if (table->count == table->room) {
        const uint32_t room = next_room(table->room, table->most);
        char **pages = realloc(table->pages, pages_for(table, room) * sizeof(char *));
        if (!pages) return 0;
        table->pages = pages;
        uint32_t *buckets = realloc(table->buckets, (size_t)room * BUCKETS_PER_RECORD * sizeof(uint32_t));
        if (!buckets) return 0;
        table->buckets = buckets;
        table->room = room;
    }
    const int64_t pages = pages_for(table, table->count);
    return pages_for(table, table->count + 1) == pages || (table->pages[pages] = malloc(page_bytes(table))) != NULL;
}

static void link_into(uint32_t *bucket, Slot *slot, uint32_t index) {
    slot->next = *bucket;
    *bucket = index + 1;
}

static int chain_is_full(const Table *table, uint64_t key) {
    int length = 0;
    for (uint32_t link = *table_bucket(table, key); link; link = table_at(table, link - 1)->next) length++;
    return length >= LONGEST_CHAIN;
}

/* Opens a bucket, and moves into it its share of the bucket that stood in for it. */
static void open_bucket(Table *table, uint32_t fresh) {
    if (fresh > table->mask) table->mask = 2 * table->mask + 1;
    table->buckets[fresh] = 0;
    uint32_t *parent = &table->buckets[fresh & table->mask >> 1], link = *parent;
    *parent = 0;
    while (link) {
        Slot *slot = table_at(table, link - 1);
        const uint32_t next = slot->next;
        link_into(&table->buckets[scramble(slot->key) & table->mask], slot, link - 1);
        link = next;
    }
}

static void unlink_record(Table *table, uint32_t index) {
    const Slot *leaving = table_at(table, index);
    uint32_t *bucket = table_bucket(table, leaving->key);
    if (*bucket == index + 1) {
        *bucket = leaving->next;
        return;
    }
    Slot *before = table_at(table, *bucket - 1);
    while (before->next != index + 1) before = table_at(table, before->next - 1);
    before->next = leaving->next;
}

/* Of the next few records, the one with the fewest uses for the time that it has been idle; or -1. */
static int64_t least_useful(Table *table, uint32_t now) {
    int64_t worst = -1;
    uint64_t worst_uses = 1, worst_idle = 0;
    for (int i = 0; i < CANDIDATES; i++) {
        table->hand = table->hand + 1 < table->count ? table->hand + 1 : 0;
        const Slot *slot = table_at(table, table->hand);
        const uint64_t idle = (uint32_t)(now - slot->last), uses = slot->uses + 1u;
        if (idle >= LEAST_IDLE && idle * worst_uses > worst_idle * uses)
            worst = table->hand, worst_uses = uses, worst_idle = idle;
    }
    return worst;
}

void *events_table_add(Table *table, uint64_t key, uint32_t now) {
    if (table->count && chain_is_full(table, key)) return NULL;
    int64_t index = table->count;
    if (table->count < table->most && make_place(table)) {
        for (int i = 0; i < BUCKETS_PER_RECORD; i++) open_bucket(table, BUCKETS_PER_RECORD * table->count + i);
        table->count++;
    } else {
        if (!table->count || (index = least_useful(table, now)) < 0) return NULL;
        unlink_record(table, (uint32_t)index);
    }
    Slot *slot = memset(table_at(table, (uint32_t)index), 0, table->size);
    slot->key = key;
    slot->last = now;
    link_into(table_bucket(table, key), slot, (uint32_t)index);
    return slot;
}

int events_table_append(Table *table, const void *record) {
    if (!make_place(table)) return 0;
    memcpy(table_at(table, table->count++), record, table->size);
    return 1;
}

int events_table_link(Table *table) {
    for (uint32_t b = 0; b < BUCKETS_PER_RECORD * table->count; b++) {
        if (b > table->mask) table->mask = 2 * table->mask + 1;
        table->buckets[b] = 0;
    }
    for (uint32_t i = 0; i < table->count; i++) {
        Slot *slot = table_at(table, i);
        if (chain_is_full(table, slot->key)) return 0;
        link_into(table_bucket(table, slot->key), slot, i);
    }
    return 1;
}
