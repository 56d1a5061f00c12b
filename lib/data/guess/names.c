/* A word is a run of letters, in any case, in the part of a key after its last / or dot. */
#include "data/guess/names.h"

#include "base/common.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char *last_part_of(const char *key)
{
    const char *name = key + strlen(key);
    while (name > key && name[-1] != '/' && name[-1] != '.')
        name--;
    return name;
}

static bool is_letter(char c)
{
    return isalpha((unsigned char)c);
}

/* A capital after a small letter starts a word too, as in trainX. */
static bool is_boundary(const char *name, const char *at)
{
    if (at == name || !is_letter(at[-1]) || !is_letter(at[0]))
        return true;
    return islower((unsigned char)at[-1]) && isupper((unsigned char)at[0]);
}

/* Where the word stands by itself in the name, or NULL. */
static const char *find_word(const char *name, const char *word)
{
    for (const char *at = strcasestr(name, word); at; at = strcasestr(at + 1, word))
        if (is_boundary(name, at) && is_boundary(name, at + strlen(word)))
            return at;
    return NULL;
}

/* `words` ends with NULL. A long one may also be part of a longer word, as in `labels`. */
static bool is_named(const char *key, const char *const *words)
{
    enum { LONG_WORD = 5 };
    const char *name = key ? last_part_of(key) : "";
    for (int i = 0; words[i]; i++)
        if (strlen(words[i]) >= LONG_WORD ? strcasestr(name, words[i]) : find_word(name, words[i]))
            return true;
    return false;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool cv_sounds_like_x(const char *key)
{
    return is_named(key, WORDS("x", "in", "input", "kspace", "noisy"));
}

bool cv_sounds_like_y(const char *key)
{
    return is_named(key, WORDS("y", "label", "class", "target", "mod", "mods", "modulation", "truth", "gt", "clean",
                               "out", "output", "reference", "reconstruction", "rss"));
}

bool cv_sounds_like_a_mask(const char *key)
{
    return is_named(key, WORDS("mask", "masks", "seg", "segment"));
}

bool cv_sounds_like_a_label(const char *key)
{
    return is_named(key, WORDS("label", "class", "target"));
}

/* Both must, since `target` beside `clutter` is a class. */
bool cv_sound_like_x_and_y(const char *x, const char *y)
{
    bool is_x = cv_sounds_like_x(x) || is_named(x, WORDS("image", "img", "imgs", "data", "mixture", "features"));
    return is_x && (cv_sounds_like_y(y) || cv_sounds_like_a_mask(y));
}

bool cv_sounds_like_a_person(const char *key)
{
    return is_named(key, WORDS("patient", "subject", "speaker"));
}

bool cv_sounds_like_a_group(const char *key)
{
    return cv_sounds_like_a_person(key) || is_named(key, WORDS("z", "snr", "snrs", "group"));
}

bool cv_sounds_like_kspace(const char *key)
{
    return is_named(key, WORDS("kspace", "k_space", "ksp"));
}

/* Its first word counts, so that `Time (s)` does and `rise time` does not. */
static bool starts_with_any(const char *key, const char *const *words)
{
    const char *name = key ? last_part_of(key) : "";
    name += strspn(name, "_# ");
    for (int i = 0; words[i]; i++) {
        if (find_word(name, words[i]) != name)
            continue;

        /* t0, t1 and so on are the samples of a signal. */
        const char *after = name + strlen(words[i]);
        return !isdigit((unsigned char)after[strspn(after, "_")]);
    }
    return false;
}

bool cv_sounds_like_time(const char *key)
{
    bool is_a_signal_in_time = is_named(key, WORDS("series", "signal", "domain", "data"));
    return !is_a_signal_in_time && starts_with_any(key, WORDS("time", "times", "t", "timestamp", "seconds", "date"));
}

bool cv_sounds_like_an_index(const char *key)
{
    return cv_sounds_like_time(key) || starts_with_any(key, WORDS("index", "idx", "id", "row", "unnamed"));
}

const cv_split_word cv_split_words[] = {
    {"train", CV_TRAIN},    {"training", CV_TRAIN}, {"val", CV_VAL},      {"valid", CV_VAL},
    {"validation", CV_VAL}, {"test", CV_TEST},      {"testing", CV_TEST}, {NULL},
};

cv_word cv_find_training_word(const char *text)
{
    cv_word last = {0};
    for (const cv_split_word *known = cv_split_words; known->split == CV_TRAIN; known++) {
        int length = (int)strlen(known->word);
        for (const char *at = strcasestr(text, known->word); at; at = strcasestr(at + 1, known->word))
            if (is_boundary(text, at) && is_boundary(text, at + length) && (!last.start || at > last.start))
                last = (cv_word){at, length};
    }
    return last;
}

cv_short_text cv_in_case_of(cv_word model, const char *word)
{
    cv_short_text spelt = {""};
    for (size_t i = 0; word[i] && i + 1 < sizeof spelt.text; i++)
        spelt.text[i] = (char)(isupper((unsigned char)model.start[i > 0]) ? toupper(word[i]) : word[i]);
    return spelt;
}

/* A group's name counts here too, as in /test/x. */
cv_split_id cv_split_in_name(const char *key)
{
    for (int i = 0; key && cv_split_words[i].word; i++)
        if (find_word(key, cv_split_words[i].word))
            return cv_split_words[i].split;
    return CV_TRAIN;
}

/* In lower case, with an underscore for each run of other characters than letters and digits, but none at its ends. */
static cv_short_text without(const char *key, const char *word, size_t word_length)
{
    cv_short_text rest = {""};
    size_t length = 0;
    bool has_gap = false;
    for (const char *at = key; *at && length + 2 < sizeof rest.text; at++) {
        bool is_in_word = word && at >= word && at < word + word_length;
        if (is_in_word || !isalnum((unsigned char)*at)) {
            has_gap = length > 0;
            continue;
        }

        if (has_gap)
            rest.text[length++] = '_';
        rest.text[length++] = (char)tolower((unsigned char)*at);
        has_gap = false;
    }
    return rest;
}

cv_short_text cv_name_without_split(const char *key)
{
    for (int i = 0; key && cv_split_words[i].word; i++) {
        const char *word = find_word(key, cv_split_words[i].word);
        if (word)
            return without(key, word, strlen(cv_split_words[i].word));
    }
    return without(key ? key : "", NULL, 0);
}

cv_part_name cv_part_in_name(const char *key, int convention)
{
    static const char *const words[CV_PART_CONVENTIONS][2] = {
        {"i", "q"}, {"re", "im"}, {"real", "imag"}, {"real", "imaginary"}, {"r", "i"},
    };
    for (int part = 0; key && part < 2; part++) {
        const char *word = words[convention][part];
        const char *at = find_word(key, word);
        if (at)
            return (cv_part_name){part == 0 ? CV_REAL_PART : CV_IMAGINARY_PART, without(key, at, strlen(word))};
    }
    return (cv_part_name){CV_NO_PART};
}
