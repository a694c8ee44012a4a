/* Ranks through MPI. Its default error handler ends the whole job, so no call here can fail. */
#include "ranks/ranks.h"

#include <mpi.h>
#include <stdlib.h>

static MPI_Comm node;
static int rank, size;

static void barrier(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}

static void maximum(double *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

/* One rank at a time, so that rank 0 needs no room for all of them. */
static void gather(const void *data, size_t bytes, receiver *receive, void *context) {
    if (rank != 0) {
        MPI_Send(data, (int)bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        return;
    }
    receive(data, bytes, context);
    for (int sender = 1; sender < size; sender++) {
        MPI_Status status;
        int count = 0;
        MPI_Probe(sender, 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &count);
        void *theirs = malloc((size_t)count + 1);
        if (theirs == NULL) {
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        MPI_Recv(theirs, count, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive(theirs, count, context);
        free(theirs);
    }
}

static void scatter(const void *all, size_t bytes, void *mine) {
    MPI_Scatter(all, (int)bytes, MPI_BYTE, mine, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void share_locally(const void *data, size_t bytes, void *all) {
    MPI_Allgather(data, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, node);
}

/* Started by another MPI's launcher, every process would believe itself the only rank. */
static int launched_ranks(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value != NULL) {
            return (int)strtol(value, NULL, 10);
        }
    }
    return 1;
}

bool ranks_start(struct ranks *ranks, struct error *error) {
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    *ranks = (struct ranks){rank, size, 0, 1, barrier, maximum, gather, scatter, share_locally};
    MPI_Comm_rank(node, &ranks->local_rank);
    MPI_Comm_size(node, &ranks->local_count);
    return size > 1 || launched_ranks() <= 1 ||
           FAULT(error,
                 "the launcher started %d processes, but MPI joined none of them; use this "
                 "MPI's own launcher, or srun --mpi=...",
                 launched_ranks());
}

void ranks_finish(void) {
    MPI_Comm_free(&node);
    MPI_Finalize();
}
