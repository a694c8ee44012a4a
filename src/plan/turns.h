/* Which cases take their samples in turns. A host's speed wanders over seconds, so cases that are
 * sampled one after another meet different speeds, and each looks steadier than it is. Cases that
 * take turns are all open at once, which is affordable only if they use the same arrays. */
#pragma once

#include "plan/case.h"

/* False for a case that does not depend on the host, or that must have its arrays to itself. */
bool takes_turns(const struct bench_case *bench);

/* `widest` stands for the cases so far, and has the most and the largest of their arrays. Makes it
 * stand for `next` too, or returns false and leaves it as it is. */
bool join_turns(const struct platform *platform, struct bench_case *widest,
                const struct bench_case *next);
/* Makes one of those cases ask for the buffers that suit them all. */
void share_buffers(struct bench_case *bench, const struct bench_case *widest);

/* Jobs point to each other, so an assignment would not do. */
void copy_case(struct bench_case *to, const struct bench_case *from);
