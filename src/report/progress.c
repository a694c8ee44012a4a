/* Standard error: messages, and the line on a terminal that says how far a run has come. */
#include "report/labels.h"
#include "report/layout.h"
#include "report/output.h"

#include "job/job.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

static atomic_bool is_shown;

void clear_progress(void) {
    if (atomic_exchange(&is_shown, false)) {
        fputs("\r\033[K", stderr);
    }
}

void say(const char *text) {
    clear_progress();
    fprintf(stderr, "polystream: %s\n", text);
}

/* Sooner than this, the cases so far say little about the rest. */
static const double least_seconds_for_estimate = 2;

/* The cases that are left are taken to last as long as those so far; NaN if that is unknown. */
static double seconds_left(const struct bench_case *bench, int number, int total, double elapsed) {
    static int first; /* of this process: a resumed run has passed over others */
    static int latest;
    static double run_start;
    static double case_start;
    const double now = now_seconds();
    if (first == 0) {
        first = number;
        run_start = now;
    }
    if (number > latest) {
        latest = number;
        case_start = now;
    }
    const double so_far = case_start - run_start;
    const double usual = so_far >= least_seconds_for_estimate ? so_far / (latest - first) : NAN;
    const double timed = bench->sampling.seconds;
    if (timed > 0) {
        return fmax(timed - elapsed, 0) + fmax(usual, timed) * (total - number);
    }
    return fmax(usual - (now - case_start), 0) + usual * (total - number);
}

static struct phrase duration_text(double seconds) {
    struct phrase phrase;
    if (seconds < 100) {
        SET_TEXT(phrase.text, "%.0f s", ceil(seconds));
    } else if (seconds < 100 * 60) {
        SET_TEXT(phrase.text, "%.0f min", seconds / 60);
    } else {
        SET_TEXT(phrase.text, "%.1f h", seconds / 3600);
    }
    return phrase;
}

void show_progress(const struct run_facts *facts, const struct bench_case *bench, int number,
                   int total, double elapsed) {
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    char line[SCREEN_COLUMNS] = "second try";
    if (number <= total) {
        /* Cases that take turns are under way together, so none of them is "case 3 of 9". */
        const double timed = bench->sampling.seconds;
        const double done = number - 1 + (timed > 0 ? fmin(elapsed / timed, 1) : 0);
        SET_TEXT(line, "%.0f%% done", floor(100 * done / total));
        const double left = seconds_left(bench, number, total, elapsed);
        if (left > 0) {
            APPEND(line, ", about %s left", duration_text(left).text);
        }
    }
    APPEND(line, ": %s on %s", bench->jobs[0].kernel->name, places_text(&bench->runners).text);
    const struct phrase settings = varied_text(facts, bench);
    JOIN(line, settings.text[0] != '\0' ? ", " : "", "%s", settings.text);
    if (elapsed > 0) {
        APPEND(line, " (%s so far)", duration_text(elapsed).text);
    }
    /* A line that wraps could not be overwritten. */
    struct winsize size = {0};
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    fprintf(stderr, "\r\033[K%.*s", known ? size.ws_col - 1 : SCREEN_COLUMNS, line);
    is_shown = true;
}
