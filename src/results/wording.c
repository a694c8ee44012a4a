/* Values, cases and rows in words. */
#include "results/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct phrase number_text(enum axis_id axis, int64_t number) {
    struct phrase phrase = {""};
    if (number == AUTO) {
        SET_TEXT(phrase.text, "auto");
    } else if (level_of_size(number) > 0) {
        SET_TEXT(phrase.text, "L%d", level_of_size(number));
    } else if (number >= 0 && axes[axis].option.names != NULL) {
        SET_TEXT(phrase.text, "%s", value_name(axis, number));
    } else if (number >= 0) {
        SET_TEXT(phrase.text, "%" PRId64, number);
    }
    return phrase;
}

struct phrase asked_text(const struct job *job, enum axis_id axis) {
    struct phrase phrase = number_text(axis, job->asked[axis]);
    if (axis == AXIS_VARIANT && job->asked_variant != NULL) {
        SET_TEXT(phrase.text, "%s", job->asked_variant);
    } else if (axis == AXIS_SIZE && job->size_percent > 0) {
        SET_TEXT(phrase.text, "%g%%", job->size_percent);
    }
    return phrase;
}

struct phrase value_text(enum axis_id axis, const struct value *value) {
    struct phrase phrase = number_text(axis, value->number);
    if (value->text != NULL) {
        SET_TEXT(phrase.text, "%s", value->text);
    } else if (value->unit == UNIT_PERCENT) {
        SET_TEXT(phrase.text, "%g%%", value->percent);
    }
    return phrase;
}

/* Empty if a heading need not say it. */
static struct phrase setting_text(const struct job *job, enum axis_id axis, enum settings which) {
    const int64_t asked = job->asked[axis];
    const struct phrase value = asked_text(job, axis);
    struct phrase phrase = {""};
    if (axis == AXIS_SIZE) {
        /* Only a typed size is sure to be the same in all cases of a matrix. */
        const uint64_t bytes = job->elements > 0 && which != CONSTANT_AND_CHOSEN
                                   ? array_bytes(job)
                                   : (uint64_t)MAX(asked, 0);
        if (level_of_size(asked) > 0 && bytes > 0) {
            SET_TEXT(phrase.text, which == VARIED ? "%s, %s" : "%s, %s per array", value.text,
                     byte_text(bytes).text);
        } else if (bytes > 0 || which == VARIED) {
            SET_TEXT(phrase.text, which == VARIED ? "%s" : "%s per array",
                     bytes > 0 ? byte_text(bytes).text : value.text);
        }
        return phrase;
    }
    if (axis == AXIS_THREADS && which == VARIED) {
        return count_text(MAX(job->processor.threads > 0 ? job->processor.threads : asked, 0),
                          "thread");
    }
    /* Tables give the load a heading and a column of its own. */
    if (which == CONSTANT && (axis == AXIS_LOAD || axis == AXIS_LOAD_PERCENT)) {
        return phrase;
    }
    const bool is_default =
        axis == AXIS_VARIANT ? job->asked_variant == NULL : asked == axes[axis].fallback;
    const bool unsaid = (is_default && (asked == AUTO || which == CONSTANT_AND_CHOSEN)) ||
                        (axes[axis].unsaid != NULL && strcmp(axes[axis].unsaid, value.text) == 0);
    if (axes[axis].phrase != NULL && (which == VARIED || !unsaid)) {
        SET_TEXT(phrase.text, axes[axis].phrase, value.text);
    }
    return phrase;
}

struct phrase settings_text(const struct bench_case *bench, const struct job *job,
                            enum settings which) {
    struct phrase phrase = {""};
    /* A heading starts with the size. */
    for (int i = which == VARIED ? 0 : -1; i < AXIS_COUNT; i++) {
        const enum axis_id axis = i < 0 ? AXIS_SIZE : i;
        /* What varies in a load also tells one of its chases from another. */
        const struct job *owner =
            which == VARIED && job->asked[axis] == NOT_APPLICABLE && job->partner != NULL
                ? job->partner
                : job;
        if ((bench->varying >> axis & 1) == (which == VARIED) &&
            owner->asked[axis] != NOT_APPLICABLE && (i != AXIS_SIZE || which == VARIED)) {
            const struct phrase setting = setting_text(owner, axis, which);
            JOIN(phrase.text, setting.text[0] != '\0' ? ", " : "", "%s", setting.text);
        }
    }
    return phrase;
}

struct phrase case_places_text(const struct bench_case *bench, int side) {
    struct phrase phrase = places_text(&bench->jobs[0].side[side]);
    const int forward_jobs = bench->job_count / (1 + bench->both_ways);
    for (int j = 1; j < forward_jobs; j++) {
        if (strcmp(places_text(&bench->jobs[j].side[side]).text, phrase.text) != 0) {
            const char *typed = bench->asked_places[side];
            SET_TEXT(phrase.text, "%s", typed != NULL ? typed : "own");
            break;
        }
    }
    return phrase;
}

struct phrase chaser_note(const struct row *row) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "the chase had %s to itself", row->context.chaser);
    return phrase;
}

struct phrase route_text(const struct row *row) {
    struct phrase phrase = {""};
    if (row->from[0] != '\0' && strcmp(row->from, row->on) != 0) {
        APPEND(phrase.text, " from %s", row->from);
    }
    if (row->to[0] != '\0' && strcmp(row->to, row->on) != 0) {
        APPEND(phrase.text, " to %s", row->to);
    }
    return phrase;
}

struct phrase part_text(const struct row *row) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s%s", row->on, route_text(row).text);
    return phrase;
}

struct phrase row_description(const struct row *row) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s on %s", row->asked[AXIS_KERNEL], row->on);
    if (strcmp(row->on, row->joined) != 0) {
        APPEND(phrase.text, " of %s", row->joined);
    }
    const char *backend = row->asked[AXIS_BACKEND];
    APPEND(phrase.text, "%s (%s", route_text(row).text, *backend != '\0' ? backend : "total");
    for (enum axis_id axis = AXIS_KERNEL + 1; axis < AXIS_COUNT; axis++) {
        const char *value = row->asked[axis];
        const char *usual = axes[axis].unsaid != NULL ? axes[axis].unsaid : "";
        if (axes[axis].column != NULL && strchr(MATCHES_ANY, *value) == NULL &&
            strcmp(value, usual) != 0 &&
            strcmp(value, number_text(axis, axes[axis].fallback).text) != 0) {
            APPEND(phrase.text, ", ");
            APPEND(phrase.text, axes[axis].phrase != NULL ? axes[axis].phrase : "size %s", value);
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

struct phrase cores_text(const struct job *job) {
    const struct machine *machine = job->machine;
    const struct processor *processor = &job->processor;
    struct phrase phrase = {""};
    if (machine->small_cores > 0 && !is_gpu(job->on) && processor->threads > 0 &&
        job->asked[AXIS_BIND] != BIND_NONE) {
        SET_TEXT(phrase.text, "%s on fast cores and %d on small ones",
                 count_text(processor->threads - processor->small_threads, "thread").text,
                 processor->small_threads);
    }
    if (machine->cores_without_node > 0 && job->on.kind == PLACE_NUMA) {
        JOIN(phrase.text, "; ", "%d of %d cores are in no NUMA node, and run only under --on cpu",
             machine->cores_without_node, machine->cores);
    }
    return phrase;
}
