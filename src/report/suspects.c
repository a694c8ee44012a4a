#include "report/suspects.h"

#include "base/array.h"
#include "report/layout.h"
#include "report/wrap.h"

#include <math.h>

enum { MOST_NAMED = 5 };

/* Well below the others: by this share of their median, and by this many robust deviations. */
static const double least_shortfall = 0.08;
static const double least_deviations = 3;

/* The gravest first. */
enum charge { CHARGE_FAILED, CHARGE_UNDER_FLOOR, CHARGE_BELOW_OTHERS };

struct suspect {
    char name[160], work[64], notes[200];
    enum charge charge;
    double shortfall; /* the worst */
    int first_case;
    bool in_other_cases;
};

static struct suspect *suspects;
static int suspect_count;
static bool any_compared;

static struct suspect suspect_from(const struct row *row) {
    struct suspect suspect = {.first_case = (int)row->case_};
    SET_TEXT(suspect.name, "%s %s (rank %.0f%s%s)", machine_name(row), row->on, row->rank,
             row->pci_address[0] != '\0' ? ", " : "", row->pci_address);
    SET_TEXT(suspect.work, "%s", row->kernel);
    if (row->from[0] != '\0' && strcmp(row->from, row->on) != 0) {
        APPEND(suspect.work, " from %s", row->from);
    }
    if (row->to[0] != '\0' && strcmp(row->to, row->on) != 0) {
        APPEND(suspect.work, " to %s", row->to);
    }
    SET_TEXT(suspect.notes, "%s", row->notes);
    return suspect;
}

bool lineup_add(struct lineup *lineup, const struct row *row) {
    if (!MAKE_ROOM(lineup->members, lineup->figures.count)) {
        return false;
    }
    lineup->members[lineup->figures.count] = suspect_from(row);
    return series_add(&lineup->figures, headline_figure(row));
}

void lineup_free(struct lineup *lineup) {
    series_free(&lineup->figures);
    free(lineup->members);
    lineup->members = NULL;
}

static int by_gravity(const void *left, const void *right) {
    const struct suspect *one = left;
    const struct suspect *other = right;
    return one->charge != other->charge
               ? (int)one->charge - (int)other->charge
               : (one->shortfall < other->shortfall) - (one->shortfall > other->shortfall);
}

static bool accuse(struct suspect suspect, enum charge charge, double shortfall) {
    suspect.charge = charge;
    suspect.shortfall = shortfall;
    for (struct suspect *known = suspects; known < suspects + suspect_count; known++) {
        if (strcmp(known->name, suspect.name) == 0) {
            const bool several = known->in_other_cases || known->first_case != suspect.first_case;
            *known = by_gravity(&suspect, known) < 0 ? suspect : *known;
            known->in_other_cases = several;
            return true;
        }
    }
    if (!MAKE_ROOM(suspects, suspect_count)) {
        return false;
    }
    suspects[suspect_count++] = suspect;
    return true;
}

bool accuse_row(const struct row *row) {
    return row->verdict == ROW_FAILED ? accuse(suspect_from(row), CHARGE_FAILED, 1)
                                      : accuse(suspect_from(row), CHARGE_UNDER_FLOOR,
                                               1 - judged_gbps(row) / row->floor_gbps);
}

bool accuse_laggards(const struct lineup *lineup) {
    const struct series *figures = &lineup->figures;
    const struct summary summary = summarise(figures->values, figures->count);
    /* Of two, either may be the odd one; the faster is the standard. */
    const bool few = figures->count < 3;
    const double best = lineup->less_is_better ? summary.least : summary.most;
    const double standard = few ? best : summary.median;
    struct series deviations = {0};
    bool ok = true;
    for (int i = 0; i < figures->count && ok; i++) {
        ok = series_add(&deviations, fabs(figures->values[i] / standard - 1));
    }
    const double deviation =
        few ? 0 : 1.4826 * summarise(deviations.values, deviations.count).median;
    series_free(&deviations);
    any_compared |= figures->count > 1;
    for (int i = 0; i < figures->count && ok; i++) {
        const double share = figures->values[i] / standard;
        const double shortfall = 1 - (lineup->less_is_better ? 1 / share : share);
        if (shortfall > fmax(least_shortfall, least_deviations * deviation)) {
            ok = accuse(lineup->members[i], CHARGE_BELOW_OTHERS, shortfall);
        }
    }
    return ok;
}

static void write_suspect(FILE *out, const struct suspect *suspect) {
    char text[512];
    SET_TEXT(text, "%s: ", suspect->name);
    if (suspect->charge == CHARGE_BELOW_OTHERS) {
        APPEND(text, "%.0f%% below its model in ", 100 * suspect->shortfall);
    }
    APPEND(text, "%s%s", suspect->work, suspect->in_other_cases ? " and others" : "");
    JOIN(text, suspect->notes[0] != '\0' ? "; " : "", "%s", suspect->notes);
    const char *lead = suspect->charge == CHARGE_FAILED ? "FAILED " : "SLOW ";
    write_wrapped(out, lead, (int)strlen(lead), text);
}

void write_suspects(FILE *out) {
    if (suspect_count > 0) {
        qsort(suspects, suspect_count, sizeof *suspects, by_gravity);
    } else {
        fputs(any_compared ? "No host or GPU is well below the others of its model.\n"
                           : "Nothing was compared: no two like jobs had a processor each.\n",
              out);
    }
    for (int i = 0; i < MIN(suspect_count, MOST_NAMED); i++) {
        write_suspect(out, &suspects[i]);
    }
    if (suspect_count > MOST_NAMED) {
        fprintf(out, "and %d more; polystream-report outliers lists them all\n",
                suspect_count - MOST_NAMED);
    }
    free(suspects);
    suspects = NULL;
    suspect_count = 0;
    any_compared = false;
}
