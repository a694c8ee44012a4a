/* One output of a run: a format joined to a destination. */
#pragma once

#include "report/destination.h"
#include "report/format.h"

#include <pthread.h>

struct channel {
    const struct format *format;
    struct writer writer;
    struct destination destination;
    struct error error; /* the first; nothing more is written after it */
    /* A signal's thread closes the channels while the run's thread may be stuck in one of them, on
     * a full pipe or on another process's lock. */
    pthread_mutex_t lock;
    bool closed;
};

/* Once the destination is open. All three leave their failure in channel->error. */
void channel_begin(struct channel *channel);
void channel_write(struct channel *channel, const struct rows *rows);
/* Writes `last_rows` first. Does nothing if the channel is still busy at the deadline. */
void channel_close(struct channel *channel, const struct rows *last_rows,
                   const struct ending *ending, const struct timespec *deadline);
