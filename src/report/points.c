#include "report/points.h"

#include <math.h>

/* The loads follow the chases, in the same order. */
int count_points(const struct row *rows, int count) {
    return count > 1 && is_load_row(&rows[count - 1]) ? count / 2 : count;
}

static void add_notes(struct point *point, const struct row *row) {
    const struct phrase about_chaser = chaser_note(row);
    char notes[sizeof row->notes];
    SET_TEXT(notes, "%s", row->notes);
    for (char *note = notes, *end = NULL; note != NULL; note = end != NULL ? end + 2 : NULL) {
        if ((end = strstr(note, "; ")) != NULL) {
            *end = '\0';
        }
        /* A table names the chaser once, under its group. */
        if (strcmp(note, about_chaser.text) != 0 && strstr(point->notes, note) == NULL) {
            JOIN(point->notes, "; ", "%s", note);
        }
    }
    point->flags |= row->findings & FINDINGS_THAT(is_flag);
}

struct point point_at(const struct row *rows, int count, int index) {
    const int points = count_points(rows, count);
    struct point point = {.row = &rows[index],
                          .load = points < count ? &rows[points + index] : NULL};
    add_notes(&point, point.row);
    /* A load that failed or was skipped takes its chase with it, whose notes give the reason. */
    if (point.load != NULL && is_measured(point.load)) {
        add_notes(&point, point.load);
    }
    return point;
}

double load_gbps(const struct point *point) {
    return point->load != NULL                                    ? point->load->gbps
           : is_under_load(point->row) && is_measured(point->row) ? 0
                                                                  : NAN;
}

void add_load_remarks(struct load_remarks *remarks, const struct point *point) {
    const char *chaser = is_measured(point->row) ? point->row->context.chaser : "";
    const int kept = MIN(remarks->chaser_count, COUNT_OF(remarks->chasers));
    int i = 0;
    while (i < kept && strcmp(remarks->chasers[i], chaser) != 0) {
        i++;
    }
    if (i == kept && chaser[0] != '\0' && remarks->chaser_count++ < COUNT_OF(remarks->chasers)) {
        SET_TEXT(remarks->chasers[i], "%s", chaser);
    }
    const struct row *load = point->load;
    if (load != NULL && is_measured(load)) {
        SET_TEXT(remarks->load, "%s", load->context.constants);
        if (load->threads > 0 && !varies(load, AXIS_THREADS)) {
            JOIN(remarks->load, ", ", "%s", count_text((uint64_t)load->threads, "thread").text);
        }
    }
}

void write_load_remarks(FILE *out, struct load_remarks *remarks) {
    char names[128] = "";
    for (int i = 0; i < MIN(remarks->chaser_count, COUNT_OF(remarks->chasers)); i++) {
        JOIN(names, " or ", "%s", remarks->chasers[i]);
    }
    char text[400];
    if (remarks->chaser_count > 0) {
        SET_TEXT(text, "The latency kernel had %s%s to itself.", names,
                 remarks->chaser_count > COUNT_OF(remarks->chasers) ? " or another" : "");
        write_wrapped(out, "", 2, text);
    }
    if (remarks->load[0] != '\0') {
        SET_TEXT(text, "The load: %s.", remarks->load);
        write_wrapped(out, "", 2, text);
    }
    *remarks = (struct load_remarks){.chaser_count = 0};
}
