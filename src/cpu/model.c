/* What the processor is called, and which of its cores are the small ones. */
#include "cpu/topology.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Linux gives Arm cores no name, only the numbers of their maker and design. */
static const struct {
    long implementer, part;
    const char *name;
} arm_cores[] = {
    {0x41, 0xd08, "Cortex-A72"},  {0x41, 0xd0b, "Cortex-A76"},   {0x41, 0xd0c, "Neoverse N1"},
    {0x41, 0xd40, "Neoverse V1"}, {0x41, 0xd42, "Cortex-A78AE"}, {0x41, 0xd49, "Neoverse N2"},
    {0x41, 0xd4f, "Neoverse V2"}, {0x41, 0xd84, "Neoverse V3"},  {0x41, 0xd85, "Cortex-X925"},
    {0x41, 0xd87, "Cortex-A725"}, {0x41, 0xd8e, "Neoverse N3"},  {0x43, 0x0af, "ThunderX2"},
    {0x46, 0x001, "A64FX"},       {0x48, 0xd01, "Kunpeng 920"},  {0xc0, 0xac3, "AmpereOne"},
};

static const char *info(hwloc_obj_t package, const char *name) {
    const char *value = package != NULL ? hwloc_obj_get_info_by_name(package, name) : NULL;
    return value != NULL ? value
                         : hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology()->hwloc), name);
}

static void name_arm_core(struct machine *machine, const char *implementer, const char *part) {
    SET_TEXT(machine->cpu_name, "Arm core (implementer %s, part %s)", implementer, part);
    for (int i = 0; i < COUNT_OF(arm_cores); i++) {
        if (arm_cores[i].implementer == strtol(implementer, NULL, 0) &&
            arm_cores[i].part == strtol(part, NULL, 0)) {
            SET_TEXT(machine->cpu_name, "%s", arm_cores[i].name);
        }
    }
}

void name_processor(struct machine *machine) {
    hwloc_obj_t package = hwloc_get_obj_by_type(topology()->hwloc, HWLOC_OBJ_PACKAGE, 0);
    const char *model = info(package, "CPUModel");
    const char *implementer = info(package, "CPUImplementer");
    const char *part = info(package, "CPUPart");
    const char *architecture = info(package, "Architecture");
    if (implementer != NULL && part != NULL) {
        name_arm_core(machine, implementer, part);
        /* hwloc names the design of the first core only. */
        APPEND(machine->cpu_name, "%s", machine->small_cores > 0 ? " with other cores" : "");
        return;
    }
    SET_TEXT(machine->cpu_name, "%s",
             model != NULL          ? model
             : architecture != NULL ? architecture
                                    : "unnamed processor");
    for (size_t end = strlen(machine->cpu_name); end > 0 && machine->cpu_name[end - 1] == ' ';) {
        machine->cpu_name[--end] = '\0';
    }
    /* Hypervisors give every generation one name, such as "AMD EPYC". */
    const char *family = info(package, "CPUFamilyNumber");
    const char *number = info(package, "CPUModelNumber");
    if (model != NULL && strpbrk(model, "0123456789") == NULL && family != NULL && number != NULL) {
        APPEND(machine->cpu_name, " (family %s model %s)", family, number);
    }
}

#if HWLOC_API_VERSION >= 0x20400
/* Relative to other kinds of core; 0 if hwloc does not say. */
static double speed_of(int kind, hwloc_bitmap_t cores) {
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    double capacity = 0;
    double mhz = 0;
    bool is_atom = false;
    (void)hwloc_cpukinds_get_info(topology()->hwloc, kind, cores, NULL, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++) {
        capacity =
            strcmp(infos[i].name, "LinuxCapacity") == 0 ? strtod(infos[i].value, NULL) : capacity;
        mhz = strcmp(infos[i].name, "FrequencyMaxMHz") == 0 ? strtod(infos[i].value, NULL) : mhz;
        is_atom |= strcmp(infos[i].value, "IntelAtom") == 0;
    }
    return is_atom ? 0 : fmax(capacity, 1) * fmax(mhz, 1);
}

/* Like cores differ by a few percent in their highest clock, and hwloc makes a kind of each. Those
 * must stay equals, or a team would take them in that order and no longer spread over the nodes. */
void find_small_cores(hwloc_bitmap_t small) {
    const int kinds = hwloc_cpukinds_get_nr(topology()->hwloc, 0);
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    double fastest = 0;
    for (int kind = 0; kind < kinds; kind++) {
        fastest = fmax(fastest, speed_of(kind, cores));
    }
    for (int kind = 0; kind < kinds; kind++) {
        if (speed_of(kind, cores) < 0.75 * fastest) {
            hwloc_bitmap_or(small, small, cores);
        }
    }
    hwloc_bitmap_free(cores);
}
#else
void find_small_cores(hwloc_bitmap_t small) {
    hwloc_bitmap_zero(small); /* kinds of core came with hwloc 2.4 */
}
#endif
