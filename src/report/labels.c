#include "report/labels.h"

#include "job/job.h"
#include "results/text.h"

#include <math.h>

static const char *const distances[] = {"",          "same L2",     "same L3",
                                        "same node", "same socket", "other socket"};

enum dimension dimension_of(enum axis_id axis) {
    return axis == AXIS_BACKEND ? BY_BACKEND
           : axis < AXIS_KERNEL ? BY_RUNNER + axis - AXIS_ON
                                : BY_KERNEL + axis - AXIS_KERNEL;
}

/* AXIS_COUNT if it is none's. */
static enum axis_id axis_of(enum dimension dimension) {
    enum axis_id axis = 0;
    while (axis < AXIS_COUNT && dimension_of(axis) != dimension) {
        axis++;
    }
    return axis;
}

/* The jobs of a join share a table, so each has the devices and the kinds of memory of all. */
static void device_label(struct label *label, const struct point *point) {
    for (const struct row *const *job = point->jobs; job < point->jobs + point->job_count; job++) {
        if (strstr(label->text, (*job)->device) == NULL) {
            JOIN(label->text, " and ", "%s", (*job)->device);
        }
    }
}

static void backend_label(struct label *label, const struct point *point) {
    for (const struct row *const *job = point->jobs; job < point->jobs + point->job_count; job++) {
        if (strstr(label->text, asked_text(*job, AXIS_BACKEND).text) == NULL) {
            JOIN(label->text, " and ", "%s", asked_text(*job, AXIS_BACKEND).text);
        }
    }
    SET_TEXT(label->phrase, *label->text != '\0' ? "%s memory" : "%s", label->text);
}

/* A lost GPU, or all of them, has no place. */
static void kind_label(struct label *label, const struct point *point) {
    const bool on_gpu = point->job->on.places.count == 0 || is_gpu(runner_of(point->job));
    SET_TEXT(label->text, on_gpu ? "GPUs" : "NUMA nodes");
    label->order = on_gpu;
}

static void unit_label(struct label *label, const struct point *point) {
    label->order = in_ns(point->job);
}

struct phrase run_text(struct place first, int last) {
    struct phrase run = place_text(first);
    if (last > first.index) {
        APPEND(run.text, "-%d", last);
    }
    return run;
}

/* Single places come first, in the order of their numbers. */
static void name_places(struct label *label, const struct row_places *field) {
    const struct places *places = &field->places;
    const struct place first = places->at[0];
    bool is_range = places->count > 2 && *field->word == '\0' && places->weight[0] == 0;
    for (int i = 1; i < places->count; i++) {
        is_range &= same_place(places->at[i], (struct place){first.kind, first.index + i});
    }
    SET_TEXT(label->text, "%s",
             is_range ? run_text(first, first.index + places->count - 1).text
                      : row_places_text(field).text);
    label->order = places->count == 1 ? first.kind * MAX_THREADS + MAX(first.index, 0) : INT32_MAX;
}

/* The job whose way back this one is, or else this one. Both ways belong to its processor. */
static const struct row *forward_job(const struct point *point) {
    const bool goes_back = point->job->both_ways && !point->of_any_rank &&
                           point->job->context.job >= point->job_count / 2;
    return goes_back ? point->jobs[point->job->context.job - point->job_count / 2] : point->job;
}

bool is_join(const struct point *point) {
    return point->of_any_rank ? in_join(point->job) && !point->job->both_ways
                              : point->job_count > 1 + point->job->both_ways;
}

static void runner_label(struct label *label, const struct point *point) {
    if (point->of_any_rank) {
        /* Only one NUMA node's way to another's memory depends on which node it is. */
        if (runner_of(point->job).kind == PLACE_NUMA && reach_of(point->job) != REACH_OWN) {
            name_places(label, &point->job->on);
        }
    } else if (!is_total(point->row) || !is_join(point)) {
        name_places(label, &forward_job(point)->on);
    } else if (point->stands_alone) {
        name_places(label, &point->job->joined);
        SET_TEXT(label->phrase, "total");
    } else {
        *label = (struct label){"total", .order = INT32_MAX};
    }
}

static void join_label(struct label *label, const struct point *point) {
    if (is_join(point) && !point->stands_alone) {
        SET_TEXT(label->text, point->of_any_rank ? "with others" : "at once");
        SET_TEXT(label->phrase, point->of_any_rank ? "several at once" : "all at once");
    }
    if (*label->text != '\0' && varies(point->job, AXIS_ON) && !point->of_any_rank) {
        name_places(label, &point->job->joined);
        SET_TEXT(label->phrase, "%s at once", label->text);
    }
}

/* Else it has the places of its case, and those that vary have columns. */
static bool has_own_route(const struct point *point) {
    return point->of_any_rank || (point->job->both_ways && !is_total(point->row));
}

/* Empty for the processor's own memory. */
static struct label side_label(const struct point *point, int side) {
    const struct row *job = point->job;
    const bool by_itself = has_own_route(point);
    const struct row_places *of_job = side == SIDE_FROM ? &job->from : &job->to;
    const struct row_places *field = by_itself ? of_job : &job->context.case_side[side];
    /* A place that all the jobs of a join share is named, though it may be one job's own. */
    const bool is_shared = !by_itself && is_join(point) && field->places.count > 0;
    const struct places *places = field->places.count > 0 ? &field->places : &of_job->places;
    const struct place runner = runner_of(forward_job(point));
    const struct place first = places->at[0];
    struct label label = {.order = 0};
    if (places->count == 0 || (places->count == 1 && same_place(first, runner) && !is_shared)) {
        return label;
    }
    name_places(&label, field);
    if (point->of_any_rank && job->distance > 0) {
        SET_TEXT(label.text, "a core, %s", distances[job->distance]);
    } else if (point->of_any_rank && is_gpu(first)) {
        SET_TEXT(label.text, "%s",
                 is_borrowed(first)         ? "another rank"
                 : !is_gpu(runner)          ? "a GPU"
                 : field->places.count == 1 ? "a peer"
                                            : "several GPUs");
    }
    return label;
}

static void route_label(struct label *label, const struct point *point) {
    const struct row *job = point->job;
    struct label sides[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++) {
        const bool has_column =
            !has_own_route(point) && (varies(job, AXIS_MEMORY) || varies(job, AXIS_FROM + side));
        sides[side] = has_column ? (struct label){.order = 0} : side_label(point, side);
    }
    if (job->both_ways && is_total(point->row)) {
        SET_TEXT(label->text, "%s", sides[SIDE_FROM].text);
        JOIN(label->text, *sides[SIDE_TO].text != '\0' ? " and " : "", "%s", sides[SIDE_TO].text);
        JOIN(label->text, ", ", "both ways added");
    } else if (*sides[SIDE_FROM].text != '\0' && strcmp(sides[0].text, sides[1].text) == 0) {
        SET_TEXT(label->text, "on %s", sides[SIDE_FROM].text);
    } else {
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (*sides[side].text != '\0' && has_side(kernel_of(job), side)) {
                JOIN(label->text, " ", side == SIDE_FROM ? "from %s" : "to %s", sides[side].text);
            }
        }
    }
    if (job->both_ways && !is_total(point->row)) {
        JOIN(label->text, ", ", "both ways");
    }
    SET_TEXT(label->phrase, "%s", label->text);
    APPEND(label->text, *label->text == '\0' ? "own" : "");
}

static void place_label(struct label *label, const struct point *point, enum axis_id axis) {
    const int side =
        axis == AXIS_TO || (axis == AXIS_MEMORY && !has_side(kernel_of(point->job), SIDE_FROM));
    if (varies(point->job, axis) && !has_own_route(point)) {
        name_places(label, &point->job->context.case_side[side]);
    }
}

static struct phrase value_of(const struct row *row, enum axis_id axis) {
    const int64_t asked = row->asked[axis];
    struct phrase value = asked_text(row, axis);
    if (axis == AXIS_THREADS && row->threads > 0) {
        SET_TEXT(value.text, "%.0f", row->threads);
    } else if (axis == AXIS_SIZE && asked > 0 && !(row->size_percent > 0)) {
        value = byte_text(row->array_bytes > 0 ? (uint64_t)row->array_bytes : (uint64_t)asked);
    } else if (axes[axis].option.kind == LIST_OF_BYTES && asked > 0) {
        value = byte_text(asked);
    } else if (axis == AXIS_VARIANT && *row->asked_variant.name == '\0') {
        /* The runtime's plain memcpy asks for no variant, even in a list of them. */
        SET_TEXT(value.text,
                 kernel_of(row)->kind->gpu_method == GPU_COPY_ENGINE && is_gpu(runner_of(row))
                     ? "runtime"
                     : "auto");
    }
    return value;
}

/* An option that nobody set gets no label. Nor does a size or a thread count that polystream chose,
 * which may differ between cells of one line: those are figures. */
static bool needs_label(const struct row *row, enum axis_id axis) {
    const char *unsaid = axes[axis].unsaid;
    switch (axis) {
    case AXIS_SIZE:
        return row->asked[axis] != AUTO || row->size_percent > 0;
    case AXIS_THREADS:
        return varies(row, axis) && row->asked[axis] != NOT_APPLICABLE;
    case AXIS_VARIANT:
        return varies(row, axis) || *row->asked_variant.name != '\0';
    default:
        return row->asked[axis] != NOT_APPLICABLE &&
               (varies(row, axis) ||
                (row->asked[axis] != axes[axis].fallback &&
                 (unsaid == NULL || strcmp(unsaid, asked_text(row, axis).text) != 0)));
    }
}

static void setting_label(struct label *label, const struct point *point, enum axis_id axis) {
    /* What varies in a load also tells one of its chases from another. */
    const bool is_loads = point->job->asked[axis] == NOT_APPLICABLE && point->load != NULL;
    const struct row *row = is_loads ? point->load : point->job;
    if (!needs_label(row, axis)) {
        return;
    }
    const struct phrase value = value_of(row, axis);
    const char *phrase = axis == AXIS_LOAD           ? "under a load of %s"
                         : axis == AXIS_THREADS      ? "threads %s"
                         : axis != AXIS_SIZE         ? axes[axis].phrase
                         : row->size_percent > 0     ? "%s of the free memory"
                         : row->asked[AXIS_SIZE] > 0 ? "%s per array"
                                                     : "size %s";
    SET_TEXT(label->text, axis == AXIS_LOAD_PERCENT ? "%s%%" : "%s", value.text);
    SET_TEXT(label->phrase, phrase != NULL ? phrase : "%s", value.text);
}

static void code_label(struct label *label, const struct point *point) {
    if (!is_total(point->row) && *point->job->asked_variant.name == '\0') {
        SET_TEXT(label->text, "%s", (point->load != NULL ? point->load : point->job)->variant);
        SET_TEXT(label->phrase, *label->text != '\0' ? "variant %s" : "%s", label->text);
    }
}

/* Some pairs of a healthy machine have faster links than others. */
static void link_label(struct label *label, const struct point *point) {
    const struct row *job = point->job;
    if (reach_of(job) == REACH_PEER_LINK && job->link_gbps > 0 && job->peak_gbps > 0) {
        SET_TEXT(label->text, "%.4g GB/s", job->peak_gbps);
        SET_TEXT(label->phrase, "at up to %s", label->text);
    }
    label->order = (int)(job->findings & FINDINGS_THAT(separates));
}

static void window_label(struct label *label, const struct point *point) {
    if (is_window(point->row)) {
        SET_TEXT(label->text, "%g s", point->row->elapsed_s);
    } else if (point->has_windows) {
        *label = (struct label){"whole case", .order = 1};
    }
}

static void rank_label(struct label *label, const struct point *point) {
    label->order = (int)point->job->local_rank;
    SET_TEXT(label->text, "rank%d %s", label->order, place_text(runner_of(point->job)).text);
}

static void owner_label(struct label *label, const struct point *point) {
    label->order = point->job->context.listed_rank;
    SET_TEXT(label->text, "rank%d", label->order);
}

static void level_label(struct label *label, const struct point *point) {
    const int level = level_of_size(point->job->asked[AXIS_SIZE]);
    const bool is_own = reach_of(point->job) == REACH_OWN;
    SET_TEXT(label->text, level > 0 ? "L%d" : is_own ? "memory" : "host link", level);
    label->order = level > 0 ? level : CACHE_LEVELS + 1 + !is_own;
}

static bool is_copy_over_link(const struct row *job) {
    return kernel_of(job)->kind->gpu_method == GPU_COPY_ENGINE && reach_of(job) != REACH_OWN;
}

static void use_label(struct label *label, const struct point *point) {
    const struct row *job = point->job;
    if (job->distance > 0) {
        SET_TEXT(label->text, "core to core, %s", distances[job->distance]);
        label->order = 2 * CACHE_LEVELS + job->distance; /* after the levels */
        return;
    }
    level_label(label, point);
    if (job->asked[AXIS_RANDOM] > 0) {
        APPEND(label->text, ", random %s", value_of(job, AXIS_RANDOM).text);
    }
    if (is_under_load(job)) {
        APPEND(label->text, ", %s%% %s load", value_of(job, AXIS_LOAD_PERCENT).text,
               value_of(job, AXIS_LOAD).text);
    }
    APPEND(label->text, is_copy_over_link(job) ? ", memcpy" : "");
}

/* A copy over a link reads the far memory or writes it. */
static void access_label(struct label *label, const struct point *point) {
    const struct row *job = point->row;
    label->order = in_ns(job)                                          ? KERNEL_latency
                   : !is_copy_over_link(job)                           ? kernel_of(job)->id
                   : are_apart(job->from.places.at[0], runner_of(job)) ? KERNEL_read
                                                                       : KERNEL_write;
    SET_TEXT(label->text, "%s", kernels[label->order].name);
}

/* The most reads come first. */
static void mix_label(struct label *label, const struct point *point) {
    const struct kernel *kernel = kernel_of(point->job);
    const int writes = has_array(kernel, ARRAY_Z);
    SET_TEXT(label->text, "%d:%d", kernel->inputs, writes);
    SET_TEXT(label->phrase, "%s", kernel->name);
    label->order = writes * (ARRAY_COUNT - kernel->inputs) * KERNEL_COUNT + kernel->id;
}

/* All the cores read a NUMA node to check it, or the nearest ones if it has none of its own. */
static bool checks_other_node(const struct row *job) {
    const struct places *from = side_places(job, SIDE_FROM);
    return !is_gpu(runner_of(job)) && from->count == 1 && from->at[0].kind == PLACE_NUMA &&
           !same_place(from->at[0], runner_of(job));
}

static void part_label(struct label *label, const struct point *point) {
    const struct row *job = point->job;
    name_places(label, checks_other_node(job) ? &job->from : &job->on);
    /* Lost GPUs all have one name, and need a line each. */
    if (*job->on.word != '\0') {
        label->order = INT32_MAX - (int)(hash_text(FIRST_HASH, job->pci_address) >> 40);
    }
}

static const char *link_of_check(const struct row *job) {
    const bool inward =
        job->from.places.count > 0 && !same_place(job->from.places.at[0], runner_of(job));
    switch (reach_of(job)) {
    case REACH_HOST_LINK:
        return in_join(job) ? "together" : inward ? "from host" : "to host";
    case REACH_PEER_LINK:
        return inward ? "from peers" : "to peers";
    default:
        return reach_of(job) == REACH_OWN || checks_other_node(job) ? "" : "remote";
    }
}

/* A link's check goes by the link alone, if it is made with memcpy. The verdict comes last. */
static void check_label(struct label *label, const struct point *point) {
    const struct row *job = point->job;
    label->order = INT32_MAX;
    if (!is_part(job)) {
        const char *link = link_of_check(job);
        if (*link == '\0' || kernel_of(job)->kind->gpu_method != GPU_COPY_ENGINE) {
            SET_TEXT(label->text, checks_other_node(job) ? "CPU %s" : "%s", kernel_of(job)->name);
        }
        JOIN(label->text, *link != '\0' ? " " : "", "%s", link);
        label->order = in_ns(job)      ? KERNEL_COUNT + 1
                       : *link != '\0' ? KERNEL_COUNT
                                       : kernel_of(job)->id;
    }
}

/* An axis has its option's name for a header, unless it is given a clearer one here. */
static const struct {
    void (*fill)(struct label *label, const struct point *point);
    const char *header, *legend;
} dimensions[DIMENSIONS + 1] = {
    [BY_KIND] = {.fill = kind_label},
    [BY_DEVICE] = {.fill = device_label},
    [BY_UNIT] = {.fill = unit_label},
    [BY_BACKEND] = {.fill = backend_label},
    [BY_LEVEL] = {level_label, .header = "level"},
    [BY_USE] = {use_label, .header = "where"},
    [BY_PART] = {part_label, .header = "part"},
    [BY_JOIN] = {join_label, .header = "joined"},
    [BY_ROUTE] = {route_label, .header = "data"},
    [BY_KERNEL + AXIS_LOAD - AXIS_KERNEL] = {.legend = "across: the kernel that makes the load"},
    [BY_KERNEL + AXIS_RANDOM - AXIS_KERNEL] = {.header = "granule"},
    [BY_KERNEL + AXIS_BLOCK_SIZE - AXIS_KERNEL] = {.header = "block size"},
    [BY_KERNEL + AXIS_LOAD_PERCENT - AXIS_KERNEL] = {.header = "load asked"},
    [BY_CODE] = {code_label, .header = "variant"},
    [BY_LINK] = {link_label, .header = "link peak"},
    [BY_WINDOW] = {window_label, .header = "window end"},
    [BY_RANK] = {rank_label, .header = "on"},
    [BY_RUNNER] = {.fill = runner_label},
    [BY_RUNNER + AXIS_MEMORY - AXIS_ON] = {.legend = "across: where the data is"},
    [BY_RUNNER + AXIS_FROM - AXIS_ON] = {.legend = "across: where the data comes from"},
    [BY_RUNNER + AXIS_TO - AXIS_ON] = {.legend = "across: where the data goes"},
    [BY_OWNER] = {owner_label, .legend = "across: the rank that owns the memory"},
    [BY_CHECK] = {.fill = check_label},
    [BY_ACCESS] = {.fill = access_label},
    [BY_MIX] = {.fill = mix_label},
};

struct label label_of(const struct point *point, enum dimension dimension) {
    const enum axis_id axis = axis_of(dimension);
    struct label label = {.order = 0};
    if (dimensions[dimension].fill != NULL) {
        dimensions[dimension].fill(&label, point);
    } else if (axis < AXIS_KERNEL) {
        place_label(&label, point, axis);
    } else if (axis < AXIS_COUNT) {
        setting_label(&label, point, axis);
    }
    return label;
}

const char *dimension_header(enum dimension dimension) {
    const char *header = dimensions[dimension].header;
    return header != NULL || axis_of(dimension) == AXIS_COUNT
               ? header
               : axes[axis_of(dimension)].option.name;
}

const char *dimension_legend(enum dimension across) {
    return dimensions[across].legend != NULL ? dimensions[across].legend : "";
}

struct phrase varied_text(const struct run_facts *facts, const struct bench_case *bench) {
    static struct row job;
    static struct row load;
    const struct job *partner = bench->jobs->partner;
    describe_job(&job, facts, bench, bench->jobs);
    describe_job(&load, facts, bench, partner != NULL ? partner : bench->jobs);
    struct phrase text = {""};
    for (enum axis_id axis = AXIS_KERNEL + 1; axis < AXIS_COUNT; axis++) {
        const struct label label =
            label_of(&(struct point){&job, &job, .load = &load}, dimension_of(axis));
        if (varies(&job, axis) && *label.text != '\0') {
            JOIN(text.text, ", ", "%s",
                 axis == AXIS_THREADS && job.threads > 0
                     ? count_text((uint64_t)job.threads, "thread").text
                 : axis == AXIS_SIZE ? label.text
                                     : label.phrase);
        }
    }
    return text;
}
