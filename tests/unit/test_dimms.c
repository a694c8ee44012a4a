/* The modules and their peak, from made-up records in a temporary system root. */
#include "base/system_facts.h"
#include "machine/dimms/dimms.h"
#include "machine/hypervisor.h"
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RECORDS "/run/udev/data/+dmi:id"
#define EDAC "/sys/devices/system/edac/mc"

static const double channel_gbps = 25.6; /* of the DDR4-3200 that add_slots writes */
static struct dimms dimms;
static char root[64];
static int slots_written;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_root(__attribute__((unused)) void **state) {
    return root[0] == '\0' ? 0 : nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void new_machine(void) {
    assert_int_equal(remove_root(NULL), 0);
    SET_TEXT(root, "/tmp/polystream-dimms-XXXXXX");
    assert_non_null(mkdtemp(root));
    assert_int_equal(setenv("POLYSTREAM_SYSROOT", root, 1), 0);
    slots_written = 0;
}

PRINTF_LIKE(2) static void add_line(const char *name, const char *format, ...) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "ae");
    assert_non_null(file);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    assert_int_equal(fclose(file), 0);
}

/* `fields` is "KEY=value;KEY=value". A later line overrides an earlier one. */
static void set_fields(int slot, const char *fields) {
    while (*fields != '\0') {
        const int length = (int)strcspn(fields, ";");
        add_line(RECORDS, "E:MEMORY_DEVICE_%d_%.*s", slot, length, fields);
        fields += length + (fields[length] == ';');
    }
}

static void set_all(const char *fields) {
    for (int i = 0; i < slots_written; i++) {
        set_fields(i, fields);
    }
}

/* `slots` is "locator|bank;locator|bank". A '-' in front makes a slot empty. */
static void add_slots(const char *slots) {
    char copy[1000];
    SET_TEXT(copy, "%s", slots);
    char *rest = copy;
    for (char *bank = strsep(&rest, ";"); bank != NULL; bank = strsep(&rest, ";")) {
        const char *locator = strsep(&bank, "|");
        const bool empty = *locator == '-';
        const int slot = slots_written++;
        add_line(RECORDS, "E:MEMORY_DEVICE_%d_LOCATOR=%s", slot, locator + empty);
        add_line(RECORDS, "E:MEMORY_DEVICE_%d_BANK_LOCATOR=%s", slot,
                 bank != NULL ? bank : "Not Specified");
        set_fields(slot, empty ? "PRESENT=0;TYPE=Unknown"
                               : "SIZE=17179869184;TYPE=DDR4;FORM_FACTOR=DIMM;TOTAL_WIDTH=72;"
                                 "DATA_WIDTH=64;SPEED_MTS=3200;CONFIGURED_SPEED_MTS=3200;"
                                 "SERIAL_NUMBER=secret;ASSET_TAG=secret");
    }
}

static void machine_with(const char *slots) {
    new_machine();
    add_slots(slots);
}

static void add_edac(int controller, const char *entry, const char *location, int gib) {
    char path[200];
    SET_TEXT(path, EDAC "/mc%d/%s/dimm_location", controller, entry);
    add_line(path, "%s ", location);
    SET_TEXT(path, EDAC "/mc%d/%s/size", controller, entry);
    add_line(path, "%d", gib * 1024);
}

static bool near(double a, double b) {
    return fabs(a - b) < 1e-6;
}

static void assert_peak(int sockets, double gbps) {
    read_dimms(&dimms, sockets);
    if (!near(dimms.peak_gbps, gbps)) {
        fail_msg("%g GB/s, not %g. %s", dimms.peak_gbps, gbps, dimms.remarks);
    }
}

static void assert_unknown(const char *reason) {
    read_dimms(&dimms, 1);
    if (!isnan(dimms.peak_gbps) || strstr(dimms.remarks, reason) == NULL) {
        fail_msg("%g GB/s and \"%s\", not unknown for \"%s\"", dimms.peak_gbps, dimms.remarks,
                 reason);
    }
    assert_true(isnan(dimms.socket_peak_gbps[0]) && !dimms.sockets_alike);
}

static void assert_described(const char *expected) {
    char text[300];
    describe_dimms(&dimms, text, sizeof text);
    assert_string_equal(text, expected);
}

TEST(locators_give_channels_only_where_they_name_them) {
    static const struct {
        const char *slots;
        int sockets, used, channels;
    } boards[] = {
        {"DIMM 0|P0 CHANNEL A;DIMM 1|P0 CHANNEL A;-DIMM 0|P0 CHANNEL B", 1, 1, 2},
        {"DIMM 0|P0 CHANNEL A;DIMM 0|P1 CHANNEL A", 2, 2, 2},
        {"X|P0_Node0_Channel0_Dimm0;Y|P0_Node1_Channel0_Dimm0", 1, 2, 2},
        {"X|A0_Node0_Channel0_Dimm0;Y|A1_Node0_Channel0_Dimm1;Z|B0_Node0_Channel1_Dimm0", 1, 2, 2},
        {"Controller0-ChannelA-DIMM0;Controller1-ChannelA-DIMM0", 1, 2, 2},
        {"left|Controller0ChannelADimm0;right|Controller1ChannelADimm0", 1, 2, 2},
        {"CPU1_DIMM_A1;CPU1_DIMM_A2;CPU1_DIMM_B1;-CPU1_DIMM_C1", 1, 2, 3},
        {"CPU0_DIMM_A;CPU0_DIMM_B;CPU1_DIMM_A;CPU1_DIMM_B", 2, 4, 4},
        /* A vacant socket's channels are not empty ones. */
        {"P1-DIMMA1;P1-DIMMB1;-P2-DIMMA1;-P2-DIMMB1", 1, 2, 2},
        {"P1-DIMMA1;P1-DIMMB1;-P2-DIMMA1;-P2-DIMMB1", 2, 2, 4},
        /* The channels in use are certain, and the empty ones are not. */
        {"DIMM_A1;DIMM_B1;DIMM_C1;-DIMM_D1;-DIMM_E1;-DIMM_F1", 1, 3, 0},
        {"DIMM_A1;DIMM_B1;-NO DIMM|NO DIMM", 1, 2, 0},
        {"Controller0-ChannelA;-Controller0-ChannelB;Controller1-ChannelA", 1, 2, 0},
        {"PROC 1 DIMM 1;-PROC 1 DIMM 2;PROC 2 DIMM 1;-PROC 2 DIMM 2", 2, 2, 0},
        {"ChannelA-DIMM0", 1, 1, 0},
        /* Nothing is certain. */
        {"A1;A2;B1;B2", 2, 0, 0},
        {"DIMM_A1;DIMM_A2;-DIMM_A3;-DIMM_A4;DIMM_B1;DIMM_B2;-DIMM_B3;-DIMM_B4", 2, 0, 0},
        {"PROC 1 DIMM 1A;PROC 1 DIMM 2B", 1, 0, 0},
        {"DIMM A;DIMM B;DIMM C;DIMM D", 1, 0, 0},
        {"ChannelA-DIMM0;ChannelB-DIMM0;ChannelA-DIMM0;ChannelB-DIMM0", 2, 0, 0},
        {"SODIMM1|Channel 0;SODIMM2|Channel 0", 1, 0, 0},
        {"DIMM_A1|CHANNEL A;DIMM_B1|CHANNEL A;-DIMM_C1|CHANNEL B", 1, 0, 0},
        {"ChannelA-DIMM0;ChannelB-DIMM0;on board", 1, 0, 0},
        {"on board", 1, 0, 0},
        {";", 1, 0, 0},
    };
    for (int i = 0; i < COUNT_OF(boards); i++) {
        machine_with(boards[i].slots);
        read_dimms(&dimms, boards[i].sockets);
        if (dimms.channels_used != boards[i].used || dimms.channels != boards[i].channels) {
            fail_msg("%s: %d of %d", boards[i].slots, dimms.channels_used, dimms.channels);
        }
        if (boards[i].used > 0) {
            assert_peak(boards[i].sockets, boards[i].used * channel_gbps);
        } else {
            assert_unknown("which modules share a channel");
        }
    }
}

TEST(doubtful_records_give_a_reason_and_no_peak) {
    static const struct {
        const char *fields, *reason;
    } faults[] = {
        {"DATA_WIDTH=72", "width of 72"},
        {"DATA_WIDTH=32", "width of 32"},
        {"DATA_WIDTH=", "data width"},
        {"SIZE=", "size"},
        {"CONFIGURED_SPEED_MTS=65535", "configured speed"},
        {"CONFIGURED_SPEED_MTS=2933", "different speeds"},
        {"CONFIGURED_SPEED_MTS=1200;SPEED_MTS=1200", "MHz"},
        {"CONFIGURED_SPEED_MTS=2000;SPEED_MTS=4000", "MHz"},
        {"CONFIGURED_SPEED_MTS=32767", "too high"},
        {"TYPE=DDR2 FB-DIMM", "type DDR2 FB-DIMM"},
        {"TYPE=HBM2", "HBM"},
        {"TYPE_DETAIL=Synchronous Non-Volatile", "persistent"},
        {"MEMORY_TECHNOLOGY=Intel Optane DC persistent memory", "persistent"},
        {"BANK_LOCATOR=CXL 0", "CXL"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        machine_with("DIMM_A1;DIMM_B1");
        set_fields(1, faults[i].fields);
        assert_unknown(faults[i].reason);
        assert_int_equal(dimms.count, 2);
    }
}

TEST(other_files_and_lines_raise_doubts_too) {
    static const char *const faults[][3] = {
        {RECORDS, "E:MEMORY_ARRAY_NUM_DEVICES=4", "incomplete"},
        {RECORDS, "E:MEMORY_DEVICE_99999999999_SIZE=1", "incomplete"},
        {RECORDS, "E:MEMORY_DEVICE_2_SI", "incomplete"},
        {RECORDS, "E:MEMORY_ARRAY_LOCATION=CXL Flexbus 1.0", "CXL"},
        {"/sys/bus/cxl/devices/mem0/ram/size", "0x4000000000", "CXL"},
        {"/proc/cpuinfo", "flags\t: fpu hypervisor", "virtual machine"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        machine_with("DIMM_A1;DIMM_B1");
        add_line(faults[i][0], "%s", faults[i][1]);
        assert_unknown(faults[i][2]);
    }
    new_machine();
    assert_unknown("udev has no record");
    assert_described("");
}

TEST(soldered_memory_must_add_up_to_the_usual_bus) {
    machine_with("ChannelA;ChannelB;ChannelC;ChannelD");
    set_all("TYPE=LPDDR5;FORM_FACTOR=Row Of Chips;SPEED_MTS=6400;CONFIGURED_SPEED_MTS=6400");
    assert_unknown("256 bits");
    set_all("DATA_WIDTH=32");
    assert_peak(1, 102.4);
    set_all("TYPE=<OUT OF SPEC>");
    assert_peak(1, 102.4);
    assert_string_equal(dimms.at[0].type, "");

    machine_with("ChannelA;ChannelB;ChannelC;ChannelD");
    set_all("SIZE=1073741824");
    assert_unknown("256 bits");
}

TEST(the_description_folds_like_modules_and_the_remarks_say_what_is_lost) {
    machine_with("DIMM_A1;DIMM_B1;DIMM_C1;-DIMM_D1");
    assert_peak(1, 3 * channel_gbps);
    assert_described("3 x 16 GiB DDR4 at 3200 MT/s, on 3 of 4 channels");
    assert_string_equal(dimms.remarks, "1 of 4 memory channels is empty.");

    machine_with("DIMM_A1;DIMM_A2;DIMM_B1");
    set_all("TYPE=<OUT OF SPEC>;SPEED_MTS=4800;CONFIGURED_SPEED_MTS=4400");
    set_fields(1, "SIZE=34359738368");
    assert_peak(1, 70.4);
    assert_described("2 x 16 GiB DDR5 at 4400 MT/s (rated 4800) + "
                     "1 x 32 GiB DDR5 at 4400 MT/s (rated 4800), on 2 of 2 channels");
    assert_string_equal(dimms.remarks,
                        "The memory runs at 4400 MT/s, under its rated speed of 4800.");

    machine_with("A1;A2;-A3");
    set_all("SPEED_MTS=2667;CONFIGURED_SPEED_MTS=2666");
    assert_unknown("share a channel");
    assert_described("2 x 16 GiB DDR4 at 2666 MT/s, in 2 of 3 slots");
    assert_null(strstr(dimms.remarks, "rated"));
}

TEST(memory_that_the_kernel_lacks_is_remarked_on) {
    machine_with("DIMM_A1;DIMM_B1;-DIMM_C1");
    add_line("/proc/meminfo", "MemTotal: 16777216 kB");
    assert_unknown("The kernel has only 16 GiB of the modules' 32 GiB. The peak cannot be");
    assert_int_equal(dimms.findings, FOUND(EMPTY_CHANNELS) | FOUND(UNSEEN_MODULES));
    assert_string_equal(dimms.lacking, "1 of 3 memory channels is empty; the kernel has only 16 "
                                       "GiB of the modules' 32 GiB");

    /* One module of eight is within the margin, unless the memory controllers lack it too. */
    machine_with("DIMM_A1;DIMM_B1;DIMM_C1;DIMM_D1;DIMM_E1;DIMM_F1;DIMM_G1;DIMM_H1");
    add_line("/proc/meminfo", "MemTotal: %d kB", 112 << 20);
    assert_peak(1, 8 * channel_gbps);
    assert_int_equal(dimms.findings, 0);
    for (int controller = 0; controller < 7; controller++) {
        add_edac(controller, "dimm0", "channel 0 slot 0", 16);
        read_dimms(&dimms, 1);
        assert_int_equal(dimms.findings, controller == 6 ? FOUND(UNSEEN_MODULES) : 0);
    }
}

TEST(only_modules_and_only_printable_facts_are_kept) {
    machine_with("DIMM_A1;\xff\tDIMM_B1;SYSTEM ROM");
    set_fields(2, "TYPE=Flash;SIZE=16777216;TYPE_DETAIL=Non-Volatile");
    assert_peak(1, 2 * channel_gbps);
    assert_int_equal(dimms.slots, 2);
    assert_string_equal(dimms.at[1].locator, "??DIMM_B1");
    assert_null(memmem(&dimms, sizeof dimms, "secret", strlen("secret")));
}

TEST(sockets_have_shares_only_if_the_records_match_their_number) {
    machine_with("CPU1_DIMM_A1;CPU1_DIMM_B1;CPU2_DIMM_A1;-CPU2_DIMM_B1");
    assert_peak(2, 3 * channel_gbps);
    assert_true(near(dimms.socket_peak_gbps[0], 2 * channel_gbps));
    assert_true(near(dimms.socket_peak_gbps[1], channel_gbps));
    assert_true(isnan(dimms.socket_peak_gbps[2]) && !dimms.sockets_alike);
    assert_int_equal(dimms.at[2].socket, 1);
    static const int wrong_counts[] = {0, 1, 4, 64};
    for (int i = 0; i < COUNT_OF(wrong_counts); i++) {
        assert_peak(wrong_counts[i], 3 * channel_gbps);
        assert_true(isnan(dimms.socket_peak_gbps[0]) && !dimms.sockets_alike);
        assert_int_equal(dimms.at[2].socket, -1);
    }

    machine_with("-CPU0_DIMM_A1;CPU1_DIMM_A1");
    assert_peak(2, channel_gbps);
    assert_true(isnan(dimms.socket_peak_gbps[0]) && near(dimms.socket_peak_gbps[1], channel_gbps));

    machine_with("DIMM_A1;DIMM_B1");
    assert_peak(2, 2 * channel_gbps);
    assert_false(dimms.sockets_alike);
    assert_peak(1, 2 * channel_gbps);
    assert_true(dimms.sockets_alike && near(dimms.socket_peak_gbps[0], 2 * channel_gbps));
}

TEST(edac_gives_the_channels_that_locators_do_not) {
    machine_with("A1;A2;A3;-A4;B1;B2;B3;-B4");
    for (int socket = 0; socket < 2; socket++) {
        add_edac(socket, "dimm0", "channel 0 slot 0", 16);
        add_edac(socket, "dimm1", "channel 0 slot 1", 16);
        add_edac(socket, "dimm2", "channel 1 slot 0", 16);
    }
    assert_peak(2, 4 * channel_gbps);
    assert_described("6 x 16 GiB DDR4 at 3200 MT/s, on 4 channels");
    assert_false(dimms.sockets_alike);
    add_line(EDAC "/mc0/mc_name", "Skylake Socket#0 IMC#0");
    add_line(EDAC "/mc1/dimm0/dimm_label", "CPU_SrcID#1_MC#0_Chan#0_DIMM#0");
    add_line(EDAC "/mc1/dimm1/dimm_label", "CPU_SrcID#1_MC#0_Chan#0_DIMM#1");
    add_line(EDAC "/mc1/dimm2/dimm_label", "CPU_SrcID#1_MC#0_Chan#1_DIMM#0");
    assert_peak(2, 4 * channel_gbps);
    assert_true(dimms.sockets_alike && near(dimms.socket_peak_gbps[1], 2 * channel_gbps));
}

TEST(ranks_are_not_modules) {
    machine_with("A1;A2");
    add_edac(0, "rank0", "csrow 2 channel 0", 8);
    add_edac(0, "rank1", "csrow 3 channel 0", 8);
    add_edac(0, "rank2", "csrow 2 channel 5", 8);
    add_edac(0, "rank3", "csrow 3 channel 5", 8);
    assert_peak(1, 2 * channel_gbps);
    assert_int_equal(dimms.channels, 2);
}

TEST(subchannels_and_the_firmwares_own_list_are_not_channels) {
    static const char *const boards[] = {"A1;A2", "DIMM_A1;DIMM_B1"};
    for (int i = 0; i < 4; i++) {
        machine_with(boards[i % 2]);
        for (int controller = 0; controller < 2; controller++) {
            add_edac(controller, "dimm0", i < 2 ? "channel 0 slot 0" : "memory 0", 8);
            add_edac(controller, "dimm2", i < 2 ? "channel 1 slot 0" : "memory 1", 8);
        }
        if (i % 2 == 0) {
            assert_unknown("share a channel");
        } else {
            assert_peak(1, 2 * channel_gbps);
        }
    }
}

TEST(edac_and_the_firmware_must_agree) {
    machine_with("DIMM_A1;DIMM_B1");
    add_edac(0, "dimm0", "channel 0 slot 0", 16);
    assert_unknown("32 GiB of modules and the memory controllers have 16 GiB");
    add_edac(0, "dimm1", "channel 0 slot 1", 16);
    assert_unknown("on 2 channels and the kernel on 1");
}

TEST(a_guest_is_told_from_bare_metal) {
    static const struct {
        const char *cpuinfo, *vendor, *product, *xen;
        bool guest;
    } machines[] = {
        {"processor : 0\nflags : fpu hypervisor avx", "Dell Inc.", "PowerEdge", "", true},
        {"processor : 0\nflags : fpu avx", "Dell Inc.", "PowerEdge", "", false},
        {"flags : fpu", "QEMU", "Standard PC", "", true},
        {"flags : fpu", "Google", "Google Compute Engine", "", false},
        {"Features : fp", "Google", "Google Compute Engine", "", true},
        {"Features : fp", "Amazon EC2", "c7g.large", "", true},
        {"Features : fp", "Amazon EC2", "c7g.metal", "", false},
        {"Features : fp", "Microsoft Corporation", "Virtual Machine", "", true},
        {"Features : fp", "Microsoft Corporation", "Surface Pro", "", false},
        {"", "", "", "xen", true},
    };
    for (int i = 0; i < COUNT_OF(machines); i++) {
        new_machine();
        add_line("/proc/cpuinfo", "%s", machines[i].cpuinfo);
        add_line("/sys/class/dmi/id/sys_vendor", "%s", machines[i].vendor);
        add_line("/sys/class/dmi/id/product_name", "%s", machines[i].product);
        add_line("/sys/hypervisor/type", "%s", machines[i].xen);
        assert_int_equal(under_hypervisor(), machines[i].guest);
    }
}

TEST(system_facts_are_empty_unless_the_files_have_them) {
    new_machine();
    struct system_facts facts;
    read_system_facts(&facts);
    assert_memory_equal(&facts, &(struct system_facts){0}, sizeof facts);
    add_line("/sys/class/dmi/id/bios_vendor", "Acme ");
    add_line("/sys/class/dmi/id/bios_date", "01/02/2024");
    add_line("/proc/sys/kernel/osrelease", "6.8.0-1");
    add_line("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance");
    add_line("/sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never");
    read_system_facts(&facts);
    assert_string_equal(facts.bios, "Acme 01/02/2024");
    assert_string_equal(facts.kernel, "6.8.0-1");
    assert_string_equal(facts.governor, "performance");
    assert_string_equal(facts.huge_pages, "madvise");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locators_give_channels_only_where_they_name_them),
        cmocka_unit_test(doubtful_records_give_a_reason_and_no_peak),
        cmocka_unit_test(other_files_and_lines_raise_doubts_too),
        cmocka_unit_test(soldered_memory_must_add_up_to_the_usual_bus),
        cmocka_unit_test(the_description_folds_like_modules_and_the_remarks_say_what_is_lost),
        cmocka_unit_test(memory_that_the_kernel_lacks_is_remarked_on),
        cmocka_unit_test(only_modules_and_only_printable_facts_are_kept),
        cmocka_unit_test(sockets_have_shares_only_if_the_records_match_their_number),
        cmocka_unit_test(edac_gives_the_channels_that_locators_do_not),
        cmocka_unit_test(ranks_are_not_modules),
        cmocka_unit_test(subchannels_and_the_firmwares_own_list_are_not_channels),
        cmocka_unit_test(edac_and_the_firmware_must_agree),
        cmocka_unit_test(a_guest_is_told_from_bare_metal),
        cmocka_unit_test(system_facts_are_empty_unless_the_files_have_them),
    };
    return cmocka_run_group_tests(tests, NULL, remove_root);
}
