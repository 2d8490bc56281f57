/* campaigns.h - one message to each row of a list. Private to campaigns/. Functions that take a
 * transaction are for engine threads.
 *
 *   checking --+--> ready --start--> scheduled --> sending --> finished
 *              +--> refused              +-- paused --+
 *
 * The checker's thread reads the file once, and stores its rows in parts. After the start, the
 * feeder turns those into the messages of one batch, and stores how far it has come in the same
 * commit. A campaign that has not ended can be cancelled. */
#ifndef FEATURES_CAMPAIGNS_CAMPAIGNS_H
#define FEATURES_CAMPAIGNS_CAMPAIGNS_H

#include "batches/control.h"
#include "core/api/page.h"
#include "core/engine/row_lease.h"
#include "core/node/erasure.h"
#include "messages/lists/columns.h"
#include "messages/messages.h"
#include "messages/templates/template.h"

struct campaigns {
    const char *feature_name;
    struct node *node;
    pthread_t checker;
    bool has_checker;
    struct op feeder;
};

/* options.c reads what a campaign was asked to be. Any thread may call it. */

struct campaign_options {
    const char *name;
    const char *file_id;
    const char *template_name;
    enum channel_id channel;
    enum message_kind kind;
    const char *subject;
    struct list constants; /* of text_pair: the values that are the same for all rows */
    const char *column;
    struct list columns; /* of text_pair: a field's header, if that is not its own name */
    const char *sheet;
    const char *encoding;

    /* A script may send the same list again. That must not undo a cancellation, or repeat what has
     * failed. */
    bool is_rerun;
    bool has_topic;
    int64_t delay_ms;

    const char *shared_members; /* what every message's JSON has, without the braces */
};

struct campaign_options campaign_options_read(struct fields *body, struct slice json);
struct campaign_options campaign_options_parse(struct arena *arena, const char *stored);

/* Returns the fields that the list must supply, in the template's order. */
struct list campaign_options_fields(const struct campaign_options *options, struct arena *arena,
                                    const struct template *template, struct err *err);

/* rows.c packs the rows of a list. Any thread may call it. */

#define PART_MAX_ROWS 500

/* This is what the check has found. The numbers are stored. */
enum row_outcome {
    ROW_RECIPIENT,
    ROW_DUPLICATE,
    ROW_REFUSED,
    ROW_SUPPRESSED,
    ROW_ALREADY_SENT,
    ROW_HIDDEN,
    ROW_TITLE, /* This and the next are not counted. */
    ROW_ERASED,
    ROW_OUTCOME_COUNT,
};

extern const char *const row_outcome_names[ROW_OUTCOME_COUNT];

struct campaign_row {
    int64_t line;
    enum row_outcome outcome;
    const char *to;     /* It is as recipient.h spells it, or as it was typed if it is not valid. */
    uint64_t to_hash;   /* It is 0 if `to` is not valid. */
    const char *reason; /* It may be NULL. */
    struct list values; /* It has one for each of the campaign's fields. */
    int64_t segments;   /* These two are not stored. */
    int64_t millifen;
};

struct campaign_part {
    int64_t campaign_id;
    int64_t part;
    int64_t recipients;
    int64_t left_out;
    struct slice hashes; /* It has each row's to_hash, so that an erasure need not read the rest. */
    const char *content;
};

/* A suppressed row gets a message too, which is skipped unless the suppression has been lifted. */
static inline bool row_gets_message(const struct campaign_row *row)
{
    return row->outcome == ROW_RECIPIENT || row->outcome == ROW_SUPPRESSED;
}

uint64_t row_hash_of(const char *recipient);
bool part_has_hash(struct slice hashes, uint64_t hash);
const char *row_shown_recipient(struct arena *arena, const struct campaign_row *row);

/* Returns the JSON of a row's params. They are sorted by name, as they are part of its key. */
const char *row_params(struct arena *arena, const struct campaign_options *options,
                       const struct list *fields, const struct campaign_row *row);

/* Renders a row's message as it would be sent now. The message has no job. */
MUST_USE enum rc row_render(const struct messages *messages, struct arena *arena,
                            const struct campaign_options *options, const struct template *template,
                            struct message *message, struct err *err);

/* The first sets all of the part but its key. */
void part_pack(struct campaign_part *part, const struct list *rows);
struct list part_unpack(struct arena *arena, const struct campaign_part *part);

/* store.c has the SQL. */

/* The numbers are stored. */
enum campaign_state {
    CAMPAIGN_CHECKING,
    CAMPAIGN_READY,
    CAMPAIGN_REFUSED,
    CAMPAIGN_SCHEDULED,
    CAMPAIGN_SENDING,
    CAMPAIGN_PAUSED,
    CAMPAIGN_FINISHED,
    CAMPAIGN_CANCELLED,
    CAMPAIGN_STATE_COUNT,
};

extern const char *const campaign_state_names[CAMPAIGN_STATE_COUNT];

struct campaign {
    int64_t id;
    const char *tenant;
    const char *name; /* The campaigns of one name send each recipient only one message. */
    bool is_promotion;
    enum campaign_state state;
    const char *created_by;
    int64_t created_at;
    const char *file_name;
    const char *stored_options;

    /* The check sets these. */
    struct row_lease lease;
    int64_t template_version;
    bool has_run_before;    /* under this name, so there may be earlier messages to look for */
    bool has_other_content; /* some rows have had the message, but perhaps not as it reads now */
    const char *layout;     /* JSON: the sheets, the headers, and which columns are used */
    int64_t part_count;
    int64_t counts[ROW_TITLE];
    int64_t segments;
    int64_t millifen;
    const char *error_code;
    const char *error; /* It says why it was refused, or why it has paused by itself. */

    int64_t run_date;
    int64_t rate_interval_us; /* 0: no limit */
    int64_t rate_clock_us;
    int64_t next_part;
    int64_t next_row;
    int64_t batch_id; /* It is 0 until there is a message. */
    int64_t started_at;
    int64_t wake_at;  /* for the feeder */
    int64_t ended_at; /* Its retention counts from here, also while it is only ready. */

    /* These are not stored. */
    struct campaign_options options;
    struct list fields;
};

struct campaign *campaign_store_find(struct txn *txn, int64_t id, enum db_locking locking);
void campaign_store_write(struct txn *txn, enum db_write how, const struct campaign *campaign);

/* Returns the newest first, and one more than the limit if another page follows. */
struct list campaign_store_list(struct txn *txn, const char *tenant, bool only_promotions,
                                struct page_request page);
struct list campaign_store_checking(struct txn *txn, size_t limit);
int64_t campaign_store_count_checking(struct txn *txn, const char *tenant);

/* These four return NULL if there is none. The first takes the newest with an id below the given
 * one's. */
struct campaign *campaign_store_started_before(struct txn *txn, const struct campaign *campaign);
struct campaign *campaign_store_next_to_wake(struct txn *txn);
struct campaign *campaign_store_next_unfinished(struct txn *txn, int64_t after_id);
struct campaign *campaign_store_lock_ended(struct txn *txn, int64_t cutoff_ms);

/* Keeps other campaigns of the name from adding messages until the commit. Returns whether one of
 * them has added any. */
bool campaign_store_lock_name(struct txn *txn, const struct campaign *campaign);

/* Deletes some of a locked campaign's parts, and with the last the campaign. Returns true then. */
bool campaign_store_delete_slice(struct txn *txn, struct campaign *campaign);

enum part_filter {
    ANY_PART,
    PART_WITH_RECIPIENTS,
    PART_WITH_LEFT_OUT,
};

/* Returns the first part from `from` on that fits, or NULL. */
struct campaign_part *part_store_next(struct txn *txn, int64_t campaign_id, int64_t from,
                                      enum part_filter filter);
void part_store_write(struct txn *txn, const struct campaign_part *part);

/* state.c changes a locked campaign. The caller stores it. */

/* Returns the state that its batch implies, which the feeder may not have stored yet. */
enum campaign_state campaign_state_now(const struct campaign *campaign, const struct batch *batch);

static inline bool campaign_is_stored_whole(const struct campaign *campaign)
{
    return campaign->next_part >= campaign->part_count;
}

static inline bool campaign_state_is_active(enum campaign_state state)
{
    return state == CAMPAIGN_SCHEDULED || state == CAMPAIGN_SENDING || state == CAMPAIGN_PAUSED;
}

/* Moves it to a state that is not active. */
void campaign_end(struct txn *txn, struct campaign *campaign, enum campaign_state state);

/* Makes it scheduled or sending, as its time says, and wakes the feeder. */
void campaign_activate(struct txn *txn, struct campaign *campaign);

uint64_t campaign_wait_key(int64_t id);
uint64_t checker_wait_key(void);
uint64_t feeder_wait_key(void);

/* earlier.c compares rows with the messages that their recipients have had under the name. */

struct earlier_message {
    const struct key_row *key;
    const struct message *message; /* It is NULL once it has been pruned. */
};

struct row_message {
    struct message message; /* It is first, for suppressions_load. */
    struct campaign_row *row;
    const char *key;
    struct list earlier;
};

enum row_decision {
    SEND_IT,
    IS_REPEAT,
    HAS_OTHER_VALUES,
};

/* Returns a row_message for each of the rows that gets a message. */
struct list row_messages_of(struct txn *txn, const struct campaign *campaign,
                            const struct list *rows, bool looks_for_earlier);

/* Sets `*decisive` to the earlier message that decides it, if the row is not to be sent. */
enum row_decision row_message_decide(struct txn *txn, const struct campaign *campaign,
                                     const struct row_message *item,
                                     const struct earlier_message **decisive);

const char *earlier_message_state(const struct earlier_message *earlier);
bool earlier_never_went_out(struct arena *arena, const struct earlier_message *earlier);

/* Returns whether it was posted with the row's values and the campaign's options. */
bool earlier_has_same_body(struct txn *txn, const struct campaign *campaign,
                           const struct row_message *item, const struct earlier_message *earlier);

/* Appends the message's JSON, with a key that none of the earlier messages has. */
void row_message_put(struct buf *out, const struct campaign *campaign,
                     const struct row_message *item);

/* list_reader.c checks the rows of a file, on the checker's thread. It keeps 16 bytes for each
 * recipient, to find those that are listed twice. */

struct list_reading {
    const struct messages *messages;
    const struct campaign *campaign;
    const struct template *template;
    struct byte_source source;

    /* It gets each part's rows. */
    enum rc (*take_rows)(void *context, const struct list *rows, struct err *err);
    void *context;

    struct buf layout; /* This is written even if the file is refused. */
};

/* An error means that the file as a whole cannot be used. */
MUST_USE enum rc list_reader_read(struct list_reading *reading, struct err *err);

/* checker.c and feeder.c are started and stopped by the feature. */

void checker_start(struct campaigns *campaigns);
void checker_stop(void *self);
void feeder_start(struct campaigns *campaigns);

/* view.c writes a campaign as the API shows it. Only a detailed view has the preview. */

void campaign_view_put(struct txn *txn, struct op *op, const struct campaign *campaign,
                       bool is_detailed);

/* Returns copies of the first rows that will get the message. */
struct list campaign_first_recipients(struct txn *txn, const struct campaign *campaign);

/* Finds the campaign whose id is in the path. If the caller has none such, it sets `err`. */
struct campaign *route_find_campaign(struct txn *txn, const struct request *request,
                                     enum db_locking locking, struct err *err);

/* Returns the campaign's template if the caller may use it, and otherwise refuses the request. */
const struct template *route_find_template(struct txn *txn, struct request *request,
                                           const struct campaign_options *options);

extern const struct route campaign_routes[];
extern const struct route campaign_control_routes[];
extern const struct route campaign_report_routes[];
extern const struct eraser campaign_erasers[];

#endif
