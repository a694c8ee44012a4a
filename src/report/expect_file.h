#ifndef POLYSTREAM_EXPECT_FILE_H
#define POLYSTREAM_EXPECT_FILE_H

#include "judge/floors.h"

/* Makes each measured row of a result file an expectation. */
bool read_expectations(const char *path, struct floors *floors, struct error *error);

#endif
