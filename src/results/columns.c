#include "results/columns.h"

#include <math.h>
#include <string.h>

#define FIELD(member)                                                                       \
    .name = offsetof(struct row, member) == offsetof(struct row, case_) ? "case" : #member, \
    .offset = offsetof(struct row, member), .bytes = sizeof((struct row *)0)->member
#define TEXT_COLUMN(member, cell_type, its_uses, bytes, ...)                    \
    {FIELD(member), .type = (cell_type), .uses = (its_uses), .stored = AS_TEXT, \
     .meaning = __VA_ARGS__},
#define NUMBER_COLUMN(member, cell_type, its_uses, its_digits, ...)   \
    {FIELD(member),       .type = (cell_type),    .uses = (its_uses), \
     .stored = AS_NUMBER, .digits = (its_digits), .meaning = __VA_ARGS__},
#define CHOICE_COLUMN(member, its_uses, its_meaning, ...) \
    {FIELD(member),                                       \
     .type = WORD,                                        \
     .uses = (its_uses),                                  \
     .stored = AS_CHOICE,                                 \
     .meaning = (its_meaning),                            \
     .choices = (const char *const[]){__VA_ARGS__, NULL}},
#define OTHER_COLUMN(member, c_type, storage, cell_type, its_uses, ...)           \
    {FIELD(member), .type = (cell_type), .uses = (its_uses), .stored = (storage), \
     .meaning = __VA_ARGS__},
static const struct column plain[] = {
    COLUMNS(TEXT_COLUMN, NUMBER_COLUMN, CHOICE_COLUMN, OTHER_COLUMN)};

static struct column column_of(enum axis_id id) {
    const struct axis *axis = &axes[id];
    const bool is_word =
        axis->option.kind == LIST_OF_NAMES || axis->option.kind == LIST_OF_VARIANTS;
    return (struct column){
        .name = axis->column,
        .meaning = axis->meaning != NULL ? axis->meaning : "as asked, or auto",
        .type = is_word ? WORD : SETTING,
        .uses = KEY | SHARED,
        .stored = AS_AXIS,
        .axis = id,
        .offset = offsetof(struct row, asked) + id * sizeof((struct row *)0)->asked[id],
        .bytes = sizeof((struct row *)0)->asked[id],
        .phrase = axis->phrase,
        .unsaid = axis->unsaid,
        .older = axis->older,
        .older_on_gpu = axis->older_on_gpu,
    };
}

const struct column *columns(void) {
    static struct column all[MOST_COLUMNS];
    _Static_assert(COUNT_OF(plain) + AXIS_COUNT < MOST_COLUMNS, "all columns fit");
    static int count;
    for (int i = count > 0 ? COUNT_OF(plain) : 0; i < COUNT_OF(plain); i++) {
        all[count++] = plain[i];
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            if (axes[axis].column != NULL && strcmp(axes[axis].follows, all[count - 1].name) == 0) {
                all[count++] = column_of(axis);
                axis = -1; /* another may follow this one */
            }
        }
    }
    return all;
}

void row_clear(struct row *row) {
    memset(row, 0, sizeof *row);
#define KEEP_ZERO(...)
#define MAKE_UNKNOWN(name, ...) row->name = NAN;
    COLUMNS(KEEP_ZERO, MAKE_UNKNOWN, KEEP_ZERO, KEEP_ZERO)
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        row->asked[axis] = NOT_APPLICABLE;
    }
    row->context.listed_rank = row->context.chaser = -1;
}

void copy_cell(struct row *to, const struct row *from, const struct column *column) {
    memcpy((char *)to + column->offset, (const char *)from + column->offset, column->bytes);
    if (IS_COLUMN(column, asked[AXIS_SIZE])) {
        to->size_percent = from->size_percent;
    } else if (IS_COLUMN(column, asked[AXIS_VARIANT])) {
        to->asked_variant = from->asked_variant;
    }
}

/* A file names another rank's memory by the rank alone, and has no number for an absent place. */
static uint64_t hash_places(uint64_t hash, const struct row_places *field) {
    for (int i = 0; i < field->places.count && field->word[0] == '\0'; i++) {
        const struct place place = field->places.at[i];
        const int values[] = {place.kind, is_borrowed(place) ? -1 : MAX(place.index, -1),
                              field->places.weight[i]};
        hash = HASH(hash, values);
    }
    return hash_text(hash, field->word);
}

uint64_t hash_cell(uint64_t hash, const struct row *row, const struct column *column) {
    const void *field = (const char *)row + column->offset;
    if (IS_COLUMN(column, asked[AXIS_SIZE]) && row->size_percent > 0) {
        return HASH(hash, row->size_percent);
    }
    if (IS_COLUMN(column, asked[AXIS_VARIANT]) && row->asked_variant.name[0] != '\0') {
        return hash_text(hash, row->asked_variant.name);
    }
    return column->stored == AS_TEXT     ? hash_text(hash, field)
           : column->stored == AS_PLACES ? hash_places(hash, field)
           : column->stored == AS_NUMBER && isnan(*(const double *)field)
               ? hash_text(hash, "")
               : hash_bytes(hash, field, column->bytes);
}

/* Every CPU job has a binding, and a total with one has threads. */
const char *older_text(const struct row *row, const struct column *column) {
    const bool on_gpu =
        kernel_of(row) != NULL && row->asked[AXIS_BIND] == NOT_APPLICABLE && isnan(row->threads);
    return column->older_on_gpu && !on_gpu ? "" : column->older;
}
