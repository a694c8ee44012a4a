/* Which jobs the peak of the host's memory applies to. */
#include "cpu/team.h"
#include "job/job.h"

#include <math.h>

static bool arrays_are_local(const struct job *job, int first_node, int last_node) {
    FOR_EACH_BUFFER(job, array, segment) {
        const struct place place = place_of(job, side_of(array), segment);
        const bool local = place.kind == PLACE_NUMA
                               ? first_node == place.index && last_node == place.index
                               : place.kind == PLACE_CPU && !job->machine->user_memory_policy;
        if (!local) {
            return false;
        }
    }
    return true;
}

/* `team` is in the order of its nodes. */
double team_peak_gbps(const struct job *job, const struct hardware_thread *const *team, int count) {
    const bool wanders = job->asked[AXIS_BIND] == BIND_NONE && job->machine->node_count > 1;
    return !wanders && !job->processor.oversubscribed &&
                   arrays_are_local(job, team[0]->node, team[count - 1]->node)
               ? peak_beside(job->machine, team, count)
               : NAN;
}
