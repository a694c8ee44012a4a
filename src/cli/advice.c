/* Guesses what a refused word was meant to be. Every value that it offers has passed the parser. */
#include "cli/advice.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { WORD_BYTES = 61 };

/* From the likeliest guess to none. */
enum likeness { SAME, ABBREVIATED, ONE_SLIP, TWO_SLIPS, LENGTHENED, UNLIKE };

/* The likeliest so far, as "a or b". */
struct guesses {
    enum likeness likeness;
    char text[160];
};

static bool accepts(const struct option *option, const char *text) {
    struct error ignored;
    if (is_list(option)) {
        struct values values = {0};
        const bool ok = parse_list(option, text, &values, &ignored);
        free_values(&values);
        return ok && option->kind != LIST_OF_VARIANTS; /* which only an executor can check */
    }
    int64_t index = 0;
    double amount = 0;
    enum unit unit = UNIT_BYTES;
    return option->kind == A_NAME ? parse_name(option, text, &index, &ignored)
                                  : (option->kind == A_COUNT || option->kind == A_REAL) &&
                                        parse_amount(option, text, &amount, &unit, &ignored);
}

/* The letters to add, drop, change or swap with their neighbour. Both are under WORD_BYTES long. */
static int slips_between(const char *one, const char *other) {
    const int rows = (int)strlen(one);
    const int columns = (int)strlen(other);
    int slips[WORD_BYTES][WORD_BYTES] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = i + j;
                continue;
            }
            slips[i][j] = MIN(1 + MIN(slips[i - 1][j], slips[i][j - 1]),
                              slips[i - 1][j - 1] + (one[i - 1] != other[j - 1]));
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1]) {
                slips[i][j] = MIN(slips[i][j], 1 + slips[i - 2][j - 2]);
            }
        }
    }
    return slips[rows][columns];
}

static enum likeness likeness_of(const char *word, const char *name) {
    char typed[WORD_BYTES];
    SET_TEXT(typed, "%s", word);
    for (char *letter = typed; *letter != '\0'; letter++) {
        *letter = (char)(*letter == '_' ? '-' : tolower((unsigned char)*letter));
    }
    const size_t length = strlen(typed);
    if (length > 0 && strncmp(typed, name, length) == 0) {
        return name[length] == '\0' ? SAME : ABBREVIATED;
    }
    /* Any short word is a slip or two from some name. */
    const int slips = slips_between(typed, name);
    if (slips == 1 && length > 2) {
        return ONE_SLIP;
    }
    if (slips == 2 && length > 5) {
        return TWO_SLIPS;
    }
    return strlen(name) > 2 && strncmp(typed, name, strlen(name)) == 0 ? LENGTHENED : UNLIKE;
}

/* Either of `option` and `value` may be NULL. */
static void guess(struct guesses *guesses, enum likeness likeness, const struct option *option,
                  const char *value) {
    if (likeness == UNLIKE || likeness > guesses->likeness) {
        return;
    }
    if (likeness < guesses->likeness) {
        *guesses = (struct guesses){likeness, ""};
    }
    char words[sizeof guesses->text] = "";
    if (option != NULL) {
        APPEND(words, "--%s", option->name);
    }
    if (value != NULL) {
        JOIN(words, " ", "%s", value);
    }
    JOIN(guesses->text, " or ", "%s", words);
}

/* The options that take `word` for a value that speaks for itself: triad, gpu0, 1G or 30s. */
static void guess_its_option(struct guesses *guesses, const char *word) {
    const bool has_unit = word[strspn(word, "0123456789.,eE")] != '\0';
    for (int i = 0; option_at(i) != NULL && has_unit && strcasecmp(word, "auto") != 0; i++) {
        const struct option *option = option_at(i);
        const bool is_telling = option->names != NULL || option->kind == LIST_OF_RUNNERS ||
                                option->kind == LIST_OF_SIZES || option == option_named("time");
        /* A kernel's name alone means --kernel. */
        if (is_telling && option != &axes[AXIS_LOAD].option && accepts(option, word)) {
            guess(guesses, SAME, option, word);
        }
    }
}

static bool add_advice(struct error *error, const char *advice) {
    if (advice != NULL) {
        JOIN(error->text, "; ", "%s", advice);
    }
    return advice != NULL;
}

static bool add_guesses(struct error *error, const struct guesses *guesses) {
    if (guesses->likeness != UNLIKE) {
        JOIN(error->text, "; ", "did you mean %s?", guesses->text);
    }
    return guesses->likeness != UNLIKE;
}

/* The shell split a value at a space: --kernel read triad, --size 4 G, --label two words. */
static bool advise_on_split_value(const char *word, struct setting before, struct error *error) {
    if (before.option->kind == A_TEXT) {
        return add_advice(error, "put quotes around a text that has spaces");
    }
    struct guesses guesses = {UNLIKE, ""};
    static const char *const joints[] = {",", ""};
    for (int i = 0; i < COUNT_OF(joints) && guesses.likeness == UNLIKE; i++) {
        struct phrase whole;
        SET_TEXT(whole.text, "%s%s%s", before.text, joints[i], word);
        guess(&guesses, accepts(before.option, whole.text) ? SAME : UNLIKE, before.option,
              whole.text);
    }
    return add_guesses(error, &guesses);
}

/* Word processors turn -- into a dash. */
static const char *after_dashes(const char *word) {
    const size_t length = strlen("—");
    const bool typeset = strncmp(word, "—", length) == 0 || strncmp(word, "–", length) == 0;
    word += typeset ? length : 0;
    return word + strspn(word, "-");
}

void refuse_word(const char *word, struct setting before, struct error *error) {
    const char *bare = after_dashes(word);
    set_error(error, CAUSE_INVALID, "%s '%.*s'",
              bare != word ? "unknown option" : "unexpected word",
              (int)MIN(strcspn(word, "="), WORD_BYTES - 1), word);
    if (bare == word && before.text != NULL && advise_on_split_value(word, before, error)) {
        return;
    }
    char name[WORD_BYTES];
    SET_TEXT(name, "%.*s", (int)strcspn(bare, "="), bare);
    struct guesses guesses = {UNLIKE, ""};
    for (int i = 0; option_at(i) != NULL; i++) {
        guess(&guesses, likeness_of(name, option_at(i)->name), option_at(i), NULL);
    }
    if (guesses.likeness != SAME && add_advice(error, advice_for_habit(NULL, name))) {
        return;
    }
    guess_its_option(&guesses, name);
    if (!add_guesses(error, &guesses)) {
        add_advice(error, "polystream -h shows examples, and --help lists every option");
    }
}

static struct phrase replaced(const char *text, const char *wrong, const char *right) {
    struct phrase result = {""};
    for (const char *found = strstr(text, wrong); found != NULL; found = strstr(text, wrong)) {
        APPEND(result.text, "%.*s%s", (int)(found - text), text, right);
        text = found + strlen(wrong);
    }
    APPEND(result.text, "%s", text);
    return result;
}

static bool advise_on_punctuation(struct setting refused, struct error *error) {
    /* Other ways to write a range, a list or a number, each with ours. */
    static const char *const repairs[][2] = {{"...", ".."},   {"-", ".."}, {":", ".."}, {" ", ","},
                                             {";", ","},      {"+", ","},  {"_", ""},   {"i", "iB"},
                                             {",000", "000"}, {",", "."}};
    struct guesses guesses = {UNLIKE, ""};
    for (int i = 0; i < COUNT_OF(repairs) && guesses.likeness == UNLIKE; i++) {
        const struct phrase repaired = replaced(refused.text, repairs[i][0], repairs[i][1]);
        guess(&guesses, accepts(refused.option, repaired.text) ? SAME : UNLIKE, NULL,
              repaired.text);
    }
    return add_guesses(error, &guesses);
}

static void advise_on_item(const struct option *option, const char *item, struct error *error) {
    if (add_advice(error, advice_for_habit(option, item))) {
        return;
    }
    const bool takes_places = option->kind == LIST_OF_RUNNERS || option->kind == LIST_OF_PLACES;
    struct guesses guesses = {UNLIKE, ""};
    if (!isdigit((unsigned char)*item)) {
        guess_its_option(&guesses, item);
    }
    for (const char *const *name = takes_places ? term_names : option->names;
         name != NULL && *name != NULL; name++) {
        guess(&guesses, accepts(option, *name) ? likeness_of(item, *name) : UNLIKE, NULL, *name);
    }
    add_guesses(error, &guesses);
}

void advise_on_value(struct setting refused, struct error *error) {
    const struct option *option = refused.option;
    const bool is_free_text = option->kind == A_TEXT || option->kind == A_FILE;
    if (is_free_text || strlen(refused.text) >= WORD_BYTES || accepts(option, refused.text) ||
        advise_on_punctuation(refused, error)) {
        return;
    }
    if (!is_list(option) && strchr(refused.text, ',') != NULL) {
        add_advice(error, "this option takes one value, so run polystream once for each");
        return;
    }
    char list[WORD_BYTES];
    SET_TEXT(list, "%s", refused.text);
    for (char *rest = list; rest != NULL;) {
        const char *item = strsep(&rest, ",");
        if (*item == '\0' && *refused.text != '\0') {
            add_advice(error, "remove the extra comma, or the space after it");
            return;
        }
        if (!accepts(option, item)) {
            advise_on_item(option, item, error);
            return;
        }
    }
}
