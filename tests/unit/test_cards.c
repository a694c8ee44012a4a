/* Which GPUs are lost and which only hidden, on made-up trees of /proc, /sys and /dev. */
#include "base/system_file.h"
#include "machine/pci/pci.h"
#include "stream.h"
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum trace { PROC = 1, BOUND = 2, DEVICE = 4, VFIO = 8, MASKED = 16, EXCLUDED = 32, ON_BUS = 64 };
enum { CARDS = 4, OURS = PROC | BOUND | DEVICE, HIDDEN = PROC | BOUND };

static struct machine machine;

/* Writes a file, or a symbolic link to `text`, and the folders above it. */
static void put(const char *folder, const char *name, const char *text, bool link) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s%s/%s", system_root(), folder, name);
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
    if (link) {
        assert_int_equal(symlink(text, path), 0);
        return;
    }
    FILE *file = fopen(path, "we");
    assert_true(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void put_card(int n, int traces) {
    char folder[64];
    char text[200];
    if ((traces & PROC) != 0) {
        SET_TEXT(folder, "/proc/driver/nvidia/gpus/0000:0%d:00.0", n);
        SET_TEXT(text, "GPU UUID: \t GPU-%d0ab\nDevice Minor: \t %d\nGPU Excluded:\t %s\n", n, n,
                 (traces & EXCLUDED) != 0 ? "Yes" : "No");
        put(folder, "information", text, false);
    }
    SET_TEXT(folder, "/sys/bus/pci/devices/0000:0%d:00.0", n);
    if ((traces & (BOUND | VFIO | ON_BUS)) != 0) {
        put(folder, "vendor", "0x10de\n", false);
        put(folder, "class", "0x030200\n", false);
    }
    if ((traces & (BOUND | VFIO)) != 0) {
        put(folder, "driver", (traces & VFIO) != 0 ? "../vfio-pci" : "../nvidia", true);
    }
    if ((traces & (DEVICE | MASKED)) != 0) {
        SET_TEXT(text, "nvidia%d", n);
        put("/dev", text, "/dev/null", (traces & MASKED) != 0);
    }
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_machine(void) {
    assert_int_equal(nftw(system_root(), remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* `listed` has a digit for each card that CUDA lists. */
static void make_machine(const int *traces, const char *listed, const char *visible) {
    char root[] = "/tmp/polystream-cards-XXXXXX";
    assert_non_null(mkdtemp(root));
    setenv("POLYSTREAM_SYSROOT", root, 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    if (visible != NULL) {
        setenv("CUDA_VISIBLE_DEVICES", visible, 1);
    }
    for (int n = 0; n < CARDS; n++) {
        put_card(n, traces[n]);
    }
    machine = (struct machine){0};
    for (; *listed != '\0'; listed++) {
        struct gpu *gpu = &machine.gpus[machine.gpu_count++];
        SET_TEXT(gpu->pci_address, "0000:0%c:00.0", *listed);
    }
}

TEST(a_gpu_is_lost_only_on_evidence) {
    static const struct {
        int traces[CARDS];
        const char *listed, *visible, *lost;
    } cases[] = {
        {{OURS, OURS, OURS, OURS}, "0123", NULL, ""},
        {{OURS, OURS, OURS, OURS}, "013", NULL, "2"},
        {{OURS, OURS, OURS, OURS}, "013", "0,1,2,3", "2"},
        {{OURS, OURS, OURS, OURS}, "01", "0,1", ""},
        {{OURS, OURS, OURS, OURS}, "3", "0", ""},
        {{OURS, OURS, OURS, OURS}, "0", "0,-1,1", ""},
        {{OURS, OURS, OURS, OURS}, "0", "GPU-00ab,GPU-20", "2"},
        {{OURS, OURS}, "", NULL, "01"},
        {{OURS, OURS}, "", "", ""},
        {{OURS, OURS}, "", "NoDevFiles", ""},
        {{PROC | DEVICE, PROC | DEVICE}, "0", NULL, "1"},
        {{BOUND | DEVICE, BOUND | DEVICE}, "0", NULL, "1"},
        {{BOUND | DEVICE, BOUND}, "1", NULL, ""},
        {{HIDDEN, HIDDEN, OURS, HIDDEN}, "2", NULL, ""},
        {{HIDDEN, HIDDEN, OURS, OURS}, "2", "0,1", "3"},
        {{OURS, HIDDEN | MASKED, VFIO | DEVICE, OURS | EXCLUDED}, "0", NULL, ""},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        make_machine(cases[i].traces, cases[i].listed, cases[i].visible);
        find_lost_gpus(&machine, "gone");
        remove_machine();
        char lost[CARDS + 1] = "";
        for (int n = 0; n < machine.lost_gpu_count; n++) {
            APPEND(lost, "%c", machine.lost_gpus[n].pci_address[strlen("0000:0")]);
            assert_string_equal(machine.lost_gpus[n].reason, "gone");
        }
        assert_string_equal(lost, cases[i].lost);
    }
}

TEST(nothing_is_lost_beside_a_mig_slice) {
    make_machine((int[CARDS]){OURS, OURS}, "0", NULL);
    SET_TEXT(machine.gpus[0].uuid, "MIG-77");
    find_lost_gpus(&machine, "gone");
    remove_machine();
    assert_int_equal(machine.lost_gpu_count, 0);
}

TEST(a_build_without_cuda_reports_the_gpus_beside_it) {
    make_machine((int[CARDS]){OURS, HIDDEN}, "", NULL);
    gpu_discover(&machine);
    remove_machine();
    assert_int_equal(machine.lost_gpu_count, 1);
    assert_string_equal(machine.lost_gpus[0].reason, "this build has no CUDA");
}

TEST(a_card_without_a_driver_counts_unless_it_is_hidden) {
    static const struct {
        int traces[CARDS];
        const char *visible;
        bool in_container, driverless;
    } cases[] = {
        {{ON_BUS}, NULL, false, true}, {{ON_BUS}, "0", false, true}, {{ON_BUS}, "", false, false},
        {{ON_BUS}, NULL, true, false}, {{VFIO}, NULL, false, false}, {{HIDDEN}, NULL, false, false},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        make_machine(cases[i].traces, "", cases[i].visible);
        if (cases[i].in_container) {
            put("", ".dockerenv", "", false);
        }
        find_driverless_gpus(&machine, true);
        remove_machine();
        assert_int_equal(machine.lost_gpu_count, cases[i].driverless);
    }
}

TEST(beside_working_gpus_a_card_without_a_driver_is_lost_if_it_should_work) {
    static const struct {
        int traces[CARDS];
        const char *listed, *class, *model;
        int lost, withheld;
    } cases[] = {
        {{OURS, OURS, ON_BUS}, "01", "0x030000", "0x2330", 1, 0},
        {{OURS, OURS, ON_BUS}, "01", "0x030200", "0x20b5", 1, 0},
        {{OURS, OURS, ON_BUS}, "01", "0x030000", "0x128b", 0, 0},
        {{OURS, OURS, ON_BUS}, "01", "0x068000", "0x22a3", 0, 0},
        {{OURS, OURS, VFIO}, "01", "0x030200", "0x2330", 0, 0},
        {{OURS, HIDDEN, ON_BUS}, "0", "0x030200", "0x2330", 0, 1},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        make_machine(cases[i].traces, cases[i].listed, NULL);
        put("/sys/bus/pci/devices/0000:00:00.0", "device", "0x2330", false);
        put("/sys/bus/pci/devices/0000:02:00.0", "device", cases[i].model, false);
        put("/sys/bus/pci/devices/0000:02:00.0", "class", cases[i].class, false);
        find_driverless_gpus(&machine, true);
        const int withheld = count_withheld_gpus(&machine);
        remove_machine();
        assert_int_equal(withheld, cases[i].withheld);
        assert_int_equal(machine.lost_gpu_count, cases[i].lost);
        assert_string_equal(machine.lost_gpus[0].pci_address, cases[i].lost ? "0000:02:00.0" : "");
    }
}

TEST(a_display_card_under_nouveau_is_missed_only_if_nvidias_driver_is_installed) {
    for (int installed = 0; installed <= 1; installed++) {
        make_machine((int[CARDS]){ON_BUS}, "", NULL);
        put("/sys/bus/pci/devices/0000:00:00.0", "class", "0x030000", false);
        put("/sys/bus/pci/devices/0000:00:00.0", "driver", "../nouveau", true);
        find_driverless_gpus(&machine, installed);
        remove_machine();
        assert_int_equal(machine.lost_gpu_count, installed);
    }
}

TEST(a_build_without_cuda_misses_a_card_only_if_its_driver_is_installed) {
    for (int installed = 0; installed <= 1; installed++) {
        make_machine((int[CARDS]){ON_BUS}, "", NULL);
        put("/usr/bin", installed ? "nvidia-smi" : "true", "", false);
        gpu_discover(&machine);
        remove_machine();
        assert_int_equal(machine.lost_gpu_count, installed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_lost_only_on_evidence),
        cmocka_unit_test(nothing_is_lost_beside_a_mig_slice),
        cmocka_unit_test(a_build_without_cuda_reports_the_gpus_beside_it),
        cmocka_unit_test(a_card_without_a_driver_counts_unless_it_is_hidden),
        cmocka_unit_test(beside_working_gpus_a_card_without_a_driver_is_lost_if_it_should_work),
        cmocka_unit_test(
            a_display_card_under_nouveau_is_missed_only_if_nvidias_driver_is_installed),
        cmocka_unit_test(a_build_without_cuda_misses_a_card_only_if_its_driver_is_installed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
