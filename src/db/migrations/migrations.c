/* The store's format. To change it, append a migration; never edit one that has been released.
 *
 * Besides the macros of db.h, a definition may use:
 *
 *   {id}           a 64-bit integer that is the primary key
 *   {name}         a short text that is indexed, and compared byte for byte
 *   {text}         any text
 *   {bytes}        any bytes
 *   {table}        after a table whose key is an {id}
 *   {keyed_table}  after a table with any other key
 *   {prefix}       after a {text} in an index, as MySQL takes only its first 255 bytes
 *   {on} {/on}     around the table of an index that is dropped, which only MySQL names
 *   {and_id}       ends an index with the id, which SQL then names as {last_id}
 *
 * A column that may be NULL has no DEFAULT, as an insert may leave it out. If it is an integer, it
 * is never 0. Times are milliseconds since 1970, by the store's clock (base/calendar.h). The struct
 * that is read from a table explains its columns. */
#include "db/migrations/first_version.h"

static const struct db_step version_2[] = {
    { .sql = "ALTER TABLE bida_providers ADD counted {text}" },
    { .sql = "ALTER TABLE bida_providers ADD failed_priority BIGINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_providers ADD is_presumed SMALLINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_providers ADD untried_probe_at BIGINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_providers ADD written_at BIGINT NOT NULL DEFAULT 0" },

    /* These two are apart from the jobs, so that a job which is never blocked needs no index. */
    { .sql = "CREATE TABLE bida_waitlists ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  queue {name} NOT NULL,"
             "  look_at BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_waitlists_by_queue ON bida_waitlists (tenant, queue, look_at)" },
    { .sql = "CREATE TABLE bida_blocked ("
             "  id {id} PRIMARY KEY,"
             "  waitlist_id BIGINT NOT NULL,"
             "  priority BIGINT NOT NULL,"
             "  run_at BIGINT NOT NULL,"
             "  is_untried SMALLINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_blocked_in_order"
             " ON bida_blocked (waitlist_id, priority, run_at {and_id})" },

    { .sql = "ALTER TABLE bida_suppressions ADD other_causes {text}" },

    { .sql = "CREATE TABLE bida_secrets ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  secret {bytes} NOT NULL"
             ") {keyed_table}" },
};

static const struct db_step version_3[] = {
    { .sql = "CREATE TABLE bida_deliveries ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  written_at BIGINT NOT NULL,"
             "  hashes {text}"
             ") {keyed_table}" },

    { .sql =
          "CREATE INDEX bida_messages_by_topic ON bida_messages (tenant, topic{prefix} {and_id})",
      .only_where = "topic IS NOT NULL" },

    { .sql = "ALTER TABLE bida_batches ADD suppressed BIGINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_batches ADD was_told_of_failures SMALLINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_batches ADD sweep_error {text}" },
    { .sql = "ALTER TABLE bida_batches ADD sweep_run_at BIGINT NOT NULL DEFAULT 0" },

    { .sql = "ALTER TABLE bida_packets ADD created_by {text}" },

    /* It has a row once the store has been copied, so it is not among the tables to copy. */
    { .sql = "CREATE TABLE bida_moves (moved_at {id} PRIMARY KEY, target {text}) {table}" },
};

/* Most of these steps add an index for a filter of a list route. See core/api/search.h. */
static const struct db_step version_4[] = {
    { .sql = "ALTER TABLE bida_actions ADD old_value {text}" },

    { .sql = "CREATE INDEX bida_jobs_by_class ON bida_jobs (tenant, queue, error_class {and_id})",
      .only_where = "error_class <> 0" },
    { .sql = "CREATE INDEX bida_alerts_by_type ON bida_alerts (tenant, type{prefix} {and_id})" },

    /* The channel 3 is the inbox. */
    { .sql = "ALTER TABLE bida_messages ADD unread_by {name}" },
    { .sql =
          "UPDATE bida_messages SET unread_by = recipient WHERE channel = 3 AND read_at IS NULL" },
    { .sql = "CREATE INDEX bida_messages_unread ON bida_messages (tenant, unread_by {and_id})",
      .only_where = "unread_by IS NOT NULL" },

    /* An event that changes no status moves its parcel in none of these. The statuses 10 and 12 are
       delivered and returned. */
    { .sql = "DROP INDEX bida_parcels_by_tenant {on}bida_parcels{/on}" },
    { .sql = "ALTER TABLE bida_parcels ADD indexed_seen_at BIGINT" },
    { .sql = "UPDATE bida_parcels SET indexed_seen_at = seen_at WHERE status NOT IN (10, 12)" },
    { .sql = "CREATE INDEX bida_parcels_in_order ON bida_parcels (tenant {and_id})" },
    { .sql = "CREATE INDEX bida_parcels_by_carrier ON bida_parcels (tenant, carrier {and_id})" },
    { .sql = "CREATE INDEX bida_parcels_by_status"
             " ON bida_parcels (tenant, status, is_silent {and_id})" },
    { .sql = "CREATE INDEX bida_parcels_by_seen ON bida_parcels (tenant, indexed_seen_at)",
      .only_where = "indexed_seen_at IS NOT NULL" },

    { .sql = "CREATE TABLE bida_failures ("
             "  id {id} PRIMARY KEY,"
             "  batch_id BIGINT NOT NULL,"
             "  cause BIGINT NOT NULL,"
             "  error_hash BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_failures_by_cause ON bida_failures (batch_id, cause {and_id})" },
    { .sql = "CREATE TABLE bida_causes ("
             "  batch_id BIGINT NOT NULL,"
             "  cause BIGINT NOT NULL,"
             "  total BIGINT NOT NULL,"
             "  error_hash_sum BIGINT NOT NULL,"
             "  PRIMARY KEY (batch_id, cause)"
             ") {keyed_table}" },

    /* SQL cannot hash a cause, so each earlier failure gets one of its own. Listing merges them.
       They are the members that count as failed, and those that are pending though their job has
       failed. */
    { .sql = "INSERT INTO bida_failures SELECT id, batch_id, id, 0 FROM bida_jobs"
             " WHERE standing = 3 OR (standing = 1 AND state = 4)" },
    { .sql = "INSERT INTO bida_causes SELECT batch_id, cause, 1, 0 FROM bida_failures" },
};

static const struct db_step version_5[] = {
    { .sql = "CREATE TABLE bida_clock ("
             "  id {id} PRIMARY KEY,"
             "  seen_at BIGINT NOT NULL,"
             "  boot_id BIGINT NOT NULL,"
             "  boot_time BIGINT NOT NULL,"
             "  steps {text} NOT NULL"
             ") {table}" },

    /* This is apart from the jobs, so that a job which has no date needs no index. */
    { .sql = "CREATE TABLE bida_dated_jobs ("
             "  id {id} PRIMARY KEY,"
             "  skew BIGINT NOT NULL,"
             "  run_date BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_dated_jobs_by_skew ON bida_dated_jobs (skew, run_date)" },
};

static const struct db_step version_6[] = {
    { .sql = "ALTER TABLE bida_jobs ADD name {name}" },
    { .sql = "ALTER TABLE bida_jobs ADD group_name {name}" },
    { .sql = "ALTER TABLE bida_jobs ADD unique_value {text}" },
    { .sql = "ALTER TABLE bida_jobs ADD step {text}" },
    { .sql = "ALTER TABLE bida_jobs ADD scheduled_for BIGINT" },
    { .sql = "ALTER TABLE bida_jobs ADD blocked_by BIGINT" },
    { .sql = "ALTER TABLE bida_jobs ADD inputs_size BIGINT" },
    { .sql = "ALTER TABLE bida_jobs ADD worker_id BIGINT NOT NULL DEFAULT 0" },
    { .sql = "CREATE INDEX bida_jobs_by_name ON bida_jobs (tenant, name {and_id})",
      .only_where = "name IS NOT NULL" },
    { .sql = "CREATE INDEX bida_jobs_by_group ON bida_jobs (tenant, group_name {and_id})",
      .only_where = "group_name IS NOT NULL" },

    { .sql = "CREATE TABLE bida_results ("
             "  id {id} PRIMARY KEY,"
             "  result {bytes} NOT NULL"
             ") {table}" },

    { .sql = "CREATE TABLE bida_job_sequences ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  first_id BIGINT NOT NULL,"
             "  last_id BIGINT NOT NULL,"
             "  is_held SMALLINT NOT NULL"
             ") {keyed_table}" },
    { .sql = "CREATE TABLE bida_job_entries ("
             "  id {id} PRIMARY KEY,"
             "  previous_id BIGINT NOT NULL,"
             "  next_id BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE TABLE bida_group_delays ("
             "  id {id} PRIMARY KEY,"
             "  group_hash BIGINT NOT NULL,"
             "  wake_at BIGINT NOT NULL,"
             "  is_late SMALLINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_group_delays_in_order"
             " ON bida_group_delays (group_hash, wake_at {and_id})" },
    { .sql = "CREATE TABLE bida_uniques ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  job_id BIGINT NOT NULL"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_workers ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  host {text} NOT NULL,"
             "  name {text} NOT NULL,"
             "  queue {text} NOT NULL,"
             "  seen_at BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_workers_by_time ON bida_workers (seen_at)" },

    { .sql = "ALTER TABLE bida_batches ADD steps BIGINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_batches ADD links BIGINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_batches ADD kept BIGINT NOT NULL DEFAULT 0" },
    { .sql = "CREATE TABLE bida_steps ("
             "  id {id} PRIMARY KEY,"
             "  batch_id BIGINT NOT NULL,"
             "  name {name} NOT NULL,"
             "  status SMALLINT NOT NULL,"
             "  is_blocked SMALLINT NOT NULL,"
             "  unfinished_parents BIGINT NOT NULL,"
             "  failed_parents BIGINT NOT NULL,"
             "  delay_ms BIGINT NOT NULL,"
             "  result_size BIGINT NOT NULL,"
             "  inputs_size BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_steps_by_name ON bida_steps (batch_id, name)" },
    { .sql = "CREATE TABLE bida_step_links ("
             "  parent_id BIGINT NOT NULL,"
             "  child_id BIGINT NOT NULL,"
             "  PRIMARY KEY (parent_id, child_id)"
             ") {keyed_table}" },
    { .sql = "CREATE TABLE bida_step_parents ("
             "  id {id} PRIMARY KEY,"
             "  parents {text} NOT NULL"
             ") {table}" },

    { .sql = "CREATE TABLE bida_schedules ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  name {name} NOT NULL,"
             "  clock SMALLINT NOT NULL,"
             "  due_at BIGINT NOT NULL,"
             "  armed_at BIGINT NOT NULL,"
             "  cron {text},"
             "  timezone {text},"
             "  every_ms BIGINT NOT NULL,"
             "  queue {text} NOT NULL,"
             "  retry {text},"
             "  overlap SMALLINT NOT NULL,"
             "  missed SMALLINT NOT NULL,"
             "  last_job_id BIGINT NOT NULL,"
             "  skips_in_a_row BIGINT NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  updated_at BIGINT NOT NULL,"
             "  history {text},"
             "  payload {bytes} NOT NULL"
             ") {table}" },
    { .sql = "CREATE UNIQUE INDEX bida_schedules_by_name ON bida_schedules (tenant, name)" },
    { .sql = "CREATE INDEX bida_schedules_due ON bida_schedules (clock, due_at)" },
    { .sql = "CREATE INDEX bida_schedules_armed ON bida_schedules (armed_at)" },
};

static const struct db_step version_7[] = {
    { .sql = "ALTER TABLE bida_jobs ADD tags {text}" },
    { .sql = "CREATE TABLE bida_job_tags ("
             "  tag_hash BIGINT NOT NULL,"
             "  job_id BIGINT NOT NULL,"
             "  PRIMARY KEY (tag_hash, job_id)"
             ") {keyed_table}" },
    { .sql = "ALTER TABLE bida_callbacks ADD batch_payload {bytes}" },
};

static const struct db_step version_8[] = {
    { .sql = "ALTER TABLE bida_messages ADD is_secret SMALLINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_messages ADD segments BIGINT" },
    { .sql = "ALTER TABLE bida_messages ADD only_provider {text}" },
    { .sql = "CREATE TABLE bida_usage ("
             "  tenant {name} NOT NULL,"
             "  grouped_by SMALLINT NOT NULL,"
             "  day_number BIGINT NOT NULL,"
             "  subject {name} NOT NULL,"
             "  slot INTEGER NOT NULL,"
             "  attempts BIGINT NOT NULL,"
             "  segments BIGINT NOT NULL,"
             "  millifen BIGINT NOT NULL,"
             "  PRIMARY KEY (tenant, grouped_by, day_number, subject, slot)"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_usage_by_day ON bida_usage (day_number)" },

    { .sql = "CREATE TABLE bida_replies ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  sender {name} NOT NULL,"
             "  body {text} NOT NULL,"
             "  provider {text} NOT NULL,"
             "  message_id BIGINT,"
             "  is_opt_out SMALLINT NOT NULL,"
             "  written_at BIGINT NOT NULL,"
             "  created_at BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_replies_by_tenant ON bida_replies (tenant {and_id})" },
    { .sql = "CREATE INDEX bida_replies_by_sender ON bida_replies (tenant, sender {and_id})" },
    { .sql = "CREATE INDEX bida_replies_by_time ON bida_replies (created_at)" },

    { .sql = "CREATE TABLE bida_verifications ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  id BIGINT NOT NULL,"
             "  tenant {text},"
             "  country {text},"
             "  code {text},"
             "  tries_left BIGINT NOT NULL,"
             "  expires_at BIGINT NOT NULL,"
             "  resend_at BIGINT NOT NULL,"
             "  message_id BIGINT NOT NULL,"
             "  approved_at BIGINT NOT NULL,"
             "  last_check {text},"
             "  prune_at BIGINT NOT NULL"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_verifications_ending ON bida_verifications (prune_at)" },
    { .sql = "CREATE TABLE bida_code_stats ("
             "  tenant {name} NOT NULL,"
             "  hour_number BIGINT NOT NULL,"
             "  country {name} NOT NULL,"
             "  provider {name} NOT NULL,"
             "  slot INTEGER NOT NULL,"
             "  sent BIGINT NOT NULL,"
             "  approved BIGINT NOT NULL,"
             "  unused BIGINT NOT NULL,"
             "  delivered BIGINT NOT NULL,"
             "  delivery_ms BIGINT NOT NULL,"
             "  PRIMARY KEY (tenant, hour_number, country, provider, slot)"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_code_stats_by_hour ON bida_code_stats (hour_number)" },
};

static const struct db_step version_9[] = {
    { .sql = "ALTER TABLE bida_messages ADD extras {text}" },
    { .sql = "ALTER TABLE bida_messages ADD fallbacks {text}" },
    { .sql = "ALTER TABLE bida_messages ADD fallback_of BIGINT" },
    { .sql = "ALTER TABLE bida_messages ADD fell_back_to BIGINT" },
    /* Jobs have more flags than fit in a SMALLINT. SQLite's integers all have one size. */
    { .sql = "ALTER TABLE bida_jobs MODIFY flags INTEGER NOT NULL",
      .only_on = 1U << DIALECT_MYSQL },
    { .sql = "ALTER TABLE bida_jobs ALTER flags TYPE INTEGER", .only_on = 1U << DIALECT_POSTGRES },

    { .sql = "CREATE TABLE bida_contacts ("
             "  recipient {name} NOT NULL,"
             "  message_id BIGINT NOT NULL,"
             "  tenant {name} NOT NULL,"
             "  PRIMARY KEY (recipient, message_id)"
             ") {keyed_table}" },
    { .sql = "CREATE TABLE bida_access_tokens ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  token {text},"
             "  expires_at BIGINT NOT NULL,"
             "  login_job_id BIGINT NOT NULL"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_files ("
             "  id {name} NOT NULL PRIMARY KEY,"
             "  tenant {name},"
             "  name {text},"
             "  size BIGINT NOT NULL,"
             "  stored_size BIGINT NOT NULL,"
             "  use_count BIGINT NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  kept_until BIGINT NOT NULL,"
             "  prune_at BIGINT"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_files_ending ON bida_files (prune_at)" },
    { .sql = "CREATE TABLE bida_file_chunks ("
             "  file_id {name} NOT NULL,"
             "  part BIGINT NOT NULL,"
             "  content {bytes} NOT NULL,"
             "  PRIMARY KEY (file_id, part)"
             ") {table}" },
};

static const struct db_step version_10[] = {
    { .sql = "ALTER TABLE bida_templates ADD is_promotion SMALLINT NOT NULL DEFAULT 0" },
    { .sql = "ALTER TABLE bida_batches ADD is_paused SMALLINT NOT NULL DEFAULT 0" },

    { .sql = "CREATE TABLE bida_accounts ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  role SMALLINT NOT NULL,"
             "  password_hash {text} NOT NULL,"
             "  is_disabled SMALLINT NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  signed_in_at BIGINT NOT NULL"
             ") {keyed_table}" },
    { .sql = "CREATE TABLE bida_sign_ins ("
             "  id {name} NOT NULL PRIMARY KEY,"
             "  account {name} NOT NULL,"
             "  expires_at BIGINT NOT NULL"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_sign_ins_by_account ON bida_sign_ins (account)" },

    { .sql = "CREATE TABLE bida_campaigns ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  name {name} NOT NULL,"
             "  is_promotion SMALLINT NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  created_by {text} NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  holder BIGINT NOT NULL,"
             "  held_until BIGINT NOT NULL,"
             "  template_version BIGINT NOT NULL,"
             "  has_run_before SMALLINT NOT NULL,"
             "  has_other_content SMALLINT NOT NULL,"
             "  part_count BIGINT NOT NULL,"
             "  recipients BIGINT NOT NULL,"
             "  duplicates BIGINT NOT NULL,"
             "  refused BIGINT NOT NULL,"
             "  suppressed BIGINT NOT NULL,"
             "  already_sent BIGINT NOT NULL,"
             "  hidden BIGINT NOT NULL,"
             "  segments BIGINT NOT NULL,"
             "  cost BIGINT NOT NULL,"
             "  run_date BIGINT NOT NULL,"
             "  rate_interval BIGINT NOT NULL,"
             "  rate_clock BIGINT NOT NULL,"
             "  next_part BIGINT NOT NULL,"
             "  next_row BIGINT NOT NULL,"
             "  batch_id BIGINT NOT NULL,"
             "  started_at BIGINT NOT NULL,"
             "  wake_at BIGINT,"
             "  ended_at BIGINT,"
             "  error_code {text},"
             "  error {text},"
             "  file_name {text},"
             "  options {text} NOT NULL,"
             "  layout {text}"
             ") {table}" },
    { .sql = "CREATE INDEX bida_campaigns_by_tenant ON bida_campaigns (tenant {and_id})" },
    { .sql = "CREATE INDEX bida_campaigns_by_name ON bida_campaigns (tenant, name {and_id})" },
    { .sql = "CREATE INDEX bida_campaigns_by_state ON bida_campaigns (state {and_id})" },
    { .sql = "CREATE INDEX bida_campaigns_waking ON bida_campaigns (wake_at)" },
    { .sql = "CREATE INDEX bida_campaigns_ended ON bida_campaigns (ended_at)" },
    { .sql = "CREATE TABLE bida_campaign_parts ("
             "  campaign_id BIGINT NOT NULL,"
             "  part BIGINT NOT NULL,"
             "  recipients BIGINT NOT NULL,"
             "  left_out BIGINT NOT NULL,"
             "  hashes {bytes} NOT NULL,"
             "  content {text} NOT NULL,"
             "  PRIMARY KEY (campaign_id, part)"
             ") {table}" },
};

/* PostgreSQL drops a condition that a partial index implies. With is_due among the columns, it
 * could then not seek to a priority, and read all of a queue's due jobs. */
static const struct db_step version_11[] = {
    { .sql = "DROP INDEX bida_jobs_due", .only_on = 1U << DIALECT_POSTGRES },
    { .sql = "CREATE INDEX bida_jobs_due ON bida_jobs (tenant, queue, priority, run_at {and_id})",
      .only_where = "is_due = 1",
      .only_on = 1U << DIALECT_POSTGRES },
};

static const struct db_step version_12[] = {
    { .sql = "CREATE TABLE bida_restores ("
             "  id {id} PRIMARY KEY,"
             "  lost_from BIGINT NOT NULL,"
             "  lost_until BIGINT NOT NULL DEFAULT 0,"
             "  messages BIGINT NOT NULL DEFAULT 0,"
             "  promotions BIGINT NOT NULL DEFAULT 0,"
             "  campaigns BIGINT NOT NULL DEFAULT 0,"
             "  records BIGINT NOT NULL DEFAULT 0,"
             "  packets BIGINT NOT NULL DEFAULT 0"
             ") {table}" },
    { .sql = "ALTER TABLE bida_callbacks ADD catch_id BIGINT" },
    { .sql = "ALTER TABLE bida_callbacks ADD then_id BIGINT" },
    { .sql = "ALTER TABLE bida_callbacks ADD finally_id BIGINT" },
};

/* This is FIRST_ROLLING_VERSION. Older nodes run during each later migration, so that may only add:
 * a table, an index, or a column that may be NULL or has a default. */
static const struct db_step version_13[] = {
    { .sql = "ALTER TABLE bida_schema ADD oldest_version BIGINT NOT NULL DEFAULT 0" },
    { .sql = "CREATE TABLE bida_nodes ("
             "  id {id} PRIMARY KEY,"
             "  host {text} NOT NULL,"
             "  version {text} NOT NULL,"
             "  store_version BIGINT NOT NULL,"
             "  started_at BIGINT NOT NULL,"
             "  seen_at BIGINT NOT NULL"
             ") {table}" },
};

static const struct db_migration *const migrations[] = {
    &first_version,           DB_MIGRATION(version_2),  DB_MIGRATION(version_3),
    DB_MIGRATION(version_4),  DB_MIGRATION(version_5),  DB_MIGRATION(version_6),
    DB_MIGRATION(version_7),  DB_MIGRATION(version_8),  DB_MIGRATION(version_9),
    DB_MIGRATION(version_10), DB_MIGRATION(version_11), DB_MIGRATION(version_12),
    DB_MIGRATION(version_13),
};

static const struct db_table_info tables[] = {
    { "bida_sequence", 1, NULL },       { "bida_counters", 5, NULL },
    { "bida_keys", 1, "1 = 1" },        { "bida_actions", 1, "1 = 1" },
    { "bida_queues", 2, NULL },         { "bida_jobs", 1, "tenant <> '@system'" },
    { "bida_payloads", 1, NULL },       { "bida_messages", 1, NULL },
    { "bida_mentions", 1, NULL },       { "bida_alerts", 1, "1 = 1" },
    { "bida_templates", 2, "1 = 1" },   { "bida_suppressions", 1, "1 = 1" },
    { "bida_topics", 1, NULL },         { "bida_tallies", 1, NULL },
    { "bida_vendor_ids", 1, NULL },     { "bida_providers", 1, NULL },
    { "bida_batches", 1, "1 = 1" },     { "bida_callbacks", 1, NULL },
    { "bida_samples", 2, NULL },        { "bida_carriers", 1, "1 = 1" },
    { "bida_codes", 1, "1 = 1" },       { "bida_reviews", 1, NULL },
    { "bida_parcels", 1, "1 = 1" },     { "bida_parcel_names", 1, NULL },
    { "bida_subscribers", 2, NULL },    { "bida_collectors", 1, NULL },
    { "bida_records", 1, "1 = 1" },     { "bida_rejects", 1, "1 = 1" },
    { "bida_sources", 1, NULL },        { "bida_deliveries", 1, NULL },
    { "bida_packets", 1, "1 = 1" },     { "bida_shares", 2, NULL },
    { "bida_claims", 2, NULL },         { "bida_blocks", 1, "1 = 1" },
    { "bida_audits", 1, "1 = 1" },      { "bida_waitlists", 1, NULL },
    { "bida_blocked", 1, NULL },        { "bida_secrets", 1, NULL },
    { "bida_failures", 1, NULL },       { "bida_causes", 2, NULL },
    { "bida_clock", 1, NULL },          { "bida_dated_jobs", 1, NULL },
    { "bida_results", 1, NULL },        { "bida_job_sequences", 1, NULL },
    { "bida_job_entries", 1, NULL },    { "bida_uniques", 1, NULL },
    { "bida_workers", 1, NULL },        { "bida_steps", 1, NULL },
    { "bida_step_links", 2, NULL },     { "bida_step_parents", 1, NULL },
    { "bida_schedules", 1, "1 = 1" },   { "bida_group_delays", 1, NULL },
    { "bida_job_tags", 2, NULL },       { "bida_usage", 5, "1 = 1" },
    { "bida_replies", 1, "1 = 1" },     { "bida_verifications", 1, NULL },
    { "bida_code_stats", 5, NULL },     { "bida_contacts", 2, NULL },
    { "bida_access_tokens", 1, NULL },  { "bida_files", 1, "1 = 1" },
    { "bida_file_chunks", 2, NULL },    { "bida_accounts", 1, "1 = 1" },
    { "bida_sign_ins", 1, NULL },       { "bida_campaigns", 1, "1 = 1" },
    { "bida_campaign_parts", 2, NULL }, { "bida_restores", 1, NULL },
};

const struct db_schema bida_schema = { migrations, COUNT_OF(migrations), tables, COUNT_OF(tables) };
