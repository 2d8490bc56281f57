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
#include "db/schema.h"

static const struct db_step version_1[] = {
    { .sql = "CREATE TABLE bida_sequence ("
             "  id {id} PRIMARY KEY,"
             "  next_id BIGINT NOT NULL"
             ") {table}" },
    { .sql = "INSERT INTO bida_sequence (id, next_id) VALUES (1, 0)" },

    { .sql = "CREATE TABLE bida_counters ("
             "  kind {name} NOT NULL,"
             "  tenant {name} NOT NULL,"
             "  subject {name} NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  slot SMALLINT NOT NULL,"
             "  total BIGINT NOT NULL,"
             "  PRIMARY KEY (kind, tenant, subject, state, slot)"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_bells ("
             "  slot SMALLINT NOT NULL PRIMARY KEY,"
             "  rings {bytes} NOT NULL"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_keys ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  record_id BIGINT NOT NULL,"
             "  fingerprint BIGINT NOT NULL,"
             "  expires_at BIGINT,"
             "  last_state {text}"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_keys_expiring ON bida_keys (expires_at)",
      .only_where = "expires_at IS NOT NULL" },

    { .sql = "CREATE TABLE bida_actions ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  done_at BIGINT NOT NULL,"
             "  actor {text} NOT NULL,"
             "  verb {text} NOT NULL,"
             "  subject {text} NOT NULL,"
             "  reason {text},"
             "  affected BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_actions_by_tenant ON bida_actions (tenant {and_id})" },
    { .sql = "CREATE INDEX bida_actions_by_age ON bida_actions (done_at)" },

    { .sql = "CREATE TABLE bida_queues ("
             "  tenant {name} NOT NULL,"
             "  name {name} NOT NULL,"
             "  is_paused SMALLINT NOT NULL,"
             "  paused_at BIGINT NOT NULL,"
             "  paused_until BIGINT NOT NULL,"
             "  rate_clock_us BIGINT NOT NULL,"
             "  PRIMARY KEY (tenant, name)"
             ") {keyed_table}" },

    /* What a lease and an ack change is never NULL, so that InnoDB can write it in place. */
    { .sql = "CREATE TABLE bida_jobs ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  queue {name} NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  outcome SMALLINT NOT NULL,"
             "  is_due SMALLINT NOT NULL,"
             "  priority BIGINT NOT NULL,"
             "  run_at BIGINT NOT NULL,"
             "  clock_at BIGINT NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  first_due_at BIGINT NOT NULL,"
             "  expires_at BIGINT,"
             "  started_at BIGINT NOT NULL,"
             "  attempt BIGINT NOT NULL,"
             "  lease_number BIGINT NOT NULL,"
             "  ended_by SMALLINT NOT NULL,"
             "  flags SMALLINT NOT NULL,"
             "  error_class SMALLINT NOT NULL,"
             "  batch_id BIGINT,"
             "  standing SMALLINT NOT NULL,"
             "  reference {name},"
             "  idempotency_key {text},"
             "  provider {text},"
             "  retry {text},"
             "  ticket {text},"
             "  error {text},"
             "  attempts {text},"
             "  actions {text},"
             "  payload_size BIGINT NOT NULL,"
             "  payload {bytes}"
             ") {table}" },

    /* A large payload is kept apart, or each change of its job would write it again. */
    { .sql = "CREATE TABLE bida_payloads ("
             "  id {id} PRIMARY KEY,"
             "  payload {bytes} NOT NULL"
             ") {table}" },

    /* Leases read only due jobs, so that any number of scheduled ones costs them nothing. */
    { .sql = "CREATE INDEX bida_jobs_due"
             " ON bida_jobs (tenant, queue, is_due, priority, run_at {and_id})",
      .only_where = "is_due = 1" },
    /* Moving a job in an index is most of the cost of a change, so these two are designed to make
     * moves rare. The first serves both timers and pruning. The second lists jobs, and a lease does
     * not change it. */
    { .sql = "CREATE INDEX bida_jobs_by_clock ON bida_jobs (state, clock_at)",
      .only_where = "clock_at > 0" },
    { .sql = "CREATE INDEX bida_jobs_by_outcome ON bida_jobs (tenant, queue, outcome {and_id})" },
    { .sql = "CREATE INDEX bida_jobs_by_reference ON bida_jobs (tenant, reference {and_id})",
      .only_where = "reference IS NOT NULL" },

    /* A job outside any batch never changes its `standing`, so it never moves in this index. */
    { .sql = "CREATE INDEX bida_jobs_by_batch ON bida_jobs (batch_id, standing {and_id})",
      .only_where = "batch_id IS NOT NULL" },

    { .sql = "CREATE TABLE bida_samples ("
             "  taken_at BIGINT NOT NULL,"
             "  tenant {name} NOT NULL,"
             "  finished BIGINT NOT NULL,"
             "  failed BIGINT NOT NULL,"
             "  oldest_age_ms BIGINT NOT NULL,"
             "  PRIMARY KEY (taken_at, tenant)"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_batches ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  name {name},"
             "  idempotency_key {text},"
             "  queue {text},"
             "  content SMALLINT NOT NULL,"
             "  allows_failures SMALLINT NOT NULL,"
             "  is_sealed SMALLINT NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  pending BIGINT NOT NULL,"
             "  succeeded BIGINT NOT NULL,"
             "  failed BIGINT NOT NULL,"
             "  skipped BIGINT NOT NULL,"
             "  members BIGINT NOT NULL,"
             "  held BIGINT NOT NULL,"
             "  in_doubt BIGINT NOT NULL,"
             "  retryable {text} NOT NULL,"
             "  round BIGINT NOT NULL,"
             "  has_failure SMALLINT NOT NULL,"
             "  has_caught SMALLINT NOT NULL,"
             "  cancelled_by {text},"
             "  sweep_kind SMALLINT NOT NULL,"
             "  sweep_actor {text},"
             "  sweep_started_at BIGINT NOT NULL,"
             "  sweep_class SMALLINT NOT NULL,"
             "  sweep_standing SMALLINT NOT NULL,"
             "  sweep_after_id BIGINT NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  finished_at BIGINT,"
             "  spent_at BIGINT,"
             "  actions {text}"
             ") {table}" },
    { .sql = "CREATE INDEX bida_batches_by_state ON bida_batches (tenant, state {and_id})" },
    { .sql = "CREATE INDEX bida_batches_by_name ON bida_batches (tenant, name, state {and_id})",
      .only_where = "name IS NOT NULL" },
    { .sql = "CREATE INDEX bida_batches_spent ON bida_batches (spent_at)",
      .only_where = "spent_at IS NOT NULL" },

    { .sql = "CREATE TABLE bida_callbacks ("
             "  id {id} PRIMARY KEY,"
             "  catch_queue {text},"
             "  then_queue {text},"
             "  finally_queue {text},"
             "  catch_payload {bytes},"
             "  then_payload {bytes},"
             "  finally_payload {bytes}"
             ") {table}" },

    { .sql = "CREATE TABLE bida_mentions ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  person {name} NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_mentions_by_person ON bida_mentions (tenant, person)" },

    { .sql = "CREATE TABLE bida_alerts ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  cause {name} NOT NULL,"
             "  type {text} NOT NULL,"
             "  subject {text} NOT NULL,"
             "  detail {text} NOT NULL,"
             "  raised_at BIGINT NOT NULL,"
             "  ends_at BIGINT NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_alerts_by_tenant ON bida_alerts (tenant {and_id})" },
    { .sql = "CREATE INDEX bida_alerts_by_cause ON bida_alerts (cause)" },
    { .sql = "CREATE INDEX bida_alerts_by_end ON bida_alerts (ends_at)" },

    { .sql = "CREATE TABLE bida_messages ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  channel SMALLINT NOT NULL,"
             "  kind SMALLINT NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  recipient {name} NOT NULL,"
             "  reference {name},"
             "  topic {text},"
             "  template_name {text},"
             "  params {text},"
             "  subject {text},"
             "  has_own_subject SMALLINT NOT NULL,"
             "  body {text},"
             "  after_id BIGINT,"
             "  inquiry_id BIGINT,"
             "  receipt SMALLINT NOT NULL,"
             "  receipt_at BIGINT,"
             "  receipt_error {text},"
             "  read_at BIGINT"
             ") {table}" },
    { .sql = "CREATE INDEX bida_messages_by_state ON bida_messages (tenant, state, channel "
             "{and_id})" },
    { .sql = "CREATE INDEX bida_messages_by_recipient"
             " ON bida_messages (tenant, recipient {and_id})" },
    { .sql = "CREATE INDEX bida_messages_by_reference"
             " ON bida_messages (tenant, reference {and_id})",
      .only_where = "reference IS NOT NULL" },

    { .sql = "CREATE TABLE bida_templates ("
             "  tenant {name} NOT NULL,"
             "  name {name} NOT NULL,"
             "  updated_at BIGINT NOT NULL,"
             "  providers {text},"
             "  body {text},"
             "  subject {text},"
             "  html {text},"
             "  PRIMARY KEY (tenant, name)"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_suppressions ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  position_id BIGINT NOT NULL,"
             "  recipient {text} NOT NULL,"
             "  scope SMALLINT NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  actor {text} NOT NULL,"
             "  reason {text}"
             ") {keyed_table}" },
    { .sql =
          "CREATE INDEX bida_suppressions_by_tenant ON bida_suppressions (tenant, position_id)" },

    { .sql = "CREATE TABLE bida_topics ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  message_id BIGINT NOT NULL,"
             "  after_id BIGINT NOT NULL"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_tallies ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  expires_at BIGINT NOT NULL,"
             "  times {text}"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_tallies_expiring ON bida_tallies (expires_at)" },

    { .sql = "CREATE TABLE bida_vendor_ids ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  expires_at BIGINT NOT NULL,"
             "  message_id BIGINT NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  error {text}"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_vendor_ids_expiring ON bida_vendor_ids (expires_at)" },

    { .sql = "CREATE TABLE bida_providers ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  state SMALLINT NOT NULL,"
             "  epoch BIGINT NOT NULL,"
             "  failures BIGINT NOT NULL,"
             "  changed_at BIGINT NOT NULL,"
             "  rest_ms BIGINT NOT NULL,"
             "  probe_at BIGINT NOT NULL,"
             "  rate_clock_us BIGINT NOT NULL,"
             "  error_class SMALLINT NOT NULL,"
             "  error {text}"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_carriers ("
             "  full_name {name} NOT NULL PRIMARY KEY,"
             "  tenant {text} NOT NULL,"
             "  carrier {text} NOT NULL,"
             "  name {text} NOT NULL,"
             "  tracking_url {text},"
             "  timezone {text} NOT NULL,"
             "  at_kuaidi100 {text},"
             "  at_17track {text}"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_codes ("
             "  full_name {name} NOT NULL PRIMARY KEY,"
             "  tenant {text} NOT NULL,"
             "  carrier {text} NOT NULL,"
             "  code {text} NOT NULL,"
             "  status SMALLINT NOT NULL,"
             "  status_name {text},"
             "  status_rank BIGINT NOT NULL,"
             "  is_visible SMALLINT NOT NULL,"
             "  sightings BIGINT NOT NULL,"
             "  first_seen_at BIGINT,"
             "  last_seen_at BIGINT,"
             "  lowest_parcel_id BIGINT,"
             "  sample {text}"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_reviews ("
             "  tenant {name} NOT NULL PRIMARY KEY,"
             "  from_id BIGINT NOT NULL"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_parcels ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  carrier {name} NOT NULL,"
             "  number {text} NOT NULL,"
             "  status SMALLINT NOT NULL,"
             "  status_name {text},"
             "  status_rank BIGINT NOT NULL,"
             "  is_visible SMALLINT NOT NULL,"
             "  leg BIGINT NOT NULL,"
             "  told_status SMALLINT NOT NULL,"
             "  told_rank BIGINT NOT NULL,"
             "  told_leg BIGINT NOT NULL,"
             "  registered_at BIGINT,"
             "  reference {name},"
             "  via {text},"
             "  subscription_id BIGINT,"
             "  created_at BIGINT NOT NULL,"
             "  updated_at BIGINT NOT NULL,"
             "  seen_at BIGINT NOT NULL,"
             "  is_silent SMALLINT NOT NULL,"
             "  check_at BIGINT NOT NULL,"
             "  subscribers {text},"
             "  trail {text}"
             ") {table}" },
    { .sql = "CREATE INDEX bida_parcels_by_tenant"
             " ON bida_parcels (tenant, {last_id}, status, is_silent)" },
    { .sql = "CREATE INDEX bida_parcels_by_reference ON bida_parcels (tenant, reference {and_id})",
      .only_where = "reference IS NOT NULL" },
    { .sql = "CREATE INDEX bida_parcels_by_check ON bida_parcels (check_at)" },

    { .sql = "CREATE TABLE bida_parcel_names ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  parcel_id BIGINT NOT NULL"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_subscribers ("
             "  recipient {name} NOT NULL,"
             "  parcel_id BIGINT NOT NULL,"
             "  tenant {name} NOT NULL,"
             "  PRIMARY KEY (recipient, parcel_id)"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_collectors ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  requested_at BIGINT NOT NULL,"
             "  flush_id {text},"
             "  holder BIGINT NOT NULL,"
             "  held_until BIGINT NOT NULL,"
             "  is_forced SMALLINT NOT NULL,"
             "  flushed_at BIGINT NOT NULL,"
             "  failures BIGINT NOT NULL,"
             "  error {text},"
             "  members {text}"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_records ("
             "  id {id} PRIMARY KEY,"
             "  received_at BIGINT NOT NULL,"
             "  size BIGINT NOT NULL,"
             "  owner {name} NOT NULL,"
             "  data {bytes} NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_records_by_owner ON bida_records (owner {and_id})" },

    { .sql = "CREATE TABLE bida_rejects ("
             "  id {id} PRIMARY KEY,"
             "  owner {name} NOT NULL,"
             "  rejected_at BIGINT NOT NULL,"
             "  error {text} NOT NULL,"
             "  method {text},"
             "  path {text},"
             "  data {bytes} NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_rejects_by_owner ON bida_rejects (owner {and_id})" },

    { .sql = "CREATE TABLE bida_sources ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  version BIGINT NOT NULL,"
             "  receipt {text}"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_packets ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  id {text} NOT NULL,"
             "  number BIGINT NOT NULL,"
             "  sender {text} NOT NULL,"
             "  amount BIGINT NOT NULL,"
             "  share_count BIGINT NOT NULL,"
             "  split SMALLINT NOT NULL,"
             "  opens_at BIGINT,"
             "  lifetime_ms BIGINT NOT NULL,"
             "  payout_queue {text},"
             "  created_at BIGINT NOT NULL,"
             "  expires_at BIGINT NOT NULL,"
             "  state SMALLINT NOT NULL,"
             "  ended_at BIGINT,"
             "  claimed_count BIGINT NOT NULL,"
             "  claimed_amount BIGINT NOT NULL,"
             "  refunded_amount BIGINT NOT NULL,"
             "  refund_job_id BIGINT,"
             "  luckiest_seq BIGINT NOT NULL,"
             "  luckiest_amount BIGINT NOT NULL,"
             "  roll_salt BIGINT NOT NULL,"
             "  roll_sum BIGINT NOT NULL,"
             "  is_pruned SMALLINT NOT NULL,"
             "  kept_since BIGINT"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_packets_by_tenant ON bida_packets (tenant, number)" },
    { .sql = "CREATE INDEX bida_packets_by_age ON bida_packets (kept_since)",
      .only_where = "kept_since IS NOT NULL" },

    { .sql = "CREATE TABLE bida_shares ("
             "  packet_number BIGINT NOT NULL,"
             "  part BIGINT NOT NULL,"
             "  shares {bytes} NOT NULL,"
             "  marks {bytes},"
             "  PRIMARY KEY (packet_number, part)"
             ") {keyed_table}" },

    /* It has no index on users, on purpose. The packets' claimant_set.h explains why. */
    { .sql = "CREATE TABLE bida_claims ("
             "  packet_number BIGINT NOT NULL,"
             "  seq BIGINT NOT NULL,"
             "  user_id {text} NOT NULL,"
             "  amount BIGINT NOT NULL,"
             "  claimed_at BIGINT NOT NULL,"
             "  ip {text},"
             "  device {text},"
             "  payout_job_id BIGINT,"
             "  PRIMARY KEY (packet_number, seq)"
             ") {keyed_table}" },

    { .sql = "CREATE TABLE bida_blocks ("
             "  name {name} NOT NULL PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  position_id BIGINT NOT NULL,"
             "  kind SMALLINT NOT NULL,"
             "  target {text} NOT NULL,"
             "  created_at BIGINT NOT NULL,"
             "  actor {text} NOT NULL,"
             "  reason {text}"
             ") {keyed_table}" },
    { .sql = "CREATE INDEX bida_blocks_by_tenant ON bida_blocks (tenant, position_id)" },

    { .sql = "CREATE TABLE bida_audits ("
             "  id {id} PRIMARY KEY,"
             "  tenant {name} NOT NULL,"
             "  actor {text},"
             "  created_at BIGINT NOT NULL,"
             "  started_at BIGINT NOT NULL,"
             "  finished_at BIGINT NOT NULL,"
             "  holder BIGINT NOT NULL,"
             "  held_until BIGINT NOT NULL,"
             "  packets BIGINT NOT NULL,"
             "  claims BIGINT NOT NULL,"
             "  queues BIGINT NOT NULL,"
             "  batches BIGINT NOT NULL,"
             "  finding_count BIGINT NOT NULL,"
             "  findings {text} NOT NULL"
             ") {table}" },
    { .sql = "CREATE INDEX bida_audits_by_tenant ON bida_audits (tenant {and_id})" },
    { .sql = "CREATE INDEX bida_audits_by_end ON bida_audits (finished_at)" },
};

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

static const struct db_migration migrations[] = {
    { version_1, COUNT_OF(version_1) }, { version_2, COUNT_OF(version_2) },
    { version_3, COUNT_OF(version_3) }, { version_4, COUNT_OF(version_4) },
    { version_5, COUNT_OF(version_5) }, { version_6, COUNT_OF(version_6) },
};

static const struct db_table_info tables[] = {
    { "bida_sequence", 1, NULL },     { "bida_counters", 5, NULL },
    { "bida_keys", 1, "1 = 1" },      { "bida_actions", 1, "1 = 1" },
    { "bida_queues", 2, NULL },       { "bida_jobs", 1, "tenant <> '@system'" },
    { "bida_payloads", 1, NULL },     { "bida_messages", 1, NULL },
    { "bida_mentions", 1, NULL },     { "bida_alerts", 1, "1 = 1" },
    { "bida_templates", 2, "1 = 1" }, { "bida_suppressions", 1, "1 = 1" },
    { "bida_topics", 1, NULL },       { "bida_tallies", 1, NULL },
    { "bida_vendor_ids", 1, NULL },   { "bida_providers", 1, NULL },
    { "bida_batches", 1, "1 = 1" },   { "bida_callbacks", 1, NULL },
    { "bida_samples", 2, NULL },      { "bida_carriers", 1, "1 = 1" },
    { "bida_codes", 1, "1 = 1" },     { "bida_reviews", 1, NULL },
    { "bida_parcels", 1, "1 = 1" },   { "bida_parcel_names", 1, NULL },
    { "bida_subscribers", 2, NULL },  { "bida_collectors", 1, NULL },
    { "bida_records", 1, "1 = 1" },   { "bida_rejects", 1, "1 = 1" },
    { "bida_sources", 1, NULL },      { "bida_deliveries", 1, NULL },
    { "bida_packets", 1, "1 = 1" },   { "bida_shares", 2, NULL },
    { "bida_claims", 2, NULL },       { "bida_blocks", 1, "1 = 1" },
    { "bida_audits", 1, "1 = 1" },    { "bida_waitlists", 1, NULL },
    { "bida_blocked", 1, NULL },      { "bida_secrets", 1, NULL },
    { "bida_failures", 1, NULL },     { "bida_causes", 2, NULL },
    { "bida_clock", 1, NULL },        { "bida_dated_jobs", 1, NULL },
    { "bida_results", 1, NULL },      { "bida_job_sequences", 1, NULL },
    { "bida_job_entries", 1, NULL },  { "bida_uniques", 1, NULL },
    { "bida_workers", 1, NULL },      { "bida_steps", 1, NULL },
    { "bida_step_links", 2, NULL },   { "bida_step_parents", 1, NULL },
    { "bida_schedules", 1, "1 = 1" }, { "bida_group_delays", 1, NULL },
};

const struct db_schema bida_schema = { migrations, COUNT_OF(migrations), tables, COUNT_OF(tables) };
