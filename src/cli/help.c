/* One manual, set in two styles: for the terminal and for man. */
#include "base/build.h"
#include "cli/options.h"
#include "report/layout.h"

#include <string.h>

struct style {
    void (*heading)(FILE *out, const char *text);
    void (*paragraph)(FILE *out, const char *text);
    void (*entry)(FILE *out, const char *term, const char *text);
};

static const char summary[] =
    "measure how fast any processor in a machine reaches any memory in it";

static const char *const introduction[] = {
    "With no options: the nine kernels from read to hexad on all allowed cores, then on each GPU, "
    "then on all GPUs together. Every figure is the median of timed samples. Each pass is counted "
    "and each sum is checked. Of a kernel that stores, every element of the last pass is checked, "
    "and so again every two seconds in a long case. GB is 10^9 bytes, and reads and writes both "
    "count.",
    "A LIST is separated by commas, and a run is the product of its lists. 4K..1G doubles; "
    "4K..1G:x4 and 1..16:+1 set the step. K, M, G and KiB are binary; kB, MB and GB are decimal.",
};

static const char *const sections[SECTION_COUNT] = {
    "What runs where", "Kernels and arrays", "CPU", "GPU", "Sampling", "Output",
    "Floors",          "Without measuring"};

static const char *const examples[][2] = {
    {"--output results.csv", "measure everything, and keep the rows"},
    {"--backend host --kernel read --size 4K..1G", "sweep the CPU's caches"},
    {"--backend host --on each-numa --memory each-numa", "the NUMA matrix"},
    {"--backend device --kernel read --on each-gpu --from each-gpu",
     "every GPU reading from every GPU"},
    {"--backend host,pinned --kernel memcpy --from cpu --to gpu0",
     "upload from pageable and pinned memory"},
    {"--preset health --expect good.csv", "hold this node to a good one's rates"},
};

static const char *const statuses[][2] = {
    {"0", "everything asked for was measured and verified"},
    {"1", "wrong data, a runtime error, or results that could not be written"},
    {"2", "a bad command line"},
    {"3", "something asked for by name cannot run here, nothing ran, or a part is missing"},
    {"4", "verified, but under a floor or faulty"},
    {"128+N", "stopped by signal N; finished rows are kept"},
};

static void write_option(FILE *out, const struct style *style, const struct option *option) {
    char term[64];
    char text[512] = "";
    SET_TEXT(term, "--%s", option->name);
    if (option->kind != A_FLAG) {
        APPEND(term, option->kind == A_COUNT_IF_GIVEN ? "[=%s]" : " %s",
               is_list(option) ? "LIST" : option->argument);
    }
    const bool has_own_section =
        option->names == preset_names || option == &axes[AXIS_KERNEL].option;
    for (const char *const *name = option->names; name != NULL && *name != NULL && !has_own_section;
         name++) {
        JOIN(text, ", ", "%s", *name);
    }
    if (text[0] != '\0' && option->may_be_auto) {
        APPEND(text, ", auto");
    }
    JOIN(text, ": ", "%s", option->help);
    style->entry(out, term, text);
}

static void write_kernel(FILE *out, const struct style *style, const struct kernel *kernel) {
    char term[32];
    char text[96];
    SET_TEXT(term, "%s", kernel->name);
    if (kernel->alias[0] != '\0') {
        APPEND(term, ", %s", kernel->alias);
    }
    SET_TEXT(text, "%s", !is_tuned(kernel) ? "" : kernel->shape == SHAPE_SUM ? "sum += " : "z = ");
    for (const char *letter = kernel->expression; *letter != '\0'; letter++) {
        if (*letter != ' ' || (letter[-1] != '*' && letter[1] != '*')) {
            APPEND(text, "%c", *letter);
        }
    }
    style->entry(out, term, text);
}

static void write_manual(FILE *out, const struct style *style) {
    for (int i = 0; i < COUNT_OF(introduction); i++) {
        style->paragraph(out, introduction[i]);
    }
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        style->heading(out, sections[section]);
        for (int i = 0; option_at(i) != NULL; i++) {
            if (option_at(i)->section == section) {
                write_option(out, style, option_at(i));
            }
        }
    }
    style->heading(out, "Kernels");
    for (int i = 0; i < KERNEL_COUNT; i++) {
        write_kernel(out, style, &kernels[i]);
    }
    style->heading(out, "Presets");
    for (int i = 0; preset_names[i] != NULL; i++) {
        style->entry(out, preset_names[i], presets[i].purpose);
    }
    style->heading(out, "Exit status");
    for (int i = 0; i < COUNT_OF(statuses); i++) {
        style->entry(out, statuses[i][0], statuses[i][1]);
    }
    style->heading(out, "Examples");
    for (int i = 0; i < COUNT_OF(examples); i++) {
        char line[128];
        SET_TEXT(line, "polystream %s", examples[i][0]);
        style->entry(out, line, examples[i][1]);
    }
}

static void terminal_heading(FILE *out, const char *text) {
    fprintf(out, "\n%s:\n", text);
}

static void terminal_paragraph(FILE *out, const char *text) {
    fputc('\n', out);
    write_wrapped(out, "", 0, text);
}

static void terminal_entry(FILE *out, const char *term, const char *text) {
    char lead[128];
    SET_TEXT(lead, "  %s ", term);
    write_wrapped(out, lead, 24, text);
}

static void man_line(FILE *out, const char *request, const char *text) {
    fprintf(out, "%s\\&", request);
    for (; *text != '\0'; text++) {
        fprintf(out, *text == '-' ? "\\%c" : "%c", *text);
    }
    fputc('\n', out);
}

static void man_heading(FILE *out, const char *text) {
    man_line(out, ".SH ", text);
}

static void man_paragraph(FILE *out, const char *text) {
    man_line(out, ".PP\n", text);
}

static void man_entry(FILE *out, const char *term, const char *text) {
    man_line(out, ".TP\n.B ", term);
    man_line(out, "", text);
}

static void write_man_page(FILE *out) {
    fprintf(out, ".TH POLYSTREAM 1 \"\" \"polystream %s\"\n.SH NAME\npolystream \\- %s\n",
            build_version, summary);
    fputs(".SH SYNOPSIS\n.B polystream\n[options]\n.br\n.B mpirun polystream\\-mpi\n[options]\n.SH "
          "DESCRIPTION\n",
          out);
    write_manual(out, &(struct style){man_heading, man_paragraph, man_entry});
    man_heading(out, "Columns");
    FOR_EACH_COLUMN(column) {
        man_entry(out, column->name, column->meaning);
    }
}

static struct phrase words_for(const struct option *option) {
    struct phrase words = {""};
    for (const char *const *name = option->names; name != NULL && *name != NULL; name++) {
        JOIN(words.text, " ", "%s", *name);
    }
    for (enum term_kind kind = 0; kind < TERM_COUNT; kind++) {
        if (option->kind == LIST_OF_PLACES ||
            (option->kind == LIST_OF_RUNNERS && (RELATIVE_TERMS >> kind & 1) == 0)) {
            JOIN(words.text, " ", "%s", term_names[kind]);
        }
    }
    if (option->kind == LIST_OF_NAMES && (option->may_be_auto || option->target == AXIS_KERNEL)) {
        JOIN(words.text, " ", "%s", option->may_be_auto ? "auto" : "all");
    }
    return words;
}

static void write_completion(FILE *out) {
    fputs("# shellcheck shell=bash\n_polystream() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
          "    [[ $word == = ]] && word=\n"
          "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    case $before in\n",
          out);
    char all[1024] = "";
    for (int i = 0; option_at(i) != NULL; i++) {
        const struct option *option = option_at(i);
        JOIN(all, " ", "--%s", option->name);
        if (option->kind == A_FILE) {
            fprintf(out, "    --%s) compopt -o default; return ;;\n", option->name);
        } else if (option->kind != A_FLAG && option->kind != A_COUNT_IF_GIVEN) {
            fprintf(out, "    --%s) words='%s' ;;\n", option->name, words_for(option).text);
        }
    }
    fprintf(out,
            "    *) words='%s' ;;\n    esac\n"
            "    local last=${word##*[,+]}\n"
            "    mapfile -t COMPREPLY < <(compgen -P \"${word%%\"$last\"}\" -W \"$words\" -- "
            "\"$last\")\n"
            "}\ncomplete -F _polystream polystream polystream-mpi\n",
            all);
}

bool print_document(const struct command *command, FILE *out) {
    if (command->help) {
        fprintf(out, "polystream: %s\n\nUsage: polystream [options]\n", summary);
        write_manual(out, &(struct style){terminal_heading, terminal_paragraph, terminal_entry});
    } else if (command->version) {
        fprintf(out, "polystream %s (commit %s, %s%s)\n", build_version, build_commit,
                gpu_toolkit() != NULL ? "CUDA " : "no CUDA",
                gpu_toolkit() != NULL ? gpu_toolkit() : "");
    } else if (command->man) {
        write_man_page(out);
    } else if (command->completion) {
        write_completion(out);
    }
    return command->help || command->version || command->man || command->completion;
}
