/* The table of a many-rank run: a line per case and model, however many ranks there are. */
#include "base/array.h"
#include "core/statistics.h"
#include "report/layout.h"
#include "report/suspects.h"
#include "report/wrap.h"

#include <math.h>

/* Well below the others: by this share of their median, and by this many robust deviations. */
static const double least_shortfall = 0.08;
static const double least_deviations = 3;

/* The jobs of one case that should run alike. */
struct peers {
    char model[256];
    struct row first;
    struct series figures;
    struct suspect *members; /* by the same index */
};

static struct peers *groups;
static int group_count;
static int skipped;
static char skip_reason[sizeof(struct error)];
static double total_gbps = NAN;
static char shown_heading[512];
static struct footnotes footnotes;

static struct peers *peers_of(const struct row *row) {
    char model[sizeof groups->model];
    SET_TEXT(model, "%s/%.0f/%d/%.3s/%.3s", row->device, row->threads,
             strstr(row->notes, "oversubscribed") != NULL, row->from, row->to);
    for (int i = 0; i < group_count; i++) {
        if (strcmp(groups[i].model, model) == 0) {
            return &groups[i];
        }
    }
    if (!MAKE_ROOM(groups, group_count)) {
        return NULL;
    }
    struct peers *added = &groups[group_count++];
    *added = (struct peers){.first = *row};
    SET_TEXT(added->model, "%s", model);
    return added;
}

static bool hold_row(FILE *out, const struct row *row, const double *samples) {
    (void)out;
    (void)samples;
    if (is_total(row)) {
        total_gbps = isnan(row->rank) && !is_latency(row) ? row->gbps : total_gbps;
        return true;
    }
    if (row->verdict == ROW_SKIPPED) {
        if (skipped++ == 0) {
            SET_TEXT(skip_reason, "%s, rank %.0f of %s: %s", row->kernel, row->rank,
                     machine_name(row), row->notes);
        }
        return true;
    }
    if (row->verdict != ROW_OK) {
        const struct suspect suspect = suspect_from(row);
        if (!accuse(&suspect, row->verdict == ROW_FAILED ? CHARGE_FAILED : CHARGE_UNDER_FLOOR,
                    1 - judged_gbps(row) / row->floor_gbps)) {
            return false;
        }
    }
    if (!is_measured(row)) {
        return true;
    }
    struct peers *peers = peers_of(row);
    if (peers == NULL || !MAKE_ROOM(peers->members, peers->figures.count)) {
        return false;
    }
    peers->members[peers->figures.count] = suspect_from(row);
    return series_add(&peers->figures, headline_figure(row));
}

static bool accuse_slow_members(const struct peers *peers, struct summary summary) {
    const bool latency = is_latency(&peers->first);
    /* Of two, either may be the odd one; the faster is the standard. */
    const bool few = peers->figures.count < 3;
    const double standard = !few ? summary.median : latency ? summary.least : summary.most;
    struct series deviations = {0};
    bool ok = true;
    for (int i = 0; i < peers->figures.count && ok; i++) {
        ok = series_add(&deviations, fabs(peers->figures.values[i] / standard - 1));
    }
    const double deviation =
        few ? 0 : 1.4826 * summarise(deviations.values, deviations.count).median;
    series_free(&deviations);
    for (int i = 0; i < peers->figures.count && ok; i++) {
        const double figure = peers->figures.values[i];
        const double shortfall = 1 - (latency ? standard / figure : figure / standard);
        if (shortfall > fmax(least_shortfall, least_deviations * deviation)) {
            ok = accuse(&peers->members[i], CHARGE_BELOW_OTHERS, shortfall);
        }
    }
    return ok;
}

static void write_heading(FILE *out, const struct row *row) {
    char heading[sizeof shown_heading];
    SET_TEXT(heading, "%s: %s memory", row->device, row->backend);
    if (strcmp(row->places[SIDE_FROM], row->on) != 0 ||
        strcmp(row->places[SIDE_TO], row->on) != 0) {
        APPEND(heading, " from %s to %s", row->places[SIDE_FROM], row->places[SIDE_TO]);
    }
    JOIN(heading, ", ", "%s", constants_text(row).text);
    if (strcmp(heading, shown_heading) != 0) {
        SET_TEXT(shown_heading, "%s", heading);
        write_footnotes(out, &footnotes);
        write_wrapped(out, "", 0, heading);
        fprintf(out, "%-8s%-23s%6s%9s%9s%9s%10s\n", "kernel", is_latency(row) ? "(ns)" : "(GB/s)",
                "jobs", "min", "median", "max", "total");
    }
}

static void write_line(FILE *out, const struct peers *peers, struct summary summary) {
    const struct row *row = &peers->first;
    char detail[256] = "";
    char flags[64] = "";
    if (peers > groups) {
        SET_TEXT(detail, "%s",
                 strcmp(row->device, groups->first.device) != 0 ? row->device : row->on);
    } else if (strcmp(row->joined, row->on) != 0) {
        SET_TEXT(detail, "joined");
    }
    JOIN(detail, row->varied[0] != '\0' ? ", " : "", "%s", row->varied);
    static const char *const shared_flags[] = {"in-cache", "oversubscribed", "staged"};
    for (int i = 0; i < COUNT_OF(shared_flags); i++) {
        if (strstr(row->notes, shared_flags[i]) != NULL) {
            JOIN(flags, "; ", "%s", shared_flags[i]);
        }
    }
    const struct phrase marks = mark_notes(out, &footnotes, flags);
    fprintf(out, "%-8s%-23.23s%6d%9s%9s%9s%10s", row->kernel, detail, peers->figures.count,
            figure_text(summary.least).text, figure_text(summary.median).text,
            figure_text(summary.most).text, peers == groups ? figure_text(total_gbps).text : "");
    fprintf(out, marks.text[0] != '\0' ? " [%.3s]\n" : "%s\n", marks.text);
}

static bool end_case(FILE *out) {
    bool ok = true;
    for (int i = 0; i < group_count; i++) {
        struct peers *peers = &groups[i];
        const struct summary summary = summarise(peers->figures.values, peers->figures.count);
        if (i == 0) {
            write_heading(out, &peers->first);
        }
        write_line(out, peers, summary);
        ok &= accuse_slow_members(peers, summary);
        series_free(&peers->figures);
        free(peers->members);
    }
    free(groups);
    groups = NULL;
    group_count = 0;
    total_gbps = NAN;
    return ok;
}

static void end(FILE *out, int status) {
    (void)status;
    write_footnotes(out, &footnotes);
    if (skipped > 0) {
        char text[sizeof skip_reason + 64];
        SET_TEXT(text, "Skipped %s, the first being %s", count_text(skipped, "job").text,
                 skip_reason);
        write_wrapped(out, "", 0, text);
    }
    write_suspects(out);
}

const struct format fleet_format = {write_title, hold_row, end_case, end};
