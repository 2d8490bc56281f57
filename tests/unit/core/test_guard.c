/* The rule alone: nothing here opens a socket. */
#include "support.h"

#include "core/outbound/address_guard.h"

static struct guard guard_allowing(const char *networks)
{
    struct err err = { .rc = RC_OK };
    struct fields entry;

    fields_open(&entry, scratch, slice_of(arena_printf(scratch, "{\"allow\":[%s]}", networks)), "",
                &err);

    struct guard guard = guard_read(&entry, "allow");

    assert_int_equal(fields_close(&entry), RC_OK);
    return guard;
}

/* `addresses` are separated by spaces. */
static void expect(struct guard guard, const char *addresses, bool is_allowed)
{
    char *rest = (char *)arena_strdup(scratch, addresses);

    for (const char *address; (address = strsep(&rest, " ")) != NULL;) {
        if (guard_allows(&guard, address) != is_allowed)
            fail_msg("%s is %s", address, is_allowed ? "refused" : "allowed");
    }
}

TEST(loopback_private_and_link_local_addresses_are_refused)
{
    expect(guard_allowing(""),
           "0.0.0.0 127.0.0.1 127.255.255.255 10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 "
           "192.168.0.1 169.254.0.1 100.64.0.0 100.127.255.255 224.0.0.1 255.255.255.255 "
           ":: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00::1 ff02::1",
           false);
}

TEST(an_ipv4_address_is_judged_the_same_inside_ipv6)
{
    expect(guard_allowing(""),
           "::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1",
           false);
    expect(guard_allowing(""), "::ffff:203.0.113.7 64:ff9b::203.0.113.7 2002:cb00:7107::", true);
}

TEST(the_neighbours_of_those_ranges_are_allowed)
{
    expect(guard_allowing(""),
           "9.255.255.255 11.0.0.0 126.255.255.255 128.0.0.0 172.15.255.255 172.32.0.0 "
           "192.167.255.255 192.169.0.0 169.253.255.255 100.63.255.255 100.128.0.0 2001:db8::1",
           true);
}

TEST(what_is_not_an_address_is_refused)
{
    expect(guard_allowing("\"0.0.0.0/0\""), "localhost 127.1 2130706433 0x7f.0.0.1 ", false);
}

TEST(the_settings_allow_only_what_they_name)
{
    struct guard guard = guard_allowing("\"10.1.0.0/17\", \"127.0.0.1\", \"fd00::/8\"");

    expect(guard, "10.1.0.0 10.1.127.255 ::ffff:10.1.0.9 127.0.0.1 fd12::1 203.0.113.7", true);
    expect(guard, "10.1.128.0 10.0.255.255 127.0.0.2 ::1 fc00::1", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(loopback_private_and_link_local_addresses_are_refused),
        RUN(an_ipv4_address_is_judged_the_same_inside_ipv6),
        RUN(the_neighbours_of_those_ranges_are_allowed),
        RUN(what_is_not_an_address_is_refused),
        RUN(the_settings_allow_only_what_they_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
