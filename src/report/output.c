#include "report/output.h"

#include "report/channel.h"
#include "report/closing.h"

#include <stdlib.h>
#include <unistd.h>

static const struct format *const formats[] = {[FORMAT_TABLE] = &table_format,
                                               [FORMAT_CSV] = &csv_format,
                                               [FORMAT_JSON] = &json_format,
                                               [FORMAT_PROMETHEUS] = &prometheus_format,
                                               [FORMAT_MARKDOWN] = &markdown_format};

/* The first `asked` are the user's. The table beside files follows them; it is an extra, so losing
 * it is no error. */
static struct channel channels[MAX_OUTPUTS + 1];
static int asked, channel_count;
static bool has_file, table_on_screen;
static struct rows case_rows;

/* Guards the rest, and is never held while the run's thread writes a case. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rows held;
static bool is_open;

/* The OpenMP runtime calls exit when it cannot start a thread. */
static void close_unfinished(void) {
    static const struct verdict failed = {.status = STATUS_FAILED};
    (void)output_close(&failed);
}

static bool fits_older_file(const struct bench_case *bench, void *context) {
    struct channel *channel = context;
    static struct row row;
    const struct column *lacking = NULL;
    for (int j = 0; j < bench->job_count && lacking == NULL; j++) {
        describe_job(&row, channel->writer.facts, bench, &bench->jobs[j]);
        row.elapsed_s = bench->sampling.window_seconds > 0 ? 0 : row.elapsed_s;
        lacking = csv_key_without_room(&channel->writer, &row);
    }
    return lacking == NULL ||
           FAULT(&channel->error,
                 "cannot append to %s: it is from before the column %s, which this run needs; give "
                 "--output a new file",
                 channel->destination.path, lacking->name);
}

/* Nothing is emptied until every file has opened, so a bad name costs no earlier results. */
static bool open_channels(const struct output_options *options, const struct run_facts *facts,
                          const struct plan *plan, struct error *error) {
    bool ok = true;
    for (asked = 0; asked < options->count && ok; asked += ok) {
        const struct output *output = &options->at[asked];
        const enum opening opening = options->append && output->format == FORMAT_CSV ? OPEN_APPEND
                                     : options->force                                ? OPEN_OVER
                                                                                     : OPEN_NEW;
        channels[asked] = (struct channel){
            formats[output->format], {NULL, facts, options, NULL}, .closed = false};
        ok = destination_open(&channels[asked].destination, output->path, opening,
                              output->format == FORMAT_PROMETHEUS, error);
    }
    /* A file that is appended to may yet be refused, so it goes before those that are emptied. */
    for (int i = 0; i < 2 * asked && ok; i++) {
        struct channel *channel = &channels[i % asked];
        const bool appends = channel->destination.opening == OPEN_APPEND;
        if (appends == (i < asked) && destination_start(&channel->destination, &channel->error)) {
            channel_begin(channel);
        }
        if (appends && i < asked && channel->error.cause == CAUSE_NONE) {
            (void)for_each_case(plan, fits_older_file, channel);
        }
        ok = channel->error.cause == CAUSE_NONE || FAULT(error, "%s", channel->error.text);
    }
    while (!ok && asked > 0) {
        destination_abandon(&channels[--asked].destination);
        free(channels[asked].writer.state);
    }
    return ok;
}

bool output_open(const struct output_options *options, const struct run_facts *facts,
                 const struct plan *plan, struct error *error) {
    if (!open_channels(options, facts, plan, error)) {
        return false;
    }
    bool all_files = true;
    for (const struct channel *channel = channels; channel < channels + asked; channel++) {
        const bool is_table =
            channel->format == &table_format || channel->format == &markdown_format;
        has_file |= channel->destination.path != NULL;
        all_files &= channel->destination.is_file;
        table_on_screen |= is_table && channel->destination.path == NULL;
    }
    channel_count = asked + all_files;
    if (all_files) {
        channels[asked] = (struct channel){
            &table_format, {NULL, facts, options, NULL}, .destination.descriptor = STDOUT_FILENO};
        channel_begin(&channels[asked]);
        table_on_screen = true;
    }
    pthread_mutex_lock(&lock);
    is_open = true;
    pthread_mutex_unlock(&lock);
    (void)atexit(close_unfinished);
    return true;
}

bool output_has_file(void) {
    return has_file;
}

/* What was asked for and not measured. */
static void say_complaints(const struct verdict *verdict) {
    const struct complaints *complaints = &verdict->complaints;
    for (int i = 0; i < MIN(complaints->count, MOST_COMPLAINTS); i++) {
        char more[32];
        SET_TEXT(more, "and %d more", complaints->count - i);
        const bool last_of_many = i + 1 == MOST_COMPLAINTS && complaints->count > MOST_COMPLAINTS;
        say(last_of_many ? more : complaints->text[i]);
    }
}

/* At once, since the other outputs may go on for hours. */
static void say_if_lost(const struct channel *channel, bool was_sound) {
    if (was_sound && channel->error.cause != CAUSE_NONE && channel < channels + asked &&
        (has_file || !channel->destination.reader_left)) {
        say(channel->error.text);
    }
}

bool output_row(const struct row *row, const double *samples) {
    if (row->status == ROW_FAILED && !table_on_screen && !is_total(row) && !is_part(row)) {
        char text[1200];
        SET_TEXT(text, "%s failed on %s: %s", row_description(row).text, machine_name(row),
                 row->notes);
        say(text);
    }
    return rows_add(&case_rows, row, samples);
}

bool output_end_case(void) {
    bool any_sound = false;
    clear_progress();
    for (struct channel *channel = channels; channel < channels + channel_count; channel++) {
        const bool was_sound = channel->error.cause == CAUSE_NONE;
        channel_write(channel, &case_rows);
        say_if_lost(channel, was_sound);
        any_sound |= channel->error.cause == CAUSE_NONE && channel < channels + asked;
    }
    case_rows.bytes = 0;
    return any_sound;
}

void output_hold(const struct rows *rows) {
    pthread_mutex_lock(&lock);
    held.bytes = 0;
    FOR_EACH_ROW(row, rows) {
        (void)rows_add(&held, row, samples_of(row));
    }
    pthread_mutex_unlock(&lock);
}

static struct ending ending_of(const struct verdict *verdict) {
    for (const struct channel *channel = channels; channel < channels + asked; channel++) {
        if (channel->error.cause != CAUSE_NONE) {
            return (struct ending){verdict, STATUS_FAILED, channel->error.text};
        }
    }
    return (struct ending){verdict, verdict->status, NULL};
}

static struct timespec soon(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += deadline.tv_nsec >= 700000000;
    deadline.tv_nsec = (deadline.tv_nsec + 300000000) % 1000000000;
    return deadline;
}

void output_refusal(const struct output_options *options, const struct run_facts *facts,
                    int status) {
    struct output_options metrics = {.force = options->force};
    for (const struct output *output = options->at; output < options->at + options->count;
         output++) {
        if (output->format == FORMAT_PROMETHEUS && output->path != NULL) {
            metrics.at[metrics.count++] = *output;
        }
    }
    const struct timespec deadline = soon();
    (void)open_channels(&metrics, facts, NULL, &(struct error){0});
    for (struct channel *channel = channels; channel < channels + asked; channel++) {
        channel_close(channel, &held, &(struct ending){.status = status}, &deadline);
    }
}

int output_close(const struct verdict *verdict) {
    const struct timespec deadline = soon();
    say_complaints(verdict);
    if (pthread_mutex_timedlock(&lock, &deadline) != 0) {
        return verdict->status;
    }
    clear_progress();
    /* Files first, so that the screen's closing line can say whether they were completed. */
    for (int i = 0; i < 2 * channel_count && is_open; i++) {
        struct channel *channel = &channels[i % channel_count];
        const struct ending ending = ending_of(verdict);
        const bool was_sound = channel->error.cause == CAUSE_NONE;
        if (channel->destination.is_file == (i < channel_count)) {
            channel_close(channel, &held, &ending, &deadline);
            say_if_lost(channel, was_sound);
        }
    }
    const struct ending ending = ending_of(verdict);
    if (is_open && !table_on_screen && needs_closing_line(&ending)) {
        write_closing_line((struct page){stderr, false}, &ending);
    }
    is_open = false;
    pthread_mutex_unlock(&lock);
    return ending.status;
}
