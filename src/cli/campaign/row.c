#include <stdlib.h>

#include "base/text/text.h"
#include "cli/campaign/campaign.h"
#include "messages/channels/recipient.h"

#define LONGEST_EXCERPT 40

static enum rc refuse_cell(const struct sheet_row *row, const char *cell, const char *why,
                           struct err *fault)
{
    return err_set(fault, RC_INVALID, "\"%s\" %s",
                   text_printable(row->cells.arena, cell, LONGEST_EXCERPT), why);
}

/* Two stray quotes turn all the rows between them into one valid cell. */
static bool has_swallowed_rows(const struct campaign *campaign, const struct sheet_row *row,
                               const char *cell)
{
    const char ends[] = { row->separator, '\r', '\n', '\0' };
    struct arena *arena = row->cells.arena;

    for (const char *at = strpbrk(cell, "\r\n") == NULL ? "" : cell; *at != '\0';) {
        struct slice piece = { at, strcspn(at, ends) };
        bool is_like_a_cell =
            at[piece.size] == row->separator || (at > cell && at[-1] == row->separator);

        if (is_like_a_cell && columns_is_recipient(campaign, arena, arena_text(arena, piece)))
            return true;
        at += piece.size + strspn(at + piece.size, ends);
    }
    return false;
}

static enum rc check_shape(const struct campaign *campaign, const struct columns *columns,
                           const struct sheet_row *row, struct err *fault)
{
    LIST_EACH (const char, cell, &row->cells) {
        if (has_swallowed_rows(campaign, row, cell))
            return refuse_cell(row, cell, "contains other rows; look for a stray quote", fault);
    }
    if (row->cells.count > columns->count ||
        (row->width > columns->width && campaign->fields.count > 0)) {
        return err_set(
            fault, RC_INVALID,
            "it has %zu cells for %zu columns; put a value that holds the separator in quotes",
            row->width, columns->count);
    }
    return RC_OK;
}

static enum rc read_recipient(const struct campaign *campaign, const struct columns *columns,
                              const struct sheet_row *row, struct message *message,
                              struct err *fault)
{
    const char *typed = sheet_cell(row, columns->recipient);
    const char *why = sheet_cell_problem(typed);

    if (*typed == '\0')
        return err_set(fault, RC_INVALID, "the recipient is empty");

    /* Any text can be a user's id, so a repeated header would be accepted as one. */
    if (channels[campaign->channel]->prefix != NULL &&
        sheet_header_is(typed, sheet_cell(columns->header, columns->recipient)))
        why = "is a header";
    if (why == NULL)
        message->recipient =
            recipient_parse(row->cells.arena, campaign->channel, typed, campaign->country, &why);
    return message->recipient != NULL ? RC_OK : refuse_cell(row, typed, why, fault);
}

static int by_name(const void *a, const void *b)
{
    const struct text_pair *left = *(void *const *)a;
    const struct text_pair *right = *(void *const *)b;

    return strcmp(left->name, right->name);
}

static enum rc read_params(const struct campaign *campaign, const struct columns *columns,
                           const struct sheet_row *row, struct message *message, struct err *fault)
{
    struct arena *arena = row->cells.arena;
    struct list params = list_in(arena);

    LIST_EACH (struct text_pair, constant, &campaign->constants)
        list_append(&params, constant);
    for (size_t i = 0; i < campaign->fields.count; i++) {
        struct text_pair *param = arena_alloc(arena, sizeof *param);

        param->name = list_at(&campaign->fields, i);
        param->value = sheet_cell(row, columns->of_field[i]);
        if (*param->value == '\0')
            return refuse_cell(row, param->name, "is empty, and the template needs it", fault);
        if (sheet_cell_problem(param->value) != NULL)
            return refuse_cell(row, param->value, sheet_cell_problem(param->value), fault);
        list_append(&params, param);
    }

    qsort(list_slots(&params), params.count, sizeof(void *), by_name);
    message->params = params_json(arena, &params);
    if (strlen(message->params) > PARAMS_MAX_SIZE)
        return err_set(fault, RC_INVALID, "its values exceed the limit of %zu bytes",
                       PARAMS_MAX_SIZE);
    return RC_OK;
}

bool campaign_row_read(const struct campaign *campaign, const struct columns *columns,
                       const struct sheet_row *row, struct message *message, struct err *fault)
{
    struct slice html;

    *message = (struct message){
        .channel = campaign->channel,
        .subject = command_option(campaign->call, "subject"),
    };
    err_clear(fault);
    return read_recipient(campaign, columns, row, message, fault) == RC_OK &&
           check_shape(campaign, columns, row, fault) == RC_OK &&
           read_params(campaign, columns, row, message, fault) == RC_OK &&
           template_render(row->cells.arena, &campaign->template, message, &html, fault) == RC_OK;
}
