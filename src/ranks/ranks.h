/* How the core waits for and agrees with other processes. Every rank makes the same calls. */
#ifndef POLYSTREAM_RANKS_H
#define POLYSTREAM_RANKS_H

#include <stddef.h>

typedef void receiver(const void *data, size_t bytes, void *context);

struct ranks {
    int rank, count;
    int local_rank, local_count; /* among those that share this machine */
    void (*barrier)(void);
    /* Each value becomes its maximum over all ranks. */
    void (*maximum)(double *values, int count);
    /* On rank 0, `receive` gets every rank's data, in order of rank. */
    void (*gather)(const void *data, size_t bytes, receiver *receive, void *context);
    /* `all` gets the data of each rank on this machine, in order of local_rank. */
    void (*share_locally)(const void *data, size_t bytes, void *all);
};

#endif
