#include "report/layout.h"

#include <ctype.h>
#include <string.h>

static int fitting_length(const char *text, int room) {
    if ((int)strlen(text) <= room) {
        return (int)strlen(text);
    }
    int length = room;
    while (length > 0 && text[length] != ' ' && text[length - 1] != '+') {
        length--;
    }
    /* A word that is longer than a line is cut, but not inside a UTF-8 character. */
    for (length = length > 0 ? length : room; length > 1 && (text[length] & 0xC0) == 0x80;) {
        length--;
    }
    return length;
}

void write_wrapped(FILE *out, const char *lead, int indent, const char *text) {
    if ((int)strlen(lead) > indent) {
        fprintf(out, "%.*s\n", (int)strlen(lead) - 1, lead);
        lead = "";
    }
    do {
        fprintf(out, "%-*s", indent, lead);
        for (int left = fitting_length(text, SCREEN_COLUMNS - indent); left > 0; left--, text++) {
            fputc(iscntrl((unsigned char)*text) ? ' ' : *text, out);
        }
        fputc('\n', out);
        lead = "";
        text += strspn(text, " ");
    } while (*text != '\0');
}

void write_text(struct page page, const char *text) {
    for (; *text != '\0'; text++) {
        if (page.markdown && strchr("\\`*_[]<>|&~#$@", *text) != NULL) {
            fputc('\\', page.out);
        }
        fputc(iscntrl((unsigned char)*text) ? ' ' : *text, page.out);
    }
}

void write_paragraph(struct page page, const char *markup, const char *lead, const char *text) {
    if (*text != '\0' && !page.markdown) {
        write_wrapped(page.out, lead, (int)strlen(lead), text);
    } else if (*text != '\0') {
        fprintf(page.out, "\n%s", markup);
        write_text(page, lead + strspn(lead, " "));
        write_text(page, text);
        fputc('\n', page.out);
    }
}
