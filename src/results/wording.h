/* Values, cases and rows in words. */
#ifndef POLYSTREAM_WORDING_H
#define POLYSTREAM_WORDING_H

#include "plan/case.h"
#include "results/row.h"

/* As its column shows it: empty where the option does not apply. */
struct phrase asked_text(const struct job *job, enum axis axis);
struct phrase value_text(enum axis axis, const struct value *value);
/* What sets this case apart from its neighbours, places and kernel aside: "float, 16 KiB". */
struct phrase varied_text(const struct bench_case *bench, const struct job *job);
/* The jobs' common place on one side or, where they differ, the place as it was asked for. */
struct phrase case_places_text(const struct bench_case *bench, int side);
/* "triad on gpu0 (device)". */
struct phrase row_description(const struct row *row);

#endif
