#include "results/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct cell codes_text(finding_set set, const char *separator) {
    struct cell cell;
    cell.text[0] = '\0';
    for (int i = 0; i < FINDING_COUNT; i++) {
        if ((set >> i & 1) != 0) {
            JOIN(cell.text, separator, "%s", findings[i].code);
        }
    }
    return cell;
}

struct cell flags_text(const struct row *row) {
    return codes_text(is_part(row) ? 0 : row->findings & FINDINGS_THAT(is_flag), "; ");
}

struct cell notes_text(const struct row *row) {
    struct cell cell = flags_text(row);
    if (row->context.chaser >= 0) {
        JOIN(cell.text, "; ", "the chase had %s %d to itself",
             is_gpu(runner_of(row)) ? "SM" : "the core of CPU", row->context.chaser);
    }
    JOIN(cell.text, row->notes[0] != '\0' ? "; " : "", "%s", row->notes);
    return cell;
}

struct phrase row_places_text(const struct row_places *field) {
    struct phrase phrase = places_text(&field->places);
    if (field->word[0] != '\0') {
        SET_TEXT(phrase.text, "%s", field->word);
    }
    return phrase;
}

struct phrase nodes_text(const struct node_set *nodes) {
    struct phrase phrase = {""};
    for (int node = 0; node < MAX_NODES; node++) {
        if (has_node(nodes, node)) {
            JOIN(phrase.text, "+", "numa%d", node);
        }
    }
    return phrase;
}

struct phrase asked_text(const struct row *row, enum axis_id axis) {
    const int64_t number = row->asked[axis];
    struct phrase phrase = {""};
    if (axis == AXIS_VARIANT && row->asked_variant.name[0] != '\0') {
        SET_TEXT(phrase.text, "%s", row->asked_variant.name);
    } else if (axis == AXIS_SIZE && row->size_percent > 0) {
        SET_TEXT(phrase.text, "%g%%", row->size_percent);
    } else if (number == AUTO) {
        SET_TEXT(phrase.text, "auto");
    } else if (axis == AXIS_SIZE && level_of_size(number) > 0) {
        SET_TEXT(phrase.text, "L%d", level_of_size(number));
    } else if (number >= 0 && axes[axis].option.names != NULL) {
        SET_TEXT(phrase.text, "%s", value_name(axis, number));
    } else if (number >= 0) {
        SET_TEXT(phrase.text, "%" PRId64, number);
    }
    return phrase;
}

const char *cell_text(const struct row *row, const struct column *column, struct cell *room) {
    const void *field = (const char *)row + column->offset;
    room->text[0] = '\0';
    switch (column->stored) {
    case AS_TEXT:
        return column->starts_with_flags ? (*room = notes_text(row), room->text) : field;
    case AS_CHOICE:
        return column->choices[*(const int *)field];
    case AS_NUMBER:
        if (isfinite(*(const double *)field)) {
            APPEND(room->text, column->digits == WHOLE ? "%.*f" : "%.*g", column->digits,
                   *(const double *)field);
        }
        break;
    case AS_AXIS:
        APPEND(room->text, "%s", asked_text(row, column->axis).text);
        break;
    case AS_PLACES:
        APPEND(room->text, "%s", row_places_text(field).text);
        break;
    case AS_NODES:
        APPEND(room->text, "%s", nodes_text(field).text);
        break;
    case AS_CACHES:
        for (int level = 0; level < CACHE_LEVELS; level++) {
            if (row->cache_levels.bytes[level] > 0) {
                JOIN(room->text, " ", "L%d=%" PRIu64, level + 1, row->cache_levels.bytes[level]);
            }
        }
        break;
    case AS_FINDINGS:
        *room = codes_text(row->findings, " ");
    }
    return room->text;
}

static bool is_elsewhere(const struct row *row, const struct row_places *side) {
    return side->word[0] != '\0' ||
           (side->places.count > 0 && !same_places(&side->places, &row->on.places));
}

struct phrase route_text(const struct row *row) {
    struct phrase phrase = {""};
    if (is_elsewhere(row, &row->from)) {
        APPEND(phrase.text, " from %s", row_places_text(&row->from).text);
    }
    if (is_elsewhere(row, &row->to)) {
        APPEND(phrase.text, " to %s", row_places_text(&row->to).text);
    }
    return phrase;
}

struct phrase row_description(const struct row *row) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s on %s", asked_text(row, AXIS_KERNEL).text,
             row_places_text(&row->on).text);
    if (in_join(row) && !is_total(row)) {
        APPEND(phrase.text, " of %s", row_places_text(&row->joined).text);
    }
    APPEND(phrase.text, "%s (%s", route_text(row).text,
           row->asked[AXIS_BACKEND] >= 0 ? asked_text(row, AXIS_BACKEND).text : "total");
    for (enum axis_id axis = AXIS_KERNEL + 1; axis < AXIS_COUNT; axis++) {
        struct phrase value = asked_text(row, axis);
        if (axis == AXIS_SIZE && row->asked[axis] > 0 && row->size_percent == 0) {
            value = byte_text(row->asked[axis]);
        }
        const bool is_default = row->asked[axis] == axes[axis].fallback &&
                                (axis != AXIS_VARIANT || row->asked_variant.name[0] == '\0') &&
                                (axis != AXIS_SIZE || row->size_percent == 0);
        if (axes[axis].column != NULL && value.text[0] != '\0' && !is_default &&
            (axes[axis].unsaid == NULL || strcmp(value.text, axes[axis].unsaid) != 0)) {
            JOIN(phrase.text, ", ", axes[axis].phrase != NULL ? axes[axis].phrase : "size %s",
                 value.text);
        }
    }
    if (!isnan(row->threads)) {
        APPEND(phrase.text, ", %s", count_text((uint64_t)row->threads, "thread").text);
    }
    APPEND(phrase.text, "%s)", row->both_ways ? ", both ways" : "");
    if (is_window(row)) {
        APPEND(phrase.text, " at %g s", row->elapsed_s);
    }
    return phrase;
}
