#include "report/output.h"

#include "report/closing.h"
#include "report/destination.h"
#include "report/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum event { BEGIN, ROW, END_CASE, END };

static struct channel {
    const struct format *format;
    struct destination destination;
    struct error error;
    struct error refusal; /* of a row that the file had no room for */
} channels[MAX_OUTPUTS], screen;
static atomic_int channel_count;

/* The table beside files is an extra: losing it must not cost the results. It has a lock of its
 * own, so that files can be completed while it is stuck. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t screen_lock = PTHREAD_MUTEX_INITIALIZER;
static const struct run_facts *facts;
static const struct format *table; /* the one that this run uses */
static bool has_file, table_on_screen, progress_shown;
static const struct channel *echoed; /* a table in a file is shown too */
static struct rows held;

static void clear_progress(void) {
    if (progress_shown) {
        fputs("\r\033[K", stderr);
        progress_shown = false;
    }
}

void say(const char *text) {
    clear_progress();
    fprintf(stderr, "polystream: %s\n", text);
}

struct chunk {
    char *text;
    size_t bytes;
    long provisional_bytes; /* the last of them */
};

static bool render(const struct format *format, enum event event, const struct row *row,
                   const double *samples, const struct verdict *verdict, struct chunk *chunk) {
    FILE *out = open_memstream(&chunk->text, &chunk->bytes);
    if (out == NULL) {
        return false;
    }
    bool ok = true;
    if (event == BEGIN && format->begin != NULL) {
        format->begin(out, facts);
    } else if (event == ROW) {
        ok = format->row(out, row, samples);
    } else if (event == END_CASE && format->end_case != NULL) {
        ok = format->end_case(out);
    } else if (event == END && format->end != NULL) {
        format->end(out, verdict);
    }
    /* An end lets a file be read however the run ends: when one rank leaves, a launcher may kill
     * the others. */
    if (format->needs_end && event != END) {
        static const struct verdict killed = {.status = STATUS_SIGNAL + SIGKILL};
        const long before = ftell(out);
        format->end(out, &killed);
        chunk->provisional_bytes = ftell(out) - before;
    }
    return fclose(out) == 0 && ok;
}

static bool has_room_for(struct channel *channel, const struct row *row) {
    const struct column *lacking =
        channel->format->key_without_room != NULL ? channel->format->key_without_room(row) : NULL;
    return lacking == NULL ||
           FAULT(&channel->refusal,
                 "%s is from before the column %s, so rows that need it were not added",
                 channel->destination.path, lacking->name);
}

static bool takes(const struct channel *channel, enum event event) {
    /* The end of a full file fits where the provisional one stood. */
    return channel->error.cause == CAUSE_NONE ||
           (event == END && channel->format->needs_end && channel->destination.is_file);
}

static void deliver(struct channel *channel, enum event event, const struct chunk *chunk) {
    struct destination *destination = &channel->destination;
    const long provisional = destination->is_file ? chunk->provisional_bytes : 0;
    const size_t bytes = chunk->bytes - chunk->provisional_bytes + provisional;
    struct error later;
    const bool written = destination_write(
        destination, chunk->text, bytes, event == BEGIN ? channel->format->continue_file : NULL,
        channel->error.cause == CAUSE_NONE ? &channel->error : &later);
    destination->provisional_bytes = written ? provisional : 0;
    if (channel == echoed) {
        fwrite(chunk->text, 1, bytes, stdout);
        (void)fflush(stdout);
    }
}

/* A writer keeps state between rows, so it sees each event once, for all the outputs of its format.
 */
static void emit_to(struct channel *first, int count, enum event event, const struct row *row,
                    const double *samples, const struct verdict *verdict) {
    for (struct channel *leader = first; leader < first + count; leader++) {
        const struct channel *earlier = first;
        while (earlier->format != leader->format) {
            earlier++;
        }
        if (earlier != leader || (event == ROW && !has_room_for(leader, row))) {
            continue;
        }
        struct chunk chunk = {0};
        const bool rendered = render(leader->format, event, row, samples, verdict, &chunk);
        clear_progress();
        for (struct channel *channel = leader; channel < first + count; channel++) {
            if (channel->format == leader->format && takes(channel, event) &&
                (rendered || OUT_OF_MEMORY(&channel->error))) {
                deliver(channel, event, &chunk);
            }
        }
        free(chunk.text);
    }
}

/* False once no output takes the results any more. */
static bool emit(enum event event, const struct row *row, const double *samples) {
    bool any_sound = false;
    pthread_mutex_lock(&lock);
    emit_to(channels, channel_count, event, row, samples, NULL);
    for (const struct channel *channel = channels; channel < channels + channel_count; channel++) {
        any_sound |= channel->error.cause == CAUSE_NONE;
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&screen_lock);
    if (screen.format != NULL) {
        emit_to(&screen, 1, event, row, samples, NULL);
    }
    pthread_mutex_unlock(&screen_lock);
    return any_sound;
}

/* The OpenMP runtime calls exit when it cannot start a thread. */
static void close_unfinished(void) {
    static const struct verdict failed = {.status = STATUS_FAILED};
    (void)output_close(&failed);
}

/* Nothing is emptied until every file has opened, so a bad name costs no earlier results. */
static bool open_channels(const struct output_options *options, struct error *error) {
    int opened = 0;
    bool ok = true;
    for (; opened < options->count && ok; opened += ok) {
        const struct output *output = &options->at[opened];
        const enum opening opening = options->append && output->format == FORMAT_CSV ? OPEN_APPEND
                                     : options->force                                ? OPEN_OVER
                                                                                     : OPEN_NEW;
        ok = destination_open(&channels[opened].destination, output->path, opening,
                              output->format == FORMAT_PROMETHEUS, error);
    }
    for (struct channel *channel = channels; channel < channels + opened && ok; channel++) {
        ok = destination_start(&channel->destination, error);
    }
    emit_to(channels, ok ? opened : 0, BEGIN, NULL, NULL, NULL);
    for (const struct channel *channel = channels; channel < channels + opened && ok; channel++) {
        ok = channel->error.cause == CAUSE_NONE || FAULT(error, "%s", channel->error.text);
    }
    while (!ok && opened > 0) {
        destination_abandon(&channels[--opened].destination);
    }
    return ok;
}

bool output_open(const struct output_options *options, const struct run_facts *run,
                 struct error *error) {
    table = run->ranks > 1     ? &fleet_format
            : options->verbose ? &verbose_table_format
                               : &table_format;
    const struct format *const formats[] = {table, &csv_format, &json_format, &prometheus_format,
                                            table};
    facts = run;
    const struct channel *table_channel = NULL;
    for (int i = 0; i < options->count; i++) {
        channels[i].format = formats[options->at[i].format];
        table_channel = channels[i].format == table ? &channels[i] : table_channel;
    }
    if (!open_channels(options, error)) {
        return false;
    }
    bool all_files = true;
    for (const struct channel *channel = channels; channel < channels + options->count; channel++) {
        has_file |= channel->destination.path != NULL;
        all_files &= channel->destination.is_file;
    }
    if (all_files && table_channel != NULL) {
        echoed = table_channel;
        write_title(stdout, facts);
    } else if (all_files) {
        screen = (struct channel){.format = table, .destination.descriptor = STDOUT_FILENO};
        emit_to(&screen, 1, BEGIN, NULL, NULL, NULL);
    }
    table_on_screen =
        all_files || (table_channel != NULL && table_channel->destination.path == NULL);
    channel_count = options->count;
    (void)atexit(close_unfinished);
    return true;
}

bool output_has_file(void) {
    return has_file;
}

void show_progress(const struct bench_case *bench, int number, int total, double elapsed) {
    if (isatty(STDERR_FILENO)) {
        write_progress(stderr, bench, number, total, elapsed);
        progress_shown = true;
    }
}

bool output_row(const struct row *row, const double *samples) {
    if (row->status == ROW_FAILED && !table_on_screen && !is_total(row)) {
        char text[1200];
        SET_TEXT(text, "%s failed on %s: %s", row_description(row).text, machine_name(row),
                 row->notes);
        say(text);
    }
    return emit(ROW, row, samples);
}

bool output_end_case(void) {
    return emit(END_CASE, NULL, NULL);
}

void output_hold(const struct rows *rows) {
    pthread_mutex_lock(&lock);
    free(held.data);
    held = (struct rows){0};
    FOR_EACH_ROW(row, rows) {
        (void)rows_add(&held, row, samples_of(row));
    }
    pthread_mutex_unlock(&lock);
}

static const char *first_write_error(void) {
    for (const struct channel *channel = channels; channel < channels + channel_count; channel++) {
        if (channel->error.cause != CAUSE_NONE || channel->refusal.cause != CAUSE_NONE) {
            return channel->error.cause != CAUSE_NONE ? channel->error.text : channel->refusal.text;
        }
    }
    return NULL;
}

/* The screen gets its own later, once it is known whether every file could be completed. */
static void save_closing_line(struct channel *channel, const struct verdict *verdict) {
    struct chunk chunk = {0};
    FILE *out = open_memstream(&chunk.text, &chunk.bytes);
    if (out != NULL) {
        write_closing_line(out, verdict, first_write_error());
        if (fclose(out) == 0 && channel->error.cause == CAUSE_NONE) {
            (void)destination_write(&channel->destination, chunk.text, chunk.bytes, NULL,
                                    &channel->error);
        }
    }
    free(chunk.text);
}

static void finish_channels(struct channel *first, int count, const struct verdict *verdict) {
    FOR_EACH_ROW(row, &held) {
        emit_to(first, count, ROW, row, samples_of(row), NULL);
        const struct row *next = rows_next(&held, row);
        if (next == NULL || next->case_ != row->case_) {
            emit_to(first, count, END_CASE, NULL, NULL, NULL);
        }
    }
    /* The files that are still sound record that the run failed. */
    static struct verdict final;
    memcpy(&final, verdict, sizeof final);
    final.status = first_write_error() != NULL ? STATUS_FAILED : verdict->status;
    emit_to(first, count, END, NULL, NULL, &final);
    for (struct channel *channel = first; channel < first + count; channel++) {
        if (channel->format == table && channel->destination.is_file) {
            save_closing_line(channel, verdict);
        }
        const bool sound = channel->error.cause == CAUSE_NONE;
        (void)destination_close(&channel->destination, sound,
                                sound ? &channel->error : &(struct error){0});
    }
}

void output_refusal(const struct output_options *options, int status) {
    static struct verdict refused;
    refused.status = status;
    struct output_options metrics = {.force = options->force};
    for (const struct output *output = options->at; output < options->at + options->count;
         output++) {
        if (output->format == FORMAT_PROMETHEUS && output->path != NULL) {
            channels[metrics.count] = (struct channel){.format = &prometheus_format};
            metrics.at[metrics.count++] = *output;
        }
    }
    if (open_channels(&metrics, &(struct error){0})) {
        finish_channels(channels, metrics.count, &refused);
    }
}

int output_close(const struct verdict *verdict) {
    const struct complaints *complaints = &verdict->complaints;
    for (int i = 0; i < MIN(complaints->count, MOST_COMPLAINTS); i++) {
        char more[32];
        SET_TEXT(more, "and %d more", complaints->count - i);
        const bool last_of_many = i + 1 == MOST_COMPLAINTS && complaints->count > MOST_COMPLAINTS;
        say(last_of_many ? more : complaints->text[i]);
    }
    /* A writer that is stuck on a full pipe or on another process's lock must not keep us here. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += deadline.tv_nsec >= 700000000;
    deadline.tv_nsec = (deadline.tv_nsec + 300000000) % 1000000000;
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) {
        return verdict->status;
    }
    finish_channels(channels, channel_count, verdict);
    const char *write_error = first_write_error();
    const bool screen_free = pthread_mutex_timedlock(&screen_lock, &deadline) == 0;
    if (screen_free && screen.format != NULL) {
        finish_channels(&screen, 1, verdict);
        screen.format = NULL;
    }
    clear_progress();
    if (write_error != NULL && (has_file || !channels[0].destination.reader_left)) {
        say(write_error);
    }
    /* Without a file, it is the screen that could not be written. */
    const bool under_table = table_on_screen && (write_error == NULL || has_file);
    if (channel_count > 0 && screen_free &&
        (under_table || needs_closing_line(verdict, write_error))) {
        write_closing_line(table_on_screen ? stdout : stderr, verdict, write_error);
    }
    channel_count = 0;
    if (screen_free) {
        pthread_mutex_unlock(&screen_lock);
    }
    pthread_mutex_unlock(&lock);
    return write_error != NULL ? STATUS_FAILED : verdict->status;
}
