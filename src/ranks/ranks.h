/* How a process waits for and agrees with the others of its run. Every rank makes the same calls.
 * The Makefile links single.c or mpi.c. */
#pragma once

#include "stream.h"

typedef void receiver(const void *data, size_t bytes, void *context);

struct ranks {
    int rank, count;
    int local_rank, local_count; /* among those that share this machine */
    void (*barrier)(void);
    /* Each value becomes its maximum over all ranks. */
    void (*maximum)(double *values, int count);
    /* On rank 0, `receive` gets every rank's data, in order of rank. */
    void (*gather)(const void *data, size_t bytes, receiver *receive, void *context);
    /* Each rank gets its own `bytes` of what rank 0 has in `all`. */
    void (*scatter)(const void *all, size_t bytes, void *mine);
    /* `all` gets the data of each rank on this machine, in order of local_rank. */
    void (*share_locally)(const void *data, size_t bytes, void *all);
};

/* Each member of a struct of doubles becomes its maximum over all ranks. */
#define AGREE(ranks, members) \
    (ranks)->maximum((double *)&(members), (int)(sizeof(members) / sizeof(double)))

static inline double most_on_any_rank(const struct ranks *ranks, double value) {
    ranks->maximum(&value, 1);
    return value;
}

bool ranks_start(struct ranks *ranks, struct error *error);
void ranks_finish(void);

/* Names this machine, and divides its cores and GPUs among the ranks on it. */
bool share_machine(struct machine *machine, const struct ranks *ranks, struct error *error);
/* Lets the ranks of a machine work in each other's device memory. `named` says for each GPU whether
 * the request names it. */
bool meet_lenders(struct platform *platform, struct ranks *ranks, const bool *named,
                  struct error *error);

/* questions.c. From `start_answering` on, every collective call first answers the questions of this
 * machine's other ranks until none has any. So a rank may ask at any time, whatever the other is
 * doing or has failed to do. An answerer turns the message into its answer. */
enum { MESSAGE_BYTES = 1024 };
typedef void answerer(void *message);
void start_answering(struct ranks *ranks, answerer *answer);
void ask_rank(int local_rank, void *message, size_t bytes);
/* A collective call that does nothing else. */
void answer_ranks(void);
