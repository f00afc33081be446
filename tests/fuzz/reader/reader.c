/* An input is a count, that many bytes which each choose a read, and then the data to read.
 * No read may leave the input or the caller's buffer, and a failure must stick. */
#include "fuzz/fuzz.h"

#include <gantry/serialize.h>

#include <string.h>

static void read_array(gantry_reader *reader, size_t element_bytes, size_t capacity)
{
    char *elements = malloc(capacity * element_bytes);

    fuzz_assert(gantry_read_array(reader, element_bytes, capacity, elements) <= capacity);
    free(elements);
}

static void read_counted(gantry_reader *reader, size_t element_bytes)
{
    size_t count = gantry_read_count(reader, element_bytes);

    fuzz_assert(count * element_bytes <= gantry_reader_left(reader));
    fuzz_assert(gantry_read_view(reader, count * element_bytes) || count == 0);
}

static void read_string(gantry_reader *reader, size_t capacity)
{
    char *text = malloc(capacity);

    fuzz_assert(text);
    gantry_read_string(reader, capacity, text);
    fuzz_assert(strlen(text) < capacity);
    free(text);
}

static void read_one(gantry_reader *reader, uint8_t choice)
{
    size_t size = choice / 16 + 1, left = gantry_reader_left(reader);

    switch (choice % 16) {
    case 0:
        fuzz_assert(gantry_read_envelope(reader, 0x74736574, 1, 2) <= 2);
        break;
    case 1:
        gantry_read_bool(reader);
        break;
    case 2:
        fuzz_assert(abs(gantry_read_int32_between(reader, -3, 3)) <= 3);
        break;
    case 3:
        fuzz_assert(gantry_dtype_name(gantry_read_dtype(reader)) || !gantry_reader_left(reader));
        break;
    case 4:
        fuzz_assert(abs(gantry_read_dims(reader).count) <= GANTRY_MAX_DIMS);
        break;
    case 5:
        fuzz_assert(abs(gantry_read_dims32(reader).count) <= GANTRY_MAX_DIMS);
        break;
    case 6:
        read_array(reader, size, 4);
        break;
    case 7:
        read_counted(reader, size);
        break;
    case 8:
        read_string(reader, size);
        break;
    case 9:
        fuzz_assert(strlen(gantry_read_cstring(reader)) <= left);
        break;
    case 10:
        gantry_read_double(reader);
        break;
    default:
        gantry_read_view(reader, size);
    }
    fuzz_assert(gantry_reader_left(reader) <= left);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    gantry_reader reader;

    if (bytes == 0 || data[0] >= bytes)
        return 0;
    size_t reads = data[0];

    gantry_reader_init(&reader, data + 1 + reads, bytes - 1 - reads);
    for (size_t i = 0; i < reads; i++)
        read_one(&reader, data[1 + i]);
    gantry_status status = gantry_reader_finish(&reader);

    fuzz_assert(status == GANTRY_OK || gantry_last_error()[0]);
    gantry_read_uint8(&reader);
    fuzz_assert(status != GANTRY_OK || gantry_reader_finish(&reader) == GANTRY_ERR_CORRUPT);
    return 0;
}
