/* What to type instead of a word that the command line refused: a name that is spelt almost the
 * same, or polystream's counterpart of another benchmark's option. */
#include "cli/options.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { WORD_BYTES = 61 };

#define PLACES "on memory from to"

/* `options` and `words` are shell patterns, separated by spaces. The first row that fits speaks. */
static const struct counterpart {
    const char *options; /* whose value the word was; "-" if it stood in an option's place */
    const char *words;   /* without leading dashes */
    const char *advice;
} counterparts[] = {
    /* STREAM's macros, and the options of BabelStream, nvbandwidth, MLC and numactl. */
    {"-", "*array?size arraysize", "use --elements 80e6 or --size 1G for the size of each array"},
    {"-", "b buffer*", "use --size 512M, with the unit, for the size of each array"},
    {"-", "n i *ntimes numtimes testsamples iter*", "use --samples 10 to time each case ten times"},
    {"-", "*stream_type float precision", "use --type float or --type double"},
    {"-", "*num?threads nthreads cores cpus", "use --threads 8 to run on eight cores"},
    {"- kernel preset", "stream", "STREAM's four kernels are --kernel copy,scale,add,triad"},
    {"-", "triad-only", "use --kernel triad"},
    {"-", "?ibibytes ?igabytes unit units", "leave it out: rates are always in GB/s"},
    {"-", "t", "use --threads 8, --time 30s or, for nvbandwidth's tests, --preset links"},
    {"- kernel preset", "test tests testcase* *_to_*_* device_local_copy h2d d2h d2d p2p",
     "use --preset links for the copies between the host and the GPUs; docs/recipes.md has the "
     "arguments for each of nvbandwidth's tests"},
    {"- preset", "survey mlc *_matrix *_latency *_bandwidth",
     "use --preset survey; docs/recipes.md has the arguments for each section of Intel MLC"},
    {"kernel", "c2c* pingpong", "use --kernel core-to-core"},
    {"-", "skipverif* no-verif*", "leave it out: results are always verified"},
    {"-", "disableaffinity", "use --bind none to leave threads unpinned"},
    {"-", "usemean", "the figure is always the median; use --format json for every sample"},
    {"-", "j json", "use --format json"},
    {"-", "d device devices gpu gpus", "use --on gpu0 for one GPU, or --on each-gpu for each"},
    {"-", "numa node membind cpunodebind",
     "use --on numa0 for a node's cores, --memory numa0 for its memory, or --preset numa for "
     "every pair"},
    {"-", "bidir*", "use --both-ways"},
    {PLACES, "[0-9] [0-9][0-9]", "put gpu or numa before the number"},
    {"memory elements", "[0-9]*[kmgt] [0-9]*[b%]", "use --size for the bytes in each array"},
    {"threads", "0*", "this is a count; to choose cores, use --on core0 or taskset"},
};

static bool fits_any(const char *patterns, const char *word) {
    char text[128];
    SET_TEXT(text, "%s", patterns);
    for (char *rest = text; rest != NULL;) {
        if (fnmatch(strsep(&rest, " "), word, FNM_CASEFOLD) == 0) {
            return true;
        }
    }
    return false;
}

/* The letters to add, drop, change or swap with their neighbour. Both are under WORD_BYTES long. */
static int edit_distance(const char *typed, const char *name) {
    const int rows = (int)strlen(typed);
    const int columns = (int)strlen(name);
    int edits[WORD_BYTES][WORD_BYTES] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            const bool differ = tolower((unsigned char)typed[i - 1]) != name[j - 1];
            edits[i][j] =
                MIN(1 + MIN(edits[i - 1][j], edits[i][j - 1]), edits[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1]) {
                edits[i][j] = MIN(edits[i][j], 1 + edits[i - 2][j - 2]);
            }
        }
    }
    return edits[rows][columns];
}

/* Of the option's values, or of the options if it is NULL. NULL after the last. */
static const char *name_at(const struct option *option, int index) {
    if (option == NULL) {
        return option_at(index) != NULL ? option_at(index)->name : NULL;
    }
    return option->names != NULL ? option->names[index] : NULL;
}

bool add_advice(const struct option *option, const char *text, struct error *error) {
    char word[WORD_BYTES];
    SET_TEXT(word, "%.*s", (int)strcspn(text, "="), text);
    for (const struct counterpart *row = counterparts; row < counterparts + COUNT_OF(counterparts);
         row++) {
        if (fits_any(row->options, option != NULL ? option->name : "-") &&
            fits_any(row->words, word)) {
            JOIN(error->text, "; ", "%s", row->advice);
            return true;
        }
    }
    /* Any short word is an edit or two from some name. */
    int least = 1 + (int)MIN(strlen(word) / 3, 2);
    const char *nearest = NULL;
    for (int i = 0; name_at(option, i) != NULL; i++) {
        if (edit_distance(word, name_at(option, i)) < least) {
            nearest = name_at(option, i);
            least = edit_distance(word, nearest);
        }
    }
    if (nearest != NULL) {
        JOIN(error->text, "; ", "did you mean %s%s?", option == NULL ? "--" : "", nearest);
    }
    return nearest != NULL;
}
