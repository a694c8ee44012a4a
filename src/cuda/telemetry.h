#ifndef POLYSTREAM_TELEMETRY_H
#define POLYSTREAM_TELEMETRY_H

#include "stream.h"

/* Call it while the job runs: an idle GPU lowers its clocks and narrows its link. */
void read_telemetry(const struct job *job, struct telemetry *telemetry);

#endif
