#include "machine/findings.h"

#define FINDING_ROW(id, code, meaning, ...) {code, meaning, __VA_ARGS__},
const struct finding findings[FINDING_COUNT] = {FINDINGS(FINDING_ROW)};

finding_set findings_with(size_t member_offset) {
    finding_set set = 0;
    for (int i = 0; i < FINDING_COUNT; i++) {
        set |= (finding_set)((const bool *)&findings[i])[member_offset] << i;
    }
    return set;
}

finding_set findings_of_status(int status) {
    finding_set set = 0;
    for (int i = 0; i < FINDING_COUNT; i++) {
        set |= (finding_set)(findings[i].status == status) << i;
    }
    return set;
}
