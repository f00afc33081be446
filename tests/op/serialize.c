#include "suites.h"

#define MAGIC 0x74736574
#define CORRUPT GANTRY_ERR_CORRUPT

/* Starts a reader on the bytes of a string literal. */
#define READ(reader, literal) gantry_reader_init(reader, literal, sizeof(literal) - 1)

static void raw_values_are_packed_native_bytes(void **state)
{
    static const char expected[] = "\1"
                                   "\7\0\0\0"
                                   "\xfe\xff"
                                   "\0\0\xc0\x3f"
                                   "\2\0\0\0\0\0\0\0\1\0\2\0"
                                   "\2\0\0\0\0\0\0\0hi"
                                   "yo";
    gantry_writer writer;
    char buffer[64];
    size_t bytes;

    gantry_writer_init(&writer, buffer, sizeof(buffer));
    gantry_write_bool(&writer, true);
    gantry_write_dtype(&writer, GANTRY_DTYPE_BFLOAT16);
    gantry_write_int16(&writer, -2);
    gantry_write_float(&writer, 1.5F);
    gantry_write_array(&writer, (int16_t[]){ 1, 2 }, 2, 2);
    gantry_write_string(&writer, "hi");
    gantry_write_cstring(&writer, "yo");
    assert_ok(gantry_writer_finish(&writer, &bytes));
    assert_int_equal(bytes, sizeof(expected));
    assert_memory_equal(buffer, expected, bytes);
}

static void shapes_are_whole_structs_without_stray_bytes(void **state)
{
    int64_t expected[9] = { 2, 3, 4 }, buffer[9];
    gantry_writer writer;
    gantry_reader reader;
    gantry_dims dims;

    memset(&dims, 0x55, sizeof(dims));
    dims.count = 2;
    dims.extents[0] = 3;
    dims.extents[1] = 4;
    gantry_writer_init(&writer, buffer, sizeof(buffer));
    gantry_write_dims(&writer, &dims);
    assert_ok(gantry_writer_finish(&writer, NULL));
    assert_memory_equal(buffer, expected, sizeof(expected));

    gantry_reader_init(&reader, &dims, sizeof(dims));
    gantry_dims found = gantry_read_dims(&reader);

    assert_ok(gantry_reader_finish(&reader));
    assert_memory_equal(found.extents, expected + 1, sizeof(found.extents));
    dims.count = 9;
    gantry_reader_init(&reader, &dims, sizeof(dims));
    assert_int_equal(gantry_read_dims(&reader).count, 0);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "not 9");
}

static void an_envelope_keeps_its_layout_and_checks_its_version(void **state)
{
    static const char saved[] = "test\1\0\0\0\4\0\0\0\0\0\0\0"
                                "\x74\x16\xa4\xec\xf4\xae\x62\x66"
                                "\7\0\0\0";
    gantry_reader reader;

    READ(&reader, saved);
    assert_int_equal(gantry_read_envelope(&reader, MAGIC, 1, 3), 1);
    assert_int_equal(gantry_read_int32(&reader), 7);
    assert_ok(gantry_reader_finish(&reader));
    READ(&reader, saved);
    assert_int_equal(gantry_read_envelope(&reader, MAGIC, 2, 3), 0);
    assert_fails(gantry_reader_finish(&reader), GANTRY_ERR_NOT_SUPPORTED, "version 1");
    READ(&reader, saved);
    gantry_read_envelope(&reader, 0xabc, 1, 1);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "0x74736574, not 0x00000abc");
}

static void the_first_failure_sticks_and_outlives_other_messages(void **state)
{
    gantry_reader reader;

    READ(&reader, "\1\1\1");
    gantry_read_bool(&reader);
    assert_int_equal(gantry_read_int32(&reader), 0);
    assert_int_equal(gantry_read_uint8(&reader), 0);
    assert_int_equal(gantry_read_int32_between(&reader, 5, 6), 5);
    assert_int_equal(gantry_reader_left(&reader), 0);
    gantry_fail(GANTRY_ERR_SYSTEM, "something else");
    assert_fails(gantry_reader_finish(&reader), CORRUPT,
                 "at byte 1: it is cut short: 4 bytes are needed, and 2 are left");
}

static void values_that_make_no_sense_are_corrupt(void **state)
{
    gantry_reader reader;
    char text[8];

    READ(&reader, "\2");
    assert_false(gantry_read_bool(&reader));
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "a bool is 2");
    READ(&reader, "\x63\0\0\0");
    gantry_read_dtype(&reader);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "DataType 99");
    READ(&reader, "\4\0\0\0");
    gantry_read_int32_between(&reader, 0, 3);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "4, not from 0 to 3");
    READ(&reader, "\3\0\0\0\0\0\0\0a\0b");
    gantry_read_string(&reader, sizeof(text), text);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "NUL");
    assert_string_equal(text, "");
    READ(&reader, "\1\1");
    gantry_read_bool(&reader);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "1 of 2 serialized bytes");
}

static void a_count_is_held_to_the_input_and_to_the_buffer(void **state)
{
    gantry_reader reader;
    char text[4];

    /* Times 8, this count wraps to 8. */
    READ(&reader, "\1\0\0\0\0\0\0\x20"
                  "12345678");
    assert_int_equal(gantry_read_count(&reader, 8), 0);
    assert_fails(gantry_reader_finish(&reader), CORRUPT, "2305843009213693953 elements");
    READ(&reader, "\4\0\0\0\0\0\0\0gelu");
    gantry_read_string(&reader, sizeof(text), text);
    assert_fails(gantry_reader_finish(&reader), GANTRY_ERR_OVERFLOW, "room for 3");
    gantry_reader_init(&reader, NULL, 8);
    assert_string_equal(gantry_read_cstring(&reader), "");
    assert_fails(gantry_reader_finish(&reader), GANTRY_ERR_INVALID_ARGUMENT, "NULL");
}

static void misuse_of_a_writer_is_reported(void **state)
{
    gantry_writer writer;

    gantry_writer_init(&writer, NULL, 16);
    assert_fails(gantry_writer_finish(&writer, NULL), GANTRY_ERR_INVALID_ARGUMENT,
                 "buffer is NULL");
    gantry_writer_init(&writer, NULL, 0);
    gantry_write_int8(&writer, 1);
    gantry_write_envelope(&writer, MAGIC, 1);
    assert_fails(gantry_writer_finish(&writer, NULL), GANTRY_ERR_INVALID_STATE, "first");
    gantry_writer_init(&writer, NULL, 0);
    gantry_write_array(&writer, "", SIZE_MAX / 2, 4);
    assert_fails(gantry_writer_finish(&writer, NULL), GANTRY_ERR_OVERFLOW, "overflow");
    gantry_writer_init(&writer, NULL, 0);
    gantry_write_dtype(&writer, GANTRY_DTYPE_FLOAT64);
    assert_fails(gantry_writer_finish(&writer, NULL), GANTRY_ERR_NOT_SUPPORTED, "no float64");
    gantry_writer_init(&writer, NULL, 0);
    gantry_write_string(&writer, NULL);
    assert_fails(gantry_writer_finish(&writer, NULL), GANTRY_ERR_INVALID_ARGUMENT,
                 "string is NULL");
}

int test_serialize(void)
{
    const struct CMUnitTest serialize_tests[] = {
        cmocka_unit_test(raw_values_are_packed_native_bytes),
        cmocka_unit_test(shapes_are_whole_structs_without_stray_bytes),
        cmocka_unit_test(an_envelope_keeps_its_layout_and_checks_its_version),
        cmocka_unit_test(the_first_failure_sticks_and_outlives_other_messages),
        cmocka_unit_test(values_that_make_no_sense_are_corrupt),
        cmocka_unit_test(a_count_is_held_to_the_input_and_to_the_buffer),
        cmocka_unit_test(misuse_of_a_writer_is_reported),
    };

    return cmocka_run_group_tests(serialize_tests, NULL, NULL);
}
