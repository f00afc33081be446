#include "suites.h"

#include "util/random.h"

static int compare_hashes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

/* Saved engines and other hosts depend on these. */
static void values_never_change(void **state)
{
    assert_int_equal(gantry_hash_value(0, 0), 0x48218226ff3cd4bf);
    assert_int_equal(gantry_hash_text(0, "tensor-parallel"), 0x6b6c347f41345fb6);
    assert_int_equal(gantry_hash_ranks(0, (uint32_t[]){ 0, 2, 5 }, 3), 0xd0a0be43b76ef73a);
}

static void order_and_repeats_of_ranks_do_not_matter(void **state)
{
    static const uint32_t largest_steps[] = { 1, 70, 40000, UINT32_MAX / 32 };
    uint64_t random = 1;

    for (size_t round = 0; round < 400; round++) {
        size_t count = 1 + gantry_random_below(&random, 31);
        uint32_t sorted[32], mixed[64], rank = 0;

        for (size_t i = 0; i < count; i++) {
            rank += (uint32_t)gantry_random_below(&random, largest_steps[round % 4]) + (i > 0);
            sorted[i] = mixed[count - 1 - i] = rank;
        }
        for (size_t i = 0; i < count; i++)
            mixed[count + i] = sorted[gantry_random_below(&random, count)];
        assert_int_equal(gantry_hash_ranks(round, mixed, 2 * count),
                         gantry_hash_ranks(round, sorted, count));
    }
    assert_int_equal(gantry_hash_ranks(0, (uint32_t[]){ UINT32_MAX, 0, UINT32_MAX }, 3),
                     gantry_hash_ranks(0, (uint32_t[]){ 0, UINT32_MAX }, 2));
}

static void no_two_groups_of_sixteen_ranks_collide(void **state)
{
    static uint64_t hashes[1 << 16];

    for (uint32_t members = 0; members < GANTRY_LENGTH(hashes); members++) {
        uint32_t ranks[16];
        size_t count = 0;

        for (uint32_t rank = 0; rank < 16; rank++) {
            if (members >> rank & 1)
                ranks[count++] = rank;
        }
        hashes[members] = gantry_hash_ranks(0, ranks, count);
    }
    qsort(hashes, GANTRY_LENGTH(hashes), sizeof(*hashes), compare_hashes);
    for (size_t i = 1; i < GANTRY_LENGTH(hashes); i++)
        assert_int_not_equal(hashes[i - 1], hashes[i]);
}

static void the_order_and_bounds_of_parts_matter(void **state)
{
    const uint32_t ranks[] = { 1, 2, 3 };

    assert_int_not_equal(gantry_hash_text(gantry_hash_text(0, "ab"), "c"),
                         gantry_hash_text(gantry_hash_text(0, "a"), "bc"));
    assert_int_not_equal(gantry_hash_ranks(gantry_hash_ranks(0, ranks, 1), ranks + 1, 2),
                         gantry_hash_ranks(gantry_hash_ranks(0, ranks, 2), ranks + 2, 1));
    assert_int_not_equal(gantry_hash_value(1, 2), gantry_hash_value(2, 1));
    assert_int_not_equal(gantry_hash_bytes(0, "\0", 1), gantry_hash_bytes(0, "\0", 2));
    assert_int_equal(gantry_hash_text(0, NULL), gantry_hash_text(0, ""));
}

int test_hash(void)
{
    const struct CMUnitTest hash_tests[] = {
        cmocka_unit_test(values_never_change),
        cmocka_unit_test(order_and_repeats_of_ranks_do_not_matter),
        cmocka_unit_test(no_two_groups_of_sixteen_ranks_collide),
        cmocka_unit_test(the_order_and_bounds_of_parts_matter),
    };

    return cmocka_run_group_tests(hash_tests, NULL, NULL);
}
