#include "report/suspects.h"

#include "base/array.h"
#include "report/layout.h"
#include "report/wrap.h"

enum { MOST_NAMED = 6 };

static struct suspect *suspects;
static int suspect_count;

struct suspect suspect_from(const struct row *row) {
    struct suspect suspect = {.last_case = (int)row->case_};
    SET_TEXT(suspect.name, "%s %s (rank %.0f%s%s)", machine_name(row), row->on, row->rank,
             row->pci_address[0] != '\0' ? ", " : "", row->pci_address);
    SET_TEXT(suspect.kernel, "%s", row->kernel);
    SET_TEXT(suspect.notes, "%s", row->notes);
    return suspect;
}

static int by_gravity(const void *left, const void *right) {
    const struct suspect *one = left;
    const struct suspect *other = right;
    return one->charge != other->charge
               ? (int)one->charge - (int)other->charge
               : (one->shortfall < other->shortfall) - (one->shortfall > other->shortfall);
}

bool accuse(const struct suspect *suspect, enum charge charge, double shortfall) {
    struct suspect charged = *suspect;
    charged.charge = charge;
    charged.shortfall = shortfall;
    charged.cases = 1;
    for (int i = 0; i < suspect_count; i++) {
        struct suspect *known = &suspects[i];
        if (strcmp(known->name, suspect->name) == 0) {
            charged.cases = known->cases += known->last_case != suspect->last_case;
            known->last_case = suspect->last_case;
            *known = by_gravity(&charged, known) < 0 ? charged : *known;
            return true;
        }
    }
    if (!MAKE_ROOM(suspects, suspect_count)) {
        return false;
    }
    suspects[suspect_count++] = charged;
    return true;
}

void write_suspects(FILE *out) {
    if (suspect_count == 0) {
        fputs("No host or GPU is well below the others of its model.\n", out);
        return;
    }
    qsort(suspects, suspect_count, sizeof *suspects, by_gravity);
    for (const struct suspect *suspect = suspects;
         suspect < suspects + MIN(suspect_count, MOST_NAMED); suspect++) {
        char text[512];
        SET_TEXT(text, "%s: ", suspect->name);
        if (suspect->charge == CHARGE_BELOW_OTHERS) {
            APPEND(text, "%.0f%% below its model ", 100 * suspect->shortfall);
        }
        APPEND(text, "in %s", suspect->kernel);
        if (suspect->cases > 1) {
            APPEND(text, " and %d more", suspect->cases - 1);
        }
        JOIN(text, suspect->notes[0] != '\0' ? "; " : "", "%s", suspect->notes);
        const char *lead = suspect->charge == CHARGE_FAILED ? "FAILED " : "SLOW ";
        write_wrapped(out, lead, (int)strlen(lead), text);
    }
    if (suspect_count > MOST_NAMED) {
        fprintf(out, "and %d more; polystream-report outliers lists them all\n",
                suspect_count - MOST_NAMED);
    }
    free(suspects);
}
