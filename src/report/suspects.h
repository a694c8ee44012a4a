/* The hosts and GPUs that a many-rank run names at its end. */
#ifndef POLYSTREAM_SUSPECTS_H
#define POLYSTREAM_SUSPECTS_H

#include "report/format.h"

/* The gravest first. */
enum charge { CHARGE_FAILED, CHARGE_UNDER_FLOOR, CHARGE_BELOW_OTHERS };

struct suspect {
    char name[160], kernel[16], notes[200];
    enum charge charge;
    double shortfall; /* the worst */
    int cases, last_case;
};

struct suspect suspect_from(const struct row *row);
/* False if there is no memory. */
bool accuse(const struct suspect *suspect, enum charge charge, double shortfall);
void write_suspects(FILE *out);

#endif
