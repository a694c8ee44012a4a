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

char *trim_end(char *text) {
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--) {
        text[length - 1] = '\0';
    }
    return text;
}
