/* Holds rows from standard input against others of their model, and prints "NODE PLACE slow" or
 * "NODE PLACE split" for each that is behind. A line is a row: every column in order, each ended by
 * a tab. Each processor is taken to be a rank of its own. */
#include "judge/ledger.h"
#include "results/saved.h"
#include "results/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 4096 };

int main(void) {
    static char names[MOST_ROWS][160];
    static const struct standards none;
    struct ledger ledger;
    open_ledger(&ledger, &none, MOST_ROWS, false);
    char line[4096];
    for (int count = 0; count < MOST_ROWS && fgets(line, sizeof line, stdin) != NULL;) {
        struct row row;
        row_clear(&row);
        char *rest = line;
        FOR_EACH_COLUMN(column) {
            if (rest == NULL || !parse_cell(&row, column, strsep(&rest, "\t"))) {
                fprintf(stderr, "a row has no valid %s\n", column->name);
                exit(1);
            }
        }
        SET_TEXT(names[count], "%s %s", machine_name(&row), row_places_text(&row.on).text);
        int rank = 0;
        while (strcmp(names[rank], names[count]) != 0) {
            rank++;
        }
        count += rank == count;
        row.rank = row.context.machine = rank;
        add_to_ledger(&ledger, &row);
    }
    compare_evidence(&ledger, true);
    for (const struct observation *at = ledger.evidence;
         at < ledger.evidence + ledger.evidence_count; at++) {
        if (at->trouble == BEHIND) {
            printf("%s %s\n", names[at->rank],
                   (at->findings & FOUND(SPLIT)) != 0 ? "split" : "slow");
        }
    }
    free_ledger(&ledger);
    return 0;
}
