#include "judge/reference.h"

#include "base/array.h"
#include "base/statistics.h"
#include "results/saved.h"

#include <ctype.h>
#include <math.h>

static const size_t most_file_bytes = 64 * MIB;

/* 0 matches any. A CPU's name changes with its firmware, so only a GPU's counts. */
static uint64_t model_of(const struct row *row) {
    uint64_t hash = 0;
    for (const char *letter = row->device; *letter != '\0' && is_gpu(runner_of(row)); letter++) {
        const int lower = tolower((unsigned char)*letter);
        hash = HASH(hash, lower);
    }
    return hash;
}

static bool same_model(uint64_t one, uint64_t other) {
    return one == 0 || other == 0 || one == other;
}

static uint64_t runner_hash(const struct row *row) {
    const uint64_t run = hash_text(hash_text(FIRST_HASH, row->label), row->job_id);
    const uint64_t hash = hash_text(hash_text(run, machine_name(row)), row->uuid);
    return row->uuid[0] != '\0' ? hash : HASH(hash, row->on.places);
}

struct reading {
    struct reference *reference;
    uint64_t *bad_runners;
    int bad_runner_count;
};

/* Health holds only a GPU's `read` to a standard, so the other rows of a slow GPU look sound. */
static bool note_bad_runner(struct reading *reading, const struct row *row) {
    const bool is_bad = row->status == ROW_SLOW ||
                        has_finding(row, FOUND(OTHER_PROCESS) | FOUND(EXCUSED) | FOUND(SPLIT));
    if (!is_bad || is_total(row)) {
        return true;
    }
    if (!MAKE_ROOM(reading->bad_runners, reading->bad_runner_count)) {
        return false;
    }
    reading->bad_runners[reading->bad_runner_count++] = runner_hash(row);
    return true;
}

static bool take_row(const struct row *row, void *context) {
    struct reference *reference = ((struct reading *)context)->reference;
    reference->is_given |= is_measured(row);
    if (!note_bad_runner(context, row)) {
        return false;
    }
    /* The total of all ranks depends on how many there were. */
    if (!is_measured(row) || has_finding(row, FOUND(CUT_SHORT)) || is_window(row) ||
        is_load_row(row) || is_total_of_ranks(row)) {
        return true;
    }
    const struct place runner = runner_of(row);
    const struct places *memory = side_places(row, side_places(row, SIDE_FROM)->count == 0);
    if (runner.kind == PLACE_NUMA && runner.index >= 0 && runner.index < MAX_NODES &&
        memory->count == 1 && memory->at[0].kind == PLACE_CPU) {
        add_node(&reference->memoryless_nodes, runner.index);
    }
    if (!MAKE_ROOM(reference->rows, reference->count)) {
        return false;
    }
    const bool unsound =
        row->status == ROW_SLOW || has_finding(row, FOUND(STARVED) | FOUND(MISPLACED));
    struct expected_row *added = &reference->rows[reference->count++];
    *added = (struct expected_row){.id = case_of(row),
                                   .route = is_total(row) ? 0 : route_of(row),
                                   .runner = runner_hash(row),
                                   .model = model_of(row),
                                   .gbps = judged_gbps(row),
                                   .peak_gbps = row->peak_gbps,
                                   .memory_bytes = row->memory_bytes,
                                   .state = unsound                           ? UNSOUND
                                            : has_finding(row, FOUND(SHRUNK)) ? SHRUNK_ROW
                                                                              : SOUND,
                                   .row = pack_row(row)};
    return added->row != NULL;
}

static bool settle_rows(struct reading *reading) {
    struct reference *reference = reading->reference;
    SORT_BY_KEY(reference->rows, reference->count);
    SORT_BY_KEY(reading->bad_runners, reading->bad_runner_count);
    for (struct expected_row *row = reference->rows; row < reference->rows + reference->count;
         row++) {
        const int at = FIRST_WITH_KEY(reading->bad_runners, reading->bad_runner_count, row->runner);
        if (at < reading->bad_runner_count && reading->bad_runners[at] == row->runner) {
            row->state = UNSOUND;
        }
        row->met = row->state != SOUND; /* a row that sets no floor is never missed */
        if (row->state != UNSOUND) {
            if (!MAKE_ROOM(reference->routes, reference->route_count)) {
                return false;
            }
            reference->routes[reference->route_count++] =
                (struct route_model){row->route, row->model};
        }
    }
    SORT_BY_KEY(reference->routes, reference->route_count);
    return true;
}

bool read_reference(struct reference *reference, const char *path, struct error *error) {
    struct reading reading = {reference, NULL, 0};
    const bool ok =
        path == NULL ||
        (read_saved_rows(path, most_file_bytes, take_row, &reading, error) &&
         (reference->is_given ||
          INVALID(error, "it has no measured row; record one with --output on a good machine")) &&
         (settle_rows(&reading) || OUT_OF_MEMORY(error)));
    free(reading.bad_runners);
    return ok || FAIL_WITH(error, error->cause, "--expect %.150s: %s", path, error->text);
}

void free_reference(struct reference *reference) {
    while (reference->count > 0) {
        free(reference->rows[--reference->count].row);
    }
    free(reference->rows);
    free(reference->routes);
}

static bool has_route(const struct reference *reference, const struct row *row) {
    const uint64_t route = route_of(row);
    for (int i = FIRST_WITH_KEY(reference->routes, reference->route_count, route);
         i < reference->route_count && reference->routes[i].route == route; i++) {
        if (same_model(reference->routes[i].model, model_of(row))) {
            return true;
        }
    }
    return false;
}

/* NULL if the file's row is a reference for this one. */
static const char *objection(struct expected_row *saved, const struct row *row) {
    if (!same_model(saved->model, model_of(row))) {
        saved->met = true;
        return "the file is from another model of GPU";
    }
    if (saved->state != SOUND) {
        return saved->state == UNSOUND
                   ? "the file is from a slow or busy machine, or had pages on the wrong node"
                   : "the file's arrays had shrunk into the cache";
    }
    saved->met = true;
    return has_finding(row, FOUND(SHRUNK))
               ? "these arrays shrank into the cache, and the file's did not"
               : NULL;
}

struct expectation expect(struct reference *reference, const struct row *row) {
    const struct case_id id = case_of(row);
    struct case_id any_threads = id;
    any_threads.threads = 0;
    struct expectation found = {NAN, NAN, NAN, "the file has no measured row for it", false, false};
    struct series rates = {0};
    for (int i = FIRST_WITH_KEY(reference->rows, reference->count, id.key);
         i < reference->count && reference->rows[i].id.key == id.key; i++) {
        struct expected_row *saved = &reference->rows[i];
        if (same_case(&saved->id, &id)) {
            const char *lack = objection(saved, row);
            found.lack = lack != NULL ? lack : found.lack;
            if (lack == NULL && series_add(&rates, saved->gbps)) {
                found.peak_gbps = fmin(found.peak_gbps, saved->peak_gbps);
                found.memory_bytes = fmin(found.memory_bytes, saved->memory_bytes);
            }
        } else if (same_case(&saved->id, &any_threads)) {
            found.lack = "the file's row ran with another number of threads";
            saved->other_threads = row->threads;
        }
    }
    found.has_case = rates.count > 0;
    found.gbps = summarise(rates.values, rates.count).median;
    found.is_gap = !found.has_case && !is_total(row) && !row->context.is_optional &&
                   !has_route(reference, row);
    series_free(&rates);
    return found;
}
