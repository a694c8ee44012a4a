#include "plan/request.h"

#include "plan/floor_options.h"

#include <inttypes.h>

const char *const floor_kind_names[] = {"gpu", "cpu", "host-link", "peer-link", NULL};

/* As one would type it: in the largest binary unit that divides it. */
static struct phrase typed_bytes(int64_t bytes) {
    static const char *const units[] = {"", "K", "M", "G", "T", "P"};
    int power = 0;
    for (; bytes % 1024 == 0 && power + 1 < COUNT_OF(units); power++) {
        bytes /= 1024;
    }
    struct phrase phrase;
    SET_TEXT(phrase.text, "%" PRId64 "%s", bytes, units[power]);
    return phrase;
}

struct phrase asked_value_text(enum axis_id axis, const struct value *value) {
    const struct option *option = &axes[axis].option;
    struct phrase phrase;
    if (value->text != NULL || value->number == AUTO) {
        SET_TEXT(phrase.text, "%s", value->text != NULL ? value->text : "auto");
    } else if (value->unit == UNIT_PERCENT) {
        SET_TEXT(phrase.text, "%g%%", value->percent);
    } else if (level_of_size(value->number) > 0) {
        SET_TEXT(phrase.text, "L%d", level_of_size(value->number));
    } else if (option->names != NULL) {
        SET_TEXT(phrase.text, "%s", value_name(axis, value->number));
    } else if (counts_bytes(option) && value->unit == UNIT_BYTES) {
        phrase = typed_bytes(value->number);
    } else {
        SET_TEXT(phrase.text, "%" PRId64, value->number);
    }
    return phrase;
}

int count_terms(const struct value *value, unsigned kinds) {
    int count = 0;
    for (int i = 0; value != NULL && value->places != NULL && i < value->places->count; i++) {
        count += (kinds >> value->places->term[i].kind & 1) != 0;
    }
    return count;
}

bool list_has_terms(const struct values *values, unsigned kinds) {
    bool has = false;
    for (int i = 0; i < values->count; i++) {
        has |= count_terms(&values->at[i], kinds) > 0;
    }
    return has;
}

static bool has_terms(const struct request *request, unsigned kinds) {
    bool has = false;
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        for (enum axis_id axis = AXIS_ON; axis <= AXIS_TO; axis++) {
            has |= list_has_terms(&set->axis[axis], kinds);
        }
    }
    return has;
}

bool may_use_gpu(const struct request *request) {
    bool may = has_terms(request, GPU_TERMS);
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        const struct values *backends = &set->axis[AXIS_BACKEND];
        may |= backends->count + set->axis[AXIS_ON].count == 0;
        for (int i = 0; i < backends->count; i++) {
            may |= backends->at[i].number != BACKEND_HOST;
        }
    }
    return may;
}

bool may_borrow(const struct request *request) {
    return has_terms(request, RANK_TERMS);
}

void find_named_gpus(const struct request *request, bool named[MAX_GPUS]) {
    memset(named, 0, MAX_GPUS * sizeof *named);
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        for (enum axis_id axis = AXIS_ON; axis <= AXIS_TO; axis++) {
            for (int i = 0; i < set->axis[axis].count; i++) {
                const struct place_pattern *pattern = set->axis[axis].at[i].places;
                for (int t = 0; t < pattern->count; t++) {
                    if (pattern->term[t].kind == TERM_GPU && pattern->term[t].index < MAX_GPUS) {
                        named[pattern->term[t].index] = true;
                    }
                }
            }
        }
    }
}

bool asks_for_every_gpu(const struct request *request) {
    bool asks = false;
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        asks |= set->axis[AXIS_ON].count == 0 ||
                list_has_terms(&set->axis[AXIS_ON], 1 << TERM_EACH_GPU | 1 << TERM_ALL_GPUS);
    }
    return asks && may_use_gpu(request);
}
