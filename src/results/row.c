#include "results/row.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define NAME(name) (offsetof(struct row, name) == offsetof(struct row, case_) ? "case" : #name)
#define TEXT_COLUMN(name, role, bytes, meaning) \
    {NAME(name), meaning, role, offsetof(struct row, name), bytes, 0},
#define NUMBER_COLUMN(name, role, digits, meaning) \
    {NAME(name), meaning, role, offsetof(struct row, name), 0, digits},
const struct column columns[] = {COLUMNS(TEXT_COLUMN, NUMBER_COLUMN)};
const int column_count = COUNT_OF(columns);

void row_clear(struct row *row) {
    memset(row, 0, sizeof *row);
#define KEEP_EMPTY(...)
#define MAKE_UNKNOWN(name, ...) row->name = NAN;
    COLUMNS(KEEP_EMPTY, MAKE_UNKNOWN)
}

void set_verdict(struct row *row, enum verdict verdict) {
    static const char *const names[] = {"ok", "slow", "skipped", "failed"};
    row->verdict = verdict;
    SET_TEXT(row->status, "%s", names[verdict]);
}

bool is_measured(const struct row *row) {
    return row->verdict == ROW_OK || row->verdict == ROW_SLOW;
}

bool has_flag(const struct row *row, const char *flag) {
    for (const char *note = row->notes; *note != '\0'; note += strspn(note, "; ")) {
        const size_t length = strcspn(note, ";");
        if (length == strlen(flag) && strncmp(note, flag, length) == 0) {
            return true;
        }
        note += length;
    }
    return false;
}

bool is_total(const struct row *row) {
    return strcmp(row->scope, "total") == 0;
}

double judged_gbps(const struct row *row) {
    return isnan(row->link_gbps) ? row->gbps : row->link_gbps;
}

const char *cell_text(const struct row *row, const struct column *column, struct phrase *room) {
    const char *field = (const char *)row + column->offset;
    if (column->text_bytes > 0) {
        return field;
    }
    double number = 0;
    memcpy(&number, field, sizeof number);
    if (!isfinite(number)) {
        return "";
    }
    if (column->digits == WHOLE) {
        SET_TEXT(room->text, "%.0f", number);
    } else {
        SET_TEXT(room->text, "%.*g", column->digits, number);
    }
    return room->text;
}

int sample_count(const struct row *row) {
    return isnan(row->samples) ? 0 : (int)row->samples;
}

const double *samples_of(const struct row *row) {
    return (const double *)(row + 1);
}

bool rows_add(struct rows *rows, const struct row *row, const double *samples) {
    const size_t sample_bytes = sample_count(row) * sizeof *samples;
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
        row == NULL ? 0
                    : (size_t)((const char *)(samples_of(row) + sample_count(row)) - rows->data);
    return offset < rows->bytes ? (struct row *)(rows->data + offset) : NULL;
}
