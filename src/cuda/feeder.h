/* A host thread that feeds a GPU. It is made before the clock starts, since starting a thread and
 * giving it a CUDA context take as long as many launches. */
#pragma once

#include "job/job.h"

#include <pthread.h>
#include <semaphore.h>

struct feeder {
    /* Set by its owner: */
    bool (*work)(void *argument, struct error *error);
    void *argument;

    int device;
    pthread_t thread;
    sem_t go, done;
    bool exists, busy;
    struct error error;
};

/* Does nothing if the thread exists. It runs on the allowed cores of `node`, unless that is NO_NODE
 * or has none. */
bool feeder_create(struct feeder *feeder, const struct job *job, int node, struct error *error);
void feeder_destroy(struct feeder *feeder);

/* Has it run `work` once. */
void feeder_start(struct feeder *feeder);
/* Returns what `work` did; true at once if it was not started. */
bool feeder_wait(struct feeder *feeder, struct error *error);

/* The NUMA node of the pageable memory that a segment of the job copies, or NO_NODE. */
int pageable_node(const struct job *job, int segment);
