/* The tables of the first version. migrations.c explains the macros, and has the later changes. */
#include "db/migrations/first_version.h"

static const struct db_step steps[] = {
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

const struct db_migration first_version = { steps, COUNT_OF(steps) };
