/* Prints what polystream-report needs to know of the C tables: `make schema`. */
#include "base/build.h"
#include "judge/judge.h"

#include <stdio.h>

/* The tables hold no character that JSON would need escaped. */
static void text(const char *name, const char *value) {
    printf(value != NULL ? ", \"%s\": \"%s\"" : ", \"%s\": null", name, value);
}

static void flag(const char *name, bool value) {
    printf(", \"%s\": %s", name, value ? "true" : "false");
}

int main(void) {
    static const char *const types[] = {"text", "name", "setting", "number"};
    printf("{\"format_version\": %d", FORMAT_VERSION);
    text("version", build_version);
    printf(",\n\"columns\": [");
    const char *const *statuses = NULL;
    FOR_EACH_COLUMN(column) {
        printf("%s\n{\"name\": \"%s\"", column == columns() ? "" : ",", column->name);
        text("type", types[column->type]);
        flag("key", (column->uses & KEY) != 0);
        text("older", column->older);
        text("phrase", column->phrase);
        text("unsaid", column->unsaid);
        putchar('}');
        statuses = IS_COLUMN(column, status) ? column->choices : statuses;
    }
    printf("],\n\"kernels\": [");
    for (int i = 0; i < KERNEL_COUNT; i++) {
        printf("%s\n{\"name\": \"%s\", \"arrays\": %d", i > 0 ? "," : "", kernels[i].name,
               array_count(&kernels[i]));
        text("unit", kernels[i].kind->hops_per_pass > 0 ? "ns" : "GB/s");
        putchar('}');
    }
    printf("],\n\"statuses\": [");
    for (int i = 0; statuses != NULL && statuses[i] != NULL; i++) {
        printf("%s\"%s\"", i > 0 ? ", " : "", statuses[i]);
    }
    printf("],\n\"findings\": [");
    for (int i = 0; i < FINDING_COUNT; i++) {
        printf("%s\n{\"code\": \"%s\"", i > 0 ? "," : "", findings[i].code);
        text("older_words", findings[i].older_words);
        text("meaning", findings[i].meaning);
        flag("spoils", findings[i].spoils);
        flag("separates", findings[i].separates);
        printf(", \"status\": %d}", findings[i].status);
    }
    printf("],\n\"like\": {\"least_shortfall\": %g, \"deviations\": %d, \"sigma_per_mad\": %g}}\n",
           LIKE_LEAST_SHORTFALL, LIKE_DEVIATIONS, LIKE_SIGMA_PER_MAD);
    return 0;
}
