#include "support.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/net/ip.h"
#include "core/api/customer_errors.h"
#include "core/blocks/rate_limiter.h"
#include "features/packets/records/claimant_set.h"
#include "features/packets/records/packet.h"

static void fill_from_seed(void *bytes, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)bytes)[i] = hash_mix((uint64_t)random_below(INT64_MAX));
}

static struct random_pool pool = { .fill = fill_from_seed };

static int64_t *checked_split(enum split split, int64_t amount, int64_t count)
{
    int64_t *shares = split_amount(scratch, split, amount, count, &pool);
    int64_t sum = 0;

    for (int64_t i = 0; i < count; i++) {
        if (shares[i] < 1)
            fail_msg("%s gave %" PRId64 " of %" PRId64, split_names[split], shares[i], amount);
        sum += shares[i];
    }
    assert_int_equal(sum, amount);
    return shares;
}

static int64_t largest(const int64_t *shares, int64_t count)
{
    int64_t found = 0;

    for (int64_t i = 0; i < count; i++)
        found = max_i64(found, shares[i]);
    return found;
}

TEST(every_share_is_at_least_one_and_the_sum_is_exact)
{
    for (int round = 0; round < 4000; round++) {
        int64_t count = 1 + random_below(INT64_C(1) << random_below(10));
        int64_t spare = random_below(INT64_C(1) << random_below(50));

        checked_split((enum split)(round % SPLIT_COUNT), count + spare, count);
    }
}

TEST(the_tightest_and_the_largest_packets_are_exact)
{
    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        assert_int_equal(largest(checked_split(split, 10, 10), 10), 1);
        assert_int_equal(largest(checked_split(split, 11, 10), 10), 2);
        checked_split(split, 29, 1);
        checked_split(split, 9999999999, 3);
        checked_split(split, PACKET_MAX_AMOUNT, 2);
    }
    checked_split(SPLIT_LINE_SEGMENT, PACKET_MAX_SHARES + 1, PACKET_MAX_SHARES);
}

TEST(no_place_in_the_queue_is_favoured)
{
    enum {
        PACKETS = 20000,
        COUNT = 5,
        AMOUNT = 503
    };

    for (enum split split = 0; split < SPLIT_COUNT; split++) {
        double leeway = split == SPLIT_EQUAL ? 0.02 : 3;
        int64_t totals[COUNT] = { 0 };

        for (int packet = 0; packet < PACKETS; packet++) {
            const int64_t *shares = checked_split(split, AMOUNT, COUNT);

            for (int place = 0; place < COUNT; place++)
                totals[place] += shares[place];
        }
        for (int place = 0; place < COUNT; place++)
            assert_float_equal((double)totals[place] / PACKETS, (double)AMOUNT / COUNT, leeway);
    }
}

TEST(each_split_keeps_to_its_own_range)
{
    int64_t most[SPLIT_COUNT] = { 0 };

    /* Of two shares, `random` draws at most half, so the smaller one is its draw. */
    for (int round = 0; round < 2000; round++) {
        const int64_t *pair = checked_split(SPLIT_RANDOM, 100, 2);

        most[SPLIT_RANDOM] = max_i64(most[SPLIT_RANDOM], min_i64(pair[0], pair[1]));
        for (enum split split = 0; split < SPLIT_COUNT; split++) {
            if (split != SPLIT_RANDOM)
                most[split] = max_i64(most[split], largest(checked_split(split, 2001, 20), 20));
        }
    }
    assert_int_equal(most[SPLIT_RANDOM], 50);
    assert_int_equal(most[SPLIT_EQUAL], 101);
    assert_in_range(most[SPLIT_DOUBLE_AVERAGE], 200, 800);
    assert_true(most[SPLIT_LINE_SEGMENT] > most[SPLIT_DOUBLE_AVERAGE]);
}

TEST(every_way_to_cut_a_line_is_as_likely)
{
    int64_t seen[5][5] = { 0 };

    for (int round = 0; round < 12000; round++) {
        const int64_t *shares = checked_split(SPLIT_LINE_SEGMENT, 5, 3);

        seen[shares[0]][shares[1]]++;
    }
    for (int first = 1; first <= 3; first++) {
        for (int second = 1; first + second <= 4; second++)
            assert_in_range(seen[first][second], 1850, 2150);
    }
}

TEST(claimed_remaining_and_refunded_always_make_the_amount)
{
    for (int round = 0; round < 500; round++) {
        struct packet packet = { .share_count = 1 + random_below(20) };
        int64_t claims = random_below(packet.share_count + 1);
        struct claim claim = { 0 };

        packet.amount = packet.share_count + random_below(1000);

        const int64_t *shares = checked_split(SPLIT_RANDOM, packet.amount, packet.share_count);

        for (int64_t i = 0; i < claims; i++)
            packet_award(&packet, &claim, shares[i], 1);
        assert_int_equal(claim.seq, claims);
        assert_int_equal(packet.luckiest_amount, largest(shares, claims));
        assert_int_equal(packet.state == PACKET_EMPTY, claims == packet.share_count);

        if (packet.state == PACKET_OPEN)
            packet_expire(&packet, 2);
        assert_int_equal(packet.claimed_amount + packet.refunded_amount, packet.amount);
        assert_int_equal(packet_remaining_amount(&packet), 0);
        assert_false(packet_can_pay(&packet, 1));
    }
}

TEST(a_share_that_would_overpay_is_refused)
{
    struct packet packet = { .amount = 10, .share_count = 3 };
    struct packet nearly_empty = { .amount = 10, .share_count = 1 };

    assert_true(packet_can_pay(&packet, 8));
    assert_false(packet_can_pay(&packet, 9));
    assert_false(packet_can_pay(&packet, 0));
    assert_true(packet_can_pay(&nearly_empty, 10));
    assert_false(packet_can_pay(&nearly_empty, 9));
}

static void assert_claimant_set_finds(const struct claimant_set *set, const uint32_t *hashes,
                                      uint32_t hash)
{
    int64_t found = 0;

    for (int64_t seq = 1; seq <= set->count; seq++) {
        if (hashes[seq - 1] == hash) {
            found = claimant_set_find(set, hash, found);
            assert_int_equal(found, seq);
        }
    }
    assert_int_equal(claimant_set_find(set, hash, found), 0);
}

TEST(a_claimant_set_finds_every_claim_of_a_hash_through_growth_and_truncation)
{
    enum {
        STEPS = 4000,
        HASHES = 300,
        STRIDE = 64
    };
    static uint32_t hashes[STEPS];
    struct claimant_set set = { 0 };
    struct claimant_set copy = { 0 };

    for (int step = 0; step < STEPS; step++) {
        if (random_below(30) == 0)
            claimant_set_truncate(&set, set.count - random_below(20));
        hashes[set.count] = (uint32_t)random_below(HASHES) * STRIDE;
        claimant_set_add(&set, hashes[set.count]);
        assert_claimant_set_finds(&set, hashes, (uint32_t)random_below(HASHES) * STRIDE);
    }

    claimant_set_add_packed(&copy, 0, claimant_set_pack(&set, scratch, 0, 100));
    claimant_set_add_packed(&copy, 50, claimant_set_pack(&set, scratch, 50, set.count - 50));
    assert_int_equal(copy.checksum, set.checksum);
    claimant_set_truncate(&copy, copy.count - 1);
    claimant_set_add(&copy, 1);
    assert_int_not_equal(copy.checksum, set.checksum);
    claimant_set_clear(&set);
    claimant_set_clear(&copy);
}

TEST(an_address_that_keeps_its_pace_is_never_throttled)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(3, 5 * SECOND_MS);

    for (int64_t at_ms = 0; at_ms <= 40 * SECOND_MS; at_ms += 4 * SECOND_MS)
        assert_int_equal(rate_limiter_acquire(rate_limiter, 1, at_ms), 0);

    for (int i = 0; i < 3; i++)
        assert_int_equal(rate_limiter_acquire(rate_limiter, 2, MINUTE_MS + i), 0);
    assert_int_equal(rate_limiter_acquire(rate_limiter, 2, MINUTE_MS + SECOND_MS), 4 * SECOND_MS);
    assert_int_equal(
        rate_limiter_acquire(rate_limiter, 2 + RATE_LIMITER_MEMORY, MINUTE_MS + SECOND_MS), 0);
    assert_int_equal(rate_limiter_acquire(rate_limiter, 2, MINUTE_MS + 5 * SECOND_MS), 0);
    assert_int_equal(rate_limiter_acquire(rate_limiter, 2, MINUTE_MS + 5 * SECOND_MS), 1);
    rate_limiter_free(rate_limiter);
}

TEST(a_full_rate_limiter_forgets_the_oldest_and_refuses_no_stranger)
{
    struct rate_limiter *rate_limiter = rate_limiter_new(1, DAY_MS);

    for (uint64_t key = 0; key < 2 * RATE_LIMITER_MEMORY; key++)
        assert_int_equal(rate_limiter_acquire(rate_limiter, hash_mix(key), 1), 0);
    assert_int_not_equal(rate_limiter_acquire(rate_limiter, hash_mix(RATE_LIMITER_MEMORY), 1), 0);
    assert_int_equal(rate_limiter_acquire(rate_limiter, hash_mix(RATE_LIMITER_MEMORY - 1), 1), 0);
    rate_limiter_free(rate_limiter);
}

static struct ip parsed(const char *text)
{
    struct ip ip;

    assert_true(ip_parse(text, &ip));
    return ip;
}

TEST(an_address_has_one_spelling)
{
    struct ip mapped = parsed("::FFFF:192.0.2.1");
    struct ip host = parsed("2001:DB8:0:0::01");
    struct ip neighbour = parsed("2001:db8::2");
    struct ip stranger = parsed("2001:db8:0:1::1");

    assert_string_equal(ip_text(scratch, &mapped), "192.0.2.1");
    assert_string_equal(ip_text(scratch, &host), "2001:db8::1");
    assert_true(slice_equal(ip_network(&host), ip_network(&neighbour)));
    assert_false(slice_equal(ip_network(&host), ip_network(&stranger)));
    assert_false(ip_parse("192.0.2.1:80", &host));
}

TEST(chinese_is_chosen_only_where_it_comes_first)
{
    static const char *const chinese[] = {
        "zh", "zh-CN,zh;q=0.9,en;q=0.8", "ZH_cn", "en;q=0.5, zh-Hans", "zh ;q=1",
    };
    static const char *const others[] = {
        NULL, "", ",", "*", "en-US,en;q=0.9,zh;q=0.8", "en,zh", "zha", "zh;q=0", "z",
    };

    for (size_t i = 0; i < COUNT_OF(chinese); i++)
        assert_true(customer_prefers_chinese(chinese[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(customer_prefers_chinese(others[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(every_share_is_at_least_one_and_the_sum_is_exact),
        RUN(the_tightest_and_the_largest_packets_are_exact),
        RUN(no_place_in_the_queue_is_favoured),
        RUN(each_split_keeps_to_its_own_range),
        RUN(every_way_to_cut_a_line_is_as_likely),
        RUN(claimed_remaining_and_refunded_always_make_the_amount),
        RUN(a_share_that_would_overpay_is_refused),
        RUN(a_claimant_set_finds_every_claim_of_a_hash_through_growth_and_truncation),
        RUN(an_address_that_keeps_its_pace_is_never_throttled),
        RUN(a_full_rate_limiter_forgets_the_oldest_and_refuses_no_stranger),
        RUN(an_address_has_one_spelling),
        RUN(chinese_is_chosen_only_where_it_comes_first),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
