#include "report/lines.h"

#include <math.h>
#include <stdlib.h>

enum { GAP = 2 };
/* A copy up to this size takes microseconds, most of which may be the fixed cost of the call. */
static const double small_copy_bytes = MIB;

static double gbps(const struct point *point) {
    return point->row->context.in_ns ? NAN : point->row->gbps;
}

static double best_gbps(const struct point *point) {
    return point->row->context.in_ns ? NAN : point->row->gbps_best;
}

static double latency_ns(const struct point *point) {
    return point->row->latency_ns;
}

static double best_ns(const struct point *point) {
    return point->row->latency_ns * point->row->gbps / point->row->gbps_best;
}

/* A total's time is that of a whole sample. */
static double pass_microseconds(const struct point *point) {
    return is_total(point->row) ? NAN : 1e6 * point->row->seconds;
}

static double accesses(const struct point *point) {
    return point->row->accesses_per_second;
}

static double spread_percent(const struct point *point) {
    return point->row->spread_percent;
}

/* The few bytes of a chase say nothing about a peak or a link. */
static double link_gbps(const struct point *point) {
    return point->row->context.in_ns ? NAN : point->row->link_gbps;
}

static double memory_peak_percent(const struct point *point) {
    return point->row->context.in_ns || !isnan(link_gbps(point)) ? NAN : point->row->peak_percent;
}

static double link_peak_percent(const struct point *point) {
    return isnan(link_gbps(point)) ? NAN : point->row->peak_percent;
}

static bool link_differs(const struct point *point) {
    return fabs(point->row->link_gbps / point->row->gbps - 1) > 1e-6;
}

static bool has_fixed_cost(const struct point *point) {
    const struct row *row = point->row;
    const char *launch = row->asked[AXIS_LAUNCH];
    const bool is_fused = strcmp(launch, value_name(AXIS_LAUNCH, LAUNCH_FUSED)) == 0;
    return (*launch != '\0' && (!is_fused || varies(row, AXIS_LAUNCH))) ||
           (strcmp(row->asked[AXIS_KERNEL], "memcpy") == 0 && row->array_bytes <= small_copy_bytes);
}

static struct phrase percent_text(double percent) {
    struct phrase phrase = {">999%"};
    if (percent < 999.5) {
        SET_TEXT(phrase.text, "%.*f%%", percent < 99.95, percent);
    }
    return phrase;
}

static struct phrase scaled_text(double count) {
    static const char *const prefixes[] = {"", " k", " M", " G"};
    int power = 0;
    for (; count >= 1000 && power + 1 < COUNT_OF(prefixes); power++) {
        count /= 1000;
    }
    struct phrase phrase = figure_text(count);
    APPEND(phrase.text, "%s", prefixes[power]);
    return phrase;
}

static const struct figure_column {
    const char *heading;
    double (*value)(const struct point *); /* NaN if the point has none */
    struct phrase (*text)(double);
    bool (*says_more)(const struct point *); /* than the other columns; NULL if it always does */
    bool verbose_only;
    bool is_headline; /* it says so if the row failed or was skipped */
} figure_columns[] = {
    {"load GB/s", load_gbps, .text = figure_text},
    {"GB/s", gbps, figure_text, .is_headline = true},
    {"latency ns", latency_ns, figure_text, .is_headline = true},
    {"us/pass", pass_microseconds, figure_text, .says_more = has_fixed_cost},
    {"accesses/s", accesses, .text = scaled_text},
    {"best GB/s", best_gbps, figure_text, .verbose_only = true},
    {"best ns", best_ns, figure_text, .verbose_only = true},
    {"spread", spread_percent, .text = percent_text},
    {"of peak", memory_peak_percent, .text = percent_text},
    {"link GB/s", link_gbps, figure_text, .says_more = link_differs},
    {"of link peak", link_peak_percent, .text = percent_text},
};

static int figure_width(const struct figure_column *column) {
    return GAP + (int)MAX(strlen(column->heading), column->is_headline ? strlen("skipped") : 0);
}

static bool gives_status(const struct figure_column *column, const struct row *row) {
    return !is_measured(row) && column->value == (row->context.in_ns ? latency_ns : gbps);
}

static bool needs_figure(const struct line_layout *layout, const struct figure_column *column,
                         const struct point *point) {
    return gives_status(column, point->row) ||
           (is_measured(point->row) && !isnan(column->value(point)) &&
            (layout->verbose || !column->verbose_only) &&
            (column->says_more == NULL || column->says_more(point)));
}

static struct phrase figure_cell(const struct figure_column *column, const struct point *point) {
    struct phrase cell = {""};
    if (gives_status(column, point->row)) {
        SET_TEXT(cell.text, "%s", status_word(point->row));
    } else if (is_measured(point->row)) {
        const double value = column->value(point);
        cell = isnan(value) ? (struct phrase){"-"} : column->text(value);
    }
    return cell;
}

/* A label is as wide as its heading, and as the longest name if its values have names. These need
 * more room, or a clearer heading than their option's name. */
static const struct {
    const char *heading;
    int width;
} labels[LABEL_COUNT] = {
    [LABEL_KERNEL] = {"kernel", sizeof "latency" - 1},
    [LABEL_ON] = {"on", sizeof "numa10" - 1},
    [LABEL_DIRECTION] = {"direction", sizeof "gpu0 to gpu1" - 1},
    [LABEL_AXES + AXIS_STRIDE] = {"stride", sizeof "512 KiB" - 1},
    [LABEL_AXES + AXIS_RANDOM] = {"granule", 0},
    [LABEL_AXES + AXIS_BLOCK_SIZE] = {"block size", 0},
    [LABEL_AXES + AXIS_SIZE] = {"array size", 0},
    [LABEL_AXES + AXIS_VARIANT] = {"variant", 0},
    [LABEL_AXES + AXIS_LOAD_PERCENT] = {"load asked", 0},
    [LABEL_WINDOW] = {"window end", 0},
    [LABEL_VARIANT] = {"variant", 0},
};

static const struct option *option_of(int label) {
    return label >= LABEL_AXES && label < LABEL_WINDOW ? &axes[label - LABEL_AXES].option : NULL;
}

static const char *label_heading(int label) {
    return labels[label].heading != NULL ? labels[label].heading : option_of(label)->name;
}

static int least_width(int label, const char *cell) {
    /* A variant is one short word, or it has parameters that change from kernel to kernel. */
    if (strcmp(label_heading(label), "variant") == 0 && strchr(cell, '-') != NULL) {
        return (int)strlen("staged-256-t16384-x2-keep");
    }
    int width = MAX(labels[label].width, (int)strlen(label_heading(label)));
    const char *const *name = option_of(label) != NULL ? option_of(label)->names : NULL;
    for (; name != NULL && *name != NULL; name++) {
        width = MAX(width, (int)strlen(*name));
    }
    return width;
}

/* Empty unless the run varies it. The group's heading has the places and the load's kernel. */
static struct phrase axis_cell(const struct point *point, enum axis_id axis) {
    const bool is_loads = point->row->asked[axis][0] == '\0' && point->load != NULL;
    const struct row *row = is_loads ? point->load : point->row;
    /* The runtime's plain memcpy asks for no variant, even in a list of them. */
    const bool is_unnamed = axis == AXIS_VARIANT && row->asked[axis][0] == '\0';
    const char *asked = is_unnamed ? row->variant : row->asked[axis];
    struct phrase cell = {""};
    if (axis <= AXIS_LOAD || *asked == '\0' || is_total(row) ||
        !(varies(row, axis) || axis == AXIS_LOAD_PERCENT)) {
        return cell;
    }
    if (axis == AXIS_SIZE && row->array_bytes > 0) {
        SET_TEXT(cell.text, "%s%s%s", *asked == 'L' ? asked : "", *asked == 'L' ? ": " : "",
                 byte_text((uint64_t)row->array_bytes).text);
    } else if (axis == AXIS_THREADS && row->threads > 0) {
        SET_TEXT(cell.text, "%.0f", row->threads);
    } else if ((axes[axis].option.kind == LIST_OF_BYTES || axis == AXIS_SIZE) &&
               asked[strspn(asked, "0123456789")] == '\0') {
        cell = byte_text(strtoull(asked, NULL, 10));
    } else {
        SET_TEXT(cell.text, "%s%s", asked, axis == AXIS_LOAD_PERCENT ? "%" : "");
    }
    return cell;
}

static struct phrase label_cell(const struct line_layout *layout, const struct point *point,
                                int label) {
    const struct row *row = point->row;
    struct phrase cell = {""};
    if (option_of(label) != NULL) {
        cell = axis_cell(point, label - LABEL_AXES);
    } else if (label == LABEL_KERNEL) {
        SET_TEXT(cell.text, "%s", row->asked[AXIS_KERNEL]);
    } else if (label == LABEL_ON && row->context.in_join) {
        SET_TEXT(cell.text, "%s", is_total(row) ? "total" : row->on);
    } else if (label == LABEL_DIRECTION && row->both_ways && !is_total(row)) {
        SET_TEXT(cell.text, "%s to %s", row->from, row->to);
    } else if (label == LABEL_DIRECTION && row->both_ways && !row->context.in_join) {
        SET_TEXT(cell.text, "total");
    } else if (label == LABEL_WINDOW && is_window(row)) {
        SET_TEXT(cell.text, "%g s", row->elapsed_s);
    } else if (label == LABEL_WINDOW && layout->label_widths[label] > 0) {
        SET_TEXT(cell.text, "whole case");
    } else if (label == LABEL_VARIANT && layout->verbose &&
               axis_cell(point, AXIS_VARIANT).text[0] == '\0') {
        SET_TEXT(cell.text, "%s", point->load != NULL ? point->load->variant : row->variant);
    }
    return cell;
}

bool widen_layout(struct line_layout *layout, const struct point *point) {
    bool changed = false;
    for (int label = 0; label < LABEL_COUNT; label++) {
        const struct phrase cell = label_cell(layout, point, label);
        const int length = (int)strlen(cell.text);
        if (length > layout->label_widths[label]) {
            const int least = least_width(label, cell.text);
            /* Two more, so that a slightly longer value need not bring another heading line. */
            layout->label_widths[label] = length > least ? length + 2 : least;
            changed = true;
        }
    }
    for (int i = 0; i < COUNT_OF(figure_columns); i++) {
        if ((layout->figures >> i & 1) == 0 && needs_figure(layout, &figure_columns[i], point)) {
            layout->figures |= 1U << i;
            changed = true;
        }
    }
    return changed;
}

/* Without a point, the headings. Where a line would be too long, its figures go under its labels.
 */
static void write_cells(FILE *out, const struct line_layout *layout, const struct point *point,
                        bool starts_case, const char *marks) {
    char left[1024] = "";
    char right[2 * SCREEN_COLUMNS] = "";
    for (int label = 0; label < LABEL_COUNT; label++) {
        if (layout->label_widths[label] > 0) {
            JOIN(left, "  ", "%-*s", layout->label_widths[label],
                 point == NULL                           ? label_heading(label)
                 : label == LABEL_KERNEL && !starts_case ? ""
                                                         : label_cell(layout, point, label).text);
        }
    }
    for (int i = 0; i < COUNT_OF(figure_columns); i++) {
        const struct figure_column *column = &figure_columns[i];
        if ((layout->figures >> i & 1) != 0) {
            APPEND(right, " %*s", figure_width(column) - 1,
                   point == NULL ? column->heading : figure_cell(column, point).text);
        }
    }
    char line[sizeof left + sizeof right];
    SET_TEXT(line, "%s%s", left, right);
    if (strlen(line) > SCREEN_COLUMNS) {
        write_wrapped(out, "", 0, trim_end(left));
        SET_TEXT(line, "%*s", SCREEN_COLUMNS - (int)strlen(" [1,2,3]"), right);
    }
    char tail[32] = "";
    APPEND(tail, *marks != '\0' ? " [%s]" : "%s", marks);
    if (strlen(trim_end(line)) + strlen(tail) <= SCREEN_COLUMNS) {
        fprintf(out, "%s%s\n", line, tail);
    } else {
        fprintf(out, "%s\n%*s\n", line, SCREEN_COLUMNS, tail);
    }
}

void write_column_headings(FILE *out, const struct line_layout *layout) {
    write_cells(out, layout, NULL, true, "");
}

void write_point(FILE *out, const struct line_layout *layout, const struct point *point,
                 bool starts_case, const char *marks) {
    write_cells(out, layout, point, starts_case, marks);
}
