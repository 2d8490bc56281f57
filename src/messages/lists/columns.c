#include "messages/lists/columns.h"

#include <glib.h>

#include "base/text/text.h"
#include "messages/channels/recipient.h"

#define LONGEST_EXCERPT 120
#define FEWEST_DIGITS 9 /* of a cell that is taken for a phone number; a date has 8 */

static const char *const general_headers[] = { "to", "recipient", NULL };

/* These are the columns that a search has found. */
struct matches {
    size_t count;
    size_t column[2]; /* the first two */
};

static void add_match(struct matches *matches, size_t column)
{
    if (matches->count < COUNT_OF(matches->column))
        matches->column[matches->count] = column;
    matches->count++;
}

static struct matches match_header(const struct sheet_row *row, const char *name)
{
    struct matches matches = { 0 };

    for (size_t column = 0; column < row->cells.count; column++) {
        if (sheet_header_is(sheet_cell(row, column), name))
            add_match(&matches, column);
    }
    return matches;
}

static bool is_recipient_header(enum channel_id channel, const char *cell)
{
    for (enum channel_id id = 0; id < CHANNEL_COUNT; id++) {
        bool is_meant = id == channel || (channel == ANY_CHANNEL && channels[id]->prefix == NULL);

        if (is_meant && sheet_header_is_among(cell, channels[id]->column_headers))
            return true;
    }
    return sheet_header_is_among(cell, general_headers);
}

static struct matches match_recipient_header(const struct list_needs *needs,
                                             const struct sheet_row *row)
{
    struct matches matches = { 0 };

    if (needs->column != NULL)
        return match_header(row, needs->column);
    for (size_t column = 0; column < row->cells.count; column++) {
        if (is_recipient_header(needs->channel, sheet_cell(row, column)))
            add_match(&matches, column);
    }
    return matches;
}

static size_t count_fields_named(const struct list_needs *needs, const struct sheet_row *row)
{
    size_t count = 0;

    LIST_EACH (const char, field, &needs->headers)
        count += match_header(row, field).count > 0 ? 1 : 0;
    return count;
}

const char *columns_parse_recipient(const struct list_needs *needs, struct arena *arena,
                                    const char *cell, const char **fault)
{
    size_t digits = strspn(cell, "0123456789");
    const char *rest = cell + digits;

    *fault = sheet_cell_problem(cell);
    if (*fault != NULL)
        return NULL;

    /* A number may have a format with decimals, or have come through a float. */
    if (digits >= FEWEST_DIGITS && *rest == '.' && rest[1 + strspn(rest + 1, "0")] == '\0')
        cell = arena_text(arena, (struct slice){ cell, digits });
    if (needs->channel == ANY_CHANNEL)
        return recipient_guess(arena, cell, needs->country, fault);
    return recipient_parse(arena, needs->channel, cell, needs->country, fault);
}

bool columns_is_recipient(const struct list_needs *needs, struct arena *arena, const char *cell)
{
    const char *fault;

    /* Any text can be a user's id, so on such a channel only a header can show the column. */
    return channels[needs->channel]->prefix == NULL &&
           columns_parse_recipient(needs, arena, cell, &fault) != NULL;
}

static bool has_recipient(const struct list_needs *needs, const struct sheet_row *row)
{
    LIST_EACH (const char, cell, &row->cells) {
        if (columns_is_recipient(needs, row->cells.arena, cell))
            return true;
    }
    return false;
}

/* The header is the first row with the most needed names. A title may have a few by chance. */
static const struct sheet_row *find_header(const struct list_needs *needs,
                                           const struct list *sample)
{
    const struct sheet_row *best = NULL;
    size_t best_score = 0;

    LIST_EACH (struct sheet_row, row, sample) {
        size_t score =
            count_fields_named(needs, row) + min_size(match_recipient_header(needs, row).count, 1);

        if (score > best_score && !has_recipient(needs, row)) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

const struct sheet_row *columns_likely_header(const struct list_needs *needs,
                                              const struct list *sample)
{
    const struct sheet_row *best = find_header(needs, sample);

    if (best != NULL)
        return best;
    LIST_EACH (struct sheet_row, row, sample) {
        if (has_recipient(needs, row))
            break;
        if (best == NULL || row->cells.count > best->cells.count)
            best = row;
    }
    return best;
}

/* Returns the first row that has a recipient in the column, or NULL. */
static const struct sheet_row *first_with_recipient(const struct list_needs *needs,
                                                    const struct list *sample, size_t column)
{
    LIST_EACH (struct sheet_row, row, sample) {
        if (columns_is_recipient(needs, sample->arena, sheet_unescaped_cell(row, column)))
            return row;
    }
    return NULL;
}

static size_t widest(const struct list *sample)
{
    size_t width = 0;

    LIST_EACH (struct sheet_row, row, sample)
        width = max_size(width, row->cells.count);
    return width;
}

static struct matches match_contents(const struct list_needs *needs, const struct list *sample)
{
    struct matches matches = { 0 };
    size_t width = widest(sample);

    for (size_t column = 0; column < width; column++) {
        if (first_with_recipient(needs, sample, column) != NULL)
            add_match(&matches, column);
    }
    return matches;
}

static const char *excerpt_of(struct arena *arena, const struct list *texts)
{
    return text_printable(arena, text_join(arena, list_slots(texts), texts->count),
                          LONGEST_EXCERPT);
}

static enum rc find_recipients(struct columns *columns, const struct list_needs *needs,
                               const struct list *sample, struct err *err)
{
    const char *chosen = needs->column;
    struct matches matches = { 0 };

    if (columns->header != NULL)
        matches = match_recipient_header(needs, columns->header);
    if (matches.count == 0 && chosen != NULL)
        return err_coded(err, RC_INVALID, COLUMN_NEEDED, "no column has the header \"%s\"", chosen);
    if (matches.count == 0 || (matches.count > 1 && match_contents(needs, sample).count == 1))
        matches = match_contents(needs, sample);

    if (matches.count == 0) {
        return err_coded(err, RC_INVALID, COLUMN_NEEDED,
                         "no column in the first %d rows holds recipients for this channel",
                         SPREADSHEET_SAMPLE_ROWS);
    }
    if (matches.count > 1) {
        return err_coded(err, RC_INVALID, COLUMN_NEEDED,
                         "the columns %zu and %zu may both hold the recipients",
                         matches.column[0] + 1, matches.column[1] + 1);
    }
    columns->recipient = matches.column[0];
    return RC_OK;
}

static enum rc find_field(struct columns *columns, const struct list_needs *needs,
                          const struct list *sample, size_t index, struct err *err)
{
    struct arena *arena = sample->arena;
    const char *field = list_at(&needs->headers, index);
    struct matches matches = { 0 };

    if (columns->header != NULL)
        matches = match_header(columns->header, field);
    if (matches.count == 0) {
        const struct sheet_row *header = columns_likely_header(needs, sample);

        if (header == NULL)
            return err_coded(err, RC_INVALID, COLUMN_NEEDED,
                             "the template needs \"%s\", but the list has no header", field);
        return err_coded(err, RC_INVALID, COLUMN_NEEDED,
                         "the template needs \"%s\", which is not among the headers (%s)", field,
                         excerpt_of(arena, &header->cells));
    }
    if (matches.count > 1) {
        return err_set(err, RC_INVALID,
                       "the columns %zu and %zu are both called \"%s\"; rename one",
                       matches.column[0] + 1, matches.column[1] + 1, field);
    }
    columns->of_header[index] = matches.column[0];
    return RC_OK;
}

/* Some programs write a separator at the end of every row except the header. */
static size_t usual_width(const struct sheet_row *header, const struct list *sample)
{
    size_t narrowest = SIZE_MAX;

    LIST_EACH (struct sheet_row, row, sample) {
        if (row->line > header->line)
            narrowest = min_size(narrowest, row->width);
    }
    return max_size(narrowest, header->width);
}

static enum rc find_in_sample(struct columns *columns, const struct list_needs *needs,
                              const struct list *sample, struct err *err)
{
    if (sample->count == 0)
        return err_set(err, RC_INVALID, "the list is empty");

    columns->header = find_header(needs, sample);
    if (find_recipients(columns, needs, sample, err) != RC_OK)
        return err->rc;
    for (size_t i = 0; i < needs->headers.count; i++) {
        if (find_field(columns, needs, sample, i, err) != RC_OK)
            return err->rc;
    }

    if (columns->header != NULL) {
        columns->first_line = columns->header->line + 1;
        columns->count = columns->header->cells.count;
        columns->width = usual_width(columns->header, sample);
    } else {
        columns->first_line = first_with_recipient(needs, sample, columns->recipient)->line;
        columns->count = widest(sample);
        columns->width = SIZE_MAX;
    }
    return RC_OK;
}

static bool has_recipients(void *context, const struct list *sample)
{
    const struct list_needs *needs = context;

    if (channels[needs->channel]->prefix == NULL && match_contents(needs, sample).count == 0)
        return false;
    if (channels[needs->channel]->prefix == NULL && needs->column == NULL)
        return true;

    const struct sheet_row *header = find_header(needs, sample);

    return header != NULL && match_recipient_header(needs, header).count > 0;
}

enum rc columns_find(struct columns *columns, struct list_needs *needs,
                     struct spreadsheet *spreadsheet, const char *sheet, struct list *sample,
                     struct err *err)
{
    if (spreadsheet_choose(spreadsheet, sheet, has_recipients, needs, err) != RC_OK ||
        spreadsheet_sample(spreadsheet, sample, err) != RC_OK)
        return err->rc;
    return find_in_sample(columns, needs, sample, err);
}

bool columns_looks_like_data(const struct columns *columns, const struct list_needs *needs,
                             const struct sheet_row *row)
{
    const char *cell = sheet_cell(row, columns->recipient);
    bool may_be_phone =
        needs->channel == ANY_CHANNEL || channels[needs->channel]->has_phone_numbers;
    size_t digits = 0;

    for (const char *at = cell; *at != '\0'; at++)
        digits += g_ascii_isdigit(*at) ? 1 : 0;
    if (may_be_phone && digits >= FEWEST_DIGITS && 3 * digits > 2 * strlen(cell))
        return true;
    return !channels[needs->channel]->has_phone_numbers &&
           (strchr(cell, '@') != NULL || strstr(cell, "://") != NULL);
}

static bool has_joined_rows(const struct list_needs *needs, const struct sheet_row *row,
                            const char *cell)
{
    const char ends[] = { row->separator, '\r', '\n', '\0' };
    struct arena *arena = row->cells.arena;

    for (const char *at = strpbrk(cell, "\r\n") == NULL ? "" : cell; *at != '\0';) {
        struct slice piece = { at, strcspn(at, ends) };
        bool is_like_a_cell =
            at[piece.size] == row->separator || (at > cell && at[-1] == row->separator);

        if (is_like_a_cell && columns_is_recipient(needs, arena, arena_text(arena, piece)))
            return true;
        at += piece.size + strspn(at + piece.size, ends);
    }
    return false;
}

const char *columns_find_joined_rows(const struct list_needs *needs, const struct sheet_row *row)
{
    LIST_EACH (const char, cell, &row->cells) {
        if (row->separator != 0 && has_joined_rows(needs, row, cell))
            return cell;
    }
    return NULL;
}
