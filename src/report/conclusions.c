#include "report/conclusions.h"

#include "job/job.h"
#include "judge/similar.h"
#include "judge/standards.h"
#include "judge/verdict.h"
#include "report/figures.h"

#include <math.h>

/* Healthy servers read at 76 to 87% of their peak (docs/peak.md). Some processors have too few
 * cores for that, so this is advice and no standard of a verdict. */
static const double normal_host_percent = 70;

bool keep_for_survey(struct rows *kept, const struct rows *rows) {
    bool ok = true;
    FOR_EACH_ROW(row, rows) {
        if (row->scope == SCOPE_JOB && runner_of(row).kind != PLACE_CORE && !in_join(row)) {
            /* Only the copy meets the standards of a health check, so the run has no verdict. */
            struct row judged = *row;
            judged.context.kept_samples = 0;
            judged.context.shortfall = 0;
            judge_row(&(struct standards){.is_health_check = true}, &judged, NULL);
            ok = ok && rows_add(kept, &judged, samples_of(row));
        }
    }
    return ok;
}

/* Does the row read this memory in order, from beyond the caches? A NUMA node may have no cores, so
 * any may read it. */
static bool reads(const struct row *row, struct place memory) {
    const struct places *from = side_places(row, SIDE_FROM);
    return row->asked[AXIS_KERNEL] == KERNEL_read && from->count == 1 &&
           same_place(from->at[0], memory) && level_of_size(row->asked[AXIS_SIZE]) == 0 &&
           row->asked[AXIS_RANDOM] < 0 && !is_under_load(row) &&
           (memory.kind == PLACE_NUMA ? !is_gpu(runner_of(row))
                                      : same_place(runner_of(row), memory));
}

static int merit_of(const struct row *row) {
    return 4 * (reach_of(row) == REACH_OWN) + 2 * is_measured(row) + !isnan(row->peak_percent);
}

/* The row to judge a memory by: the fastest of those with the most merit. NULL if there is none. */
static const struct row *reading_of(const struct rows *rows, struct place memory) {
    const struct row *best = NULL;
    FOR_EACH_ROW(row, rows) {
        if (reads(row, memory) && (best == NULL || merit_of(row) > merit_of(best) ||
                                   (merit_of(row) == merit_of(best) && row->gbps > best->gbps))) {
            best = row;
        }
    }
    return best;
}

/* Those with which the figure is not the memory's own. */
static finding_set distortions_of(const struct row *row) {
    return row->findings & (FINDINGS_THAT(separates) | FOUND(OVERSUBSCRIBED));
}

/* That the user typed, and that may slow a healthy memory; AXIS_COUNT if there is none. */
static enum axis_id typed_handicap(const struct row *row) {
    static const enum axis_id others[] = {AXIS_ISA, AXIS_PAGES, AXIS_SIZE};
    for (int i = 0; i < COUNT_OF(others); i++) {
        if (row->asked[others[i]] >= 0) {
            return others[i];
        }
    }
    return slowing_option(row);
}

/* All of the host's peaks come from the same records, so any rate above one disproves them all. */
static bool is_peak_disproved(const struct rows *rows, struct place memory) {
    bool disproved = false;
    FOR_EACH_ROW(row, rows) {
        disproved |=
            has_finding(row, FOUND(ABOVE_PEAK)) && reach_of(row) == REACH_OWN &&
            (is_gpu(memory) ? same_place(runner_of(row), memory) : !is_gpu(runner_of(row)));
    }
    return disproved;
}

/* Why the rate cannot be called normal or low; empty if it can. Most causes can only lower a rate,
 * so a normal one stands in spite of them. */
static struct phrase doubt_about(const struct machine *machine, const struct rows *rows,
                                 const struct row *row, bool is_normal) {
    const finding_set doubts =
        distortions_of(row) | (row->findings & FOUND(ABOVE_PEAK)) |
        (is_normal ? 0 : interference(row) | (row->findings & FOUND(CUT_SHORT)));
    const struct place memory = row->from.places.at[0];
    /* Even a normal rate is then that of only some nodes' memory. */
    const bool lacks_cores =
        memory.kind == PLACE_CPU && !isnan(machine->peak_gbps) && row->threads < machine->all_cores;
    const enum node_kind kind =
        memory.kind == PLACE_NUMA ? find_node(machine, memory.index)->kind : NODE_DRAM;
    struct phrase doubt = {""};
    if (doubts != 0) {
        SET_TEXT(doubt.text, "%s", first_meaning(doubts));
    } else if (is_peak_disproved(rows, memory)) {
        SET_TEXT(doubt.text, "another rate is above the stated peak, which must be wrong");
    } else if (is_normal && !lacks_cores) {
        return doubt;
    } else if (!is_gpu(memory) && machine->dimms.is_guest) {
        SET_TEXT(doubt.text,
                 "this is a virtual machine, which cannot see the modules or who shares them");
    } else if (lacks_cores) {
        SET_TEXT(doubt.text, "only %.0f of the machine's %d cores ran", row->threads,
                 machine->all_cores);
    } else if (isnan(row->peak_percent)) {
        SET_TEXT(doubt.text, "no peak is known for %s",
                 kind == NODE_DRAM ? "it" : node_kind_names[kind]);
    } else if (typed_handicap(row) != AXIS_COUNT) {
        SET_TEXT(doubt.text, "--%s may have slowed it", axes[typed_handicap(row)].option.name);
    }
    return doubt;
}

static bool is_comparable(const struct row *row) {
    return is_measured(row) && reach_of(row) == REACH_OWN &&
           (distortions_of(row) | interference(row)) == 0;
}

/* The share by which it is under the best memory that should be as fast; 0 if it is not behind. */
static double shortfall_of(const struct rows *rows, const struct row *row) {
    double speeds[MAX_NODES];
    int count = 0;
    FOR_EACH_ROW(other, rows) {
        if (is_comparable(row) && is_comparable(other) && reads(other, runner_of(other)) &&
            count < MAX_NODES && runner_of(other).kind == runner_of(row).kind &&
            strcmp(other->device, row->device) == 0 &&
            memcmp(other->asked, row->asked, sizeof row->asked) == 0 &&
            !islessgreater(other->threads, row->threads) &&
            other->context.memory_kind == row->context.memory_kind) {
            speeds[count++] = other->gbps;
        }
    }
    if (count < 2) {
        return 0;
    }
    const struct group_standard group = standard_of_group(speeds, count, row->spread_percent / 100);
    return standing_in(&group, row->gbps) == LEVEL ? 0 : 1 - row->gbps / group.best;
}

static void add_once(struct phrase *clauses, bool is_true, const char *clause) {
    if (is_true && strstr(clauses->text, clause) == NULL) {
        JOIN(clauses->text, ", and ", "%s", clause);
    }
}

/* What else is wrong with the GPU of `reading`, as clauses that follow its name. */
static struct phrase troubles_of(const struct machine *machine, const struct rows *rows,
                                 const struct row *reading) {
    const struct place gpu = runner_of(reading);
    struct phrase troubles = {""};
    finding_set said = reading->findings;
    add_once(&troubles, true, machine->gpus[gpu.index].remarks);
    add_once(&troubles, true, reading->context.gpu_remarks);
    FOR_EACH_ROW(row, rows) {
        if (same_place(runner_of(row), gpu)) {
            const finding_set faults =
                row->findings & findings_of_status(STATUS_SLOW) & FINDINGS_THAT(from_driver);
            add_once(&troubles, (faults & ~said) != 0, row->context.gpu_remarks);
            said |= faults;
            /* A slow copy between two GPUs could be the fault of either. The matrix shows which. */
            add_once(&troubles,
                     has_finding(row, FOUND(UNDER_LINK)) && interference(row) == 0 &&
                         reach_of(row) == REACH_HOST_LINK,
                     "has a host link that is far under its peak");
            add_once(&troubles,
                     row->status == ROW_FAILED && reach_of(row) != REACH_PEER_LINK &&
                         is_measured(reading),
                     "failed in another measurement");
        }
    }
    return troubles;
}

/* Memories in a row that have the same words share a sentence. */
struct sentence {
    struct place first;
    int last;
    double least, most; /* NaN if nothing was measured */
    bool in_percent;
    char words[1000]; /* after the figure; empty if there is nothing to say */
};

static struct sentence conclude(const struct machine *machine, const struct rows *rows,
                                const struct row *row) {
    const struct place memory = row->from.places.at[0];
    const struct dimms *dimms = &machine->dimms;
    const bool is_normal = is_gpu(memory) ? (row->context.met & MET_BUILT_IN) != 0
                                          : row->peak_percent >= normal_host_percent;
    const struct phrase doubt = doubt_about(machine, rows, row, is_normal);
    const double shortfall = shortfall_of(rows, row);
    struct sentence sentence = {memory, memory.index, .in_percent = *doubt.text == '\0'};
    /* Rounded down, so that a figure under the normal one never looks equal to it. */
    sentence.least = sentence.most = sentence.in_percent ? floor(row->peak_percent) : row->gbps;
    if (!is_measured(row)) {
        SET_TEXT(sentence.words, " could not be measured: %s.", row->notes);
    } else if (shortfall > 0 && (is_normal || !sentence.in_percent)) {
        SET_TEXT(sentence.words, ", which is %.0f%% slower than the best of its kind here.",
                 100 * shortfall);
    } else if (!sentence.in_percent) {
        SET_TEXT(sentence.words, ". Whether that is normal cannot be said: %s.", doubt.text);
    } else if (!is_normal && memory.kind == PLACE_CPU) {
        SET_TEXT(sentence.words,
                 ", which is low. Normal is %.0f%% or more; --preset threads shows whether the "
                 "cores are too few to fill the channels.",
                 normal_host_percent);
    } else if (!is_normal) {
        SET_TEXT(sentence.words, ", which is low.");
    } else {
        /* The peak is that of the channels in use, and some firmware does not list empty ones. */
        const bool may_lack =
            !is_gpu(memory) && (dimms->channels != dimms->channels_used || dimms->channels == 1);
        SET_TEXT(sentence.words,
                 may_lack ? ", which is normal only for the %s in use." : ", which is normal.",
                 memory.kind == PLACE_CPU ? count_text(dimms->channels_used, "channel").text
                                          : "channels");
    }
    const struct phrase troubles =
        is_gpu(memory) ? troubles_of(machine, rows, row) : (struct phrase){""};
    if (*troubles.text != '\0') {
        APPEND(sentence.words, " %s %s.", is_normal && shortfall == 0 ? "But it" : "It",
               troubles.text);
    }
    return sentence;
}

static void write_sentence(struct page page, const struct sentence *sentence) {
    const bool is_of_several = sentence->last > sentence->first.index;
    char text[sizeof sentence->words + 100];
    SET_TEXT(text, is_of_several ? "Each of %s" : "%s",
             sentence->first.kind == PLACE_CPU ? "The host's memory"
                                               : run_text(sentence->first, sentence->last).text);
    if (!isnan(sentence->least)) {
        const struct phrase least =
            (sentence->in_percent ? whole_text : figure_text)(sentence->least);
        const struct phrase most =
            (sentence->in_percent ? whole_text : figure_text)(sentence->most);
        APPEND(text, strcmp(least.text, most.text) != 0 ? " reads at %s to %s" : " reads at %s",
               least.text, most.text);
        APPEND(text, "%s", sentence->in_percent ? "% of its peak" : " GB/s");
    }
    APPEND(text, "%s", sentence->words);
    write_paragraph(page, "", "", *sentence->words != '\0' ? text : "");
}

/* A node without a peak is only some of the host's memory, unless it stands out from that. */
static bool needs_sentence(const struct machine *machine, const struct rows *rows,
                           const struct row *row) {
    const struct place memory = row->from.places.at[0];
    return memory.kind != PLACE_NUMA || !isnan(row->peak_percent) || !is_measured(row) ||
           !find_node(machine, memory.index)->has_cores || shortfall_of(rows, row) > 0 ||
           reading_of(rows, (struct place){PLACE_CPU, 0}) == NULL;
}

static void write_about(struct page page, const struct machine *machine, const struct rows *rows,
                        int kind, int count) {
    struct sentence shared = {.least = NAN};
    for (int i = 0; i < count; i++) {
        const struct row *row = reading_of(
            rows, (struct place){kind, kind == PLACE_NUMA ? machine->nodes[i].index : i});
        if (row == NULL || !needs_sentence(machine, rows, row)) {
            continue;
        }
        const struct sentence next = conclude(machine, rows, row);
        if (next.last == shared.last + 1 && strcmp(next.words, shared.words) == 0 &&
            next.in_percent == shared.in_percent) {
            shared.last = next.last;
            shared.least = fmin(shared.least, next.least);
            shared.most = fmax(shared.most, next.most);
        } else {
            write_sentence(page, &shared);
            shared = next;
        }
    }
    write_sentence(page, &shared);
}

/* A guest's only remark is that it is one. */
static void write_about_modules(struct page page, const struct dimms *dimms) {
    char text[sizeof dimms->remarks + 100];
    SET_TEXT(text, "%s", dimms->is_guest ? "" : dimms->remarks);
    if (dimms->channels > dimms->channels_used && !isnan(dimms->peak_gbps)) {
        APPEND(
            text,
            " With every channel filled, the peak at this speed would be %.4g GB/s and not %.4g.",
            dimms->peak_gbps * dimms->channels / dimms->channels_used, dimms->peak_gbps);
    }
    write_paragraph(page, "", "", text);
}

void write_conclusions(struct page page, const struct machine *machine, const struct rows *kept) {
    write_about(page, machine, kept, PLACE_CPU, 1);
    write_about(page, machine, kept, PLACE_NUMA, machine->node_count);
    write_about_modules(page, &machine->dimms);
    write_about(page, machine, kept, PLACE_GPU, machine->gpu_count);
    fputs(page.markdown ? "" : "\n", page.out);
}
