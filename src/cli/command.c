/* Reading the command line, and laying it over a preset. */
#include "cli/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_PRESET_WORDS = 32 };

static bool parse_text(const struct option *option, const char *text, const char **field,
                       struct error *error) {
    if (option->kind == A_FILE && *text == '\0') {
        return INVALID(error, "--%s '': expected a file name, such as results.csv", option->name);
    }
    if (option->kind == A_TEXT && (double)strlen(text) > option->most) {
        return INVALID(error, "--%s is longer than the limit of %.0f bytes; shorten it",
                       option->name, option->most);
    }
    for (const char *rest = text; option->kind == A_TEXT && *rest != '\0';
         rest += utf8_length(rest)) {
        if (utf8_length(rest) == 0) {
            return INVALID(error, "--%s is not UTF-8 text; type it in UTF-8 or plain ASCII",
                           option->name);
        }
    }
    *field = text;
    return true;
}

/* gpu=4000,cpu=400 */
static bool parse_floors(const struct option *option, const char *text, double *floors,
                         struct error *error) {
    const struct option kinds = {option->name, A_NAME, .names = floor_kind_names};
    struct phrase list;
    SET_TEXT(list.text, "%s", text);
    for (char *rest = list.text; rest != NULL;) {
        char *rate = strsep(&rest, ",");
        const char *name = strsep(&rate, "=");
        int64_t kind = 0;
        if (rate == NULL || !parse_name(&kinds, name + strspn(name, " "), &kind, error)) {
            return INVALID(error, "--%s '%.60s': expected KIND=RATE, where KIND is one of %s",
                           option->name, name, names_of(&kinds).text);
        }
        if (floors[kind] > 0) {
            return INVALID(error, "--%s has two floors for %s; give one", option->name,
                           floor_kind_names[kind]);
        }
        if (!parse_amount(option, rate, &floors[kind], &(enum unit){UNIT_BYTES}, error)) {
            return false;
        }
    }
    return true;
}

/* `text` is NULL where none was given. */
static bool apply(const struct option *option, const char *text, struct command *command,
                  struct error *error) {
    if (is_list(option)) {
        return parse_list(option, text, &command->typed.axis[option->target], error);
    }
    void *field = (char *)command + option->target;
    if (field == command->output.at) {
        if (command->output.count == MAX_OUTPUTS) {
            return INVALID(error, "too many files; give --output at most %d times", MAX_OUTPUTS);
        }
        field = (void *)&command->output.at[command->output.count++].path;
    }
    double amount = AUTO;
    enum unit unit = UNIT_BYTES;
    switch (option->kind) {
    case A_FLAG:
        *(bool *)field = true;
        return text == NULL ||
               INVALID(error, "--%s takes no value; give it alone, or leave it out", option->name);
    case A_NAME:
        return parse_name(option, text, field, error) || (add_advice(option, text, error), false);
    case A_TEXT:
    case A_FILE:
        return parse_text(option, text, field, error);
    case A_REAL:
        return field == &command->floors.min_gbps && strchr(text, '=') != NULL
                   ? parse_floors(option, text, command->floors.min_gbps_of, error)
                   : parse_amount(option, text, field, &unit, error);
    default:
        if (text != NULL && !parse_amount(option, text, &amount, &unit, error)) {
            return false;
        }
        *(int64_t *)field = (int64_t)amount;
        return true;
    }
}

/* NULL if there is none. */
static const struct option *find_option(const char *word) {
    char name[64];
    SET_TEXT(name, "%.*s", (int)strcspn(word, "="), word);
    const struct option *option = NULL;
    for (int i = 0; (option = option_at(i)) != NULL; i++) {
        if ((strncmp(name, "--", 2) == 0 && strcasecmp(name + 2, option->name) == 0) ||
            (option->short_form != NULL && strcmp(name, option->short_form) == 0)) {
            break;
        }
    }
    return option;
}

/* A label may be -h or -o. */
static bool is_value_of(const struct option *option, const char *word) {
    return option->kind != A_FLAG && strncmp(word, "--", 2) != 0 &&
           (option->kind == A_TEXT || find_option(word) == NULL);
}

static bool ask_for_value(const struct option *option, struct error *error) {
    if (option->names != NULL) {
        return INVALID(error, "--%s needs a value: one of %s", option->name, names_of(option).text);
    }
    return INVALID(error, "--%s needs a value; the usage is %s: %s", option->name,
                   usage_of(option).text, option->help);
}

static bool refuse_word(const char *word, struct error *error) {
    /* Not only hyphens: word processors turn -- into a dash. */
    const char *name = word;
    while (*name != '\0' && !isalnum((unsigned char)*name)) {
        name++;
    }
    set_error(error, CAUSE_INVALID, "%s '%.*s'",
              name != word ? "unknown option" : "unexpected word", (int)MIN(strcspn(word, "="), 60),
              word);
    if (!add_advice(NULL, name, error)) {
        JOIN(error->text, "; ", "polystream -h shows examples, and --help lists every option");
    }
    return false;
}

static bool parse_words(int count, char **words, struct command *command, struct error *error) {
    for (int i = 0; i < count; i++) {
        const struct option *option = find_option(words[i]);
        if (option == NULL) {
            return refuse_word(words[i], error);
        }
        command->short_help |= strcmp(words[i], "-h") == 0;
        const char *text = strchr(words[i], '=');
        if (text != NULL) {
            text++;
        } else if (i + 1 < count && is_value_of(option, words[i + 1])) {
            text = words[++i];
        } else if (option->kind != A_FLAG && option->kind != A_COUNT_IF_GIVEN) {
            return ask_for_value(option, error);
        }
        const int64_t preset = command->preset;
        const char *const expect = command->floors.expect;
        if (!apply(option, text, command, error)) {
            return false;
        }
        /* A later value replaces an earlier one, but not where that would drop cases or a check. */
        if ((preset != AUTO && preset != command->preset) ||
            (expect != NULL && strcmp(expect, command->floors.expect) != 0)) {
            return INVALID(error,
                           "--%s is given twice, and takes one value; run polystream once for each",
                           option->name);
        }
    }
    return true;
}

/* Does a preset's list stay, although the user typed another? A health check of each GPU still
 * loads their host links together, and a survey of the CPU still has its nodes and its cores. */
static bool stays(const struct values *list, const struct values *typed, enum view view) {
    if (view == VIEW_SURVEY) {
        return list_has_terms(list, 1 << TERM_EACH_DISTANCE) ||
               (list_has_terms(list, 1 << TERM_EACH_NUMA | 1 << TERM_EACH_CORE) &&
                list_has_terms(typed, 1 << TERM_CPU));
    }
    return view == VIEW_HEALTH && list_has_terms(list, 1 << TERM_ALL_GPUS) &&
           list_has_terms(typed, 1 << TERM_EACH_GPU);
}

/* Each set of a survey suits only the CPU or only a GPU, so --on picks among them. */
static bool is_picked(const struct option_set *set, const struct command *command) {
    const struct values *typed = &command->typed.axis[AXIS_ON];
    return command->output.view != VIEW_SURVEY || typed->count == 0 ||
           list_has_terms(typed,
                          list_has_terms(&set->axis[AXIS_ON], GPU_TERMS) ? GPU_TERMS : ~GPU_TERMS);
}

/* Typed lists are shared by all sets, and are freed once. */
static void lay_over(struct option_set *set, const struct command *command) {
    const struct option_set *typed = &command->typed;
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const bool covered =
            (axis == AXIS_FROM || axis == AXIS_TO) && typed->axis[AXIS_MEMORY].count > 0;
        if ((typed->axis[axis].count > 0 || covered) &&
            !stays(&set->axis[axis], &typed->axis[axis], command->output.view)) {
            free_values(&set->axis[axis]);
            set->axis[axis] = typed->axis[axis];
        }
    }
    set->both_ways |= typed->both_ways;
    set->sampling.no_telemetry = typed->sampling.no_telemetry;
    if (typed->sampling.samples > 0 || typed->sampling.seconds > 0) {
        set->sampling = typed->sampling;
    }
}

static void free_set(struct option_set *set, const struct command *command) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        if (set == &command->typed || set->axis[axis].at != command->typed.axis[axis].at) {
            free_values(&set->axis[axis]);
        }
    }
}

static bool build_sets(struct command *command, struct error *error) {
    static const char *const none[] = {"", NULL};
    struct request *request = &command->request;
    command->preset_name = command->preset != AUTO ? preset_names[command->preset] : "";
    command->output.view = command->preset != AUTO ? presets[command->preset].view : VIEW_PLAIN;
    command->checks_health = command->output.view == VIEW_HEALTH;
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < command->typed.axis[axis].count; i++) {
            command->typed.axis[axis].at[i].typed = i + 1;
        }
    }
    for (const char *const *line = command->preset == AUTO ? none : presets[command->preset].sets;
         *line != NULL; line++) {
        char text[256];
        char *words[MOST_PRESET_WORDS];
        int count = 0;
        SET_TEXT(text, "%s", *line);
        for (char *rest = text; rest != NULL && *rest != '\0';) {
            words[count++] = strsep(&rest, " ");
        }
        static struct command parsed;
        parsed.typed = (struct option_set){.both_ways = false};
        const bool ok = parse_words(count, words, &parsed, error);
        if (is_picked(&parsed.typed, command)) {
            lay_over(&parsed.typed, command);
            request->sets[request->set_count++] = parsed.typed;
        } else {
            free_set(&parsed.typed, command);
        }
        if (!ok) {
            return false;
        }
    }
    return true;
}

static bool check_sizes(const struct option_set *typed, struct error *error) {
    const struct values *types = &typed->axis[AXIS_TYPE];
    int64_t smallest = sizeof(double);
    int64_t largest = types->count > 0 ? sizeof(float) : sizeof(double);
    for (int i = 0; i < types->count; i++) {
        smallest = types->at[i].number == TYPE_FLOAT ? (int64_t)sizeof(float) : smallest;
        largest = types->at[i].number == TYPE_DOUBLE ? (int64_t)sizeof(double) : largest;
    }
    for (int i = 0; i < typed->axis[AXIS_SIZE].count; i++) {
        const struct value *size = &typed->axis[AXIS_SIZE].at[i];
        if (size->unit == UNIT_BYTES && size->number != AUTO && size->number < largest) {
            return INVALID(error,
                           "--size %" PRId64 " is less than one element of %" PRId64
                           " bytes; add a unit, as in %" PRId64 "M or %" PRId64 "G",
                           size->number, largest, size->number, size->number);
        }
    }
    static const enum axis_id lengths[] = {AXIS_STRIDE, AXIS_RANDOM};
    for (const enum axis_id *axis = lengths; axis < lengths + COUNT_OF(lengths); axis++) {
        for (int i = 0; i < typed->axis[*axis].count; i++) {
            const int64_t bytes = typed->axis[*axis].at[i].number;
            if (bytes % smallest != 0) {
                return INVALID(error,
                               "--%s %" PRId64 " is not a multiple of the element's %" PRId64
                               " bytes; try %" PRId64,
                               axes[*axis].option.name, bytes, smallest,
                               bytes + smallest - bytes % smallest);
            }
        }
    }
    return true;
}

static bool check_variants(const struct values *variants, const struct platform *platform,
                           struct error *error) {
    for (int i = 0; i < variants->count; i++) {
        const char *name = variants->at[i].text;
        if (!platform->cpu->knows_variant(name) &&
            (platform->gpu == NULL || !platform->gpu->knows_variant(name))) {
            return INVALID(error,
                           "--variant '%.60s': expected a name from the variant column, such as "
                           "avx2-streaming-s4-p0%s",
                           name, platform->gpu != NULL ? " or tile-256" : "");
        }
    }
    return true;
}

static bool check_combinations(struct command *command, struct error *error) {
    if (command->typed.sampling.samples > 0 && command->typed.sampling.seconds > 0) {
        return INVALID(error, "give --samples or --time, not both");
    }
    if (command->typed.sampling.window_seconds > command->typed.sampling.seconds) {
        return INVALID(
            error,
            "--interval needs a --time that is at least as long, as in --time 30m --interval 10s");
    }
    if (!isnan(command->floors.tolerance) && command->floors.expect == NULL) {
        return INVALID(error, "--tolerance needs --expect, as in --expect good.csv --tolerance 5");
    }
    if (command->lock_clocks != 0 && !may_use_gpu(&command->request)) {
        return INVALID(error, "--lock-clocks reaches no job: it is only for a GPU; leave it out");
    }
    if (command->csv && command->output.format != AUTO && command->output.format != FORMAT_CSV) {
        return INVALID(error,
                       "--csv contradicts --format %s; give one of them, or repeat --output to get "
                       "several formats",
                       format_names[command->output.format]);
    }
    command->floors.tolerance = isnan(command->floors.tolerance) ? 10 : command->floors.tolerance;
    command->output.format = command->csv ? FORMAT_CSV : command->output.format;
    return settle_outputs(&command->output, command->floors.expect, error);
}

bool parse_command(int argc, char **argv, const struct platform *platform, struct command *command,
                   struct error *error) {
    *command = (struct command){
        .preset = AUTO, .label = "", .output.format = AUTO, .floors.tolerance = NAN};
    return parse_words(argc - 1, argv + 1, command, error) && check_sizes(&command->typed, error) &&
           check_variants(&command->typed.axis[AXIS_VARIANT], platform, error) &&
           build_sets(command, error) && check_combinations(command, error);
}

void free_command(struct command *command) {
    for (int i = 0; i < command->request.set_count; i++) {
        free_set(&command->request.sets[i], command);
    }
    free_set(&command->typed, command);
}
