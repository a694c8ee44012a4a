#include "report/output.h"

#include "report/destination.h"
#include "report/layout.h"
#include "report/verdict.h"
#include "results/wording.h"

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
static struct run_facts facts;
static const struct run_context *context;
static bool table_on_screen, progress_shown;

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
                   const double *samples, int status) {
    if (event == BEGIN && format->begin != NULL) {
        format->begin(out, &facts);
    } else if (event == END && format->end != NULL) {
        format->end(out, status);
    }
    return event == ROW ? format->row(out, row, samples)
                        : event != END_CASE || format->end_case == NULL || format->end_case(out);
}

/* Lets a file be read however the run ends: when one rank leaves, a launcher may kill the others.
 * Returns the bytes added. */
static long add_provisional_end(const struct channel *channel, FILE *out) {
    const long before = ftell(out);
    if (channel->format->needs_end && channel->destination.is_file) {
        channel->format->end(out, STATUS_SIGNAL + SIGKILL);
    }
    return ftell(out) - before;
}

static void emit_to(struct channel *channel, enum event event, const struct row *row,
                    const double *samples, int status) {
    char *chunk = NULL;
    size_t bytes = 0;
    FILE *out = channel->error.cause == CAUSE_NONE ? open_memstream(&chunk, &bytes) : NULL;
    const bool rendered = out != NULL && render(channel->format, out, event, row, samples, status);
    const long provisional = rendered && event != END ? add_provisional_end(channel, out) : 0;
    if (out != NULL && fclose(out) == 0 && rendered) {
        clear_progress();
        (void)destination_write(&channel->destination, chunk, bytes, event == BEGIN,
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
        emit_to(&channels[0], event, row, samples, 0);
    }
    if (event == ROW) {
        verdict_note_row(row);
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&extra_lock);
    if (channel_count > 1) {
        emit_to(&channels[1], event, row, samples, 0);
    }
    pthread_mutex_unlock(&extra_lock);
    return channels[0].error.cause == CAUSE_NONE;
}

/* The OpenMP runtime calls exit when it cannot start a thread. */
static void close_unfinished(void) {
    (void)output_close(STATUS_FAILED);
}

bool output_open(const struct output_options *options, const struct run_context *run,
                 struct error *error) {
    const struct format *table = run->ranks->count > 1 ? &fleet_format : &table_format;
    const struct format *const formats[] = {table, &csv_format, &json_format, &prometheus_format};
    const enum opening opening = options->append  ? OPEN_APPEND
                                 : options->force ? OPEN_OVER
                                                  : OPEN_NEW;
    context = run;
    facts = (struct run_facts){&run->platform->machine, run->request->label, run->ranks->count,
                               options->argc, options->argv};
    channels[0].format = formats[options->format];
    if (!destination_open(&channels[0].destination, options->path, opening,
                          options->format == FORMAT_PROMETHEUS, error)) {
        return false;
    }
    channels[0].echoes = channels[0].destination.is_file && options->format == FORMAT_TABLE;
    emit_to(&channels[0], BEGIN, NULL, NULL, 0);
    if (channels[0].error.cause != CAUSE_NONE) {
        *error = channels[0].error;
        return false;
    }
    const bool beside = channels[0].destination.is_file && options->format != FORMAT_TABLE;
    if (beside) {
        channels[1] = (struct channel){table, {.descriptor = STDOUT_FILENO}, .is_extra = true};
        emit_to(&channels[1], BEGIN, NULL, NULL, 0);
    }
    table_on_screen = channels[0].destination.is_file ||
                      (options->path == NULL && options->format == FORMAT_TABLE);
    channel_count = 1 + beside;
    (void)atexit(close_unfinished);
    return true;
}

static void show_progress(const struct bench_case *bench, int number, int total) {
    if (isatty(STDERR_FILENO)) {
        char line[80];
        SET_TEXT(line, "[%d/%d] %s on %s", number, MAX(number, total), bench->jobs[0].kernel->name,
                 places_text(&bench->runners).text);
        JOIN(line, " ", "%s", varied_text(bench, bench->jobs).text);
        fprintf(stderr, "\r\033[K%s", line);
        progress_shown = true;
    }
}

static bool write_row(const struct row *row, const double *samples) {
    if (row->verdict == ROW_FAILED && !table_on_screen && !is_total(row)) {
        char text[1200];
        SET_TEXT(text, "%s failed on %s: %s", row_description(row).text, machine_name(row),
                 row->notes);
        say(text);
    }
    return emit(ROW, row, samples);
}

static bool end_case(void) {
    return emit(END_CASE, NULL, NULL);
}

static void complain(const char *text) {
    verdict_note_complaint(text);
    say(text);
}

const struct sink output_sink = {show_progress, write_row, end_case, complain};

int output_close(int status) {
    /* A writer that is stuck on a full pipe or on another process's lock must not keep us here. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += deadline.tv_nsec >= 700000000;
    deadline.tv_nsec = (deadline.tv_nsec + 300000000) % 1000000000;
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) {
        return status;
    }
    const bool table_stuck = pthread_mutex_timedlock(&extra_lock, &deadline) != 0;
    const int count = table_stuck ? MIN(channel_count, 1) : channel_count;
    for (struct channel *channel = channels; channel < channels + count; channel++) {
        emit_to(channel, END, NULL, NULL, status);
        struct error later;
        const bool sound = channel->error.cause == CAUSE_NONE;
        if ((!destination_close(&channel->destination, sound, sound ? &channel->error : &later) ||
             !sound) &&
            !channel->is_extra) {
            say(channel->error.text);
            verdict_note_complaint(channel->error.text);
            status = STATUS_FAILED;
        }
    }
    clear_progress();
    if (count > 0 && !table_stuck && context->request->health) {
        write_verdict(table_on_screen ? stdout : stderr, status, has_floors(context->floors));
    }
    channel_count = 0;
    if (!table_stuck) {
        pthread_mutex_unlock(&extra_lock);
    }
    pthread_mutex_unlock(&lock);
    return status;
}
