/* A text in a note. Its entry is a category, whose value is its rough length; its words lie after the entries. */
#pragma once

#include "events_scratch.h"

typedef struct {
    uint16_t field, words;
    uint32_t word[];
} Text;

KERNEL int texts_in(const Fields *fields) {
    int texts = 0;
    for (int j = 0; fields->words && j < fields->count; j++) texts += fields->field[j].words > 0;
    return texts;
}

/* In units of four bytes. */
KERNEL int text_length(const Fields *fields) { return texts_in(fields) + fields->words; }

/* Goes up by one as the number of words doubles. */
KERNEL uint32_t rough_length(int words) { return (uint32_t)log_bits((float)words) >> 23; }

KERNEL Text *first_text(const Note *note) { return (Text *)note_entry(note, note->count); }
KERNEL Text *next_text(const Text *text) { return (Text *)(text->word + text->words); }

/* Whether a text lies whole in its note, which may have come from a file. */
KERNEL int is_text_of(const Note *note, const Text *text) {
    const int64_t left = (const uint32_t *)first_text(note) + note->text_length - (const uint32_t *)text;
    return left > 0 && text->words < left && text->field < note->count;
}

KERNEL void texts_write(const Fields *fields, Note *note) {
    Text *text = first_text(note);
    for (int j = 0; fields->words && j < fields->count; j++) {
        const Field *field = &fields->field[j];
        if (!field->words) continue;
        text->field = (uint16_t)j, text->words = field->words;
        memcpy(text->word, words_of(fields) + field->first_word, field->words * sizeof *text->word);
        text = next_text(text);
    }
}
