/* A model's life: making, copying and freeing it, how its memory is shared out, and its list of classes. */

#include "events_memories.h"

/* Each table's records, and its percentage of the memory. Small records share a page, to save the allocator's headers.
 */
static const struct {
    int size, page_bits, percent;
} PLAN[TABLES] = {
    [NAMES] = {sizeof(Name), 2, 14},  [QUANTITIES] = {sizeof(Quantity), 1, 8}, [CELLS] = {sizeof(Cell), 2, 48},
    [CURVES] = {sizeof(Curve), 0, 7}, [BLOCKS] = {sizeof(Block), 0, 3},        [ROWS] = {sizeof(Row), 2, 3},
    [SEATINGS] = {sizeof(Seating), 0, 0},
};

enum {
    MEMORIES_PERCENT = 17,
    TABLE_BYTES = 512, /* besides its percentage */
    /* The model itself, its classes, the list of memories, and the rounding of large arrays to whole pages. */
    FIXED_BYTES = 4096 + TABLES * TABLE_BYTES + 2 * EVENTS_MOST_CLASSES * sizeof(Class) + MOST_MEMORIES * 8 + 16 * 4096,
};

Events *events_new(int64_t max_bytes) {
    Events *model = calloc(1, sizeof *model);
    if (!model) return NULL;
    model->max_bytes = max_bytes > EVENTS_LEAST_BYTES ? max_bytes : EVENTS_LEAST_BYTES;
    const int64_t percent = (model->max_bytes - FIXED_BYTES) / 100;
    for (int t = 0; t < TABLES; t++)
        model->table[t] = events_table(PLAN[t].size, PLAN[t].page_bits, TABLE_BYTES + PLAN[t].percent * percent);
    model->memories.most_bytes = MEMORIES_PERCENT * percent;
    events_start_head(&model->head);
    if (events_reserve(model, 2)) return model;
    events_free(model);
    return NULL;
}

void events_free(Events *model) {
    if (!model) return;
    for (int t = 0; t < TABLES; t++) events_table_free(&model->table[t]);
    for (uint32_t i = 0; i < model->memories.count; i++) free(model->memories.kept[i]);
    free(model->memories.kept);
    free(model->class);
    free(model);
}

static int copy_parts(Events *copy, const Events *model) {
    if (!events_reserve(copy, model->class_room - 1)) return 0;
    memcpy(copy->class, model->class, model->class_room * sizeof(Class));
    copy->class_room = model->class_room;
    copy->head = model->head;
    for (int t = 0; t < TABLES; t++) {
        for (uint32_t i = 0; i < model->table[t].count; i++)
            if (!events_table_append(&copy->table[t], saved_part(&model->table[t], i))) return 0;
        events_table_link(&copy->table[t]);
        copy->table[t].hand = model->table[t].hand;
    }
    for (uint32_t i = 0; i < model->memories.count; i++) {
        const Memory *memory = model->memories.kept[i];
        if (!memories_append(&copy->memories, *memory, memory_note(memory), memory_note(memory)->size)) return 0;
    }
    return 1;
}

Events *events_copy(const Events *model) {
    Events *copy = events_new(model->max_bytes);
    if (!copy || copy_parts(copy, model)) return copy;
    events_free(copy);
    return NULL;
}

/* There is always a class beyond those in use, which holds the next serial. */
int events_reserve(Events *model, int classes) {
    if (classes < model->class_room) return 1;
    int room = 4;
    while (room <= classes) room *= 2;
    Class *class = realloc(model->class, room * sizeof *class);
    if (!class) return 0;
    for (int k = model->class_room; k < room; k++) class[k] = (Class){k ? class[k - 1].serial + 1 : 0, 0};
    model->class = class, model->class_room = room;
    return 1;
}

/* The class's records are never looked up again, and are evicted in time. */
void events_drop_class(Events *model, int classes, int k) {
    const int last = model->class_room - 1;
    const Class next = {model->class[last].serial + 1, 0};
    memmove(&model->class[k], &model->class[k + 1], (last - k) * sizeof(Class));
    model->class[last] = next;
    model->head.has_dropped = 1;
    if (classes == 1) model->head.lessons = 0;
}
