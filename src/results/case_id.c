#include "results/case_id.h"

static uint64_t hash_unless_empty(const char *name) {
    return *name == '\0' ? 0 : hash_text(FIRST_HASH, name);
}

struct case_id case_of(const struct row *row) {
    const bool only_ran = row->asked[AXIS_VARIANT] == ANY_VALUE;
    struct case_id id = {
        .key = FIRST_HASH + is_total(row) + 2 * (uint64_t)is_part(row),
        .beside = row->beside_unknown ? 0 : hash_text(FIRST_HASH, row->beside),
        .threads = row->threads > 0 ? row->threads : 0,
        .variant = hash_unless_empty(only_ran ? row->variant : row->asked_variant.name),
        .variant_only_ran = only_ran,
    };
    FOR_EACH_COLUMN(column) {
        if ((column->uses & KEY) != 0 && !IS_COLUMN(column, scope) &&
            !IS_COLUMN(column, elapsed_s) && !IS_COLUMN(column, threads) &&
            !IS_COLUMN(column, beside) && !IS_COLUMN(column, asked[AXIS_VARIANT])) {
            id.key = hash_cell(id.key, row, column);
        }
    }
    return id;
}

bool same_case(const struct case_id *saved, const struct case_id *wanted) {
    return saved->key == wanted->key && (saved->beside == 0 || saved->beside == wanted->beside) &&
           (saved->threads == 0 || wanted->threads == 0 || saved->threads == wanted->threads) &&
           (saved->variant == wanted->variant ||
            (saved->variant_only_ran && (saved->variant == 0 || wanted->variant == 0)));
}

static void forget_numbers(struct places *places) {
    for (int i = 0; i < places->count; i++) {
        places->at[i].index = 0;
    }
}

/* Does a GPU reach nothing but its own memory and the host's nearest? */
static bool stays_near(const struct row *row) {
    bool near = is_gpu(runner_of(row));
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct places *places = side_places(row, side);
        near &= places->count == 0 ||
                (places->count == 1 &&
                 (places->at[0].kind == PLACE_CPU || same_place(places->at[0], runner_of(row))));
    }
    return near;
}

/* Any processor in its own memory is like any other, and so is any GPU's link to the host. But one
 * pair of GPUs or of NUMA nodes is not like another, so those keep their numbers. */
uint64_t similar_case_of(const struct row *row) {
    struct row any = *row;
    const bool own = reach_of(row) == REACH_OWN;
    if (own || stays_near(row)) {
        forget_numbers(&any.on.places);
        forget_numbers(&any.joined.places);
        forget_numbers(&any.from.places);
        forget_numbers(&any.to.places);
    }
    const struct case_id id = case_of(&any);
    const struct row_context *context = &row->context;
    const uint64_t conditions[] = {id.variant,
                                   (uint64_t)id.threads,
                                   row->findings & FINDINGS_THAT(separates),
                                   own || !(row->peak_gbps > 0) ? own
                                                                : (uint64_t)(1e3 * row->peak_gbps),
                                   own ? 0 : HASH(FIRST_HASH, context->runner_nodes),
                                   own ? context->node_ranks : context->local_ranks,
                                   context->memory_kind};
    return hash_text(HASH(id.key, conditions), row->device);
}

uint64_t route_of(const struct row *row) {
    const struct place runner = runner_of(row);
    uint64_t hash = HASH(FIRST_HASH, runner);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct places *places = side_places(row, side);
        for (const struct place *place = places->at; place < places->at + places->count; place++) {
            const int values[] = {side, place->kind, is_borrowed(*place) ? -1 : place->index};
            hash = same_place(*place, runner) ? hash : HASH(hash, values);
        }
    }
    return hash;
}
