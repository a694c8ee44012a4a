/* Lists, ranges and names. */
#include "cli/options.h"

#include "base/array.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* NULL if there is no memory. */
static struct value *add_value(struct values *values, int64_t number) {
    if (!MAKE_ROOM(values->at, values->count)) {
        return NULL;
    }
    values->at[values->count] = (struct value){.number = number};
    return &values->at[values->count++];
}

void free_values(struct values *values) {
    for (int i = 0; i < values->count; i++) {
        free(values->at[i].places);
        free(values->at[i].text);
    }
    free(values->at);
    *values = (struct values){0};
}

static bool is_kernel_list(const struct option *option) {
    return option->kind == LIST_OF_NAMES && option->target == AXIS_KERNEL;
}

bool parse_name(const struct option *option, const char *text, int64_t *index,
                struct error *error) {
    const char *const *names = option->names;
    for (*index = 0; names[*index] != NULL; ++*index) {
        if (strcasecmp(text, names[*index]) == 0 ||
            (is_kernel_list(option) && *text != '\0' &&
             strcasecmp(text, kernels[*index].alias) == 0)) {
            return true;
        }
    }
    return INVALID(error, "--%s '%.60s': expected one of %s", option->name, text,
                   names_of(option).text);
}

static bool add_amount(struct values *values, double amount, enum unit unit, struct error *error) {
    struct value *value = add_value(values, unit == UNIT_PERCENT ? 0 : llround(amount));
    if (value == NULL) {
        return OUT_OF_MEMORY(error);
    }
    value->unit = unit;
    value->percent = amount;
    return true;
}

/* FIRST..LAST doubles; :xFACTOR and :+STEP say otherwise. Cuts `text` apart. */
static bool parse_range(const struct option *option, char *text, struct values *values,
                        struct error *error) {
    char whole[64];
    SET_TEXT(whole, "%s", text);
    char *last_text = strstr(text, "..");
    *last_text = '\0';
    char *step_text = last_text += 2;
    (void)strsep(&step_text, ":");
    double first = 0;
    double last = 0;
    double step = 2;
    enum unit units[3];
    if (!parse_amount(option, text, &first, &units[0], error) ||
        !parse_amount(option, last_text, &last, &units[1], error)) {
        return false;
    }
    const bool adds = step_text != NULL && *step_text == '+';
    bool sound = units[0] == units[1] && first <= last;
    if (adds) {
        sound &=
            parse_amount(option, step_text + 1, &step, &units[2], error) && units[2] == units[0];
    } else if (step_text != NULL) {
        const struct option factor = {"", A_REAL, .argument = "", .most = option->most};
        sound &= tolower((unsigned char)*step_text) == 'x' &&
                 parse_amount(&factor, step_text + 1, &step, &units[2], error) && step > 1;
    }
    if (first == 0 && !adds) {
        return INVALID(error, "--%s '%s': a range from 0 needs a step, as in 0..100:+10",
                       option->name, whole);
    }
    if (!sound || step == 0) {
        return INVALID(error,
                       "--%s '%s': expected a rising range such as 4K..1G, 4K..1G:x4 or 1..16:+1",
                       option->name, whole);
    }
    const double steps =
        floor((adds ? (last - first) / step : log(last / first) / log(step)) + 1e-12);
    if (values->count + steps >= MAX_CASES) {
        return INVALID(error, "--%s '%s' has more values than the limit of %d; take larger steps",
                       option->name, whole, MAX_CASES);
    }
    double previous = -1;
    for (int i = 0; i <= (int)steps; i++) {
        double amount = fmin(adds ? first + i * step : first * pow(step, i), last);
        amount = units[0] == UNIT_PERCENT ? amount : round(amount);
        if (amount != previous && !add_amount(values, amount, units[0], error)) {
            return false;
        }
        previous = amount;
    }
    return true;
}

static bool parse_word(const struct option *option, const char *text, struct values *values,
                       struct error *error) {
    struct value *value = add_value(values, AUTO);
    if (value == NULL || (value->text = strdup(text)) == NULL ||
        (option->kind != LIST_OF_VARIANTS &&
         (value->places = malloc(sizeof *value->places)) == NULL)) {
        return OUT_OF_MEMORY(error);
    }
    for (char *letter = value->text; *letter != '\0'; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    return value->places == NULL || parse_places(option, text, value->places, error);
}

static bool parse_level(const struct option *option, const char *text, struct values *values,
                        struct error *error) {
    const int level = text[1] - '0';
    if (level < 1 || level > 3 || text[2] != '\0') {
        return INVALID(
            error, "--%s '%.60s': the cache levels are L1, L2 and L3; for several, write L1,L2,L3",
            option->name, text);
    }
    /* In elements, which any size has enough of: only the plan can say how many bytes it is. */
    return add_amount(values, SIZE_L1 - (level - 1), UNIT_ELEMENTS, error);
}

static bool parse_item(const struct option *option, char *text, struct values *values,
                       struct error *error) {
    if (option->kind == LIST_OF_RUNNERS || option->kind == LIST_OF_PLACES ||
        option->kind == LIST_OF_VARIANTS) {
        return parse_word(option, text, values, error);
    }
    if (option->kind == LIST_OF_SIZES && tolower((unsigned char)text[0]) == 'l') {
        return parse_level(option, text, values, error);
    }
    int64_t first = AUTO;
    int64_t last = AUTO;
    if (is_kernel_list(option) && strcasecmp(text, "all") == 0) {
        first = 0;
        last = LOOP_KERNEL_COUNT - 1;
    } else if (!option->may_be_auto || strcasecmp(text, "auto") != 0) {
        if (option->kind != LIST_OF_NAMES) {
            double amount = 0;
            enum unit unit = UNIT_BYTES;
            return strstr(text, "..") != NULL ? parse_range(option, text, values, error)
                                              : parse_amount(option, text, &amount, &unit, error) &&
                                                    add_amount(values, amount, unit, error);
        }
        if (!parse_name(option, text, &first, error)) {
            return false;
        }
        last = first;
    }
    for (; first <= last; first++) {
        if (add_value(values, first) == NULL) {
            return OUT_OF_MEMORY(error);
        }
    }
    return true;
}

bool parse_list(const struct option *option, const char *text, struct values *values,
                struct error *error) {
    if (values->count > 0 && values->at->option != option->name) {
        return INVALID(error, "give --%s or --%s, not both", values->at->option, option->name);
    }
    int added = values->count;
    char *copy = strdup(text);
    bool ok = copy != NULL || OUT_OF_MEMORY(error);
    for (char *rest = copy; ok && rest != NULL;) {
        char *item = strsep(&rest, ",");
        item += strspn(item, " ");
        for (size_t end = strlen(item); end > 0 && item[end - 1] == ' ';) {
            item[--end] = '\0';
        }
        ok = parse_item(option, item, values, error);
        if (!ok) {
            (void)add_advice(option, item, error);
        }
    }
    free(copy);
    for (; added < values->count; added++) {
        values->at[added].option = option->name;
    }
    return ok;
}
