/* The saved bytes, in the machine's little-endian order:
 *
 *     Contents | Head | a Class for each class and one more | each table's records | each Memory with its Note
 *
 * Loading checks every size before it reads, and holds every float to a range in which no step can overflow. Integers
 * need few checks, since any value of most of them is harmless. */

#include "events_memories.h"

enum { LAYOUT = 3 };

typedef struct {
    uint32_t layout, memories;
    struct {
        uint32_t count, hand;
    } table[TABLES];
} Contents;

#define SAVED_SIZE(type, bytes) typedef char type##_keeps_its_size[sizeof(type) == (bytes) ? 1 : -1]
SAVED_SIZE(Contents, 64);
SAVED_SIZE(Head, 400);
SAVED_SIZE(Class, 8);
SAVED_SIZE(Name, 72);
SAVED_SIZE(Quantity, 304);
SAVED_SIZE(Cell, 72);
SAVED_SIZE(Curve, 704);
SAVED_SIZE(Block, 552);
SAVED_SIZE(Row, 160);
SAVED_SIZE(Seating, 344);
SAVED_SIZE(Memory, 16);
SAVED_SIZE(Note, 16);
SAVED_SIZE(Verdict, 20);
SAVED_SIZE(Entry, 8);

/* A float stops growing once its steps are under 2^-24 of it. Steps are bounded, so learning stays under these. */
static const float MOST_NET_WEIGHT = 1e8f;
static const float MOST_COUNT = 1e10f;
static const float MOST_ENERGY = 1e35f;

int64_t events_saved_bytes(const Events *model, int classes) {
    int64_t bytes = sizeof(Contents) + sizeof(Head) + (classes + 1) * sizeof(Class);
    for (int t = 0; t < TABLES; t++) bytes += (int64_t)model->table[t].count * (model->table[t].size - UNSAVED_BYTES);
    for (uint32_t i = 0; i < model->memories.count; i++)
        bytes += sizeof(Memory) + memory_note(model->memories.kept[i])->size;
    return bytes;
}

static char *put(char *out, const void *data, size_t size) { return (char *)memcpy(out, data, size) + size; }

void events_save(const Events *model, int classes, char *out) {
    Contents contents = {.layout = LAYOUT, .memories = model->memories.count};
    for (int t = 0; t < TABLES; t++)
        contents.table[t].count = model->table[t].count, contents.table[t].hand = model->table[t].hand;
    out = put(out, &contents, sizeof contents);
    out = put(out, &model->head, sizeof model->head);
    out = put(out, model->class, (classes + 1) * sizeof(Class));
    for (const Table *table = model->table; table < model->table + TABLES; table++)
        for (uint32_t i = 0; i < table->count; i++) out = put(out, saved_part(table, i), table->size - UNSAVED_BYTES);
    for (uint32_t i = 0; i < model->memories.count; i++)
        out = put(out, model->memories.kept[i], sizeof(Memory) + memory_note(model->memories.kept[i])->size);
}

static int within(const float *x, int count, float least, float most) {
    for (int i = 0; i < count; i++)
        if (!(x[i] >= least && x[i] <= most)) return 0;
    return 1;
}

static int are_finite(const double *x, int count) {
    for (int i = 0; i < count; i++)
        if (!(fabs(x[i]) <= DBL_MAX)) return 0;
    return 1;
}

static int prior_is_sound(const Prior *prior) {
    return within(prior->precision, PACES, LEAST_PRIOR_PRECISION, MOST_PRIOR_PRECISION) &&
           within(prior->energy, PACES, 0, MOST_ENERGY);
}

static int weights_are_sound(const Weight *weights, int count) {
    const float most_pull = 2 * MOST_ODDS * MOST_PRECISION;
    for (const Weight *weight = weights; weight < weights + count; weight++)
        if (!within(weight->pull, PACES, -most_pull, most_pull) || !within(weight->precision, PACES, 0, MOST_PRECISION))
            return 0;
    return 1;
}

static int inputs_are_sound(const void *weights, const float *energy, int inputs) {
    return within(weights, COPIES * inputs * HIDDEN, -MOST_NET_WEIGHT, MOST_NET_WEIGHT) &&
           within(energy, inputs, 0, MOST_ENERGY);
}

static int record_is_sound(int table, const void *record) {
    const Name *name = record;
    const Quantity *ranks = record;
    const Curve *curve = record;
    const Block *block = record;
    const Row *row = record;
    switch (table) {
    case NAMES:
        return within(&name->absence, 1, 0, 1) && within(&name->sway, 1, -MOST_SWAY, MOST_SWAY) &&
               name->seat <= LEADERS && prior_is_sound(&name->prior);
    case QUANTITIES:
        return ranks->knots >= 0 && ranks->knots <= KNOTS && ranks->seen >= 0 && are_finite(ranks->knot, KNOTS) &&
               within(ranks->below, KNOTS, 0, 1) && within(ranks->through, KNOTS, 0, 1) &&
               fabs(ranks->level) <= DBL_MAX / 2 && ranks->spread >= 0 && ranks->spread <= DBL_MAX;
    case CELLS:
        return weights_are_sound(&((const Cell *)record)->weight, 1);
    case CURVES:
        return weights_are_sound(curve->bend, BENDS) && weights_are_sound(&curve->slope, 1) &&
               weights_are_sound(&curve->swing, 1) && prior_is_sound(&curve->swing_prior) &&
               prior_is_sound(&curve->bend_prior);
    case BLOCKS:
        return inputs_are_sound(block->weight, block->energy, SIGNALS);
    case SEATINGS:
        for (int pair = 0; pair < CROSSES; pair++)
            if (!prior_is_sound(&((const Seating *)record)->prior[pair])) return 0;
        return 1;
    default:
        return inputs_are_sound(row->weight, &row->energy, 1);
    }
}

static int head_is_sound(const Head *head) {
    for (int e = 0; e < EXPERTS; e++)
        if (!within(head->mixer.covariance[e], LANES, -MOST_MIXER, MOST_MIXER)) return 0;
    return within(head->mixer.weight, LANES, -MOST_MIXER, MOST_MIXER) && prior_is_sound(&head->bias_prior) &&
           prior_is_sound(&head->presence_prior) && within(&head->usual_weight, 1, LEAST_WEIGHT, MOST_WEIGHT) &&
           within(&head->practice, 1, 0, MOST_COUNT) && within(&head->net_energy, 1, 0, MOST_ENERGY) &&
           within(&head->usual_surprise, 1, 0, MOST_RELATIVE_WEIGHT) && within(&head->mixer.lag, 1, 0, MOST_LAG) &&
           within(&head->missed, 1, 0, LULL) &&
           within((const float *)&head->credit, sizeof(Credit) / sizeof(float), 0, 1);
}

int events_note_is_sound(const void *note, int64_t size) {
    Note header;
    if (size < (int64_t)sizeof header) return 0;
    memcpy(&header, note, sizeof header);
    return header_is_sound(&header, size);
}

typedef struct {
    const char *at;
    int64_t left;
    int out_of_memory;
} Reader;

/* The next `size` bytes, or NULL if there are fewer. */
static const char *take(Reader *reader, int64_t size) {
    if (size < 0 || size > reader->left) return NULL;
    reader->at += size, reader->left -= size;
    return reader->at - size;
}

static int read_into(Reader *reader, void *out, int64_t size) {
    const char *data = take(reader, size);
    if (data) memcpy(out, data, size);
    return data != NULL;
}

static int had_memory(Reader *reader, int succeeded) {
    reader->out_of_memory = !succeeded;
    return succeeded;
}

static int read_classes(Reader *reader, Events *model, int classes) {
    if (classes < 0 || classes > EVENTS_MOST_CLASSES || !had_memory(reader, events_reserve(model, classes))) return 0;
    if (!read_into(reader, model->class, (classes + 1) * sizeof(Class))) return 0;
    for (int k = 0; k <= classes; k++)
        if (!within(&model->class[k].count, 1, 0, k < classes ? MOST_COUNT : 0)) return 0;
    for (int k = classes + 1; k < model->class_room; k++) model->class[k].serial = model->class[k - 1].serial + 1;
    return 1;
}

static int read_table(Reader *reader, Table *table, int kind, uint32_t count, uint32_t hand) {
    if (count > table->most || (hand && hand >= count)) return 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *record = take(reader, table->size - UNSAVED_BYTES);
        if (!record || !had_memory(reader, events_table_append(table, record))) return 0;
        if (table_at(table, i)->uses > MOST_USES || !record_is_sound(kind, table_at(table, i))) return 0;
    }
    table->hand = hand;
    return events_table_link(table);
}

static int read_memory(Reader *reader, Memories *memories) {
    Memory label;
    Note header;
    if (!read_into(reader, &label, sizeof label) || !within(&label.weight, 1, 0, MOST_RELATIVE_WEIGHT) ||
        !within(&label.surprise, 1, 0, MOST_RELATIVE_WEIGHT))
        return 0;
    const char *note = reader->at;
    return read_into(reader, &header, sizeof header) && header_is_sound(&header, header.size) &&
           take(reader, header.size - sizeof header) && memories_fit(memories, header.size) &&
           had_memory(reader, memories_append(memories, label, note, header.size));
}

static int read_model(Reader *reader, Events *model, int classes) {
    Contents contents;
    if (!read_into(reader, &contents, sizeof contents) || contents.layout != LAYOUT) return 0;
    if (!read_into(reader, &model->head, sizeof model->head) || !head_is_sound(&model->head)) return 0;
    if (!read_classes(reader, model, classes)) return 0;
    for (int t = 0; t < TABLES; t++)
        if (!read_table(reader, &model->table[t], t, contents.table[t].count, contents.table[t].hand)) return 0;
    for (uint32_t i = 0; i < contents.memories; i++)
        if (!read_memory(reader, &model->memories)) return 0;
    return reader->left == 0;
}

Events *events_load(const char *data, int64_t size, int classes, int64_t max_bytes, int *out_of_memory) {
    Reader reader = {data, size, 0};
    Events *model = events_new(max_bytes);
    const int is_loaded = had_memory(&reader, model != NULL) && read_model(&reader, model, classes);
    *out_of_memory = reader.out_of_memory;
    if (is_loaded) return model;
    events_free(model);
    return NULL;
}
