#include "report/pivot.h"

#include "base/array.h"
#include "judge/similar.h"
#include "report/grid.h"

#include <math.h>

/* New footnotes under one table, besides flags and those of slow or failed rows. */
enum { MOST_NOTES = 4 };

struct known_label {
    struct label is;
    int arrival; /* entries before its first one */
    struct known_label *next;
};

enum gravity { GRAVITY_OK, GRAVITY_SKIPPED, GRAVITY_SLOW, GRAVITY_FAILED };

struct entry {
    const struct known_label *label[DIMENSIONS];
    struct figures figures;
    enum gravity gravity; /* a cell has the word and the notes of its gravest entry */
    finding_set flags;
    char *notes;
};

static bool has(dimension_set set, int dimension) {
    return (set >> dimension & 1) != 0;
}

/* Adds a label that is new. NULL if there is no memory. */
static const struct known_label *find_label(struct pivot *pivot, int by, struct label label) {
    struct known_label **link = &pivot->labels[by];
    for (; *link != NULL && (*link)->is.order <= label.order; link = &(*link)->next) {
        if ((*link)->is.order == label.order && strcmp((*link)->is.text, label.text) == 0) {
            return *link;
        }
    }
    struct known_label *added = malloc(sizeof *added);
    if (added != NULL) {
        *added = (struct known_label){label, pivot->count, *link};
        *link = added;
    }
    return added;
}

static int compare_by(dimension_set set, const struct entry *one, const struct entry *other) {
    for (int by = 0; by < DIMENSIONS; by++) {
        const struct known_label *first = one->label[by];
        const struct known_label *second = other->label[by];
        if (has(set, by) && first != second) {
            return first->is.order != second->is.order ? first->is.order - second->is.order
                                                       : first->arrival - second->arrival;
        }
    }
    return 0;
}

bool pivot_add(struct pivot *pivot, const struct point *point, const struct row *gravest,
               const char *notes) {
    static const enum gravity gravities[] = {
        [ROW_SKIPPED] = GRAVITY_SKIPPED, [ROW_SLOW] = GRAVITY_SLOW, [ROW_FAILED] = GRAVITY_FAILED};
    struct entry entry = {.figures = figures_of(point),
                          .gravity = is_part(gravest) ? GRAVITY_SLOW : gravities[gravest->status],
                          .flags = flags_of(point, gravest)};
    /* A title names the processors, whether or not they tell points apart. */
    const dimension_set wanted = pivot->view.labels | BY(DEVICE);
    for (enum dimension by = 0; by < DIMENSIONS; by++) {
        struct label label = has(wanted, by) ? label_of(point, by) : (struct label){.order = 0};
        for (int i = 0; by == BY_REPEAT && pivot->view.keeps_repeats && i < pivot->count; i++) {
            label.order += memcmp((void *)entry.label, (void *)pivot->entries[i].label,
                                  BY_REPEAT * sizeof(void *)) == 0;
        }
        if ((entry.label[by] = find_label(pivot, by, label)) == NULL) {
            return false;
        }
    }
    if (!MAKE_ROOM(pivot->entries, pivot->count) || (entry.notes = strdup(notes)) == NULL) {
        return false;
    }
    pivot->entries[pivot->count++] = entry;
    return true;
}

static dimension_set line_labels(const struct table_view *view) {
    return (view->labels | BY(REPEAT)) & ~((dimension_set)1 << view->across);
}

static int by_line_then_across(const void *left, const void *right, void *view) {
    const int order = compare_by(line_labels(view), left, right);
    return order != 0 ? order : compare_by(((struct table_view *)view)->labels, left, right);
}

/* Consecutive entries: a table, a line or a cell. */
struct range {
    const struct entry *first, *end;
};

/* The entries from `first` on that have its labels in `set`. */
static struct range range_from(const struct entry *first, const struct entry *end,
                               dimension_set set) {
    struct range range = {first, first};
    while (range.end < end && compare_by(set, first, range.end) == 0) {
        range.end++;
    }
    return range;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared
#define FOR_EACH_ENTRY(each, range) \
    for (const struct entry *each = (range).first; (each) < (range).end; (each)++)
#define FOR_EACH_RANGE(each, whole, set)                                  \
    for (struct range each = range_from((whole).first, (whole).end, set); \
         (each).first < (each).end; (each) = range_from((each).end, (whole).end, set))
// NOLINTEND(bugprone-macro-parentheses)

static bool is_constant(struct range range, int by) {
    return range_from(range.first, range.end, (dimension_set)1 << by).end == range.end;
}

/* NaN if no entry has the figure. */
static double summarise_figure(struct range range, enum figure figure, enum summary_rule rule) {
    struct series series = {0};
    FOR_EACH_ENTRY(entry, range) {
        if (!isnan(entry->figures.value[figure])) {
            (void)series_add(&series, entry->figures.value[figure]);
        }
    }
    const struct summary summary = summarise(series.values, series.count);
    const double worst = range.first->figures.in_ns ? summary.most : summary.least;
    const double by_rule[] = {worst, summary.least, summary.median, summary.most, series.count};
    series_free(&series);
    return by_rule[rule];
}

static bool says_the_same(const struct entry *one, const struct entry *other) {
    return one->figures.word == other->figures.word && strcmp(one->notes, other->notes) == 0 &&
           ((one->flags ^ other->flags) & ~FOUND(NOISY)) == 0;
}

static double speed_of(const struct entry *entry) {
    return entry->figures.in_ns ? 1 / entry->figures.value[LEAD] : entry->figures.value[LEAD];
}

/* From the other processors in its column: by the rule for similar parts, or in what is noted. */
static bool differs(const struct entry *entry, struct range lines, enum dimension across) {
    double speeds[MAX_GPUS];
    int measured = 0;
    int majority = 0;
    FOR_EACH_ENTRY(other, lines) {
        if (other->label[across] == entry->label[across]) {
            majority += says_the_same(entry, other) ? 1 : -1;
            if (!isnan(speed_of(other)) && measured < MAX_GPUS) {
                speeds[measured++] = speed_of(other);
            }
        }
    }
    if (majority <= 0 || isnan(speed_of(entry))) {
        return majority <= 0;
    }
    const struct group_standard group = standard_of_group(speeds, measured, NAN);
    return standing_in(&group, speed_of(entry)) != LEVEL;
}

/* Of lines that have the same labels but for the processor's, those that are alike get one label.
 */
static bool merge_lines(struct pivot *pivot, struct range lines) {
    struct range alike[MAX_GPUS];
    int count = 0;
    bool all = true;
    FOR_EACH_RANGE(line, lines, BY(RUNNER)) {
        bool is_alike = count < MAX_GPUS;
        FOR_EACH_ENTRY(entry, line) {
            is_alike &= !differs(entry, lines, pivot->view.across);
        }
        if (is_alike) {
            alike[count++] = line;
        }
        all &= is_alike;
    }
    struct label label = {.phrase = "the median of the GPUs, which are alike", .order = INT32_MAX};
    SET_TEXT(label.text, all ? "each GPU" : "the rest");
    const struct known_label *shared = find_label(pivot, BY_RUNNER, label);
    for (int i = 0; i < count && count > 1 && shared != NULL; i++) {
        FOR_EACH_ENTRY(entry, alike[i]) {
            pivot->entries[entry - pivot->entries].label[BY_RUNNER] = shared;
        }
    }
    return shared != NULL;
}

/* One table while it is written. */
struct table {
    const struct pivot *pivot;
    struct range all;
    dimension_set down;
    enum dimension across; /* DIMENSIONS if nothing goes across */
    struct table_column {
        const struct figure_column *shows;
        const struct known_label *under; /* NULL if it is of the whole line */
        const char *header;
    } * columns;
    int column_count;
    const char *unit; /* if the heading has it, and the columns do not */
    bool all_links, some_links, shows_sizes;
};

static void find_labels(struct table *table) {
    const struct table_view *view = &table->pivot->view;
    const bool goes_across = view->across != DIMENSIONS && (has(view->kept, view->across) ||
                                                            !is_constant(table->all, view->across));
    table->across = goes_across ? view->across : DIMENSIONS;
    for (enum dimension by = 0; by < BY_REPEAT; by++) {
        const bool is_kept = has(view->kept, by) && *table->all.first->label[by]->is.text != '\0';
        if (has(view->labels, by) && by != table->across &&
            (is_kept || !is_constant(table->all, by))) {
            table->down |= (dimension_set)1 << by;
        }
    }
    table->down = table->down != 0 ? table->down : BY(KERNEL);
    table->all_links = !isnan(summarise_figure(table->all, KERNEL_RATE, MOST));
    FOR_EACH_ENTRY(entry, table->all) {
        table->all_links &= entry->figures.leads_with_link || entry->figures.word != NULL;
        table->some_links |= has(entry->figures.telling, KERNEL_RATE);
    }
}

/* Adds the columns of those places that some entry under that label has a use for. */
static bool add_columns(struct table *table, unsigned places, const struct known_label *under) {
    unsigned telling = 0;
    const char *unit = NULL;
    FOR_EACH_ENTRY(entry, table->all) {
        if (under == NULL || entry->label[table->across] == under) {
            telling |= entry->figures.telling | 1U << LEAD;
            unit = table->all_links ? "link GB/s" : entry->figures.unit;
        }
    }
    for (const struct figure_column *shows = figure_columns; shows->text != NULL; shows++) {
        if ((shows->places & places) != 0 && has(telling, shows->figure)) {
            if (!MAKE_ROOM(table->columns, table->column_count)) {
                return false;
            }
            table->columns[table->column_count++] =
                (struct table_column){shows, under, shows->header != NULL ? shows->header : unit};
            table->shows_sizes |= shows->figure == ARRAY_BYTES;
        }
    }
    return true;
}

static bool find_columns(struct table *table) {
    const struct table_view *view = &table->pivot->view;
    if (table->across == DIMENSIONS) {
        return add_columns(table, view->across == DIMENSIONS ? view->columns : IN_LIST, NULL);
    }
    bool ok = true;
    for (const struct known_label *label = table->pivot->labels[table->across]; label != NULL;
         label = label->next) {
        ok = ok && add_columns(table, view->columns & ~AFTER_ANY, label);
    }
    for (int c = 0; c < table->column_count && table->across != BY_CHECK; c++) {
        const char *header = table->columns[c].header;
        table->unit =
            c == 0 || (table->unit != NULL && strcmp(header, table->unit) == 0) ? header : NULL;
    }
    return ok && add_columns(table, view->columns & AFTER_ANY, NULL);
}

/* "gpu0: NVIDIA H200" */
static struct phrase title_of(const struct table *table) {
    const enum dimension by = has(table->pivot->view.apart, BY_KIND) ? BY_KIND : BY_RUNNER;
    struct phrase title;
    if (table->pivot->view.title != NULL) {
        SET_TEXT(title.text, "%s", table->pivot->view.title);
        return title;
    }
    SET_TEXT(title.text, "%s",
             is_constant(table->all, by) ? table->all.first->label[by]->is.text : "");
    const char *separator = ": ";
    for (const struct known_label *device = table->pivot->labels[BY_DEVICE]; device != NULL;
         device = device->next) {
        FOR_EACH_ENTRY(entry, table->all) {
            if (entry->label[BY_DEVICE] == device && *device->is.text != '\0') {
                JOIN(title.text, separator, "%s", device->is.text);
                separator = " and ";
                break;
            }
        }
    }
    return title;
}

/* "512 MiB", or "500 MiB to 512 MiB"; empty if no entry has the figure. */
static struct phrase range_text(struct range range, enum figure figure,
                                struct phrase (*text)(double)) {
    const double least = summarise_figure(range, figure, LEAST);
    const double most = summarise_figure(range, figure, MOST);
    struct phrase phrase = {""};
    if (least < most) {
        SET_TEXT(phrase.text, "%s to ", text(least).text);
    }
    APPEND(phrase.text, "%s", most > 0 ? text(most).text : "");
    return phrase;
}

/* "triad, host memory, 1 GiB per array, 16 threads" */
static struct phrase heading_of(const struct table *table, bool with_sizes) {
    struct phrase heading = {""};
    for (int i = -1; i < BY_REPEAT; i++) {
        const enum dimension by = i < 0 ? BY_KERNEL : i;
        const char *phrase = table->all.first->label[by]->is.phrase;
        if (i != BY_KERNEL && !has(table->down, by) && by != table->across && *phrase != '\0') {
            JOIN(heading.text, ", ", "%s", phrase);
        }
    }
    const struct phrase sizes = range_text(table->all, ARRAY_BYTES, size_text);
    const struct phrase threads = range_text(table->all, THREADS, whole_text);
    if (*sizes.text != '\0' && with_sizes) {
        JOIN(heading.text, ", ", "%s per array", sizes.text);
    }
    if (*threads.text != '\0') {
        JOIN(heading.text, ", ", "%s thread%s", threads.text,
             summarise_figure(table->all, THREADS, MOST) > 1 ? "s" : "");
    }
    if (table->unit != NULL) {
        JOIN(heading.text, ", ", "in %s", table->unit);
    }
    if (table->some_links && !table->all_links) {
        JOIN(heading.text, "; ", "over a link, only its bytes count");
    }
    return heading;
}

/* A table that is written in pieces goes on under its heading while that covers its sizes. */
static void write_heading(const struct table *table, struct sheet *sheet) {
    const struct phrase title = title_of(table);
    const bool with_sizes = has(table->pivot->view.labels, BY_SIZE) && !table->shows_sizes;
    const struct phrase heading = heading_of(table, with_sizes);
    const double least = with_sizes ? summarise_figure(table->all, ARRAY_BYTES, LEAST) : NAN;
    const double most = with_sizes ? summarise_figure(table->all, ARRAY_BYTES, MOST) : NAN;
    const bool covered = isnan(least) ? isnan(sheet->least_bytes)
                                      : least >= sheet->least_bytes && most <= sheet->most_bytes;
    const uint64_t title_hash = hash_text(FIRST_HASH, title.text);
    const char *lines[] = {title_hash != sheet->last_title ? title.text : "", heading.text,
                           dimension_legend(table->across)};
    const uint64_t hash = hash_text(hash_text(title_hash, heading_of(table, false).text), lines[2]);
    if (hash != sheet->last_heading || !covered || sheet->page.markdown) {
        write_notes(sheet->page, &sheet->notes);
        fputs(sheet->page.markdown ? "" : "\n", sheet->page.out);
        for (int i = 0; i < COUNT_OF(lines); i++) {
            write_paragraph(sheet->page, i == 0 ? "### " : "", "", lines[i]);
        }
        sheet->last_title = title_hash;
        sheet->last_heading = hash;
        sheet->last_header = 0;
        sheet->least_bytes = least;
        sheet->most_bytes = most;
        sheet->notes.room = sheet->is_verbose ? INT32_MAX : MOST_NOTES;
    }
}

static const struct entry *gravest_of(struct range cell) {
    const struct entry *gravest = cell.first;
    FOR_EACH_ENTRY(entry, cell) {
        const bool says_more = *gravest->notes == '\0' && entry->gravity == gravest->gravity;
        gravest = entry->gravity > gravest->gravity || says_more ? entry : gravest;
    }
    return gravest;
}

static void fill_figure(struct grid_cell *cell, const struct figure_column *shows,
                        struct range range) {
    const double value = summarise_figure(range, shows->figure, shows->rule);
    const char *word = gravest_of(range)->figures.word;
    if (shows->rule == WORST || (shows->figure == LEAD && shows->rule == MEDIAN && isnan(value))) {
        cell->label = word;
    }
    SET_TEXT(cell->figure, "%s", !isnan(value) ? shows->text(value).text : word == NULL ? "-" : "");
}

static void mark_cell(struct grid_cell *cell, struct range range, struct notes *notes) {
    const struct entry *gravest = gravest_of(range);
    finding_set flags = 0;
    FOR_EACH_ENTRY(entry, range) {
        flags |= entry->flags;
    }
    SET_TEXT(cell->marks, "%s",
             mark_notes(notes, flags, gravest->notes, gravest->gravity > GRAVITY_SKIPPED).text);
}

/* A median is marked as the entry nearest to it is, since among many one is always noisy. */
static struct range marked_entries(struct range cell, enum summary_rule rule) {
    if (rule != MEDIAN || gravest_of(cell)->gravity != GRAVITY_OK) {
        return cell;
    }
    const double median = summarise_figure(cell, LEAD, MEDIAN);
    const struct entry *nearest = cell.first;
    FOR_EACH_ENTRY(entry, cell) {
        if (fabs(entry->figures.value[LEAD] - median) <
            fabs(nearest->figures.value[LEAD] - median)) {
            nearest = entry;
        }
    }
    return (struct range){nearest, nearest + 1};
}

/* With nothing across, the marks have a last column of their own. */
static void fill_line(struct grid_cell *cell, const struct table *table, struct range line,
                      struct notes *notes) {
    for (enum dimension by = 0; by < DIMENSIONS; by++) {
        if (has(table->down, by)) {
            cell++->label =
                *line.first->label[by]->is.text != '\0' ? line.first->label[by]->is.text : "-";
        }
    }
    for (const struct table_column *column = table->columns;
         column < table->columns + table->column_count; column++, cell++) {
        const struct entry *first = line.first;
        while (column->under != NULL && first < line.end &&
               first->label[table->across] != column->under) {
            first++;
        }
        const struct range range =
            range_from(first, line.end, column->under != NULL ? table->pivot->view.labels : 0);
        if (first < line.end) {
            fill_figure(cell, column->shows, range);
        }
        if (first < line.end && column->under != NULL && column->shows->figure == LEAD) {
            mark_cell(cell, marked_entries(range, column->shows->rule), notes);
        }
    }
    if (table->across == DIMENSIONS) {
        mark_cell(cell, line, notes);
    }
}

static void fill_headers(struct grid_column *to, const struct table *table, bool is_verbose) {
    for (enum dimension by = 0; by < DIMENSIONS; by++) {
        if (has(table->down, by)) {
            to++->header[1] = dimension_header(by);
        }
    }
    for (const struct table_column *column = table->columns;
         column < table->columns + table->column_count; column++, to++) {
        const struct figure_column *shows = column->shows;
        const bool is_of_several = table->across != DIMENSIONS || shows->places == IN_RANKS;
        const char *above = column->under != NULL ? column->under->is.text
                            : is_of_several       ? shows->rule_name
                                                  : NULL;
        const int is_summary = table->across != DIMENSIONS && column->under == NULL;
        const bool has_unit = table->unit == NULL || column->under == NULL;
        /* A join's total is headed by its processors, and a mix by its ratio. Each says what it is
         * above that. */
        const char *top = has_unit ? above
                          : table->across == BY_RUNNER || table->across == BY_MIX
                              ? column->under->is.phrase
                              : NULL;
        *to = (struct grid_column){{top, has_unit ? column->header : above},
                                   .dispensable =
                                       is_verbose ? 0 : MAX(shows->dispensable, is_summary)};
    }
}

static bool write_table(const struct pivot *pivot, struct range all, struct sheet *sheet) {
    struct table table = {pivot, all, .columns = NULL};
    find_labels(&table);
    bool ok = find_columns(&table);
    struct grid grid = {.labels = __builtin_popcountll(table.down)};
    grid.columns = grid.labels + table.column_count + (table.across == DIMENSIONS);
    FOR_EACH_RANGE(line, all, line_labels(&pivot->view)) {
        grid.lines++;
    }
    grid.column = calloc(grid.columns, sizeof *grid.column);
    grid.cell = calloc((size_t)grid.lines * grid.columns, sizeof *grid.cell);
    ok = ok && grid.column != NULL && grid.cell != NULL;
    if (ok) {
        write_heading(&table, sheet);
        fill_headers(grid.column, &table, sheet->is_verbose);
        struct grid_cell *cell = grid.cell;
        FOR_EACH_RANGE(line, all, line_labels(&pivot->view)) {
            fill_line(cell, &table, line, &sheet->notes);
            cell += grid.columns;
        }
        write_grid(sheet->page, &grid, &sheet->last_header);
    }
    free(table.columns);
    free(grid.column);
    free(grid.cell);
    return ok;
}

static struct range sorted_entries(struct pivot *pivot) {
    qsort_r(pivot->entries, pivot->count, sizeof *pivot->entries, by_line_then_across,
            &pivot->view);
    return (struct range){pivot->entries, pivot->entries + pivot->count};
}

bool pivot_write(struct pivot *pivot, struct sheet *sheet) {
    bool ok = true;
    if (pivot->count > 0 && pivot->view.merges_runners) {
        const struct range all = sorted_entries(pivot);
        FOR_EACH_RANGE(lines, all, line_labels(&pivot->view) & ~BY(RUNNER)) {
            ok = ok && merge_lines(pivot, lines);
        }
    }
    if (pivot->count > 0) {
        const struct range all = sorted_entries(pivot);
        FOR_EACH_RANGE(table, all, pivot->view.apart) {
            ok = ok && write_table(pivot, table, sheet);
        }
    }
    while (pivot->count > 0) {
        free(pivot->entries[--pivot->count].notes);
    }
    for (enum dimension by = 0; by < DIMENSIONS; by++) {
        while (pivot->labels[by] != NULL) {
            struct known_label *label = pivot->labels[by];
            pivot->labels[by] = label->next;
            free(label);
        }
    }
    free(pivot->entries);
    pivot->entries = NULL;
    return ok;
}
