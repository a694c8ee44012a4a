#include "report/output.h"

#include "report/destination.h"
#include "report/layout.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const char *const format_names[] = {"table", "csv", "json", "prometheus", NULL};
static const char *const extensions[] = {".txt", ".csv", ".json", ".prom"};

enum event { BEGIN, ROW, END_CASE, END };

static struct channel {
    const struct format *format;
    struct destination destination;
    bool is_extra; /* the table beside a file: losing it must not cost the results */
    bool echoes;   /* a table in a file is shown too */
    struct error error;
} channels[2];
static atomic_int channel_count;

/* The extra table has a lock of its own, so that a file can be completed while it is stuck. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t extra_lock = PTHREAD_MUTEX_INITIALIZER;
static const struct run_facts *facts;
static bool table_on_screen, progress_shown;
static struct error refusal; /* of the first row that a file had no room for */

bool settle_format(struct output_options *options, struct error *error) {
    if (options->path != NULL && strcmp(options->path, "-") == 0) {
        options->path = NULL;
    }
    const char *extension = options->path != NULL ? strrchr(options->path, '.') : NULL;
    for (int i = 0; i < COUNT_OF(extensions) && options->format == AUTO && extension != NULL; i++) {
        options->format = strcasecmp(extension, extensions[i]) == 0 ? i : AUTO;
    }
    if (options->format == AUTO && options->path != NULL) {
        return INVALID(
            error,
            "--output '%.200s': expected a name ending in .csv, .json, .prom or .txt, or --format",
            options->path);
    }
    options->format = options->format == AUTO ? FORMAT_TABLE : options->format;
    if (options->append &&
        (options->path == NULL || options->format != FORMAT_CSV || options->force)) {
        return INVALID(error, "--append needs a CSV file as --output, and no --force");
    }
    return true;
}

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

static bool render(const struct format *format, FILE *out, enum event event, const struct row *row,
                   const double *samples, const struct verdict *verdict) {
    if (event == BEGIN && format->begin != NULL) {
        format->begin(out, facts);
    } else if (event == END && format->end != NULL) {
        format->end(out, verdict);
    }
    return event == ROW ? format->row(out, row, samples)
                        : event != END_CASE || format->end_case == NULL || format->end_case(out);
}

/* Lets a file be read however the run ends: when one rank leaves, a launcher may kill the others.
 * Returns the bytes added. */
static long add_provisional_end(const struct channel *channel, FILE *out) {
    static const struct verdict killed = {.status = STATUS_SIGNAL + SIGKILL};
    const long before = ftell(out);
    if (channel->format->needs_end && channel->destination.is_file) {
        channel->format->end(out, &killed);
    }
    return ftell(out) - before;
}

static void emit_to(struct channel *channel, enum event event, const struct row *row,
                    const double *samples, const struct verdict *verdict) {
    const struct column *lacking = event == ROW && channel->format->key_without_room != NULL
                                       ? channel->format->key_without_room(row)
                                       : NULL;
    if (lacking != NULL) {
        set_error(
            &refusal, CAUSE_FAULT,
            "%s is from before the column %s, so it cannot hold %s and was not given such rows",
            channel->destination.path, lacking->name, row_description(row).text);
        return;
    }
    char *chunk = NULL;
    size_t bytes = 0;
    FILE *out = channel->error.cause == CAUSE_NONE ? open_memstream(&chunk, &bytes) : NULL;
    const bool rendered = out != NULL && render(channel->format, out, event, row, samples, verdict);
    const long provisional = rendered && event != END ? add_provisional_end(channel, out) : 0;
    if (out != NULL && fclose(out) == 0 && rendered) {
        clear_progress();
        (void)destination_write(&channel->destination, chunk, bytes,
                                event == BEGIN ? channel->format->continue_file : NULL,
                                &channel->error);
        channel->destination.provisional_bytes = provisional;
        if (channel->echoes) {
            fwrite(chunk, 1, bytes, stdout);
            (void)fflush(stdout);
        }
    } else if (channel->error.cause == CAUSE_NONE) {
        (void)OUT_OF_MEMORY(&channel->error);
    }
    free(chunk);
}

/* False once the results themselves cannot be written. */
static bool emit(enum event event, const struct row *row, const double *samples) {
    pthread_mutex_lock(&lock);
    if (channel_count > 0) {
        emit_to(&channels[0], event, row, samples, NULL);
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&extra_lock);
    if (channel_count > 1) {
        emit_to(&channels[1], event, row, samples, NULL);
    }
    pthread_mutex_unlock(&extra_lock);
    return channels[0].error.cause == CAUSE_NONE;
}

/* The OpenMP runtime calls exit when it cannot start a thread. */
static void close_unfinished(void) {
    static const struct verdict failed = {.status = STATUS_FAILED};
    (void)output_close(&failed);
}

bool output_open(const struct output_options *options, const struct run_facts *run,
                 struct error *error) {
    const struct format *table = run->ranks > 1 ? &fleet_format : &table_format;
    const struct format *const formats[] = {table, &csv_format, &json_format, &prometheus_format};
    const enum opening opening = options->append  ? OPEN_APPEND
                                 : options->force ? OPEN_OVER
                                                  : OPEN_NEW;
    facts = run;
    channels[0].format = formats[options->format];
    if (!destination_open(&channels[0].destination, options->path, opening,
                          options->format == FORMAT_PROMETHEUS, error)) {
        return false;
    }
    channels[0].echoes = channels[0].destination.is_file && options->format == FORMAT_TABLE;
    emit_to(&channels[0], BEGIN, NULL, NULL, NULL);
    if (channels[0].error.cause != CAUSE_NONE) {
        *error = channels[0].error;
        return false;
    }
    const bool beside = channels[0].destination.is_file && options->format != FORMAT_TABLE;
    if (beside) {
        channels[1] = (struct channel){table, {.descriptor = STDOUT_FILENO}, .is_extra = true};
        emit_to(&channels[1], BEGIN, NULL, NULL, NULL);
    }
    table_on_screen = channels[0].destination.is_file ||
                      (options->path == NULL && options->format == FORMAT_TABLE);
    channel_count = 1 + beside;
    (void)atexit(close_unfinished);
    return true;
}

void show_progress(const struct bench_case *bench, int number, int total) {
    if (isatty(STDERR_FILENO)) {
        char line[80];
        SET_TEXT(line, "[%d/%d] %s on %s", number, MAX(number, total), bench->jobs[0].kernel->name,
                 places_text(&bench->runners).text);
        JOIN(line, " ", "%s", settings_text(bench, bench->jobs, VARIED).text);
        fprintf(stderr, "\r\033[K%s", line);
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

int output_close(const struct verdict *verdict) {
    const struct complaints *complaints = &verdict->complaints;
    for (int i = 0; i < MIN(complaints->count, MOST_COMPLAINTS); i++) {
        char more[32];
        SET_TEXT(more, "and %d more", complaints->count - i);
        say(i + 1 == MOST_COMPLAINTS && complaints->count > MOST_COMPLAINTS ? more
                                                                            : complaints->text[i]);
    }
    /* A writer that is stuck on a full pipe or on another process's lock must not keep us here. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += deadline.tv_nsec >= 700000000;
    deadline.tv_nsec = (deadline.tv_nsec + 300000000) % 1000000000;
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) {
        return verdict->status;
    }
    const char *write_error =
        refusal.cause != CAUSE_NONE && channel_count > 0 ? refusal.text : NULL;
    const bool table_stuck = pthread_mutex_timedlock(&extra_lock, &deadline) != 0;
    const int count = table_stuck ? MIN(channel_count, 1) : channel_count;
    for (struct channel *channel = channels; channel < channels + count; channel++) {
        emit_to(channel, END, NULL, NULL, verdict);
        struct error later;
        const bool sound = channel->error.cause == CAUSE_NONE;
        if ((!destination_close(&channel->destination, sound, sound ? &channel->error : &later) ||
             !sound) &&
            !channel->is_extra) {
            write_error = channel->error.text;
        }
    }
    clear_progress();
    if (write_error != NULL) {
        say(write_error);
    }
    if (count > 0 && !table_stuck && verdict->is_health_check) {
        write_health(table_on_screen ? stdout : stderr, verdict, write_error);
    }
    channel_count = 0;
    if (!table_stuck) {
        pthread_mutex_unlock(&extra_lock);
    }
    pthread_mutex_unlock(&lock);
    return write_error != NULL ? STATUS_FAILED : verdict->status;
}
