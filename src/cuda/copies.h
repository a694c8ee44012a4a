/* The passes of a memcpy, and the proof that each of them ran.
 *
 * Every pass copies the same bytes, so one that was dropped would leave no trace. Each therefore
 * lands a little lower than the one before, and the last on z itself. No later pass overwrites the
 * last element of an earlier one, which stays behind as that pass's witness. */
#pragma once

#include "job/job.h"

enum { MAX_COPY_PASSES = 256 };

struct copy {
    void *to;
    const void *from;
    size_t bytes;
};

struct copy copy_of_pass(const struct sample *sample, int segment, uint32_t pass);

/* Before and after a sample, outside its timing. */
bool clear_witnesses(const struct sample *sample, struct error *error);
bool check_witnesses(const struct sample *sample, struct error *error);
