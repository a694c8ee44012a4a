#include "results/wording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct phrase number_text(enum axis axis, int64_t number) {
    struct phrase phrase = {""};
    if (number == AUTO) {
        SET_TEXT(phrase.text, "auto");
    } else if (number >= 0 && value_names[axis] != NULL) {
        SET_TEXT(phrase.text, "%s", value_names[axis][number]);
    } else if (number >= 0) {
        SET_TEXT(phrase.text, "%" PRId64, number);
    }
    return phrase;
}

struct phrase asked_text(const struct job *job, enum axis axis) {
    return number_text(axis, job->asked[axis]);
}

struct phrase value_text(enum axis axis, const struct value *value) {
    struct phrase phrase = number_text(axis, value->number);
    if (value->text != NULL) {
        SET_TEXT(phrase.text, "%s", value->text);
    } else if (value->unit == UNIT_PERCENT) {
        SET_TEXT(phrase.text, "%g%%", value->percent);
    }
    return phrase;
}

static struct phrase size_text(const struct value *size, const struct job *job) {
    if (job->elements > 0) {
        return byte_text(job->elements * job->element_bytes);
    }
    return size->number > 0
               ? byte_text(size->number * (size->unit == UNIT_ELEMENTS ? job->element_bytes : 1))
               : value_text(AXIS_SIZE, size);
}

struct phrase varied_text(const struct bench_case *bench, const struct job *job) {
    static const char *const prefixes[AXIS_COUNT] = {
        [AXIS_STRIDE] = "stride ", [AXIS_BLOCK_SIZE] = "block ", [AXIS_BLOCKS] = "grid "};
    static const char *const suffixes[AXIS_COUNT] = {
        [AXIS_PAGES] = " pages", [AXIS_STORES] = " stores"};
    struct phrase phrase = {""};
    for (enum axis axis = AXIS_TYPE; axis < AXIS_COUNT; axis++) {
        if ((bench->choice->varying >> axis & 1) == 0 || job->asked[axis] == NOT_APPLICABLE) {
            continue;
        }
        struct phrase value = value_text(axis, bench->choice->value[axis]);
        if (axis == AXIS_SIZE) {
            value = size_text(bench->choice->value[axis], job);
        } else if (axis == AXIS_THREADS) {
            value = count_text(
                MAX(job->processor.threads > 0 ? job->processor.threads : job->asked[axis], 0),
                "thread");
        }
        JOIN(phrase.text, ", ", "%s%s%s", prefixes[axis] != NULL ? prefixes[axis] : "", value.text,
             suffixes[axis] != NULL ? suffixes[axis] : "");
    }
    return phrase;
}

struct phrase case_places_text(const struct bench_case *bench, int side) {
    const struct choice *choice = bench->choice;
    struct phrase phrase = places_text(&bench->jobs[0].side[side]);
    const int forward_jobs = bench->job_count / (1 + choice->set->both_ways);
    for (int j = 1; j < forward_jobs; j++) {
        if (strcmp(places_text(&bench->jobs[j].side[side]).text, phrase.text) != 0) {
            const char *typed = choice->value[side_axis(choice, side)]->text;
            SET_TEXT(phrase.text, "%s",
                     typed != NULL && strcmp(typed, "local") != 0 ? typed : "own");
            break;
        }
    }
    return phrase;
}

struct phrase row_description(const struct row *row) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s on %s", row->kernel, row->on);
    if (strcmp(row->on, row->joined) != 0) {
        APPEND(phrase.text, " of %s", row->joined);
    }
    if (row->from[0] != '\0' && strcmp(row->from, row->on) != 0) {
        APPEND(phrase.text, " from %s", row->from);
    }
    if (row->to[0] != '\0' && strcmp(row->to, row->on) != 0) {
        APPEND(phrase.text, " to %s", row->to);
    }
    APPEND(phrase.text, " (%s", row->backend[0] != '\0' ? row->backend : "total");
    if (strcmp(row->type, "float") == 0) {
        APPEND(phrase.text, ", float");
    }
    if (strcmp(row->size, "auto") != 0 && row->size[0] != '\0') {
        APPEND(phrase.text, ", size %s", row->size);
    }
    if (!isnan(row->threads)) {
        APPEND(phrase.text, ", %s", count_text((uint64_t)row->threads, "thread").text);
    }
    APPEND(phrase.text, "%s)", strcmp(row->both_ways, "yes") == 0 ? ", both ways" : "");
    return phrase;
}
