/* The tables for people: from rows to points, and when their tables are written. */
#include "report/closing.h"
#include "report/conclusions.h"
#include "report/output.h"
#include "report/pivot.h"

#include "base/build.h"

#include <stdlib.h>
#include <string.h>

/* A table's columns are best chosen when all its lines are known, but nobody should wait long for a
 * line that is complete. */
static const double longest_wait_seconds = 10;

struct tables {
    struct sheet sheet;
    struct pivot current, late[LATE_VIEWS];
    struct rows surveyed; /* for a survey's last sentences */
    double started;       /* when the oldest line of this set of options came */
    bool has_windows;
    int set; /* of the last point, with its lists */
    unsigned varying;
};

/* Less the remark that the title has made. */
static struct cell own_notes(const struct row *row) {
    const struct span remark = row->context.remark;
    const char *rest = row->notes + remark.first + remark.count;
    struct cell notes;
    SET_TEXT(notes.text, "%.*s%s", (int)remark.first, row->notes,
             rest + (remark.first == 0 ? strspn(rest, "; ") : 0));
    return notes;
}

/* `row` is the point's gravest. */
static struct cell notes_of(const struct point *point, const struct row *row) {
    struct cell notes = own_notes(row);
    /* A load that failed or was skipped takes its chase with it, whose notes give the reason. */
    if (point->load != NULL && is_measured(point->load)) {
        const struct cell loads = own_notes(point->load);
        if (*loads.text != '\0' && strcmp(loads.text, notes.text) != 0) {
            JOIN(notes.text, "; ", "the load: %s", loads.text);
        }
    }
    /* Among many ranks, some healthy row always has something to remark on. */
    if (*notes.text == '\0' || (point->of_any_rank && row->status == ROW_OK)) {
        return (struct cell){""};
    }
    struct cell whose = {""};
    if (point->of_any_rank) {
        SET_TEXT(whose.text, "%s (rank %.0f): ", machine_name(row), row->rank);
    } else if (is_part(row)) {
        const bool is_lost = *row->on.word != '\0' && *row->pci_address != '\0';
        SET_TEXT(whose.text, "%s ", is_lost ? row->pci_address : "it");
    }
    APPEND(whose.text, "%s", notes.text);
    return whose;
}

static bool add_to(struct pivot *pivot, const struct point *point) {
    /* A total that stands alone must give the reason of a job that is slow or failed. */
    const struct row *row = point->row;
    for (int j = 0; j < point->job_count && point->stands_alone; j++) {
        const struct row *job = point->jobs[j];
        row = job->status != ROW_OK && job->status >= row->status ? job : row;
    }
    /* In a health check, the part's verdict gives the causes. */
    const bool is_quiet =
        (pivot->view.across == BY_CHECK && !is_part(row)) || is_total_of_ranks(row);
    return pivot_add(pivot, point, row, is_quiet ? "" : notes_of(point, row).text);
}

/* `views` has a bit for each. A load's rate stands beside its chase, under the load's kernel. */
static bool add_late_point(const struct writer *writer, unsigned views, struct point point) {
    struct pivot *late = ((struct tables *)writer->state)->late;
    struct point load = point;
    load.row = point.load;
    bool ok = true;
    for (int i = 0; i < LATE_VIEWS && ok; i++) {
        late[i].view = late_views[i];
        if ((views >> i & 1) != 0) {
            ok = add_to(&late[i], &point) &&
                 (load.row == NULL || late[i].view.across != BY_ACCESS || add_to(&late[i], &load));
        }
    }
    return ok;
}

static bool add_point(const struct writer *writer, struct table_view view,
                      const struct point *point) {
    struct tables *tables = writer->state;
    struct pivot *pivot = &tables->current;
    const struct row_context *context = &point->job->context;
    const bool in_same_set = context->set == tables->set || context->varying == tables->varying;
    const bool goes_on = view.labels == pivot->view.labels && view.across == pivot->view.across &&
                         view.runner_kind == pivot->view.runner_kind &&
                         (in_same_set || view.timing > AFTER_ITS_SET);
    if (!goes_on && !pivot_write(pivot, &tables->sheet)) {
        return false;
    }
    /* A kernel's row has only the lists that apply to it. */
    view.kept |= goes_on ? pivot->view.kept : 0;
    pivot->view = view;
    tables->started =
        pivot->count == 0 || context->set != tables->set ? now_seconds() : tables->started;
    tables->set = context->set;
    tables->varying = context->varying;
    return add_to(pivot, point);
}

/* One rank's rows of a case: its jobs, and then either their loads or their total. */
static bool add_case(const struct writer *writer, const struct row *const *rows, int count) {
    const struct output_options *options = writer->options;
    const bool has_loads = is_load_row(rows[count - 1]);
    const int jobs = has_loads ? count / 2 : count - is_total(rows[count - 1]);
    const bool of_any_rank = writer->facts->ranks > 1;
    const bool by_itself = of_any_rank || late_views_of(options, false, rows[0]) != 0;
    /* Latencies do not add up, so their total has no figure. */
    const bool shows_total = is_total(rows[count - 1]) && !in_ns(rows[0]) && !by_itself;
    const bool only_total = shows_total && shows_only_total(options, rows[0]);
    bool ok = true;
    for (int i = only_total ? jobs : 0; i < jobs + shows_total && ok; i++) {
        const struct point point = {
            .row = rows[i],
            .job = rows[i < jobs ? i : 0],
            .load = has_loads ? rows[jobs + i] : NULL,
            .jobs = by_itself ? &rows[i] : rows,
            .job_count = by_itself ? 1 : jobs,
            .stands_alone = only_total,
            .of_any_rank = of_any_rank,
            .has_windows = ((const struct tables *)writer->state)->has_windows,
        };
        const unsigned late =
            late_views_of(options, of_any_rank, rows[by_itself && of_any_rank ? i : 0]);
        ok = ((late != 0 && !of_any_rank) ||
              add_point(writer, view_of(options, writer->facts->machine, &point), &point)) &&
             add_late_point(writer, late, point);
    }
    return ok;
}

static bool add_rows(const struct writer *writer, const struct rows *rows) {
    struct tables *tables = writer->state;
    const struct row *of_rank[MAX_JOBS + 1];
    const struct row *first = rows_next(rows, NULL);
    int count = 0;
    bool ok = true;
    for (const struct row *row = first; row != NULL && ok; row = rows_next(rows, row)) {
        const struct row *next = rows_next(rows, row);
        tables->has_windows |= is_window(row);
        of_rank[count++] = row;
        if (is_part(row)) {
            const bool is_shown =
                late_views_of(writer->options, writer->facts->ranks > 1, row) != 0;
            ok = !is_shown || add_case(writer, of_rank, 1);
        } else if (is_total_of_ranks(row)) {
            /* It goes on the line of the case's first job. */
            const struct point total = {row,
                                        first,
                                        NULL,
                                        &first,
                                        1,
                                        .of_any_rank = true,
                                        .has_windows = tables->has_windows};
            ok = !is_measured(row) || in_ns(first) ||
                 add_point(writer, tables->current.view, &total);
        } else if (next == NULL || next->rank != row->rank || next->case_ != row->case_) {
            ok = add_case(writer, of_rank, count);
        } else {
            continue;
        }
        count = 0;
    }
    return ok;
}

/* Ranks each have only a share of a machine, and get the tables of any other run. */
static bool is_survey(const struct writer *writer) {
    return writer->options->view == VIEW_SURVEY && writer->facts->ranks == 1;
}

static bool write_rows(const struct writer *writer, const struct rows *rows) {
    struct tables *tables = writer->state;
    tables->sheet.page.out = writer->out;
    bool ok =
        add_rows(writer, rows) && (!is_survey(writer) || keep_for_survey(&tables->surveyed, rows));
    const bool is_timed = rows->bytes > 0 && rows_next(rows, NULL)->time_s > 0;
    if (tables->current.view.timing == LINE_BY_LINE && !tables->sheet.page.markdown &&
        (is_timed || now_seconds() - tables->started > longest_wait_seconds)) {
        ok = pivot_write(&tables->current, &tables->sheet) && ok;
    }
    if (tables->sheet.notes.has_grave) {
        write_notes(tables->sheet.page, &tables->sheet.notes);
    }
    return ok;
}

/* What is wrong with the machine, whatever the run measures. GPUs with the same remark share it. */
static void write_remarks(struct page page, const struct machine *machine) {
    write_paragraph(page, "", "memory: ", machine->remarks);
    for (int gpu = 0, end = 1; gpu < machine->gpu_count; gpu = end++) {
        const char *remarks = machine->gpus[gpu].remarks;
        while (end < machine->gpu_count && strcmp(machine->gpus[end].remarks, remarks) == 0) {
            end++;
        }
        char lead[32];
        SET_TEXT(lead, end - gpu > 1 ? "each of gpu%d-%d " : "gpu%d ", gpu, end - 1);
        write_paragraph(page, "", lead, remarks);
    }
}

static bool begin(const struct writer *writer, bool markdown) {
    const struct run_facts *facts = writer->facts;
    struct tables *tables = writer->state;
    tables->sheet = (struct sheet){{writer->out, markdown}, .is_verbose = writer->options->verbose};
    char title[512];
    SET_TEXT(title, "polystream %s on %s", build_version,
             facts->ranks > 1 ? count_text(facts->ranks, "rank").text : facts->machine->host);
    JOIN(title, *facts->label != '\0' ? ": " : "", "%s", facts->label);
    write_paragraph(tables->sheet.page, "## ", "", title);
    (is_survey(writer) ? list_briefly : write_remarks)(tables->sheet.page, facts->machine);
    return true;
}

static bool end(const struct writer *writer, const struct ending *ending) {
    struct tables *tables = writer->state;
    struct sheet *sheet = &tables->sheet;
    sheet->page.out = writer->out;
    bool ok = pivot_write(&tables->current, sheet);
    for (int i = 0; i < LATE_VIEWS; i++) {
        ok = pivot_write(&tables->late[i], sheet) && ok;
    }
    write_notes(sheet->page, &sheet->notes);
    free_notes(&sheet->notes);
    fputs(sheet->page.markdown ? "" : "\n", writer->out);
    if (is_survey(writer)) {
        write_conclusions(sheet->page, writer->facts->machine, &tables->surveyed);
        free(tables->surveyed.data);
    }
    if (writer->facts->ranks > 1 || writer->options->view != VIEW_HEALTH) {
        write_named_parts(sheet->page, ending->verdict, writer->facts->ranks > 1);
    }
    write_closing_line(sheet->page, ending);
    return ok;
}

static bool begin_table(const struct writer *writer) {
    return begin(writer, false);
}

static bool begin_markdown(const struct writer *writer) {
    return begin(writer, true);
}

const struct format table_format = {sizeof(struct tables), begin_table, write_rows, end, false};
const struct format markdown_format = {sizeof(struct tables), begin_markdown, write_rows, end,
                                       false};
