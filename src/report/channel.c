#include "report/channel.h"

#include <signal.h>
#include <stdlib.h>

struct chunk {
    char *text;
    size_t bytes;
    long provisional_bytes; /* the last of them */
};

/* The beginning, unless `rows` or `ending` is given. */
static bool render(struct channel *channel, const struct rows *rows, const struct ending *ending,
                   struct chunk *chunk, struct error *error) {
    const struct format *format = channel->format;
    struct writer *writer = &channel->writer;
    if (writer->state == NULL ||
        (writer->out = open_memstream(&chunk->text, &chunk->bytes)) == NULL) {
        return OUT_OF_MEMORY(error);
    }
    const bool ok = rows != NULL     ? format->write_rows(writer, rows)
                    : ending != NULL ? format->end == NULL || format->end(writer, ending)
                                     : format->begin == NULL || format->begin(writer);
    /* An end lets a file be read however the run ends: when one rank leaves, a launcher may kill
     * the others. */
    if (format->needs_end && ending == NULL) {
        const long before = ftell(writer->out);
        (void)format->end(writer, &(struct ending){.status = STATUS_SIGNAL + SIGKILL});
        chunk->provisional_bytes = ftell(writer->out) - before;
    }
    return (fclose(writer->out) == 0 && ok) || OUT_OF_MEMORY(error);
}

static void deliver(struct channel *channel, const struct rows *rows, const struct ending *ending,
                    struct error *error) {
    struct chunk chunk = {0};
    if (render(channel, rows, ending, &chunk, error)) {
        (void)destination_write(&channel->destination, chunk.text, chunk.bytes,
                                chunk.provisional_bytes, error);
    }
    free(chunk.text);
}

void channel_begin(struct channel *channel) {
    struct error *error = &channel->error;
    pthread_mutex_init(&channel->lock, NULL);
    channel->writer.state = calloc(1, channel->format->state_bytes);
    if (channel->destination.opening != OPEN_APPEND) {
        deliver(channel, NULL, NULL, error);
        return;
    }
    struct chunk header = {0};
    char start[4096] = "";
    if (render(channel, NULL, NULL, &header, error)) {
        (void)destination_write_header(&channel->destination, header.text, header.bytes, start,
                                       sizeof start - 1, error);
    }
    if (error->cause == CAUSE_NONE && *start != '\0' && !csv_continue(&channel->writer, start)) {
        set_error(error, CAUSE_FAULT,
                  "cannot append to %s: its first line is not a header that this release or an "
                  "older one wrote, so it has other columns or another program saved it",
                  channel->destination.path);
    }
    free(header.text);
}

void channel_write(struct channel *channel, const struct rows *rows) {
    pthread_mutex_lock(&channel->lock);
    if (!channel->closed && channel->error.cause == CAUSE_NONE) {
        deliver(channel, rows, NULL, &channel->error);
    }
    pthread_mutex_unlock(&channel->lock);
}

void channel_close(struct channel *channel, const struct rows *last_rows,
                   const struct ending *ending, const struct timespec *deadline) {
    if (pthread_mutex_timedlock(&channel->lock, deadline) != 0) {
        return;
    }
    if (channel->error.cause == CAUSE_NONE && last_rows->bytes > 0) {
        deliver(channel, last_rows, NULL, &channel->error);
    }
    struct error later;
    struct error *error = channel->error.cause == CAUSE_NONE ? &channel->error : &later;
    /* The end of a full file fits where the provisional one stood. */
    if (error != &later || (channel->format->needs_end && channel->destination.is_file)) {
        deliver(channel, NULL, ending, error);
    }
    const bool sound = channel->error.cause == CAUSE_NONE;
    (void)destination_close(&channel->destination, sound, sound ? &channel->error : &later);
    channel->closed = true;
    pthread_mutex_unlock(&channel->lock);
}
