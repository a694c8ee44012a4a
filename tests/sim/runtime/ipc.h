/* Memory and events that processes share through handles. */
#pragma once

#include "allocations.h"
#include "queue.h"

/* Each does nothing for what has no handle. */
void ipc_release_memory(struct allocation *allocation);
void ipc_release_event(struct CUevent_st *event);
void ipc_check_event(const struct CUevent_st *event);

/* A process that leaves takes its exports with it. Memory that another still maps is no leak, since
 * a broken context cannot close its imports; one that uses it later has broken a rule. */
void ipc_leave(void);

static inline bool is_imported(const struct allocation *allocation) {
    return allocation != NULL && allocation->importer != NO_GPU;
}
