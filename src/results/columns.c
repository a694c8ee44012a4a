#include "results/columns.h"

#include <math.h>
#include <stdlib.h>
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
#define FINDINGS_COLUMN(member, its_meaning) \
    {FIELD(member), .type = WORD, .stored = AS_FINDINGS, .meaning = (its_meaning), .older = ""},
static const struct column plain[] = {
    COLUMNS(TEXT_COLUMN, NUMBER_COLUMN, CHOICE_COLUMN, FINDINGS_COLUMN)};

static struct column column_of(enum axis_id id) {
    const struct axis *axis = &axes[id];
    const bool is_word =
        axis->option.kind == LIST_OF_NAMES || axis->option.kind == LIST_OF_VARIANTS;
    return (struct column){
        .name = axis->column,
        .meaning = axis->meaning != NULL ? axis->meaning : "as asked, or auto",
        .type = is_word ? WORD : SETTING,
        .uses = KEY | SHARED,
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
}

static void join_codes(struct cell *cell, finding_set set, const char *separator) {
    cell->text[0] = '\0';
    for (int i = 0; i < FINDING_COUNT; i++) {
        if ((set >> i & 1) != 0) {
            JOIN(cell->text, separator, "%s", findings[i].code);
        }
    }
}

struct cell flags_text(const struct row *row) {
    struct cell cell;
    join_codes(&cell, row->findings & FINDINGS_THAT(is_flag), "; ");
    return cell;
}

struct cell notes_text(const struct row *row) {
    struct cell cell = flags_text(row);
    JOIN(cell.text, row->notes[0] != '\0' ? "; " : "", "%s", row->notes);
    return cell;
}

const char *cell_text(const struct row *row, const struct column *column, struct cell *room) {
    const void *field = (const char *)row + column->offset;
    if (column->starts_with_flags) {
        *room = notes_text(row);
    } else if (column->stored == AS_TEXT) {
        return field;
    } else if (column->stored == AS_CHOICE) {
        return column->choices[*(const int *)field];
    } else if (column->stored == AS_FINDINGS) {
        join_codes(room, row->findings, " ");
    } else if (!isfinite(*(const double *)field)) {
        return "";
    } else {
        SET_TEXT(room->text, column->digits == WHOLE ? "%.*f" : "%.*g", column->digits,
                 *(const double *)field);
    }
    return room->text;
}

bool set_cell(struct row *row, const struct column *column, const char *text) {
    void *field = (char *)row + column->offset;
    char *end = NULL;
    switch (column->stored) {
    case AS_TEXT:
        *(char *)field = '\0';
        (void)strncat(field, text, column->bytes - 1);
        return true;
    case AS_NUMBER:
        *(double *)field = *text != '\0' ? strtod(text, &end) : NAN;
        return end == NULL || *end == '\0';
    case AS_CHOICE:
        for (int *choice = field; column->choices[*choice] != NULL; ++*choice) {
            if (strcmp(column->choices[*choice], text) == 0) {
                return true;
            }
        }
        return false;
    default: /* A later release may have codes that this one does not know. */
        for (size_t length = 0; *text != '\0'; text += length + strspn(text + length, " ")) {
            length = strcspn(text, " ");
            for (int i = 0; i < FINDING_COUNT; i++) {
                const bool same = strncmp(findings[i].code, text, length) == 0 &&
                                  findings[i].code[length] == '\0';
                row->findings |= (finding_set)same << i;
            }
        }
        return true;
    }
}

/* Every CPU job has a binding, and a total with one has threads. A missing part has no kernel. */
const char *older_text(const struct row *row, const struct column *column) {
    const bool on_gpu = row->asked[AXIS_KERNEL][0] != '\0' && row->asked[AXIS_BIND][0] == '\0' &&
                        isnan(row->threads);
    return column->older_on_gpu && !on_gpu ? "" : column->older;
}

struct cell key_text(const struct row *row) {
    struct cell key;
    char *end = stpcpy(key.text, is_total(row) ? "total" : "job");
    FOR_EACH_COLUMN(column) {
        struct cell room;
        if ((column->uses & KEY) != 0 && !IS_COLUMN(column, scope) &&
            !IS_COLUMN(column, elapsed_s) && !IS_COLUMN(column, threads) &&
            (column->older == NULL || strcmp(column->older, MATCHES_ANY) != 0)) {
            const char *text = cell_text(row, column, &room);
            const size_t left = key.text + sizeof key.text - end;
            if (strlen(text) + 2 <= left) {
                end = stpcpy(stpcpy(end, ","), text);
            }
        }
    }
    return key;
}

double judged_gbps(const struct row *row) {
    return isnan(row->link_gbps) ? row->gbps : row->link_gbps;
}

const char *machine_name(const struct row *row) {
    return row->node[0] != '\0' ? row->node : row->host;
}

const double *samples_of(const struct row *row) {
    return (const double *)(row + 1);
}

bool rows_add(struct rows *rows, const struct row *row, const double *samples) {
    const size_t sample_bytes = row->context.kept_samples * sizeof *samples;
    char *data = realloc(rows->data, rows->bytes + sizeof *row + sample_bytes);
    if (data == NULL) {
        return false;
    }
    memcpy(data + rows->bytes, row, sizeof *row);
    if (sample_bytes > 0) {
        memcpy(data + rows->bytes + sizeof *row, samples, sample_bytes);
    }
    *rows = (struct rows){data, rows->bytes + sizeof *row + sample_bytes};
    return true;
}

struct row *rows_next(const struct rows *rows, const struct row *row) {
    const size_t offset =
        row == NULL
            ? 0
            : (size_t)((const char *)(samples_of(row) + row->context.kept_samples) - rows->data);
    return offset < rows->bytes ? (struct row *)(rows->data + offset) : NULL;
}
