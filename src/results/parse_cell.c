/* The reverse of cell_text. */
#include "cli/options.h"
#include "results/saved.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Negative if it is none of them. */
static int index_among(const char *const *names, const char *text) {
    for (int i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], text) == 0) {
            return i;
        }
    }
    return -1;
}

/* Moves past the digits; -1 if there are none. */
static int64_t take_number(const char **text) {
    char *end = (char *)*text;
    const int64_t number = isdigit((unsigned char)**text) ? strtoll(*text, &end, 10) : -1;
    *text = end;
    return number;
}

static bool take_word(const char **text, const char *word) {
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

/* A place that the rank lacked has no number. */
static bool take_place(const char **text, struct place *place) {
    static const char *const kinds[] = {[PLACE_CPU] = "cpu",
                                        [PLACE_NUMA] = "numa",
                                        [PLACE_CORE] = "core",
                                        [PLACE_GPU] = "gpu",
                                        [PLACE_NO_RANK] = "rank"};
    int kind = 0;
    while (kind < COUNT_OF(kinds) && !take_word(text, kinds[kind])) {
        kind++;
    }
    const int64_t number = kind == PLACE_CPU ? 0 : take_number(text);
    *place = kind == PLACE_NO_RANK && number >= 0 ? (struct place){PLACE_RANK + (int16_t)number, -1}
                                                  : (struct place){kind, (int16_t)number};
    return kind < COUNT_OF(kinds) && number <= INT16_MAX;
}

static bool parse_place_list(const char *text, struct places *places) {
    do {
        if (places->count == MAX_JOINED || !take_place(&text, &places->at[places->count])) {
            return false;
        }
        const int64_t weight = take_word(&text, ":") ? take_number(&text) : 0;
        if (weight < 0 || weight > UINT16_MAX) {
            return false;
        }
        places->weight[places->count++] = (uint16_t)weight;
    } while (take_word(&text, "+"));
    return *text == '\0';
}

static bool parse_row_places(const struct row *row, const char *text, struct row_places *field) {
    static const char *const words[] = {"all-ranks", "all-gpus", "lost-gpu", NULL};
    if (parse_place_list(text, &field->places)) {
        return true;
    }
    memset(field, 0, sizeof *field);
    SET_TEXT(field->word, "%s", text);
    struct place_pattern pattern;
    return index_among(words, text) >= 0 ||
           (row->scope == SCOPE_TOTAL &&
            parse_places(&axes[AXIS_FROM].option, text, &pattern, &(struct error){0}));
}

static bool parse_asked(struct row *row, enum axis_id axis, const char *text) {
    const struct option *option = &axes[axis].option;
    int64_t *number = &row->asked[axis];
    if (strcmp(text, "auto") == 0 || axis == AXIS_VARIANT) {
        *number = AUTO;
        if (strcmp(text, "auto") != 0) {
            SET_TEXT(row->asked_variant.name, "%s", text);
        }
        return true;
    }
    if (option->names != NULL) {
        return (*number = index_among(option->names, text)) >= 0;
    }
    if (axis == AXIS_SIZE && text[strlen(text) - 1] == '%') {
        *number = 0;
        return (row->size_percent = strtod(text, NULL)) > 0;
    }
    const bool is_level = axis == AXIS_SIZE && take_word(&text, "L");
    const int64_t digits = take_number(&text);
    *number = is_level ? SIZE_L1 + 1 - digits : digits;
    return digits >= is_level && *text == '\0';
}

static bool parse_nodes(const char *text, struct node_set *nodes) {
    do {
        const int64_t node = take_word(&text, "numa") ? take_number(&text) : -1;
        if (node < 0 || node >= MAX_NODES) {
            return false;
        }
        add_node(nodes, (int)node);
    } while (take_word(&text, "+"));
    return *text == '\0';
}

static bool parse_caches(const char *text, struct cache_sizes *caches) {
    do {
        const int64_t level = take_word(&text, "L") ? take_number(&text) : -1;
        if (level < 1 || level > CACHE_LEVELS || !take_word(&text, "=")) {
            return false;
        }
        caches->bytes[level - 1] = take_number(&text);
    } while (take_word(&text, " "));
    return *text == '\0';
}

/* A later release may have codes that this one does not know. */
static finding_set parse_findings(const char *text) {
    finding_set set = 0;
    for (size_t length = 0; *text != '\0'; text += length + strspn(text + length, " ")) {
        length = strcspn(text, " ");
        for (int i = 0; i < FINDING_COUNT; i++) {
            const bool same =
                strncmp(findings[i].code, text, length) == 0 && findings[i].code[length] == '\0';
            set |= (finding_set)same << i;
        }
    }
    return set;
}

bool parse_cell(struct row *row, const struct column *column, const char *text) {
    void *field = (char *)row + column->offset;
    char *end = NULL;
    if (*text == '\0' && column->stored != AS_CHOICE) {
        return true;
    }
    switch (column->stored) {
    case AS_TEXT:
        *(char *)field = '\0';
        text_join(field, column->bytes, "", "%s", text);
        return true;
    case AS_NUMBER:
        *(double *)field = strtod(text, &end);
        return *end == '\0' && isfinite(*(double *)field);
    case AS_CHOICE:
        *(int *)field = MAX(index_among(column->choices, text), 0);
        return strcmp(column->choices[*(int *)field], text) == 0;
    case AS_AXIS:
        return parse_asked(row, column->axis, text);
    case AS_PLACES:
        return parse_row_places(row, text, field);
    case AS_NODES:
        return parse_nodes(text, field);
    case AS_CACHES:
        return parse_caches(text, field);
    default:
        row->findings = parse_findings(text);
        return true;
    }
}
