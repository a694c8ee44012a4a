/* The short help, and one manual set in two styles: for the terminal and for man. */
#include "report/manual.h"

#include "base/build.h"
#include "report/layout.h"
#include "results/columns.h"

#include <ctype.h>
#include <string.h>

struct style {
    void (*heading)(FILE *out, const char *text);
    void (*paragraph)(FILE *out, const char *text);
    void (*entry)(FILE *out, const char *term, const char *text);
};

static const char summary[] =
    "measure how fast any processor in a machine reaches any memory in it";

struct entry {
    const char *term, *text;
};

static const struct entry first_examples[] = {
    {"polystream", "measure the CPU and each GPU"},
    {"polystream --preset survey -o run.csv", "show the whole memory system; save it"},
    {"polystream --kernel read --size 4K..1G", "read at each size, to see the caches"},
    {"polystream --preset links", "copy between the host and the GPUs"},
    {"polystream --preset health", "check this machine, with a verdict"},
};

static const struct entry more_examples[] = {
    {"polystream --on cpu --kernel copy,scale,add,triad --elements 80e6",
     "run STREAM's four kernels on arrays of 80 million doubles"},
    {"polystream --on each-numa --memory each-numa --kernel read",
     "let the cores of each NUMA node read the memory of each node"},
    {"polystream --on each-gpu --from each-gpu --kernel read",
     "let each GPU read the memory of each GPU"},
    {"polystream --backend host,pinned --kernel memcpy --from cpu --to gpu0",
     "upload to a GPU from ordinary memory, then from pinned memory"},
    {"polystream --kernel triad --time 30m --interval 10s",
     "burn in each processor for half an hour, with a row every ten seconds"},
    {"polystream --preset health --expect good.csv",
     "fail if this machine is slower than the one that wrote good.csv"},
};

/* For the short help, in one line each. */
static const struct entry common_options[] = {
    {"--on LIST", "who runs: cpu, numa0, gpu0, each-gpu, all-gpus, ..."},
    {"--memory LIST", "where the arrays live: cpu, numa0, gpu0, ..."},
    {"--backend LIST", "the kind of memory: host, device, pinned, managed"},
    {"--kernel LIST", "read, write, copy, triad, memcpy, latency, ..."},
    {"--size LIST", "bytes per array: 512M, a range such as 4K..1G, or L2"},
    {"--threads LIST", "CPU threads; by default one per core"},
    {"--time DURATION", "run each case for this long: 90s, 30m, 2h"},
    {"-o, --output FILE", "save the results as .csv, .json, .prom or .md"},
    {"--list, --dry-run", "show the machine, or what would run"},
};

static const struct entry introduction[] = {
    {"Description",
     "With no options, polystream runs nine kernels, read to hexad, on all the cores that it may "
     "use, then on each GPU, then on all GPUs together. Each figure is the median of several timed "
     "samples, and is shown only if the kernel's results were verified. A GB is 10^9 bytes, and "
     "the bytes read and the bytes written both count."},
    {"Terms",
     "A job is one kernel, run by one processor on arrays that live somewhere. A case is one or "
     "more jobs that run at the same time. A peak is the theoretical rate of a memory or a link. A "
     "floor is the lowest rate that passes."},
    {"Lists and sizes",
     "A LIST is values separated by commas, and every combination of the lists is run. The range "
     "4K..1G doubles at each step, 4K..1G:x4 multiplies by four, and 1..16:+1 adds one. K, M and G "
     "are powers of 1024, as are KiB, MiB and GiB; kB, MB and GB are powers of 1000."},
};

static const char *const sections[SECTION_COUNT] = {
    "What runs where", "Kernels and arrays", "CPU", "GPU", "Sampling", "Output",
    "Floors",          "Without measuring"};

static const struct entry places[] = {
    {"cpu", "all the cores that this process may use, or the host's memory"},
    {"numaN, gpuN", "one NUMA node or one GPU, such as gpu0, or its memory"},
    {"coreN", "one core, by Linux's number for its first hardware thread"},
    {"each-numa, each-core, each-gpu", "each of them in turn"},
    {"each-distance",
     "in --from, for core-to-core: one other core at each distance from the one in --on"},
    {"A+B", "in --on, both run at the same time; for arrays, half lives in each"},
    {"A:3+B:1", "for arrays: three quarters live in A; a weight may be 0"},
    {"all-numa, all-gpus", "all of them at the same time, as if joined by +"},
    {"each-peer, all-peers", "for arrays: the GPUs other than the one that runs the job"},
    {"next-rank, each-rank", "for arrays, under MPI: GPU memory that belongs to the next rank on "
                             "this machine, or to each other rank in turn"},
    {"own", "for arrays: the memory of the processor that runs the job"},
    {"local", "for arrays, the default: host memory under --backend host or pinned, and otherwise "
              "the same as own"},
};

static const struct entry statuses[] = {
    {"0", "everything that you asked for was measured and verified"},
    {"1", "a kernel gave wrong data, a call failed, or the results could not be written"},
    {"2", "the command line is wrong, or an option reaches no job"},
    {"3", "a value that you gave could not be measured, nothing ran, or a check "
          "found a processor, memory or link missing"},
    {"4", "the results are correct, but a rate is under its floor or the hardware is faulty"},
    {"5", "a check could not judge some part, since other work or misplaced pages disturbed it"},
    {"128+N", "signal N stopped the run; the finished rows are kept"},
};

static const struct entry variables[] = {
    {"OMP_NUM_THREADS", "the number of CPU threads, unless --threads is given"},
    {"OMP_PLACES", "which cores may be used"},
    {"OMP_PROC_BIND", "close or false sets the default of --bind to close or none"},
    {"CUDA_VISIBLE_DEVICES", "which GPUs are used, and which of them is gpu0"},
};

static const char see_also[] =
    "polystream-report plots and compares saved results. polystream-mpi takes these same options, "
    "and measures many nodes at once. The man page describes each column of the results. The full "
    "manual is in docs/, which is installed under share/doc/polystream.";

static void write_entries(FILE *out, const struct style *style, const struct entry *entries,
                          int count) {
    for (int i = 0; i < count; i++) {
        style->entry(out, entries[i].term, entries[i].text);
    }
}

static void write_option(FILE *out, const struct style *style, const struct option *option) {
    struct phrase term = usage_of(option);
    if (option->short_form != NULL) {
        JOIN(term.text, ", ", "%s", option->short_form);
    }
    struct phrase text;
    SET_TEXT(text.text, "%s", option->help);
    const bool has_own_section =
        option->names == preset_names || option == &axes[AXIS_KERNEL].option;
    if (option->names != NULL && !has_own_section) {
        APPEND(text.text, " [%s]", names_of(option).text);
    }
    style->entry(out, term.text, text.text);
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
    style->heading(out, "Examples");
    write_entries(out, style, first_examples, COUNT_OF(first_examples));
    write_entries(out, style, more_examples, COUNT_OF(more_examples));
    for (int i = 0; i < COUNT_OF(introduction); i++) {
        style->heading(out, introduction[i].term);
        style->paragraph(out, introduction[i].text);
    }
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        style->heading(out, sections[section]);
        for (int i = 0; option_at(i) != NULL; i++) {
            if (option_at(i)->section == section) {
                write_option(out, style, option_at(i));
            }
        }
    }
    style->heading(out, "Places");
    write_entries(out, style, places, COUNT_OF(places));
    style->heading(out, "Kernels");
    style->paragraph(out,
                     "a to e are the input arrays, z is the output array, and s is a constant.");
    for (int i = 0; i < KERNEL_COUNT; i++) {
        write_kernel(out, style, &kernels[i]);
    }
    style->heading(out, "Presets");
    for (int i = 0; preset_names[i] != NULL; i++) {
        style->entry(out, preset_names[i], presets[i].purpose);
    }
    style->heading(out, "Exit status");
    write_entries(out, style, statuses, COUNT_OF(statuses));
    style->heading(out, "Environment");
    write_entries(out, style, variables, COUNT_OF(variables));
    style->heading(out, "See also");
    style->paragraph(out, see_also);
}

static void terminal_heading(FILE *out, const char *text) {
    fprintf(out, "\n%s:\n", text);
}

static void terminal_paragraph(FILE *out, const char *text) {
    write_wrapped(out, "", 2, text);
}

static void terminal_entry(FILE *out, const char *term, const char *text) {
    char lead[128];
    SET_TEXT(lead, "  %s ", term);
    write_wrapped(out, lead, 24, text);
}

static void write_short_help(FILE *out) {
    fprintf(out, "polystream: %s\n\nExamples:\n", summary);
    for (int i = 0; i < COUNT_OF(first_examples); i++) {
        fprintf(out, "  %-40s%s\n", first_examples[i].term, first_examples[i].text);
    }
    terminal_heading(out, "Common options (a LIST has commas, and every combination is run)");
    for (int i = 0; i < COUNT_OF(common_options); i++) {
        terminal_entry(out, common_options[i].term, common_options[i].text);
    }
    terminal_entry(out, "--preset NAME",
                   names_of(&(struct option){.kind = A_NAME, .names = preset_names}).text);
    fputs("\npolystream --help describes every option.\n", out);
}

static void man_line(FILE *out, const char *request, const char *text) {
    fprintf(out, "%s\\&", request);
    for (; *text != '\0'; text++) {
        fprintf(out, *text == '-' ? "\\%c" : "%c", *text);
    }
    fputc('\n', out);
}

static void man_heading(FILE *out, const char *text) {
    fputs(".SH ", out);
    for (; *text != '\0'; text++) {
        fputc(toupper((unsigned char)*text), out);
    }
    fputc('\n', out);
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
    fputs(".SH SYNOPSIS\n.B polystream\n[options]\n.br\n.B mpirun polystream\\-mpi\n[options]\n",
          out);
    write_manual(out, &(struct style){man_heading, man_paragraph, man_entry});
    man_heading(out, "Columns");
    FOR_EACH_COLUMN(column) {
        man_entry(out, column->name, column->meaning);
    }
}

static struct phrase words_for(const struct option *option) {
    struct phrase words = names_of(option);
    for (char *comma = strchr(words.text, ','); comma != NULL; comma = strchr(comma, ',')) {
        *comma = ' ';
    }
    for (enum term_kind kind = 0; kind < TERM_COUNT; kind++) {
        if (option->kind == LIST_OF_PLACES ||
            (option->kind == LIST_OF_RUNNERS && (RELATIVE_TERMS >> kind & 1) == 0)) {
            JOIN(words.text, " ", "%s", term_names[kind]);
        }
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
            const char *form = option->short_form;
            fprintf(out, "    --%s%s%s) compopt -o default; return ;;\n", option->name,
                    form != NULL ? " | " : "", form != NULL ? form : "");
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
    if (command->short_help) {
        write_short_help(out);
    } else if (command->help) {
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
