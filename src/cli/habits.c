/* What people type because another benchmark takes it, and what polystream takes in its place. */
#include "cli/advice.h"

#include <fnmatch.h>
#include <string.h>

struct habit {
    const char *options; /* whose value it was given as; NULL if it stood in an option's place */
    const char *words;   /* without leading dashes */
    const char *advice;
};

#define PLACES "on memory from to"

/* `options` and `words` are shell patterns, separated by spaces. The first row that fits speaks. */
static const struct habit habits[] = {
    /* STREAM's macros, and the options of BabelStream and nvbandwidth. */
    {NULL, "*array?size arraysize", "use --elements 80e6 or --size 1G for the size of each array"},
    {NULL, "b buffer*", "use --size 512M, with the unit, for the size of each array"},
    {NULL, "n i *ntimes numtimes testsamples iter* rep reps repe* runs",
     "use --samples 10 to time each case ten times"},
    {NULL, "*stream_type precision dtype", "use --type float or --type double"},
    {NULL, "*num?threads nthreads cores cpus", "use --threads 8 to run on eight cores"},
    {NULL, "stream", "STREAM's four kernels are --kernel copy,scale,add,triad"},
    {NULL, "triad-only", "use --kernel triad"},
    {NULL, "?ibibytes ?igabytes unit units", "leave it out: rates are always in GB/s"},
    {NULL, "t", "use --threads 8, --time 30s or, for nvbandwidth's tests, --preset links"},
    {NULL, "test tests testcase* *_to_*_* device_local_copy",
     "use --preset links for the copies between the host and the GPUs; docs/recipes.md has the "
     "arguments for each of nvbandwidth's tests"},
    {NULL, "skipverif* no-verif* verify check", "leave it out: results are always verified"},
    {NULL, "disableaffinity", "use --bind none to leave threads unpinned"},
    {NULL, "usemean mean", "the figure is always the median; use --format json for every sample"},
    {NULL, "j", "use --format json"},
    {NULL, "l", "did you mean --list?"},
    {NULL, "s", "did you mean --size?"},

    {NULL, "d device devices gpu gpus gpu?id cuda",
     "use --on gpu0 for one GPU, or --on each-gpu for each in turn"},
    {NULL, "cpu?only no?gpu no?cuda", "use --on cpu"},
    {NULL, "numa node membind cpunodebind",
     "use --on numa0 for a node's cores, --memory numa0 for its memory, or --preset numa for "
     "every pair"},
    {NULL, "src source", "use --from cpu to say where the input arrays live"},
    {NULL, "dst dest destination", "use --to gpu0 to say where the output array lives"},
    {NULL, "bidir* duplex", "use --both-ways"},
    {NULL, "huge*", "use --pages huge"},
    {NULL, "duration seconds runtime", "use --time 30s to run each case for that long"},
    {NULL, "overwrite", "use --force"},
    {NULL, "file outfile save *.csv *.json *.prom",
     "use --output results.csv to save results, and polystream-report to read them"},
    {NULL, "report plot html compare outliers",
     "save results with --output results.csv, and give that file to polystream-report"},
    {NULL, "run bench benchmark all", "leave it out: with no options, the CPU and each GPU run"},
    {NULL, "[?] usage", "use -h for the short help"},

    {PLACES, "[0-9] [0-9][0-9]", "put gpu or numa before the number"},
    {PLACES, "gpu gpus gpu[!0-9]* cuda* dev*",
     "use gpu0 for one GPU, or each-gpu for each in turn"},
    {PLACES, "numa numa[!0-9]* node* socket*",
     "use numa0 for one NUMA node, or each-numa for each in turn"},
    {PLACES, "host ram dram", "did you mean cpu?"},
    {"on", "cpu[0-9]* core*", "to choose cores, start polystream under taskset"},
    {"on", "all", "use cpu,each-gpu for each in turn, or cpu+all-gpus for all at once"},
    {"on", "local own *-peer *-peers *-rank", "that is a place for arrays, so give it to --memory"},
    {"memory elements", "[0-9]*[kmgt] [0-9]*[b%]", "use --size for the bytes in each array"},
    {"samples", "[0-9]*[sh]", "use --time to run each case for a fixed time"},
    {"backend", "cpu omp openmp malloc pageable", "did you mean host?"},
    {"backend", "gpu cuda", "did you mean device?"},
    {"backend", "unified uvm um", "did you mean managed?"},
    {"type", "single f32 fp32 float32", "did you mean float?"},
    {"type", "f64 fp64 float64", "did you mean double?"},
    {"kernel preset", "stream", "STREAM's four kernels are --kernel copy,scale,add,triad"},
    {"kernel", "sum load", "did you mean read?"},
    {"kernel", "store fill memset", "did you mean write?"},
    {"kernel preset", "h2d d2h d2d p2p *_to_*_*",
     "use --preset links, or --kernel memcpy --from cpu --to gpu0 for one direction"},
    {"stores", "nt non*temporal", "did you mean streaming?"},
    {"threads", "0*", "this is a count; to choose cores, start polystream under taskset"},
    {"threads", "all max", "auto is one thread per core"},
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

const char *advice_for_habit(const struct option *option, const char *word) {
    for (const struct habit *habit = habits; habit < habits + COUNT_OF(habits); habit++) {
        const bool applies = option != NULL && habit->options != NULL
                                 ? fits_any(habit->options, option->name)
                                 : option == NULL && habit->options == NULL;
        if (applies && fits_any(habit->words, word)) {
            return habit->advice;
        }
    }
    return NULL;
}
