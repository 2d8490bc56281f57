#include "base/text/text.h"
#include "cli/campaign/campaign.h"
#include "messages/channels/recipient.h"

#define LONGEST_EXCERPT 120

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

/* `names` ends with NULL, or is NULL. */
static bool is_header_in(const char *cell, const char *const *names)
{
    for (; names != NULL && *names != NULL; names++) {
        if (sheet_header_is(cell, *names))
            return true;
    }
    return false;
}

static struct matches match_headers(const struct sheet_row *row, const char *const *names,
                                    const char *const *more)
{
    struct matches matches = { 0 };

    for (size_t column = 0; column < row->cells.count; column++) {
        const char *cell = sheet_cell(row, column);

        if (is_header_in(cell, names) || is_header_in(cell, more))
            add_match(&matches, column);
    }
    return matches;
}

static struct matches match_header(const struct sheet_row *row, const char *name)
{
    return match_headers(row, (const char *const[]){ name, NULL }, NULL);
}

static struct matches match_recipient_header(const struct campaign *campaign,
                                             const struct sheet_row *row)
{
    const char *chosen = command_option(campaign->call, "column");

    if (chosen != NULL)
        return match_header(row, chosen);
    return match_headers(row, general_headers, channels[campaign->channel]->column_headers);
}

static size_t count_fields_named(const struct campaign *campaign, const struct sheet_row *row)
{
    size_t count = 0;

    LIST_EACH (const char, field, &campaign->fields)
        count += match_header(row, field).count > 0 ? 1 : 0;
    return count;
}

bool columns_is_recipient(const struct campaign *campaign, struct arena *arena, const char *cell)
{
    const char *fault;

    /* Any text can be a user's id, so on such a channel only a header can show the column. */
    return channels[campaign->channel]->prefix == NULL &&
           recipient_parse(arena, campaign->channel, cell, campaign->country, &fault) != NULL;
}

static bool has_recipient(const struct campaign *campaign, const struct sheet_row *row)
{
    LIST_EACH (const char, cell, &row->cells) {
        if (columns_is_recipient(campaign, row->cells.arena, cell))
            return true;
    }
    return false;
}

/* The header is the first row with the most needed names. A title may have a few by chance. */
static const struct sheet_row *find_header(const struct campaign *campaign,
                                           const struct list *sample)
{
    const struct sheet_row *best = NULL;
    size_t best_score = 0;

    LIST_EACH (struct sheet_row, row, sample) {
        size_t score = count_fields_named(campaign, row) +
                       min_size(match_recipient_header(campaign, row).count, 1);

        if (score > best_score && !has_recipient(campaign, row)) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

/* Returns the first row that has a recipient in the column, or NULL. */
static const struct sheet_row *first_with_recipient(const struct campaign *campaign,
                                                    const struct list *sample, size_t column)
{
    LIST_EACH (struct sheet_row, row, sample) {
        if (columns_is_recipient(campaign, campaign->call->arena, sheet_cell(row, column)))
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

static struct matches match_contents(const struct campaign *campaign, const struct list *sample)
{
    struct matches matches = { 0 };
    size_t width = widest(sample);

    for (size_t column = 0; column < width; column++) {
        if (first_with_recipient(campaign, sample, column) != NULL)
            add_match(&matches, column);
    }
    return matches;
}

static const char *excerpt_of(struct arena *arena, const struct list *texts)
{
    return text_printable(arena, text_join(arena, list_slots(texts), texts->count),
                          LONGEST_EXCERPT);
}

static enum rc find_recipients(struct columns *columns, const struct campaign *campaign,
                               const struct list *sample, struct err *err)
{
    const char *chosen = command_option(campaign->call, "column");
    struct matches matches = { 0 };

    if (columns->header != NULL)
        matches = match_recipient_header(campaign, columns->header);
    if (matches.count == 0 && chosen != NULL)
        return err_set(err, RC_INVALID, "no column has the header \"%s\"", chosen);
    if (matches.count == 0 || (matches.count > 1 && match_contents(campaign, sample).count == 1))
        matches = match_contents(campaign, sample);

    if (matches.count == 0) {
        return err_set(err, RC_INVALID,
                       "no column in the first %d rows holds recipients for the channel %s; give "
                       "one the header \"%s\", or name it with --column, or set --channel",
                       COLUMNS_SAMPLE_ROWS, channel_names[campaign->channel],
                       channels[campaign->channel]->column_headers[0]);
    }
    if (matches.count > 1) {
        return err_set(err, RC_INVALID,
                       "the columns %zu and %zu may both hold the recipients; give the right one a "
                       "unique header, and name it with --column",
                       matches.column[0] + 1, matches.column[1] + 1);
    }
    columns->recipient = matches.column[0];
    return RC_OK;
}

static enum rc find_field(struct columns *columns, const struct campaign *campaign, size_t index,
                          struct err *err)
{
    struct arena *arena = campaign->call->arena;
    const char *field = list_at(&campaign->fields, index);
    struct matches matches = { 0 };

    if (columns->header != NULL)
        matches = match_header(columns->header, field);
    if (matches.count == 0) {
        const char *found =
            columns->header == NULL
                ? ""
                : arena_printf(arena, " (%s)", excerpt_of(arena, &columns->header->cells));

        return err_set(err, RC_INVALID,
                       "the template needs \"%s\", which is not among the headers%s; rename its "
                       "column, or give one value for all as %s=VALUE",
                       field, found, field);
    }
    if (matches.count > 1) {
        return err_set(err, RC_INVALID,
                       "the columns %zu and %zu are both called \"%s\"; rename one",
                       matches.column[0] + 1, matches.column[1] + 1, field);
    }
    columns->of_field[index] = matches.column[0];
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

enum rc columns_find(struct columns *columns, const struct campaign *campaign,
                     const struct list *sample, struct err *err)
{
    columns->header = find_header(campaign, sample);
    if (find_recipients(columns, campaign, sample, err) != RC_OK)
        return err->rc;
    for (size_t i = 0; i < campaign->fields.count; i++) {
        if (find_field(columns, campaign, i, err) != RC_OK)
            return err->rc;
    }

    if (columns->header != NULL) {
        columns->first_line = columns->header->line + 1;
        columns->count = columns->header->cells.count;
        columns->width = usual_width(columns->header, sample);
    } else {
        columns->first_line = first_with_recipient(campaign, sample, columns->recipient)->line;
        columns->count = widest(sample);
        columns->width = SIZE_MAX;
    }
    return RC_OK;
}

static bool is_used(const struct columns *columns, const struct campaign *campaign, size_t column)
{
    for (size_t i = 0; i < campaign->fields.count; i++) {
        if (columns->of_field[i] == column)
            return true;
    }
    return column == columns->recipient;
}

const char *columns_describe(const struct columns *columns, const struct campaign *campaign)
{
    struct arena *arena = campaign->call->arena;
    const struct sheet_row *header = columns->header;
    struct list unused = list_in(arena);
    struct buf out = buf_in(arena);

    buf_printf(&out, "recipients: column %zu", columns->recipient + 1);
    if (header == NULL)
        return buf_text(&out);

    buf_printf(&out, " (%s)",
               text_printable(arena, sheet_cell(header, columns->recipient), LONGEST_EXCERPT));
    for (size_t column = 0; column < columns->count; column++) {
        if (!is_used(columns, campaign, column) && *sheet_cell(header, column) != '\0')
            list_append(&unused, sheet_cell(header, column));
    }
    if (unused.count > 0)
        buf_printf(&out, "; not used: %s", excerpt_of(arena, &unused));
    return buf_text(&out);
}
