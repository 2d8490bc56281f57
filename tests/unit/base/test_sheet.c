#include "support.h"

#include "base/sheet/sheet.h"
#include "base/text/text.h"

/* Writes a row as "3[a][b]". */
static enum rc note_row(void *context, const struct sheet_row *row, struct err *err)
{
    (void)err;
    buf_add_int(context, row->line);
    LIST_EACH (const char, cell, &row->cells)
        buf_printf(context, "[%s]", cell);
    return RC_OK;
}

/* The rows, or the error. After the first `head` bytes, the text comes in pieces of any size. */
static const char *read_in_pieces(const char *text, size_t head)
{
    struct buf rows = buf_in(scratch);
    struct sheet *sheet = sheet_new(note_row, &rows);
    struct slice rest = slice_of(text);
    size_t size = min_size(head, rest.size);
    enum rc rc = RC_OK;
    struct err err;

    while (rc == RC_OK && rest.size > 0) {
        rc = sheet_feed(sheet, (struct slice){ rest.data, size }, &err);
        rest = slice_between(rest.data + size, rest.data + rest.size);
        size = min_size(1 + (size_t)random_below(7), rest.size);
    }
    if (rc == RC_OK)
        rc = sheet_finish(sheet, &err);
    sheet_free(sheet);
    return rc == RC_OK ? buf_text(&rows) : arena_strdup(scratch, err.detail);
}

static const char *read_whole(const char *text)
{
    return read_in_pieces(text, SIZE_MAX);
}

TEST(rows_keep_their_line_however_they_are_saved)
{
    static const char *const cases[][2] = {
        { "a,b\n1,2", "1[a][b]2[1][2]" },
        { "\xef\xbb\xbf\"a\";b\r\n\r\n;;\r\n1,5;2\r\n", "1[a][b]4[1,5][2]" },
        { "a\tb\r\r\t2\t\t\r", "1[a][b]3[][2]" },
        { "Sale, May\na;b\n1,5;2\n", "1[Sale, May]2[a][b]3[1,5][2]" },
        { "a,b\n\"x;\r\ny\",\"\"\"\"\n3,4", "1[a][b]2[x;\r\ny][\"]4[3][4]" },
        { " a\u00a0,\u3000b \n=\"007\",5\" screen", "1[a][b]2[007][5\" screen]" },
        { "", "" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(read_whole(cases[i][0]), cases[i][1]);
}

TEST(what_would_lose_rows_is_refused_by_line)
{
    char *endless = arena_zalloc(scratch, 3 * SHEET_MAX_ROW_SIZE);

    assert_contains(read_whole("a,b\n1,\"open\n2,x\n"), "line 2 has a quote");
    assert_contains(read_whole("a,b\n1,\"open\n2,x\n3,\"y\"\n"), "line 2 has a quote");
    assert_contains(read_whole("a\n\n\xd5\xc5\n"), "line 3 is not UTF-8");

    memset(endless, 'x', 3 * SHEET_MAX_ROW_SIZE - 1);
    assert_contains(read_whole(endless), "exceeds the limit");
    memset(endless, ',', SHEET_MAX_ROW_SIZE + 1);
    assert_contains(read_whole(endless), "exceeds the limit");
}

TEST(any_table_comes_back_as_it_was_written)
{
    static const char *const values[] = {
        "a", "1,5", "x;y", "李 明", "say \"hi\"", "l\nm", "p\tq"
    };
    static const char *const endings[] = { "\n", "\r\n", "\r" };

    for (int round = 0; round < 2000; round++) {
        char separator = ",;\t"[random_below(3)];
        const char *ending = endings[random_below(COUNT_OF(endings))];
        struct buf text = buf_in(scratch);
        struct buf expected = buf_in(scratch);
        int64_t line = 2;

        buf_printf(&text, "h%ci%s", separator, ending);
        buf_add_text(&expected, "1[h][i]");

        size_t head = text.size;

        for (int64_t rows = random_below(6); rows > 0; rows--) {
            const char *value = values[random_below(COUNT_OF(values))];

            buf_printf(&text, "k%c\"%s\"%s", separator, text_replace(scratch, value, "\"", "\"\""),
                       ending);
            buf_printf(&expected, "%" PRId64 "[k][%s]", line, value);
            line += strchr(value, '\n') != NULL ? 2 : 1;
        }
        assert_string_equal(read_in_pieces(buf_text(&text), head), buf_text(&expected));
        assert_string_equal(read_whole(buf_text(&text)), buf_text(&expected));
    }
}

TEST(a_header_is_known_in_any_spelling)
{
    assert_true(sheet_header_is("Phone No.", "phone_no"));
    assert_true(sheet_header_is("ＰＨＯＮＥ", "phone"));
    assert_true(sheet_header_is("*手机号：", "手机号"));
    assert_false(sheet_header_is("phone 2", "phone"));
    assert_false(sheet_header_is("#", "-"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(rows_keep_their_line_however_they_are_saved),
        RUN(what_would_lose_rows_is_refused_by_line),
        RUN(any_table_comes_back_as_it_was_written),
        RUN(a_header_is_known_in_any_spelling),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
