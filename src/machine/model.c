/* What the processor is called, and which of its cores are the small ones. */
#include "machine/topology.h"

#include "base/system_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Linux gives Arm cores no name, only the numbers of their maker and design. */
static const struct {
    long implementer, part;
    const char *name;
} arm_cores[] = {
    {0x41, 0xd08, "Cortex-A72"},    {0x41, 0xd0b, "Cortex-A76"},   {0x41, 0xd0c, "Neoverse N1"},
    {0x41, 0xd40, "Neoverse V1"},   {0x41, 0xd42, "Cortex-A78AE"}, {0x41, 0xd49, "Neoverse N2"},
    {0x41, 0xd4f, "Neoverse V2"},   {0x41, 0xd84, "Neoverse V3"},  {0x41, 0xd85, "Cortex-X925"},
    {0x41, 0xd87, "Cortex-A725"},   {0x41, 0xd8e, "Neoverse N3"},  {0x43, 0x0af, "ThunderX2"},
    {0x41, 0xd83, "Neoverse V3AE"}, {0x4e, 0x004, "Carmel"},       {0x46, 0x001, "A64FX"},
    {0x48, 0xd01, "Kunpeng 920"},   {0xc0, 0xac3, "AmpereOne"},
};

static const char *info(hwloc_obj_t package, const char *name) {
    const char *value = package != NULL ? hwloc_obj_get_info_by_name(package, name) : NULL;
    return value != NULL ? value
                         : hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology()->hwloc), name);
}

#if HWLOC_API_VERSION >= 0x20400
/* What hwloc says of a kind of core; NULL if nothing. */
static const char *kind_info(int kind, const char *name) {
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    (void)hwloc_cpukinds_get_info(topology()->hwloc, kind, NULL, NULL, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(infos[i].name, name) == 0) {
            return infos[i].value;
        }
    }
    return NULL;
}

static int kind_of(hwloc_obj_t thread) {
    return hwloc_cpukinds_get_by_cpuset(topology()->hwloc, thread->cpuset, 0);
}
#else
/* Kinds of core came with hwloc 2.4. */
static const char *kind_info(int kind, const char *name) {
    (void)kind, (void)name;
    return NULL;
}

static int kind_of(hwloc_obj_t thread) {
    (void)thread;
    return -1;
}
#endif

/* 0 if hwloc does not say. */
static long core_number(hwloc_obj_t thread, const char *name) {
    const char *value = kind_of(thread) >= 0 ? kind_info(kind_of(thread), name) : NULL;
    if (value == NULL) {
        value = info(hwloc_get_ancestor_obj_by_type(topology()->hwloc, HWLOC_OBJ_PACKAGE, thread),
                     name);
    }
    return value != NULL ? strtol(value, NULL, 0) : 0;
}

/* Empty for other architectures. The kernel is asked first, because hwloc gives a package the
 * design of its first core, and older releases give a 64-bit Arm none. */
static struct phrase name_arm_core(const struct machine *machine, hwloc_obj_t thread) {
    long midr = 0;
    if (!machine->pretend_topology || *system_root() != '\0') {
        midr = (long)system_number(
            system_open("/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1",
                        thread->os_index),
            NULL, 0);
    }
    const long implementer = midr != 0 ? midr >> 24 & 0xff : core_number(thread, "CPUImplementer");
    const long part = midr != 0 ? midr >> 4 & 0xfff : core_number(thread, "CPUPart");
    struct phrase name = {""};
    if (implementer != 0) {
        SET_TEXT(name.text, "Arm core (implementer %#lx, part %#lx)", implementer, part);
    }
    for (int i = 0; i < COUNT_OF(arm_cores); i++) {
        if (arm_cores[i].implementer == implementer && arm_cores[i].part == part) {
            SET_TEXT(name.text, "%s", arm_cores[i].name);
        }
    }
    return name;
}

/* The first core is a fast one and the last a small one, if there are both. */
static bool name_arm_cores(struct machine *machine) {
    const struct hardware_thread *cores = topology()->order[ORDER_CLOSE];
    const struct phrase first = name_arm_core(machine, cores[0].object);
    const struct phrase last = name_arm_core(machine, cores[machine->cores - 1].object);
    SET_TEXT(machine->cpu_name, "%s", first.text);
    if (last.text[0] != '\0' && strcmp(first.text, last.text) != 0) {
        JOIN(machine->cpu_name, " + ", "%s", last.text);
    } else if (first.text[0] != '\0' && machine->small_cores > 0 &&
               machine->small_cores < machine->cores) {
        APPEND(machine->cpu_name, " with other cores");
    }
    return machine->cpu_name[0] != '\0';
}

void name_processor(struct machine *machine) {
    if (name_arm_cores(machine)) {
        return;
    }
    hwloc_obj_t package = hwloc_get_obj_by_type(topology()->hwloc, HWLOC_OBJ_PACKAGE, 0);
    const char *model = info(package, "CPUModel");
    const char *architecture = info(package, "Architecture");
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

/* Relative to the machine's other cores; 0 for one that its maker calls small. */
static double speed_of(hwloc_obj_t thread) {
    static const char *const small_types[] = {"IntelAtom", "IntelLowPower", "AMDEfficiency"};
    const char *type = kind_of(thread) >= 0 ? kind_info(kind_of(thread), "CoreType") : NULL;
    for (int i = 0; i < COUNT_OF(small_types) && type != NULL; i++) {
        if (strcmp(type, small_types[i]) == 0) {
            return 0;
        }
    }
    return fmax((double)core_number(thread, "LinuxCapacity"), 1) *
           fmax((double)core_number(thread, "FrequencyMaxMHz"), 1);
}

/* Cores of one design differ by up to a tenth in their highest clock, and hwloc makes a kind of
 * each. Those must stay equals, or a team would take them in that order and no longer spread over
 * the nodes. */
void find_small_cores(hwloc_bitmap_t small) {
    hwloc_topology_t hwloc = topology()->hwloc;
    hwloc_obj_t first = hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PU, 0);
    double fastest = 0;
    for (hwloc_obj_t thread = first; thread != NULL; thread = thread->next_cousin) {
        fastest = fmax(fastest, speed_of(thread));
    }
    /* A core that hwloc gives no kind, as when it has no clock to read, is not known to be small.
     */
    for (hwloc_obj_t thread = first; thread != NULL; thread = thread->next_cousin) {
        if (kind_of(thread) >= 0 && speed_of(thread) < 0.8 * fastest) {
            hwloc_bitmap_set(small, thread->os_index);
        }
    }
}
