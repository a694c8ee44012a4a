/* Takes a plan's cases through measuring, judging and writing. All ranks take each step. */
#pragma once

#include "run/resume.h"

/* run.c. Returns the exit status. `earlier` is NULL without --resume. */
int run_plan(struct judge *judge, struct earlier_run *earlier);
