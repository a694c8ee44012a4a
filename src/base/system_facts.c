#include "base/system_facts.h"

#include "base/system_file.h"

#include <string.h>

struct phrase printable_text(const char *text) {
    struct phrase phrase;
    text += strspn(text, " \t");
    size_t length = strnlen(text, sizeof phrase.text - 1);
    while (length > 0 && strchr(" \t\r\n", text[length - 1]) != NULL) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        phrase.text[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
    }
    phrase.text[length] = '\0';
    return phrase;
}

struct phrase first_line_of(FILE *file) {
    struct phrase line = {""};
    if (file != NULL) {
        if (fgets(line.text, sizeof line.text, file) == NULL) {
            line.text[0] = '\0';
        }
        (void)fclose(file);
    }
    return printable_text(line.text);
}

void read_system_facts(struct system_facts *facts) {
    *facts = (struct system_facts){0};
    static const char *const bios_files[] = {"bios_vendor", "bios_version", "bios_date"};
    for (int i = 0; i < COUNT_OF(bios_files); i++) {
        const struct phrase part =
            first_line_of(system_open("/sys/class/dmi/id/%s", bios_files[i]));
        if (part.text[0] != '\0') {
            JOIN(facts->bios, " ", "%s", part.text);
        }
    }
    SET_TEXT(facts->kernel, "%s", first_line_of(system_open("/proc/sys/kernel/osrelease")).text);
    SET_TEXT(
        facts->governor, "%s",
        first_line_of(system_open("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")).text);
    /* The file lists every mode, and brackets the one in force: "always [madvise] never". */
    const struct phrase modes =
        first_line_of(system_open("/sys/kernel/mm/transparent_hugepage/enabled"));
    const char *bracket = strchr(modes.text, '[');
    if (bracket != NULL) {
        SET_TEXT(facts->huge_pages, "%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1);
    }
}
