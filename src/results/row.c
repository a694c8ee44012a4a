#include "results/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double judged_gbps(const struct row *row) {
    return isnan(row->link_gbps) ? row->gbps : row->link_gbps;
}

const char *machine_name(const struct row *row) {
    return row->node[0] != '\0' ? row->node : row->host;
}

/* A NUMA node works in `cpu` only if it has no memory, or under a memory policy. And for a rank
 * that is bound to one socket, `cpu` is that socket's cores, which are far from some nodes. */
static bool is_own_memory(const struct row *row, struct place memory) {
    const struct place runner = runner_of(row);
    if (is_gpu(runner) || is_gpu(memory)) {
        return !are_apart(runner, memory);
    }
    struct node_set nodes = {{0}};
    if (memory.kind == PLACE_NUMA && memory.index >= 0 && memory.index < MAX_NODES) {
        add_node(&nodes, memory.index);
    } else {
        nodes = row->memory_nodes;
    }
    return same_place(runner, memory) ||
           (memcmp(&nodes, &row->context.runner_nodes, sizeof nodes) == 0 && has_any_node(&nodes));
}

enum reach reach_of(const struct row *row) {
    const struct place *remote = NULL;
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct places *places = side_places(row, side);
        const bool is_remote = places->count == 1 && !is_own_memory(row, places->at[0]);
        if (places->count > 1 || (is_remote && remote != NULL)) {
            return REACH_OTHER;
        }
        remote = is_remote ? places->at : remote;
    }
    if (remote == NULL) {
        return REACH_OWN;
    }
    const bool returns = row->both_ways || (remote == row->to.places.at && kernel_of(row) != NULL &&
                                            kernel_of(row)->shape == SHAPE_UPDATE);
    return returns || !is_gpu(runner_of(row)) ? REACH_OTHER
           : is_gpu(*remote)                  ? REACH_PEER_LINK
                                              : REACH_HOST_LINK;
}

bool same_places(const struct places *one, const struct places *other) {
    return one->count == other->count &&
           memcmp(one->at, other->at, one->count * sizeof *one->at) == 0 &&
           memcmp(one->weight, other->weight, one->count * sizeof *one->weight) == 0;
}

void set_places(struct row_places *field, const struct places *places) {
    memset(field, 0, sizeof *field);
    field->places.count = places->count;
    memcpy(field->places.at, places->at, places->count * sizeof *places->at);
    memcpy(field->places.weight, places->weight, places->count * sizeof *places->weight);
}

void set_place(struct row_places *field, struct place place) {
    set_places(field, &(struct places){.at = {place}, .count = 1});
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
