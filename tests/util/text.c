#include "support/harness.h"

#include "util/random.h"
#include "util/text.h"

#include <string.h>

#define REFUSED UINT64_C(12345)

struct reading {
    const char *text;
    uint64_t value;
};

static void check_readings(bool (*read)(const char *, uint64_t *), const struct reading *readings)
{
    for (; readings->text; readings++) {
        uint64_t value = REFUSED;

        if (read(readings->text, &value) != (readings->value != REFUSED) ||
            value != readings->value)
            fail_msg("\"%s\" was read as %ju", readings->text, (uintmax_t)value);
    }
}

static bool to_ms_from_seconds(const char *text, uint64_t *out)
{
    return gantry_text_to_ms(text, 1000, out);
}

static const char *nearest_to(const char *typed)
{
    static const char *const known[] = { "list", "top", "topo", "query", "interval" };
    struct gantry_nearest nearest = { .typed = typed };

    for (size_t i = 0; i < GANTRY_LENGTH(known); i++)
        gantry_nearest_offer(&nearest, known[i]);
    return nearest.best ? nearest.best : "";
}

static void whole_numbers(void **state)
{
    static const struct reading readings[] = {
        { " 007\r\n", 7 },
        { "18446744073709551615", UINT64_MAX },
        { "18446744073709551616", REFUSED },
        { "", REFUSED },
        { "-1", REFUSED },
        { "1.0", REFUSED },
        { "1 2", REFUSED },
        { "1,000", REFUSED },
        { "0x10", REFUSED },
        { NULL },
    };

    check_readings(gantry_text_to_uint, readings);
}

static void sizes(void **state)
{
    static const struct reading readings[] = {
        { "4096", 4096 },       { "64 KiB", 65536 },         { "16MB", 16 << 20 },
        { "32Mi", 32 << 20 },   { "1.5g", 3 << 29 },         { ".5k", 512 },
        { "0.1M", 104857 },     { "2T", UINT64_C(2) << 40 }, { "1.5", REFUSED },
        { "0.0001k", REFUSED }, { "1,5G", REFUSED },         { "M", REFUSED },
        { "1..5M", REFUSED },   { "17179869184G", REFUSED }, { NULL },
    };

    check_readings(gantry_text_to_bytes, readings);
}

static void times(void **state)
{
    static const struct reading readings[] = {
        { "2", 2000 },        { "0.25", 250 },     { "250 ms", 250 }, { "1.5S", 1500 },
        { "2m", 120000 },     { "1h", 3600000 },   { "0.3333", 333 }, { "0.5ms", REFUSED },
        { "1m30s", REFUSED }, { "soon", REFUSED }, { NULL },
    };

    check_readings(to_ms_from_seconds, readings);
}

static void choices_match_whole_words(void **state)
{
    int position;
    bool yes;

    assert_true(gantry_text_to_choice(" TOPO ", "top|topo", &position) && position == 1);
    assert_false(gantry_text_to_choice("to", "top|topo", &position));
    assert_false(gantry_text_to_choice("", "top|topo", &position));
    assert_false(gantry_text_to_choice("top|topo", "top|topo", &position));
    assert_true(gantry_text_to_bool("On", &yes) && yes);
    assert_true(gantry_text_to_bool("false", &yes) && !yes);
    assert_false(gantry_text_to_bool("2", &yes));
}

static void sizes_are_written_in_the_largest_unit(void **state)
{
    static const struct reading cases[] = {
        { "0 B", 0 },
        { "1023 B", 1023 },
        { "1.5 KiB", 1536 },
        { "1 MiB", (1 << 20) - 1 },
        { "16 EiB", UINT64_MAX },
    };
    char buffer[16];

    for (size_t i = 0; i < GANTRY_LENGTH(cases); i++)
        assert_string_equal(gantry_text_from_bytes(cases[i].value, buffer), cases[i].text);
}

static void trimming_and_appending(void **state)
{
    char buffer[6] = "ab";

    assert_string_equal(gantry_text_trim((char[]){ " 'a b'\r\n" }), "a b");
    assert_string_equal(gantry_text_trim((char[]){ "\"a'" }), "\"a'");
    assert_string_equal(gantry_text_trim((char[]){ "\"" }), "\"");
    gantry_text_append(buffer, sizeof(buffer), "%d", 12345);
    gantry_text_append(buffer, sizeof(buffer), "more");
    assert_string_equal(buffer, "ab123");
}

static void only_printable_utf8_survives(void **state)
{
    static const char *const cases[][2] = {
        { "é 显 😀", "é 显 😀" },        { "\033[2J\t\x7f", "?[2J??" },
        { "\xc2\x9b", "??" },          /* a control character of two bytes */
        { "\xc0\xaf", "??" },          /* overlong */
        { "\xed\xa0\x80", "???" },     /* a surrogate */
        { "\xe2\x80\xa8", "???" },     /* a line separator */
        { "a\xe6\x98", "a??" },        /* cut short */
        { "\xf4\x90\x80\x80", "????" } /* past the last code point */
    };
    char text[32];

    for (size_t i = 0; i < GANTRY_LENGTH(cases); i++) {
        gantry_text_sanitize(memcpy(text, cases[i][0], strlen(cases[i][0]) + 1));
        assert_string_equal(text, cases[i][1]);
    }
}

static void a_list_gives_each_entry_trimmed_and_cut(void **state)
{
    static const char *const entries[] = { "a", "b", "", "1234567", "" };
    const char *rest = "a, b ,,123456789,";
    char word[8];

    for (size_t i = 0; i < GANTRY_LENGTH(entries); i++)
        assert_string_equal(gantry_text_next_entry(&rest, word, sizeof(word)), entries[i]);
    assert_null(gantry_text_next_entry(&rest, word, sizeof(word)));
}

static void a_slip_finds_its_word_and_a_stranger_none(void **state)
{
    char long_word[200] = "";

    assert_string_equal(nearest_to("lsit"), "list");
    assert_string_equal(nearest_to("QUERRY"), "query");
    assert_string_equal(nearest_to("topology"), "topo");
    assert_string_equal(nearest_to("int"), "interval");
    assert_string_equal(nearest_to("frobnicate"), "");
    assert_string_equal(nearest_to(""), "");
    assert_string_equal(nearest_to(memset(long_word, 't', sizeof(long_word) - 1)), "");
}

/* The published first outputs of SplitMix64 from the seed 0. */
static void the_generator_is_splitmix64(void **state)
{
    uint64_t random = 0;

    assert_int_equal(gantry_random_next(&random), 0xe220a8397b1dcdaf);
    assert_int_equal(gantry_random_next(&random), 0x6e789e6aa1b965f4);
}

int main(void)
{
    const struct CMUnitTest text_tests[] = {
        cmocka_unit_test(whole_numbers),
        cmocka_unit_test(sizes),
        cmocka_unit_test(times),
        cmocka_unit_test(choices_match_whole_words),
        cmocka_unit_test(sizes_are_written_in_the_largest_unit),
        cmocka_unit_test(trimming_and_appending),
        cmocka_unit_test(only_printable_utf8_survives),
        cmocka_unit_test(a_list_gives_each_entry_trimmed_and_cut),
        cmocka_unit_test(a_slip_finds_its_word_and_a_stranger_none),
        cmocka_unit_test(the_generator_is_splitmix64),
    };

    return cmocka_run_group_tests(text_tests, NULL, NULL);
}
