/* The parts that a machine has, and those that it should have. */
#include "judge/judge.h"
#include "results/text.h"

#include <stdlib.h>

static void receive(const void *data, size_t bytes, void *ledger) {
    FOR_EACH_ROW(row, (&(struct rows){(char *)data, bytes})) {
        add_to_ledger(ledger, row);
    }
}

static void send(struct judge *judge, struct rows *rows, bool complete) {
    judge->ranks->gather(rows->data, rows->bytes, receive, &judge->ledger);
    judge->ledger.overflowed |= most_on_any_rank(judge->ranks, !complete) > 0;
    free(rows->data);
}

/* Cores whose modules have all failed run on, in another node's memory. Some machines are built so,
 * and then the reference shows the same. */
static bool has_lost_memory(const struct judge *judge, const struct numa_node *node) {
    const struct machine *machine = judge->facts->machine;
    bool sizes_known = false; /* some firmware gives its nodes none */
    for (int i = 0; i < machine->node_count; i++) {
        sizes_known |= machine->nodes[i].total_bytes > 0;
    }
    return sizes_known && node->cores > 0 && node->total_bytes == 0 &&
           !has_node(&judge->standards.reference.memoryless_nodes, node->index);
}

static bool add_lost_gpu(struct rows *rows, const struct judge *judge, const char *address,
                         const char *reason) {
    struct row row;
    describe_part(&row, judge->facts, (struct place){PLACE_GPU, -1});
    SET_TEXT(row.pci_address, "%s", address);
    NOTE(&row, FOUND(MISSING), *address != '\0' ? "is lost: %s" : "is unusable: %s", reason);
    return rows_add(rows, &row, NULL);
}

void enter_parts(struct judge *judge) {
    const struct machine *machine = judge->facts->machine;
    const bool judged = has_verdict(&judge->verdict);
    const bool is_whole_check =
        judge->verdict.is_health_check && judge->verdict.narrowed_to[0] == '\0';
    struct rows rows = {0};
    struct row row;
    bool ok = true;
    for (int i = 0; i < machine->node_count + known_gpus(machine); i++) {
        const struct numa_node *node = i < machine->node_count ? &machine->nodes[i] : NULL;
        if (node != NULL && node->cores == 0 && node->total_bytes == 0) {
            continue;
        }
        describe_part(&row, judge->facts,
                      node != NULL ? (struct place){PLACE_NUMA, node->index}
                                   : (struct place){PLACE_GPU, i - machine->node_count});
        /* These are sure to be reached, unless the run is stopped. */
        row.context.is_optional =
            node != NULL ? !is_whole_check || (node->cores == 0 && !has_host_memory(node))
                         : !judge->plan->runs_on_gpu[runner_of(&row).index];
        if (judged && node != NULL && has_lost_memory(judge, node)) {
            row.findings = FOUND(MISSING);
            SET_TEXT(row.notes, "has cores but no memory");
        }
        ok &= rows_add(&rows, &row, NULL);
    }
    for (int i = 0;
         i < machine->lost_gpu_count && judged && asks_for_every_gpu(judge->plan->request); i++) {
        ok &= add_lost_gpu(&rows, judge, machine->lost_gpus[i].pci_address,
                           machine->lost_gpus[i].reason);
    }
    if (judged && machine->no_gpu.cause == CAUSE_BROKEN_GPU && machine->lost_gpu_count == 0) {
        ok &= add_lost_gpu(&rows, judge, "", machine->no_gpu.text);
    }
    send(judge, &rows, ok);
}

static bool is_absent(const struct machine *machine, struct place place) {
    const struct numa_node *node = find_node(machine, place.index);
    return place.kind == PLACE_GPU
               ? place.index >= machine->gpu_count
               : place.kind == PLACE_NUMA && (node == NULL || node->total_bytes == 0);
}

/* A row that names a GPU or a node that has gone is missing because of that one. */
static struct place part_that_lacks(const struct machine *machine, const struct row *row) {
    const struct places *const lists[] = {&row->on.places, &row->from.places, &row->to.places,
                                          &row->joined.places};
    for (int list = 0; list < COUNT_OF(lists); list++) {
        for (int i = 0; i < lists[list]->count; i++) {
            if (is_absent(machine, lists[list]->at[i])) {
                return lists[list]->at[i];
            }
        }
    }
    return runner_of(row).kind == PLACE_CPU && machine->node_count == 1
               ? (struct place){PLACE_NUMA, machine->nodes[0].index}
               : runner_of(row);
}

static bool add_missing_row(struct rows *rows, const struct judge *judge,
                            const struct expected_row *expected, uint64_t *last) {
    const struct machine *machine = judge->facts->machine;
    struct row saved;
    struct row row;
    unpack_row(expected->row, &saved);
    /* A file from several good nodes has each row several times. */
    if (*last == expected->id.key) {
        return true;
    }
    *last = expected->id.key;
    describe_part(&row, judge->facts, part_that_lacks(machine, &saved));
    row.context.is_in_reference = true;
    row.findings = FOUND(MISSING);
    SET_TEXT(row.notes, "did not measure a row that the --expect file has: %s",
             row_description(&saved).text);
    if (expected->other_threads > 0) {
        APPEND(row.notes, "; the reference was recorded with %s, and this run had %.0f",
               count_text((uint64_t)saved.threads, "thread").text, expected->other_threads);
    }
    return rows_add(rows, &row, NULL);
}

/* The ranks of a machine divide its GPUs, so it is the machine that must have every row. */
void enter_missing_rows(struct judge *judge) {
    enum { MOST_ROWS = 1024 }; /* only the first for each part is shown */
    const struct reference *reference = &judge->standards.reference;
    const struct ranks *ranks = judge->ranks;
    const size_t count = reference->count;
    struct rows rows = {0};
    char *met = calloc(ranks->local_count + 1, count + 1);
    bool ok = most_on_any_rank(ranks, met == NULL) == 0 && met != NULL;
    for (size_t i = 0; i < count && ok; i++) {
        met[i] = (char)reference->rows[i].met;
    }
    if (ok) {
        ranks->share_locally(met, count, met + count);
    }
    uint64_t last = 0;
    for (size_t i = 0; i < count && ok && ranks->local_rank == 0; i++) {
        for (int rank = 0; rank < ranks->local_count; rank++) {
            met[i] = (char)(met[i] | met[(rank + 1) * count + i]);
        }
        ok = met[i] || rows.bytes >= MOST_ROWS * sizeof(struct row) ||
             add_missing_row(&rows, judge, &reference->rows[i], &last);
    }
    free(met);
    send(judge, &rows, ok);
}
