#include "report/cells.h"

struct table_cell cell_of(const struct row *row) {
    const struct point point = point_at(row, 1, 0);
    struct table_cell cell = {.flags = point.flags};
    SET_TEXT(cell.figure, "%s",
             is_measured(row) ? figure_text(headline_figure(row)).text : status_word(row));
    SET_TEXT(cell.notes, "%s", point.notes);
    return cell;
}

int mark_cell(struct footnotes *footnotes, const struct table_cell *cell) {
    if (cell->flags == 0 && cell->notes[0] == '\0') {
        return 0;
    }
    const int number = add_footnote(footnotes, cell->flags, cell->notes);
    return number > 0 ? number : NO_ROOM_FOR_NOTE;
}

void append_cell(struct cell_line *line, int width, const char *text, int mark) {
    const int end = (int)strlen(line->text) + width;
    const int start = (int)strlen(trim_end(line->text)) + 1;
    APPEND(line->text, " %*s", MAX(end - start, 0), text);
    APPEND(line->text, mark > 0 ? "[%d]" : mark == NO_ROOM_FOR_NOTE ? "[+]" : "   ", mark);
}

void write_cell_line(FILE *out, struct cell_line *line) {
    fprintf(out, "%s\n", trim_end(line->text));
}
