#include "report/notes.h"

#include "base/array.h"

/* 0 if it is new and may not be added. */
static int number_of(struct notes *notes, const char *text, bool may_add) {
    for (int i = 0; i < notes->count; i++) {
        if (strcmp(notes->text[i], text) == 0) {
            return i + 1;
        }
    }
    const bool added = may_add && MAKE_ROOM(notes->text, notes->count) &&
                       (notes->text[notes->count] = strdup(text)) != NULL;
    return added ? ++notes->count : 0;
}

struct phrase mark_notes(struct notes *notes, finding_set flags, const char *text, bool is_grave) {
    struct phrase numbers = {""};
    for (int i = 0; i < FINDING_COUNT; i++) {
        if ((flags >> i & 1) != 0) {
            struct phrase flag;
            SET_TEXT(flag.text, "%s: %s", findings[i].code, findings[i].meaning);
            JOIN(numbers.text, ",", "%d", number_of(notes, flag.text, true));
        }
    }
    if (*text != '\0') {
        const int before = notes->count;
        const int number = number_of(notes, text, is_grave || notes->room > 0);
        notes->room -= is_grave ? 0 : notes->count - before;
        notes->has_grave |= is_grave;
        notes->overflow += number == 0 && notes->overflow == NONE_LEFT_OUT;
        JOIN(numbers.text, ",", number > 0 ? "%d" : "+", number);
    }
    struct phrase marks;
    SET_TEXT(marks.text, *numbers.text != '\0' ? "[%s]" : "%s", numbers.text);
    return marks;
}

void write_notes(struct page page, struct notes *notes) {
    for (; notes->written < notes->count; notes->written++) {
        char lead[24];
        SET_TEXT(lead, "  [%d] ", notes->written + 1);
        write_paragraph(page, "", lead, notes->text[notes->written]);
    }
    notes->has_grave = false;
    if (notes->overflow == SOME_LEFT_OUT) {
        write_paragraph(page, "", "  [+] ",
                        "has a note too; --verbose and --output FILE.csv show every note");
        notes->overflow = SAID_SO;
    }
}

void free_notes(struct notes *notes) {
    while (notes->count > 0) {
        free(notes->text[--notes->count]);
    }
    free((void *)notes->text);
}
