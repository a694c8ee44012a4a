#ifndef POLYSTREAM_PRESETS_H
#define POLYSTREAM_PRESETS_H

#include "plan/request.h"

struct preset {
    const char *purpose;
    const char *sets[MAX_SETS + 1]; /* command lines, ending in NULL */
};

/* By the same index; the names end in NULL. */
extern const char *const preset_names[];
extern const struct preset presets[];

#endif
