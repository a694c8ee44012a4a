/* Owns the buffers. Mapping and page-locking cost more than measuring, so a case takes over those
 * of the last one that are just as it would make them; the rest are freed before any is allocated.
 */
#ifndef POLYSTREAM_POOL_H
#define POLYSTREAM_POOL_H

#include "plan/case.h"

bool pool_provide(struct bench_case *bench, struct error *error);
void pool_empty(void);

#endif
