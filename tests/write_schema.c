/* Prints what polystream-report needs to know of the C tables: `make schema`. */
#include "base/build.h"
#include "judge/similar.h"
#include "results/columns.h"

#include <stdio.h>

/* The tables hold no character that JSON would need escaped. */
static void text(const char *name, const char *value) {
    printf(value != NULL ? ", \"%s\": \"%s\"" : ", \"%s\": null", name, value);
}

static void flag(const char *name, bool value) {
    printf(", \"%s\": %s", name, value ? "true" : "false");
}

static void write_choices(const struct column *column) {
    const bool is_axis = column->stored == AS_AXIS;
    const char *const *choices = is_axis ? axes[column->axis].option.names : column->choices;
    printf(", \"choices\": %s", choices != NULL ? "[" : "null");
    const char *before = "";
    for (const char *const *name = choices; name != NULL && *name != NULL; name++) {
        if (**name != '\0') {
            printf("%s\"%s\"", before, *name);
            before = ", ";
        }
    }
    if (choices != NULL) {
        printf("%s]", is_axis && axes[column->axis].fallback == AUTO ? ", \"auto\"" : "");
    }
}

int main(void) {
    static const char *const types[] = {"text", "name", "setting", "number"};
    printf("{\"format_version\": %d", FORMAT_VERSION);
    text("version", build_version);
    printf(",\n\"columns\": [");
    FOR_EACH_COLUMN(column) {
        printf("%s\n{\"name\": \"%s\"", column == columns() ? "" : ",", column->name);
        text("type", types[column->type]);
        flag("key", (column->uses & KEY) != 0);
        text("older", column->older);
        text("phrase", column->phrase);
        text("unsaid", column->unsaid);
        write_choices(column);
        putchar('}');
    }
    printf("],\n\"kernels\": [");
    for (int i = 0; i < KERNEL_COUNT; i++) {
        printf("%s\n{\"name\": \"%s\", \"arrays\": %d", i > 0 ? "," : "", kernels[i].name,
               array_count(&kernels[i]));
        text("unit", kernels[i].kind->hops_per_pass > 0 ? "ns" : "GB/s");
        putchar('}');
    }
    printf("],\n\"findings\": [");
    for (int i = 0; i < FINDING_COUNT; i++) {
        printf("%s\n{\"code\": \"%s\"", i > 0 ? "," : "", findings[i].code);
        text("older_words", findings[i].older_words);
        text("meaning", findings[i].meaning);
        flag("spoils", findings[i].spoils);
        flag("separates", findings[i].separates);
        flag("from_driver", findings[i].from_driver);
        printf(", \"status\": %d}", findings[i].status);
    }
    printf("],\n\"similar\": {\"least_shortfall\": %g, \"deviations\": %d, \"sigma_per_mad\": %g, "
           "\"fewest_for_scatter\": %d, \"least_limit\": %g, \"most_limit\": %g}}\n",
           SIMILAR_LEAST_SHORTFALL, SIMILAR_DEVIATIONS, SIMILAR_SIGMA_PER_MAD,
           SIMILAR_FEWEST_FOR_SCATTER, SIMILAR_LEAST_LIMIT, SIMILAR_MOST_LIMIT);
    return 0;
}
