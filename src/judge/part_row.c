/* A part's verdict as a row of results. */
#include "judge/ledger.h"
#include "judge/verdict.h"

static void name_part(struct row *row, const struct machine_parts *machine,
                      const struct part *part) {
    struct places members = {.count = 0};
    FOR_EACH_PART(member, &part->members) {
        if (members.count < MAX_JOINED) {
            members.at[members.count++] = machine->parts[member].place;
        }
    }
    if (part->is_joint && part->place.kind == PLACE_NUMA) {
        set_places(&row->on, &members);
    } else {
        set_place(&row->on, part->place);
    }
    if (is_gpu(part->place) && (part->is_joint || part->place.index < 0)) {
        SET_TEXT(row->on.word, part->is_joint ? "all-gpus" : "lost-gpu");
    }
}

void fill_part_row(struct row *row, const struct machine_parts *machine, const struct part *part) {
    static const struct {
        enum part_verdict verdict;
        enum row_status status;
    } outcomes[] = {[STATUS_OK] = {PART_OK, ROW_OK},
                    [STATUS_FAILED] = {PART_FAULTY, ROW_FAILED},
                    [STATUS_UNAVAILABLE] = {PART_MISSING, ROW_SKIPPED},
                    [STATUS_SLOW] = {PART_FAULTY, ROW_SLOW},
                    [STATUS_UNKNOWN] = {PART_UNKNOWN, ROW_SKIPPED}};
    row->scope = SCOPE_PART;
    row->rank = part->rank;
    name_part(row, machine, part);
    SET_TEXT(row->host, "%s", machine->host);
    SET_TEXT(row->node, "%s", machine->node);
    SET_TEXT(row->job_id, "%s", machine->job_id);
    SET_TEXT(row->driver, "%s", part->uuid[0] != '\0' ? machine->driver : "");
    SET_TEXT(row->device, "%s", part->device);
    SET_TEXT(row->uuid, "%s", part->uuid);
    SET_TEXT(row->pci_address, "%s", part->pci_address);
    row->memory_bytes = part->memory_bytes;
    row->floor_gbps = part->floor_gbps;
    row->verdict = outcomes[status_of(part)].verdict;
    row->status = outcomes[status_of(part)].status;
    row->findings = part->findings;
    /* What the driver reports is the cause of whatever it slows, so it comes first. */
    const finding_set causes = (findings_of_status(STATUS_SLOW) & FINDINGS_THAT(from_driver)) |
                               SLOWING_FAULTS | FOUND(OTHER_PROCESS);
    const bool driver_first = part->trouble >= SLOW && (part->findings & causes) != 0;
    const char *const said[] = {driver_first ? part->remarks : part->cause,
                                driver_first ? part->cause : part->remarks};
    for (int i = 0; i < COUNT_OF(said); i++) {
        JOIN(row->notes, said[i][0] != '\0' ? "; " : "", "%s", said[i]);
    }
}
