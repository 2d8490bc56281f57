openapi: 3.1.0
info:
  title: bida
  version: 0.1.0
  license: {name: MIT, identifier: MIT}
  description: |
    A request that creates something answers 201, and any other success answers 200. Ids are strings. Times go out as RFC 3339 in UTC.

    An unknown field is refused by name. Null and "" count as absent, except in `payload`,
    `max_attempts` and `within`. As PHP sends them, `[]` passes for an empty object, a number for a
    string, and a string for a number.

    `x-role` is the least role that may call a route. In rising order they are viewer, app, admin
    and operator. The roles support and marketing are beside that order, and `GET /v1/routes` says
    which routes the caller may call. A server with no tokens and no accounts needs no credentials.
servers:
  - url: http://127.0.0.1:8740
security:
  - token: []
  - signIn: []

paths:
  /v1/queues/{queue}/jobs:
    parameters:
      - $ref: '#/components/parameters/queue'
      - $ref: '#/components/parameters/idempotencyKey'
    post:
      summary: Post a job, or a list of jobs that commit together or not at all
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/NewJob'
                - {type: array, maxItems: 10000, items: {$ref: '#/components/schemas/NewJob'}}
      responses:
        '201': {$ref: '#/components/responses/PostedJobs'}
        '200': {$ref: '#/components/responses/PostedJobs'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/leases:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      summary: Lease due jobs, waiting for one if need be
      description: A pushed queue answers 409 `queue_is_pushed`.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                max: {type: integer, minimum: 1, maximum: 1000, default: 1}
                lease:
                  $ref: '#/components/schemas/Duration'
                  description: Up to 7 days. The default is the queue's `timeout`, or 60.
                wait: {$ref: '#/components/schemas/Duration', default: 0, description: Up to 60.}
                host: {type: string, description: For the list of workers. By default the caller's address.}
                worker: {type: string, description: Tells apart the workers of one host.}
                idle:
                  type: boolean
                  description: |
                    Says that this `worker` is running no job of the queue. Any that bida has leased to it
                    goes back, with no attempt spent. Send it after a request for a lease got no reply.
                ack:
                  type: object
                  description: Acks the worker's last job in the same commit.
                  required: [id, token]
                  properties: {id: {type: string}, token: {type: string}}
      responses:
        '200':
          description: The jobs, which may be none
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: '#/components/schemas/Lease'}}
                  acked: {type: boolean, description: With an `ack`. It is false if that lease was lost.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/acks:
    post:
      summary: Ack many jobs, each with its own status
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/Ack'
                - {type: array, maxItems: 10000, items: {$ref: '#/components/schemas/Ack'}}
      responses:
        '200':
          description: A result for each, in order
          content:
            application/json:
              schema:
                type: object
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      description: With `status` 404 or 409 it has the members of a Problem.
                      properties:
                        id: {type: [string, 'null']}
                        status: {enum: [200, 404, 409]}
                        state: {const: succeeded}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/ack:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Finish a leased job
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties:
                token: {type: string}
                result: {$ref: '#/components/schemas/Result'}
      responses:
        '200': {$ref: '#/components/responses/Reported'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/fail:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Report a failure; the job is retried if its class and policy allow
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties:
                token: {type: string}
                error: {type: string, description: 'Cut to 2,000 bytes.'}
                trace: {type: string, description: A stack trace. It is cut to 16 KB.}
                class: {$ref: '#/components/schemas/ErrorClass', default: transient}
                retry_after: {$ref: '#/components/schemas/Duration', description: No retry sooner.}
                delay: {$ref: '#/components/schemas/Duration', description: 'The wait before the retry, in place of the backoff.'}
      responses:
        '200': {$ref: '#/components/responses/Reported'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/snooze:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Put a leased job back for later, at no cost in attempts
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [token, delay]
              properties:
                token: {type: string}
                delay: {$ref: '#/components/schemas/Duration'}
      responses:
        '200': {$ref: '#/components/responses/Reported'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/extend:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Make a lease end this long from now
      description: The reply also has `batch_cancelled`, on which the worker may stop early.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties:
                token: {type: string}
                lease: {$ref: '#/components/schemas/Duration', description: As for a new lease.}
      responses:
        '200': {$ref: '#/components/responses/Reported'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs:
    get:
      summary: List jobs, newest first
      x-role: viewer
      parameters:
        - {name: queue, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {$ref: '#/components/schemas/JobState'}}
        - {name: reference, in: query, schema: {type: string}}
        - {name: name, in: query, schema: {type: string}}
        - {name: group, in: query, schema: {type: string}}
        - {name: tag, in: query, schema: {type: string}}
        - {name: key, in: query, schema: {type: string}, description: Not together with `tag`.}
        - {name: class, in: query, schema: {$ref: '#/components/schemas/ErrorClass'}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Job'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Read a job with its attempts
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/retry:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Retry a failed or cancelled job, with a fresh budget of attempts
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: '#/components/schemas/Reason'}
                payload: {description: Replaces the payload, unless it is null.}
                delay: {$ref: '#/components/schemas/RetryDelay'}
                idempotency_checked: {$ref: '#/components/schemas/Confirmation'}
      responses:
        '200': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/cancel:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Cancel a waiting job, or dismiss a dead letter
      description: A running or succeeded job answers 409 `wrong_state`.
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/cancel:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      summary: Cancel the job that has this key
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [key]
              properties:
                key: {type: string}
                reason: {$ref: '#/components/schemas/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/retry:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      summary: Retry a queue's dead letters
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/BulkRetry'}
      responses:
        '200': {$ref: '#/components/responses/Retried'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/clear:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      summary: Cancel all of a queue's waiting jobs, or all its dead letters
      description: It leaves payouts alone, and jobs that arrive or fail while it runs.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [state]
              properties:
                state: {enum: [waiting, failed]}
                before: {$ref: '#/components/schemas/Since', description: Only those that were posted or failed before this.}
                reason: {$ref: '#/components/schemas/Reason'}
      responses:
        '200':
          description: They are cancelled
          content:
            application/json:
              schema: {type: object, properties: {count: {type: integer}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/failures:
    parameters: [$ref: '#/components/parameters/queue']
    get:
      summary: Count a queue's dead letters by name and cause
      x-role: viewer
      responses:
        '200':
          description: All the causes, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties:
                  items:
                    items:
                      type: object
                      properties:
                        name: {type: [string, 'null']}
                        class: {$ref: '#/components/schemas/ErrorClass'}
                        error: {type: [string, 'null'], description: A retry of the queue takes it as `error`.}
                        count: {type: integer}
                        example: {type: string, description: The id of one of the jobs.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues:
    get:
      summary: List queues by name
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Queue'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}:
    parameters: [$ref: '#/components/parameters/queue']
    get:
      summary: Read a queue's counts
      description: A queue exists once it has had a job, has been paused or is in the settings.
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Queue'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a queue that is no longer used, with its pause
      description: |
        A queue that has a waiting, running or failed job, or that the settings name, is 409
        `queue_in_use`. Its finished jobs and their keys stay until they are pruned.
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200':
          description: It is gone
          content:
            application/json:
              schema: {type: object, properties: {name: {type: string}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/pause:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      summary: Stop leasing and pushing; posts are still taken
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Queue'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/resume:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      summary: Undo a pause
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Queue'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/queues/{queue}/stats:
    parameters: [$ref: '#/components/parameters/queue']
    get:
      summary: Sum up the jobs that have ended, for each name
      x-role: viewer
      parameters:
        - {name: since, in: query, schema: {$ref: '#/components/schemas/Since'}, description: By default an hour ago.}
        - {name: name, in: query, schema: {type: string}}
      responses:
        '200':
          description: All the names, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties:
                  items: {items: {$ref: '#/components/schemas/NameStats'}}
                  step: {type: number, description: The seconds that each point covers.}
                  series:
                    type: array
                    description: The same jobs over time, as 60 points.
                    items:
                      type: object
                      properties:
                        at: {$ref: '#/components/schemas/Time'}
                        succeeded: {type: integer}
                        failed: {type: integer}
                        run_ms: {type: integer, description: The mean of those that succeeded.}
                        wait_ms: {type: integer, description: The same.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/workers:
    get:
      summary: List the workers that have asked for a lease in the last five minutes, or are running a job
      x-role: viewer
      responses:
        '200':
          description: All of them, on one page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Worker'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules:
    get:
      summary: List schedules by name
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Schedule'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules/{name}:
    parameters: [$ref: '#/components/parameters/name']
    put:
      summary: Make or replace a schedule
      description: Its next run moves only if its timing changes, and a paused schedule stays paused.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [queue]
              properties:
                cron: {type: string, examples: ['30 2 * * *', '@daily']}
                timezone: {type: string, description: Required with `cron`., examples: [Asia/Shanghai]}
                every: {$ref: '#/components/schemas/Duration', description: In place of `cron`.}
                queue: {type: string}
                payload: {description: Any JSON of up to 64 KB.}
                retry: {$ref: '#/components/schemas/RetryPolicy'}
                overlap: {enum: [skip, allow], default: skip}
                missed: {enum: [once, skip, all], default: once}
      responses:
        '201': {$ref: '#/components/responses/Schedule'}
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      summary: Read a schedule, with its next and last runs
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a schedule; the jobs that it has made stay
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules/{name}/run:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Make one more run now
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '201': {$ref: '#/components/responses/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules/{name}/pause:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Make no more runs
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schedules/{name}/resume:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Go on with the next run from now
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Schedule'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages:
    parameters: [$ref: '#/components/parameters/idempotencyKey']
    post:
      summary: Send a message, or a list of messages that commit together or not at all
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/NewMessage'
                - {type: array, maxItems: 10000, items: {$ref: '#/components/schemas/NewMessage'}}
      responses:
        '201': {$ref: '#/components/responses/PostedMessages'}
        '200': {$ref: '#/components/responses/PostedMessages'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      summary: List messages, newest first
      x-role: viewer
      parameters:
        - {name: channel, in: query, schema: {$ref: '#/components/schemas/Channel'}}
        - {name: to, in: query, schema: {$ref: '#/components/schemas/Recipient'}}
        - {name: state, in: query, schema: {$ref: '#/components/schemas/MessageState'}}
        - {name: reference, in: query, schema: {type: string}}
        - {name: topic, in: query, schema: {type: string}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Message'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages/counts:
    get:
      summary: Count the stored messages by state
      x-role: viewer
      responses:
        '200':
          description: The counts
          content:
            application/json:
              schema:
                type: object
                properties:
                  counts: {type: object, additionalProperties: {type: integer}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages/retry:
    post:
      summary: Retry the failed messages
      description: |
        Messages that are `unknown` or `held` are covered only when `class` is `unknown` or
        `content`. Codes never are, as their texts are erased, nor messages that were replaced.
        Those that were suppressed or capped are covered only when `class` names theirs.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: '#/components/schemas/Reason'}
                class: {$ref: '#/components/schemas/ErrorClass'}
                error: {$ref: '#/components/schemas/RetryCause'}
                channel: {$ref: '#/components/schemas/Channel'}
                since: {$ref: '#/components/schemas/Since'}
                dry_run: {type: boolean, default: false}
      responses:
        '200': {$ref: '#/components/responses/Retried'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Read a message with its attempts
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Message'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages/{id}/retry:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Send a message that has stopped, under the same id
      description: |
        Its template is filled in anew. A code needs a new `text` or `params`, or it is 409
        `text_erased`.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: '#/components/schemas/Reason'}
                text: {type: string}
                html: {type: string}
                payload: {description: For a webhook.}
                delay: {$ref: '#/components/schemas/RetryDelay'}
                subject: {type: string}
                template: {type: string}
                params: {$ref: '#/components/schemas/Params'}
                idempotency_checked: {$ref: '#/components/schemas/Confirmation'}
      responses:
        '200': {$ref: '#/components/responses/Message'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages/{id}/cancel:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Cancel a message that is neither sent nor being sent
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Message'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/files:
    post:
      summary: Upload a file
      description: The same name and content give the same file. One that nothing uses is deleted after a day.
      x-role: app
      parameters: [{name: name, in: query, schema: {type: string, maxLength: 255}}]
      requestBody:
        description: Up to `limits.file`.
        content: {application/octet-stream: {}}
      responses:
        '201': {$ref: '#/components/responses/File'}
        '200': {$ref: '#/components/responses/File'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/files/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Describe a file
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/File'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a file that nothing uses
      x-role: app
      responses:
        '200': {$ref: '#/components/responses/File'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches:
    post:
      summary: Make a batch, with its first jobs and messages
      x-role: app
      parameters: [$ref: '#/components/parameters/idempotencyKey']
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: Unless it is `open`, it needs `jobs` or `messages`, which may be empty.
              properties:
                name: {type: string, description: Up to 255 bytes.}
                payload: {description: 'Any JSON of up to 1 MB, which is kept with the batch.'}
                allow_failures: {type: boolean, description: 'By default true for messages, and false for jobs.'}
                open: {type: boolean, default: false, description: More items follow, then a seal.}
                key: {$ref: '#/components/schemas/Key'}
                queue: {type: string}
                jobs: {$ref: '#/components/schemas/BatchJobs'}
                messages: {$ref: '#/components/schemas/BatchMessages'}
                then: {$ref: '#/components/schemas/Callback'}
                catch: {$ref: '#/components/schemas/Callback'}
                finally: {$ref: '#/components/schemas/Callback'}
      responses:
        '201': {$ref: '#/components/responses/AddedToBatch'}
        '200': {$ref: '#/components/responses/AddedToBatch'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      summary: List batches, newest first
      x-role: viewer
      parameters:
        - {name: state, in: query, schema: {$ref: '#/components/schemas/BatchState'}}
        - {name: name, in: query, schema: {type: string}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Batch'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Read a batch
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Batch'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}/items:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Add jobs or messages to a batch, together or not at all
      description: A sealed or cancelled batch answers 409 `wrong_state`, unless `open` is given. A cancelled one then takes only jobs that are not steps, and skips them.
      x-role: app
      parameters: [$ref: '#/components/parameters/idempotencyKey']
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                key: {$ref: '#/components/schemas/Key', description: Of this part; a repeat adds nothing.}
                queue: {type: string, description: The default is the batch's.}
                open: {type: boolean, description: Whether the batch is open afterwards. One that has ended starts a new round.}
                jobs: {$ref: '#/components/schemas/BatchJobs'}
                messages: {$ref: '#/components/schemas/BatchMessages'}
      responses:
        '201': {$ref: '#/components/responses/AddedToBatch'}
        '200': {$ref: '#/components/responses/AddedToBatch'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      summary: List a batch's jobs or messages, newest first
      x-role: viewer
      parameters:
        - {name: state, in: query, schema: {enum: [pending, succeeded, failed, skipped]}}
        - {name: class, in: query, schema: {$ref: '#/components/schemas/ErrorClass'}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties:
                  items:
                    items:
                      anyOf:
                        - $ref: '#/components/schemas/Job'
                        - $ref: '#/components/schemas/Message'
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}/failures:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Group a batch's failed items by class and cause, the commonest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: All the groups, on one page whatever the `limit`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Cause'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}/steps:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: List a batch's steps, with what each waits for
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: All the steps, on one page whatever the `limit`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Step'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}/seal:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Say that no more items follow
      x-role: app
      responses:
        '200': {$ref: '#/components/responses/Batch'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}/cancel:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Skip the items that have not started
      description: A batch that has succeeded or failed answers 409 `wrong_state`.
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Batch'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/batches/{id}/retry:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Open a new round with the failed and skipped items
      description: |
        It is 409 `wrong_state` until an earlier cancellation or retry has taken its full effect,
        and 409 `nothing_to_retry` if no item matches.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              description: A dry run needs neither `reason` nor `idempotency_checked`.
              properties:
                reason: {$ref: '#/components/schemas/Reason'}
                idempotency_checked: {const: true}
                error: {$ref: '#/components/schemas/RetryCause'}
                delay: {$ref: '#/components/schemas/RetryDelay'}
                class: {$ref: '#/components/schemas/ErrorClass'}
                dry_run: {type: boolean, default: false}
      responses:
        '200':
          description: The batch, and how many items were, or would be, taken
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
                properties:
                  count: {type: integer}
                  may_have_arrived: {type: integer, description: Messages that are left for an `unknown` attempt.}
                  dry_run: {type: boolean}
        default: {$ref: '#/components/responses/Problem'}

  /v1/templates:
    get:
      summary: List templates by name
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Template'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/templates/{name}:
    parameters: [$ref: '#/components/parameters/name']
    get:
      summary: Read a template
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Template'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Create or replace a template
      description: It needs at least one of `text`, `html` and `providers`.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                text: {type: string}
                subject: {type: string}
                html: {type: string}
                providers: {$ref: '#/components/schemas/VendorTemplates'}
                kind:
                  enum: [code, notice, promotion]
                  description: With `promotion`, marketing may edit it, and no code or notice can use it.
                channel:
                  $ref: '#/components/schemas/Channel'
                  description: Refuses a text that is too long for it. With `providers`, it is `sms` by default.
      responses:
        '201': {$ref: '#/components/responses/Template'}
        '200': {$ref: '#/components/responses/Template'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a template
      x-role: admin
      responses:
        '200': {$ref: '#/components/responses/Template'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/verifications:
    post:
      summary: Send a login code
      description: While the recipient's code for this purpose is valid, the same code is sent again.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [to]
              properties:
                to: {type: string}
                ip: {type: string, description: The customer's. It is required unless `per_ip` is empty.}
                purpose: {type: string, default: login, maxLength: 64}
                channel: {enum: [sms, email], default: sms}
                template: {type: string, description: It gets `code` and `minutes`.}
                params: {type: object}
                key: {type: string}
      responses:
        '201': {$ref: '#/components/responses/Verification'}
        '200': {$ref: '#/components/responses/Verification'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/verifications/check:
    post:
      summary: Check a login code
      description: Only an approval is 2xx. Otherwise the answer is 422 `wrong_code` or 410 `expired`.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [to, code]
              properties:
                to: {type: string}
                code: {type: [string, integer]}
                purpose: {type: string, default: login}
                key: {type: string, description: 'With the same key and code, an approval is repeated for 60 seconds.'}
      responses:
        '200':
          description: The code is right, and is now used
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
                  state: {const: approved}
        default: {$ref: '#/components/responses/Problem'}

  /v1/verifications/stats:
    get:
      summary: Tell how many codes were approved, and how long delivery took
      x-role: viewer
      parameters:
        - {name: by, in: query, schema: {enum: [provider, country], default: provider}}
        - {name: since, in: query, schema: {type: string, default: 7d}, description: 'A time or a duration, which is rounded to the hour.'}
      responses:
        '200':
          description: An item for each provider or country
          content:
            application/json:
              schema:
                type: object
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        provider: {type: [string, 'null']}
                        country: {type: [string, 'null'], description: 'A calling code, or null for e-mail.'}
                        sent: {type: integer, description: A code that is sent again counts again.}
                        approved: {type: integer}
                        delivered: {type: integer}
                        mean_delivery_ms: {type: [integer, 'null'], description: From the request to the receipt.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/usage:
    get:
      summary: Tell what SMS have cost
      x-role: viewer
      parameters:
        - {name: from, in: query, schema: {type: string, format: date}, description: By default the first of the month.}
        - {name: to, in: query, schema: {type: string, format: date}, description: It is included. By default today.}
        - {name: by, in: query, schema: {enum: [day, provider, template, kind, batch], default: day}}
      responses:
        '200':
          description: Days come in order, and anything else with the dearest first
          content:
            application/json:
              schema:
                type: object
                properties:
                  from: {type: string, format: date}
                  to: {type: string, format: date}
                  timezone: {type: string}
                  items:
                    type: array
                    maxItems: 10000
                    description: Each also has the field that `by` names, which is null for no template or no batch.
                    items: {$ref: '#/components/schemas/Usage'}
                  total: {$ref: '#/components/schemas/Usage'}
                  budgets:
                    type: array
                    description: They are as they stand now, whatever the dates.
                    items:
                      type: object
                      properties:
                        kind: {enum: [code, notice, promotion, null]}
                        per: {enum: [day, month]}
                        max: {type: integer}
                        spent: {type: number}
                        renews_at: {type: string, format: date-time}
        default: {$ref: '#/components/responses/Problem'}

  /v1/usage.csv:
    get:
      summary: Export what SMS have cost
      x-role: viewer
      parameters:
        - {name: from, in: query, schema: {type: string, format: date}, description: By default the first of the month.}
        - {name: to, in: query, schema: {type: string, format: date}, description: It is included. By default today.}
        - {name: by, in: query, schema: {enum: [day, provider, template, kind, batch], default: day}}
      responses:
        '200':
          description: The column that `by` names, and count, segments and cost
          content: {text/csv: {}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/messages/segments:
    post:
      summary: Count the segments of a text; it sends nothing
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                text: {type: string}
      responses:
        '200':
          description: The counts, with the signature of the first provider
          content:
            application/json:
              schema:
                type: object
                properties:
                  signature: {type: [string, 'null']}
                  mainland: {$ref: '#/components/schemas/Segments'}
                  abroad: {$ref: '#/components/schemas/Segments'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/replies:
    get:
      summary: List what customers have written back, newest first
      x-role: viewer
      parameters:
        - {name: from, in: query, schema: {type: string}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Reply'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/suppressions:
    get:
      summary: List the suppressed recipients, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Suppression'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/suppressions.csv:
    get:
      summary: Export the suppressions as CSV
      x-role: app
      responses:
        '200':
          description: A row for each cause, with the columns to, scope, cause, reason, by and created_at
          content: {text/csv: {}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      summary: Suppress the recipients in a file
      description: |
        The columns `scope` and `reason` are optional, and the query gives their defaults. A repeat changes nothing.
      x-role: app
      parameters:
        - {name: scope, in: query, schema: {enum: [promotion, all], default: promotion}}
        - {name: reason, in: query, schema: {type: string}}
        - {name: column, in: query, schema: {type: string}}
        - $ref: '#/components/parameters/sheet'
        - $ref: '#/components/parameters/encoding'
      requestBody:
        description: A CSV file or an .xlsx workbook.
        content: {application/octet-stream: {}}
      responses:
        '200':
          description: What became of its rows
          content:
            application/json:
              schema:
                type: object
                properties:
                  added: {type: integer}
                  unchanged: {type: integer}
                  refused: {type: integer}
                  hidden: {type: integer}
                  faults: {type: array, description: The `line` and `reason` of the first 100 refused rows.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/suppressions.xlsx:
    get:
      summary: Export the suppressions as a workbook
      x-role: app
      responses:
        '200':
          description: A row for each cause, with the columns to, scope, cause, reason, by and created_at
          content: {application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/suppressions/{to}:
    parameters: [$ref: '#/components/parameters/to']
    get:
      summary: Read a recipient's suppression
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Suppression'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Stop messages, or only promotions, to a recipient
      description: It is added to the causes that the recipient has, and narrows none of them.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                scope: {enum: [all, promotion], default: all}
                reason: {$ref: '#/components/schemas/Reason'}
      responses:
        '201': {$ref: '#/components/responses/Suppression'}
        '200': {$ref: '#/components/responses/Suppression'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Lift one cause of a suppression
      description: The reply is the cause that was lifted, and its `causes` are those that stand.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                cause: {$ref: '#/components/schemas/SuppressionKind', description: The default is the first.}
                reason: {$ref: '#/components/schemas/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Suppression'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/recipients/{to}:
    parameters: [$ref: '#/components/parameters/to']
    delete:
      summary: Erase everything that is stored about a recipient
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: '#/components/schemas/Reason'}
                keep_suppression: {type: boolean, default: false}
      responses:
        '200':
          description: What was erased
          content:
            application/json:
              schema:
                type: object
                properties:
                  messages: {type: integer}
                  mentions: {type: integer, description: Other messages that had the recipient as a copy or a fallback.}
                  campaign_rows: {type: integer}
                  replies: {type: integer}
                  verifications: {type: integer}
                  events: {type: integer}
                  parcels: {type: integer, description: Those that no longer notify the recipient.}
                  suppressed: {type: boolean, description: Whether a suppression was kept.}
                  keys: {type: integer, description: Those that had outlasted their records.}
                  records: {type: integer}
                  rejects: {type: integer}
                  blocks: {type: integer}
                  packets: {type: integer, description: 'Always 0, as a packet keeps its sender.'}
                  claims: {type: integer, description: 'Always 0, as claims are kept.'}
                  kept:
                    type: array
                    items:
                      type: object
                      properties:
                        what: {enum: [keys, records, rejects, packets, claims, campaign_rows]}
                        count: {type: integer}
                        why: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/recipients/{to}/secret:
    parameters: [$ref: '#/components/parameters/to']
    get:
      summary: Read the secret that signs the webhooks to one URL
      description: The call is logged as the action `reveal`.
      x-role: admin
      responses:
        '200':
          description: The secret
          content:
            application/json:
              schema:
                type: object
                properties:
                  to: {type: string}
                  secret: {type: string, description: '`whsec_` and Base64.'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/inbox/{user}:
    parameters: [$ref: '#/components/parameters/user']
    get:
      summary: List a user's in-site messages, newest first
      x-role: viewer
      parameters:
        - {name: unread, in: query, schema: {type: boolean}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties:
                  items: {items: {$ref: '#/components/schemas/InboxItem'}}
                  unread: {type: integer, description: On all pages together.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/inbox/{user}/read:
    parameters: [$ref: '#/components/parameters/user']
    post:
      summary: Mark some or all of a user's messages as read
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                ids: {type: array, items: {type: string}, description: 'Without it, all.'}
      responses:
        '200':
          description: How many are still unread
          content:
            application/json:
              schema:
                type: object
                properties:
                  unread: {type: integer}
        default: {$ref: '#/components/responses/Problem'}

  /v1/providers:
    get:
      summary: List the providers that serve the caller's tenant
      x-role: viewer
      responses:
        '200':
          description: All of them, in the order of the settings
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Provider'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/providers/{name}/pause:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Stop sending through a provider until it is resumed
      description: A shared provider needs an operator.
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Provider'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/providers/{name}/resume:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Send through a provider again
      description: A shared provider needs an operator.
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Provider'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/parcels:
    get:
      summary: List parcels, newest first
      x-role: viewer
      parameters:
        - {name: status, in: query, schema: {$ref: '#/components/schemas/ParcelStatus'}}
        - {name: carrier, in: query, schema: {type: string}}
        - name: number
          in: query
          schema: {type: string}
          description: At any carrier. It goes with no other filter.
        - name: to
          in: query
          schema: {$ref: '#/components/schemas/Recipient'}
          description: Whom they notify. It goes with no other filter.
        - {name: reference, in: query, schema: {type: string}}
        - name: silent
          in: query
          schema: {type: boolean}
          description: Only those that are past `tracking.silent_after`.
        - name: silent_for
          in: query
          schema: {$ref: '#/components/schemas/Duration'}
          description: Without `status`, it leaves out the delivered and the returned.
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/ParcelHead'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/parcels/{carrier}/{number}:
    parameters:
      - $ref: '#/components/parameters/carrier'
      - $ref: '#/components/parameters/number'
    get:
      summary: Read a parcel, with its events
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Parcel'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Register a parcel, or replace what was said of it
      description: It keeps its events, and sends no notice.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reference: {type: string, maxLength: 255}
                notify: {type: array, maxItems: 20, items: {$ref: '#/components/schemas/Subscriber'}}
                via: {type: string, description: The entry of `tracking.pushes` at which to subscribe it.}
                phone: {type: string, description: Its last four digits go with the subscription.}
      responses:
        '201': {$ref: '#/components/responses/Parcel'}
        '200': {$ref: '#/components/responses/Parcel'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a parcel and its events
      x-role: admin
      responses:
        '200':
          description: The parcel as it was
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ParcelHead'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/parcels/{carrier}/{number}/events:
    parameters:
      - $ref: '#/components/parameters/carrier'
      - $ref: '#/components/parameters/number'
    post:
      summary: Add an event, or a list of events that commit together and change the parcel once
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/NewParcelEvent'
                - {type: array, items: {$ref: '#/components/schemas/NewParcelEvent'}}
      responses:
        '201': {$ref: '#/components/responses/ParcelChanges'}
        '200': {$ref: '#/components/responses/ParcelChanges'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/parcel-statuses:
    get:
      summary: List the standard statuses
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/StandardStatus'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/carriers:
    get:
      summary: List carriers by id
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Carrier'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/carriers/{carrier}:
    parameters: [$ref: '#/components/parameters/carrier']
    get:
      summary: Read a carrier, with its counts
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Carrier'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Add or replace a carrier
      description: What is left out is as it ships with bida, if the carrier does.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string, maxLength: 100}
                tracking_url: {type: [string, 'null'], description: 'With `{number}`. Null is none.'}
                timezone: {type: string, default: Asia/Shanghai}
                known_as: {$ref: '#/components/schemas/KnownAs'}
      responses:
        '201': {$ref: '#/components/responses/Carrier'}
        '200': {$ref: '#/components/responses/Carrier'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a carrier that has no parcels, with its map
      x-role: admin
      responses:
        '200': {$ref: '#/components/responses/Carrier'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/carriers/{carrier}/codes:
    parameters: [$ref: '#/components/parameters/carrier']
    get:
      summary: List a carrier's map by code
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Code'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/carriers/{carrier}/codes.csv:
    parameters: [$ref: '#/components/parameters/carrier']
    get:
      summary: Export a carrier's map
      x-role: viewer
      responses:
        '200':
          description: The columns code, status, name, visible and rank
          content: {text/csv: {}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      summary: Add or change the codes in a file, all or none
      x-role: admin
      parameters:
        - $ref: '#/components/parameters/sheet'
        - $ref: '#/components/parameters/encoding'
      requestBody:
        description: A CSV file or an .xlsx workbook.
        content: {application/octet-stream: {}}
      responses:
        '200':
          description: How many codes there were of each sort
          content:
            application/json:
              schema:
                type: object
                properties:
                  added: {type: integer}
                  changed: {type: integer}
                  unchanged: {type: integer}
                  hidden: {type: integer, description: Hidden rows are left out.}
                  ignored_columns: {type: array, items: {type: string}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/carriers/{carrier}/codes/{code}:
    parameters:
      - $ref: '#/components/parameters/carrier'
      - {name: code, in: path, required: true, schema: {type: string, maxLength: 100}}
    get:
      summary: Read what a code means
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Code'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Map a code
      description: The parcels that have it are evaluated again in the background.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Mapping'}
      responses:
        '201': {$ref: '#/components/responses/Code'}
        '200': {$ref: '#/components/responses/Code'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete the tenant's own entry, so that the shipped one applies, or none
      x-role: admin
      responses:
        '200': {$ref: '#/components/responses/Code'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/carriers/{carrier}/codes/{code}/check:
    parameters:
      - $ref: '#/components/parameters/carrier'
      - {name: code, in: path, required: true, schema: {type: string, maxLength: 100}}
    post:
      summary: Count what mapping a code would do, and change nothing
      x-role: admin
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Mapping'}
      responses:
        '200':
          description: The parcels whose status would change, and the notices that they would send
          content:
            application/json:
              schema:
                type: object
                properties:
                  parcels: {type: integer}
                  notices: {type: integer}
        default: {$ref: '#/components/responses/Problem'}

  /v1/unmapped-codes:
    get:
      summary: List the codes that have come and are not mapped
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/UnmappedCode'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors:
    get:
      summary: List the collectors, all on one page
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Collector'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}:
    parameters: [$ref: '#/components/parameters/name']
    get:
      summary: Read a collector's counts
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Collector'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}/records:
    parameters:
      - $ref: '#/components/parameters/name'
      - $ref: '#/components/parameters/idempotencyKey'
    post:
      summary: Post a record, or a list of records that commit together or not at all
      description: A collector that has its full backlog answers 429 `backlog_full`.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/NewRecord'
                - {type: array, maxItems: 10000, items: {$ref: '#/components/schemas/NewRecord'}}
      responses:
        '201': {$ref: '#/components/responses/PostedRecords'}
        '200': {$ref: '#/components/responses/PostedRecords'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}/flush:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Have the buffered records written now, without waiting for that
      x-role: app
      responses:
        '200': {$ref: '#/components/responses/Collector'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}/force:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Have the flush that is failing reject each record for which the sink gives any error
      x-role: admin
      responses:
        '200': {$ref: '#/components/responses/Collector'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}/rejects:
    parameters: [$ref: '#/components/parameters/name']
    get:
      summary: List a collector's rejects, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Reject'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}/rejects/retry:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Buffer them again, and flush
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Rejects'}
      responses:
        '200': {$ref: '#/components/responses/Rejects'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/collectors/{name}/rejects/dismiss:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Delete them
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Rejects'}
      responses:
        '200': {$ref: '#/components/responses/Rejects'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/sources:
    get:
      summary: List the sources as this node sees them, all on one page
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Source'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/sources/{name}/rejects:
    parameters: [$ref: '#/components/parameters/name']
    get:
      summary: List a source's rejects, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Reject'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/sources/{name}/rejects/retry:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Read them again, by the present settings
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Rejects'}
      responses:
        '200': {$ref: '#/components/responses/Rejects'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/sources/{name}/rejects/dismiss:
    parameters: [$ref: '#/components/parameters/name']
    post:
      summary: Delete them
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Rejects'}
      responses:
        '200': {$ref: '#/components/responses/Rejects'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/hooks/{name}/{secret}:
    parameters:
      - $ref: '#/components/parameters/name'
      - {name: secret, in: path, required: true, schema: {type: string}}
    post:
      summary: Take a provider's receipts and replies, or a carrier's events
      description: The body and the reply are as the vendor has them. A wrong name or secret is 404.
      security: []
      responses:
        '200': {description: They are stored}
        default: {$ref: '#/components/responses/Problem'}
    get:
      summary: Take a receipt from a vendor that puts it in the query, or answer WeChat's check of the URL
      description: The hook of any other vendor answers 404.
      security: []
      responses:
        '200': {description: It is stored}
        default: {$ref: '#/components/responses/Problem'}

  /t/{token}:
    parameters: [$ref: '#/components/parameters/link']
    get:
      summary: A parcel's tracking page
      security: []
      parameters: [$ref: '#/components/parameters/lang']
      responses:
        default: {$ref: '#/components/responses/CustomerPage'}

  /u/{token}:
    parameters: [$ref: '#/components/parameters/link']
    get:
      summary: Show the button that unsubscribes
      security: []
      parameters: [$ref: '#/components/parameters/lang']
      responses:
        default: {$ref: '#/components/responses/CustomerPage'}
    post:
      summary: Unsubscribe from promotions, as in RFC 8058
      description: The body is ignored.
      security: []
      responses:
        default: {$ref: '#/components/responses/CustomerPage'}

  /v1/packets:
    get:
      summary: List red packets, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Packet'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/packets/{id}:
    parameters: [$ref: '#/components/parameters/packet']
    get:
      summary: Read a packet, with its luckiest claim and its first 100
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Packet'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Create a packet, and all its shares
      description: The same terms again answer 200, and other terms 409 `conflict`.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [sender, amount, count]
              properties:
                sender: {type: string, maxLength: 200, description: Who gets the refund.}
                amount: {type: integer, minimum: 1, maximum: 1000000000000000, description: In fen.}
                count: {type: integer, minimum: 1, maximum: 1000000}
                split: {$ref: '#/components/schemas/Split'}
                opens_at: {$ref: '#/components/schemas/Time'}
                expires_in: {$ref: '#/components/schemas/Duration', default: 24h}
                payout_queue: {type: string}
      responses:
        '201': {$ref: '#/components/responses/Packet'}
        '200': {$ref: '#/components/responses/Packet'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/packets/{id}/close:
    parameters: [$ref: '#/components/parameters/packet']
    post:
      summary: Expire a packet now, unless it has ended
      description: Only an admin may close a frozen packet. Others get 409 `frozen`.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                reason: {$ref: '#/components/schemas/Reason'}
                refund:
                  type: boolean
                  default: true
                  description: Only a frozen packet takes false. Its refund job is then made cancelled.
      responses:
        '200': {$ref: '#/components/responses/Packet'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/packets/{id}/resume:
    parameters: [$ref: '#/components/parameters/packet']
    post:
      summary: Open a packet again that a restore has frozen
      description: If its time is up, it then expires and is refunded.
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Packet'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/packets/{id}/claims:
    parameters: [$ref: '#/components/parameters/packet']
    get:
      summary: List a packet's claims, from the first
      x-role: viewer
      parameters:
        - {name: user, in: query, schema: {type: string}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Claim'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      summary: Claim a share
      description: |
        Refusals are 403 `blocked`, 409 `sold_out`, `not_open` or `frozen`, 410 `expired`, 429 `rate_limited`
        and 503.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [user]
              properties:
                user: {type: string, maxLength: 200}
                ip: {type: string, description: The customer's IPv4 or IPv6 address.}
                device: {type: string, maxLength: 200}
      responses:
        '201': {$ref: '#/components/responses/Share'}
        '200': {$ref: '#/components/responses/Share'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/blocks:
    get:
      summary: List who may not claim, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Block'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/blocks/{kind}/{value}:
    parameters:
      - {name: kind, in: path, required: true, schema: {enum: [user, ip, device]}}
      - {name: value, in: path, required: true, schema: {type: string, maxLength: 200}}
    get:
      summary: Read a block
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Block'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Keep a user, an address or a device from claiming
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '201': {$ref: '#/components/responses/Block'}
        '200': {$ref: '#/components/responses/Block'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Lift a block
      x-role: admin
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Block'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/audits:
    get:
      summary: List audits, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Audit'}}}
        default: {$ref: '#/components/responses/Problem'}
    post:
      summary: Run the reconciliation, and wait for its result
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                wait: {$ref: '#/components/schemas/Duration', default: 60, description: At most 60 s.}
      responses:
        '200': {$ref: '#/components/responses/Audit'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/audits/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Read an audit, waiting up to 60 s for its end if asked
      x-role: viewer
      parameters:
        - {name: wait, in: query, schema: {$ref: '#/components/schemas/Duration'}}
      responses:
        '200': {$ref: '#/components/responses/Audit'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/alerts:
    get:
      summary: List alerts, newest first
      x-role: viewer
      parameters:
        - {name: type, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {enum: [open, resolved]}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Alert'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/alerts/test:
    post:
      summary: Send a test alert to each of the tenant's destinations
      description: It is 409 `conflict` if the tenant has no entry under `alerts` in the settings.
      x-role: admin
      responses:
        '200':
          description: The alert is on its way
          content:
            application/json:
              schema: {type: object, properties: {destinations: {type: integer}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/actions:
    get:
      summary: List the manual actions, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Action'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/activity:
    get:
      summary: How much work the tenant has had lately, for charts
      description: It covers jobs and messages, from a sample at each `alert_thresholds.check_every`.
      x-role: viewer
      parameters:
        - name: period
          in: query
          description: Up to now; from 2 minutes to 24 hours.
          schema: {$ref: '#/components/schemas/Duration', default: 1h}
      responses:
        '200':
          description: Up to 60 steps, oldest first
          content:
            application/json:
              schema:
                type: object
                properties:
                  jobs:
                    description: Stored jobs by state, over all queues.
                    additionalProperties: {type: integer}
                  step: {type: integer, description: In seconds.}
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        at: {$ref: '#/components/schemas/Time', description: When the step ends.}
                        finished: {type: integer, description: 'Succeeded, or deleted by their worker.'}
                        failed: {type: integer, description: Attempts.}
                        oldest_due_age: {type: number, description: 'The highest seen, in seconds.'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/backup:
    get:
      summary: Get a consistent copy of a SQLite store
      description: It is 409 on a database server, or while another copy is being made.
      x-role: operator
      responses:
        '200':
          description: The store of all tenants, as one file
          content:
            application/vnd.sqlite3: {}
        default: {$ref: '#/components/responses/Problem'}

  /:
    get:
      summary: The web console
      security: []
      responses:
        '200': {description: Its page}

  /console/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      summary: A file of the console. Their names may change in any release
      security: []
      responses:
        '200': {description: The file}

  /console/pages/{file}:
    parameters: [{name: file, in: path, required: true, schema: {type: string}}]
    get:
      summary: The same
      security: []
      responses:
        '200': {description: The file}

  /openapi.yaml:
    get:
      summary: This description of the API
      security: []
      responses:
        '200': {description: The file}

  /v1/campaigns:
    post:
      summary: Check a list; this sends nothing
      description: |
        The check goes on in the server. Give `wait`, or read the campaign until it is no longer `checking`.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [file, template]
              properties:
                file: {type: string, description: The id of an uploaded CSV file or .xlsx workbook.}
                template: {type: string}
                name: {type: string, description: Campaigns of one name reach each person once. The default is the template's name.}
                channel: {$ref: '#/components/schemas/Channel', default: sms}
                kind: {enum: [code, notice, promotion], default: promotion}
                subject: {type: string}
                params: {$ref: '#/components/schemas/Params', description: Values that are the same for everyone.}
                column: {type: string, description: The header of the recipients' column.}
                columns: {type: object, description: 'The header for each field, where it is not the name of the field.'}
                sheet: {type: string}
                encoding: {type: string, description: 'Of a CSV file, such as gbk.', default: UTF-8}
                rerun: {type: boolean, default: false, description: Refuses the list if its messages are waiting already with other options.}
                topic: {type: string}
                reference: {$ref: '#/components/schemas/Reference'}
                ttl: {$ref: '#/components/schemas/Duration'}
                delay: {$ref: '#/components/schemas/Duration'}
                on_unknown: {enum: [retry, hold]}
                wait: {$ref: '#/components/schemas/Duration', description: Up to 60.}
      responses:
        '201': {$ref: '#/components/responses/Campaign'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      summary: List campaigns, newest first
      x-role: viewer
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Campaign'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Read a campaign
      x-role: viewer
      responses:
        '200': {$ref: '#/components/responses/Campaign'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete a campaign that is not under way, with its list
      x-role: app
      responses:
        '200':
          description: An empty object
          content: {application/json: {}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/test:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Send the first recipient's message to someone else
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [to]
              properties:
                to: {$ref: '#/components/schemas/Recipient'}
      responses:
        '201': {$ref: '#/components/responses/Message'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/start:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Start a campaign, or move the time of a scheduled one
      description: |
        A repeat changes nothing.
      x-role: app
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                run_at: {type: string, format: date-time, description: Within a year. The default is now.}
                rate: {type: number, minimum: 0, maximum: 10000, description: The most messages a second. 0 removes an earlier limit.}
      responses:
        '200': {$ref: '#/components/responses/Campaign'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/pause:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Pause a campaign, with the messages that it has queued
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Campaign'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/resume:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Resume a campaign
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Campaign'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/cancel:
    parameters: [$ref: '#/components/parameters/id']
    post:
      summary: Cancel what a campaign has not sent yet
      x-role: app
      requestBody: {$ref: '#/components/requestBodies/Reason'}
      responses:
        '200': {$ref: '#/components/responses/Campaign'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/left-out:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: List the rows that the check has left out
      x-role: app
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/LeftOutRow'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/report.csv:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Download each row with what became of it
      x-role: app
      parameters:
        - $ref: '#/components/parameters/lang'
      responses:
        '200':
          description: The columns line, recipient, outcome, reason and message, and the template's fields
          content: {text/csv: {}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/campaigns/{id}/report.xlsx:
    parameters: [$ref: '#/components/parameters/id']
    get:
      summary: Download each row with what became of it
      x-role: app
      parameters:
        - $ref: '#/components/parameters/lang'
      responses:
        '200':
          description: The columns line, recipient, outcome, reason and message, and the template's fields
          content: {application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/accounts:
    get:
      summary: List the tenant's accounts
      x-role: admin
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Page'
                properties: {items: {items: {$ref: '#/components/schemas/Account'}}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/accounts/{name}:
    parameters: [$ref: '#/components/parameters/name']
    get:
      summary: Read an account
      x-role: admin
      responses:
        '200': {$ref: '#/components/responses/Account'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      summary: Create or change an account
      description: |
        A new one needs `password` and `role`, and a field that is left out stays as it is.
        `If-None-Match: *` refuses an account that exists. Every change but enabling ends its sign-ins.
      x-role: admin
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                password: {type: string, minLength: 8}
                role: {$ref: '#/components/schemas/Role'}
                disabled: {type: boolean}
      responses:
        '201': {$ref: '#/components/responses/Account'}
        '200': {$ref: '#/components/responses/Account'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      summary: Delete an account
      x-role: admin
      responses:
        '200': {$ref: '#/components/responses/Account'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/sign-in:
    post:
      summary: Sign in, and get a cookie
      security: []
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name, password]
              properties:
                name: {type: string}
                password: {type: string}
      responses:
        '200': {$ref: '#/components/responses/Account'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/sign-out:
    post:
      summary: End this sign-in
      x-role: viewer
      responses:
        '200':
          description: An empty object
          content: {application/json: {}}
        default: {$ref: '#/components/responses/Problem'}

  /v1/change-password:
    post:
      summary: Change the caller's own password, and end their other sign-ins
      x-role: viewer
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [current_password, password]
              properties:
                current_password: {type: string}
                password: {type: string, minLength: 8}
      responses:
        '200': {$ref: '#/components/responses/Account'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/status:
    get:
      summary: Describe the server and the caller
      x-role: viewer
      responses:
        '200':
          description: The status
          content:
            application/json:
              schema:
                type: object
                properties:
                  version: {type: string}
                  started_at: {$ref: '#/components/schemas/Time'}
                  fault: {type: [string, 'null'], description: Why the store cannot be written.}
                  paused: {type: boolean, description: Whether it was started with `--paused`.}
                  default_country: {type: string, description: 'For phone numbers, such as +86.'}
                  restored: {type: string, description: 'For a week after a restore, what it lost.'}
                  store: {type: string, description: For an operator only.}
                  caller:
                    type: object
                    properties:
                      name: {type: string}
                      tenant: {type: string}
                      role: {$ref: '#/components/schemas/Role'}
                      account: {const: true, description: Only for a person who has signed in.}
        default: {$ref: '#/components/responses/Problem'}

  /v1/nodes:
    get:
      summary: List the nodes that have used the store in the last day
      x-role: operator
      responses:
        '200': {$ref: '#/components/responses/Nodes'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/nodes/finish-upgrade:
    post:
      summary: Keep older nodes out for good, and allow what they would not understand
      description: It is 409 `wrong_state` while an older node is running.
      x-role: operator
      responses:
        '200': {$ref: '#/components/responses/Nodes'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/routes:
    get:
      summary: List this server's routes
      x-role: viewer
      responses:
        '200':
          description: Items of `method`, `path`, `role`, and whether the caller is `allowed`
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Page'}
        default: {$ref: '#/components/responses/Problem'}

  /healthz:
    get:
      summary: Say whether the store can be written
      security: []
      responses:
        '200':
          description: It can
          content:
            application/json:
              schema: {type: object, properties: {status: {const: ok}}}
        '503': {$ref: '#/components/responses/Problem'}

  /metrics:
    get:
      summary: Metrics for Prometheus
      x-role: operator
      responses:
        '200':
          description: The text format
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    signIn: {type: apiKey, in: cookie, name: bida_sign_in}

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    carrier: {name: carrier, in: path, required: true, schema: {type: string, maxLength: 64}}
    number: {name: number, in: path, required: true, schema: {type: string, maxLength: 64}}
    packet: {name: id, in: path, required: true, schema: {type: string, pattern: '^[\w.:-]{1,128}$'}}
    user: {name: user, in: path, required: true, schema: {type: string}}
    to: {name: to, in: path, required: true, schema: {$ref: '#/components/schemas/Recipient'}}
    queue:
      name: queue
      in: path
      required: true
      schema: {type: string, pattern: '^[A-Za-z0-9_.:+/;$()-]{1,200}$'}
    link: {name: token, in: path, required: true, schema: {type: string}}
    lang: {name: lang, in: query, schema: {enum: [zh, en]}, description: By default `Accept-Language` decides.}
    sheet: {name: sheet, in: query, schema: {type: string}, description: It is needed if several sheets fit.}
    encoding: {name: encoding, in: query, schema: {type: string, default: UTF-8}, description: Of a CSV file.}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    cursor: {name: cursor, in: query, schema: {type: string}, description: The last page's `next`.}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      schema: {type: string, maxLength: 255}
      description: The same as `key`. In a list, items without their own get `KEY`, `KEY/1` and on.

  requestBodies:
    Reason:
      content:
        application/json:
          schema:
            type: object
            properties:
              reason: {$ref: '#/components/schemas/Reason'}
    Rejects:
      content:
        application/json:
          schema:
            type: object
            properties:
              ids: {type: array, maxItems: 1000, items: {type: string}, description: By default, all.}
              reason: {$ref: '#/components/schemas/Reason'}
    BulkRetry:
      content:
        application/json:
          schema:
            type: object
            properties:
              reason: {$ref: '#/components/schemas/Reason'}
              class: {$ref: '#/components/schemas/ErrorClass'}
              error: {$ref: '#/components/schemas/RetryCause'}
              name: {type: string}
              since: {$ref: '#/components/schemas/Since'}
              dry_run: {type: boolean, default: false}

  responses:
    Nodes:
      description: All the nodes, the oldest first
      content:
        application/json:
          schema:
            type: object
            properties:
              items:
                type: array
                items:
                  type: object
                  properties:
                    id: {type: string, description: A node gets a new one each time that it starts.}
                    host: {type: string}
                    state:
                      enum: [running, silent, stopped]
                      description: A silent node is connected, but has not written for 30 seconds.
                    version: {type: string}
                    store_version: {type: integer, description: The newest that it knows.}
                    started_at: {$ref: '#/components/schemas/Time'}
                    seen_at: {$ref: '#/components/schemas/Time'}
              next: {type: 'null'}
              store_version: {type: integer}
              upgrading: {type: boolean, description: Whether older nodes may still run.}
    Problem:
      description: An error. A 429 or a 503 has `Retry-After`.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}
    CustomerPage:
      description: A page for a customer. An unknown link gets 404, and one that is opened too often 429.
      content: {text/html: {}}
    Campaign:
      description: The campaign
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Campaign'}
    Account:
      description: The account
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Account'}
    File:
      description: The file
      content:
        application/json:
          schema: {$ref: '#/components/schemas/File'}
    Job:
      description: The job
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Job'}
    Schedule:
      description: The schedule
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Schedule'}
    Packet:
      description: The packet
      content:
        application/json:
          schema: {$ref: '#/components/schemas/PacketPage'}
    Share:
      description: 201 for a new claim, and 200 with the first answer for a repeat
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Share'}
    Block:
      description: The block
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Block'}
    Audit:
      description: The audit
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Audit'}
    Parcel:
      description: The parcel
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Parcel'}
    Carrier:
      description: The carrier
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Carrier'}
    Code:
      description: The code
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Code'}
    ParcelChanges:
      description: What each event did, in order. 201 if any is new, and 200 if the parcel had them all
      content:
        application/json:
          schema:
            anyOf:
              - $ref: '#/components/schemas/ParcelChange'
              - $ref: '#/components/schemas/Items'
    Collector:
      description: The collector
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Collector'}
    PostedRecords:
      description: 201 if any is new, and 200 if all repeat a key
      content:
        application/json:
          schema:
            anyOf:
              - $ref: '#/components/schemas/Record'
              - $ref: '#/components/schemas/Items'
    Rejects:
      description: How many were taken, and how many are there now
      content:
        application/json:
          schema:
            type: object
            properties:
              count: {type: integer}
              refused: {type: integer, description: Those of a source's that were refused again.}
              left: {type: integer}
    Reported:
      description: |
        The job, without its payload. Repeating the report that ended a lease answers the same. Any
        other report with a token that does not hold the lease is 409 `lease_lost`.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Job'}
    PostedJobs:
      description: 201 if any is new, and 200 if all repeat a key
      content:
        application/json:
          schema:
            anyOf:
              - $ref: '#/components/schemas/Job'
              - $ref: '#/components/schemas/Pruned'
              - $ref: '#/components/schemas/Items'
    PostedMessages:
      description: 201 if any is new, and 200 if all repeat a key
      content:
        application/json:
          schema:
            anyOf:
              - $ref: '#/components/schemas/Message'
              - $ref: '#/components/schemas/Pruned'
              - $ref: '#/components/schemas/Items'
    Message:
      description: The message
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Message'}
    Verification:
      description: 201 if a code is sent, and 200 for a repeat of a key
      content:
        application/json:
          schema:
            type: object
            properties:
              id: {type: string}
              expires_at: {type: string, format: date-time}
              resend_at: {type: string, format: date-time}
              message: {type: string, description: The id of the message that carries the code.}
    Queue:
      description: The queue
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Queue'}
    Template:
      description: The template
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Template'}
    Suppression:
      description: The suppression
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Suppression'}
    Provider:
      description: The provider
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Provider'}
    Retried:
      description: How many were, or would be, retried
      content:
        application/json:
          schema:
            type: object
            properties:
              count: {type: integer}
              in_batches: {type: integer, description: Those that are left to their batches' retry.}
              held_back: {type: integer, description: 'Those past their `ttl`, over a cap, or suppressed.'}
              may_have_arrived: {type: integer, description: Messages that are left for an `unknown` attempt.}
              dry_run: {type: boolean}
    Batch:
      description: The batch
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Batch'}
    AddedToBatch:
      description: 201 if anything is new
      content:
        application/json:
          schema:
            anyOf:
              - $ref: '#/components/schemas/Batch'
                properties:
                  added: {type: integer}
                  repeated: {type: integer, description: Items that were left out as repeats.}
              - $ref: '#/components/schemas/Pruned'

  schemas:
    Time: {type: [string, 'null'], format: date-time}
    Duration:
      type: [number, string]
      description: Seconds, or a string such as "30m" or "1h30m", with ms, s, m, h or d.
    RunAt:
      type: [string, number]
      description: RFC 3339 with its offset, or Unix seconds. Not together with `delay`.
    Since:
      type: [string, number]
      description: Only what failed since this time, or within a duration such as "2h".
    Key:
      type: string
      description: |
        Up to 255 bytes. A repeat answers 200 with the same record. The same key with another body
        is 409 `key_conflict`; the order of fields and `wait` do not count.
    Reference: {type: string, description: Up to 255 bytes; your own name for it, to search by.}
    Reason: {type: string, description: 'Up to 2,000 bytes; recorded with the name of the token.'}
    JobState: {enum: [waiting, running, succeeded, failed, cancelled]}
    MessageState:
      enum: [queued, sent, delivered, undelivered, unknown, held, failed, expired, cancelled]
    BatchState: {enum: [open, running, succeeded, failed, cancelled]}
    BatchId: {type: [string, 'null'], format: uuid}
    Confirmation:
      type: boolean
      description: For an item of a batch it must be true, and `reason` is required.
    Channel: {enum: [sms, email, webhook, inbox, wechat]}
    Recipient:
      type: string
      description: A phone in any spelling, an e-mail address, a URL, `wechat:` and an openid, or `inbox:` and a user's id.
    Params:
      type: [object, array, 'null']
      description: Up to 100 strings or numbers, of 64 KB in all. The items of a list are named 1, 2 and so on.
    VendorTemplates:
      type: object
      description: By the name of a provider.
      additionalProperties:
        type: object
        required: [id]
        properties:
          id: {type: string, description: The vendor's own id of the template.}
          order: {type: array, items: {type: string}, description: The parameters that it takes.}
          data:
            type: object
            additionalProperties: {type: string}
            description: 'For WeChat: the text of each of its fields, with `{{name}}` for a parameter.'
    ErrorClass:
      enum:
        [transient, rate_limited, balance, auth, invalid_recipient, content, permanent, unknown, null]

    RetryPolicy:
      type: [object, 'null']
      description: What is left out comes from the settings.
      properties:
        max_attempts: {type: [integer, 'null'], minimum: 1, default: 4}
        backoff:
          default: [5, 30, 120]
          anyOf:
            - {type: array, maxItems: 32, items: {$ref: '#/components/schemas/Duration'}}
            - {$ref: '#/components/schemas/Duration'}
            - {const: exponential}
        jitter: {type: number, minimum: 0, maximum: 1, default: 0.1}
        within: {type: [number, string, 'null'], default: 24h}

    NewJob:
      type: object
      required: [payload]
      properties:
        payload: {description: Any JSON of up to 4 MB. It is kept as the bytes that were sent.}
        priority: {type: integer, minimum: 0, maximum: 4294967295, default: 1024}
        delay: {$ref: '#/components/schemas/Duration'}
        run_at: {$ref: '#/components/schemas/RunAt'}
        retry: {$ref: '#/components/schemas/RetryPolicy'}
        key: {$ref: '#/components/schemas/Key'}
        reference: {$ref: '#/components/schemas/Reference'}
        first_wins: {$ref: '#/components/schemas/FirstWins'}
        name: {type: string, description: 'What kind of job it is, such as a PHP class.'}
        tags: {type: array, maxItems: 20, items: {type: string}, description: Names to search by.}
        group: {type: string, description: 'The jobs of a queue and group run one at a time, in order.'}
        unique:
          type: string
          description: |
            While a job of the queue with this value has not started, a post replaces its payload and
            answers 200. Another `group` is 409 `group_conflict`. A batch does not take it.
        debounce: {$ref: '#/components/schemas/Duration', description: Each post with `unique` puts the job off.}
        debounce_max: {$ref: '#/components/schemas/Duration', description: By default ten times `debounce`.}

    FirstWins:
      type: boolean
      description: If both posts of a `key` have it, a repeat with other content gets the first record, and no `key_conflict`.

    StepFields:
      type: object
      properties:
        step: {type: string, description: Its name within the batch.}
        after: {type: array, items: {type: string}, description: The steps that must succeed first.}

    Result: {description: Any JSON of up to 64 KB. It is kept as the bytes that were sent.}

    Step:
      type: object
      properties:
        id: {type: string, description: Of its job or message.}
        step: {type: [string, 'null']}
        state: {enum: [blocked, waiting, running, held, succeeded, failed, skipped, deleted]}
        message: {type: boolean}
        queue: {type: [string, 'null']}
        after: {type: array, items: {type: string}, description: Ids of steps.}

    Percentiles:
      type: object
      description: Of the attempts that succeeded, to within 2%.
      properties:
        p50: {type: [integer, 'null']}
        p95: {type: [integer, 'null']}

    NameStats:
      type: object
      properties:
        name: {type: [string, 'null']}
        succeeded: {type: integer}
        failed: {type: integer}
        run_ms: {$ref: '#/components/schemas/Percentiles'}
        wait_ms: {$ref: '#/components/schemas/Percentiles'}

    Worker:
      type: object
      properties:
        host: {type: string}
        worker: {type: [string, 'null']}
        queues: {type: array, items: {type: string}}
        seen_at: {$ref: '#/components/schemas/Time', description: To within a minute.}
        running:
          type: array
          items:
            type: object
            properties:
              id: {type: string}
              queue: {type: string}
              name: {type: [string, 'null']}
              started_at: {$ref: '#/components/schemas/Time'}

    Schedule:
      type: object
      properties:
        name: {type: string}
        state: {enum: [active, paused]}
        cron: {type: [string, 'null']}
        timezone: {type: [string, 'null']}
        every: {type: [number, 'null'], description: In seconds.}
        queue: {type: string}
        payload: {description: Null for a viewer.}
        retry: {description: As it was given.}
        overlap: {enum: [skip, allow]}
        missed: {enum: [once, skip, all]}
        next_runs: {type: array, maxItems: 5, items: {$ref: '#/components/schemas/Time'}}
        last_run: {oneOf: [{$ref: '#/components/schemas/Job'}, {type: 'null'}]}
        skipped_in_a_row: {type: integer}
        history:
          type: array
          description: About the last ten runs, oldest first.
          items:
            type: object
            properties:
              scheduled_for: {$ref: '#/components/schemas/Time'}
              outcome: {enum: [started, skipped, missed]}
              job: {type: string}
              until: {$ref: '#/components/schemas/Time', description: The last of the runs that were missed.}
        created_at: {$ref: '#/components/schemas/Time'}
        updated_at: {$ref: '#/components/schemas/Time'}

    Mapping:
      type: object
      required: [status]
      properties:
        status: {$ref: '#/components/schemas/ParcelStatus'}
        name: {type: string, maxLength: 100, description: By default the status's own.}
        visible: {type: boolean, default: true}
        rank: {type: integer, minimum: 0, maximum: 1000, description: By default the status's own.}

    File:
      type: object
      properties:
        id: {type: string}
        name: {type: [string, 'null']}
        size: {type: integer}
        uses: {type: integer, description: How many records use it.}
        created_at: {$ref: '#/components/schemas/Time'}
        expires_at: {$ref: '#/components/schemas/Time', description: Null while it is in use.}

    Address:
      type: object
      required: [address]
      properties:
        address: {type: string}
        name: {type: [string, 'null']}

    Addresses: {type: array, items: {$ref: '#/components/schemas/Address'}, description: Only for an e-mail.}

    NewAddresses:
      type: [string, object, array]
      description: For an e-mail. One address or a list, each as `li@example.com`, `Li <li@example.com>` or an `Address`.

    NewAttachment:
      type: object
      properties:
        filename: {type: string, description: By default the name of the `file`.}
        content_base64: {type: string}
        file: {type: string, description: 'The id of a file, instead of `content_base64`.'}
        content_type: {type: string, description: By default it follows from the name.}
        content_id: {type: string, description: The `html` can show it as `cid:` and this.}

    FallbackAfter:
      $ref: '#/components/schemas/Duration'
      description: How long the message before it may stay unsent. Up to 30 days.

    NewFallback:
      type: object
      required: [to]
      description: It also takes the fields of a message's content, which by default are the first message's.
      properties:
        channel: {$ref: '#/components/schemas/Channel', default: sms}
        to: {type: string}
        provider: {type: string}
        fallback_after: {$ref: '#/components/schemas/FallbackAfter'}

    NewMessage:
      type: object
      required: [to]
      properties:
        channel: {$ref: '#/components/schemas/Channel', default: sms}
        to: {type: string, description: 'A phone, an e-mail address, an openid, a URL or a user''s id.'}
        link: {type: string, description: 'For WeChat: a URL, or a page of a mini program.'}
        to_name: {type: string, description: For an e-mail.}
        other_to: {$ref: '#/components/schemas/NewAddresses'}
        cc: {$ref: '#/components/schemas/NewAddresses'}
        bcc: {$ref: '#/components/schemas/NewAddresses'}
        reply_to: {$ref: '#/components/schemas/NewAddresses'}
        from: {$ref: '#/components/schemas/NewAddresses', description: 'One, in the domain of the provider''s `from`.'}
        headers: {type: object, additionalProperties: {type: string}, description: For an e-mail.}
        attachments: {type: array, maxItems: 100, items: {$ref: '#/components/schemas/NewAttachment'}}
        fallback: {type: array, maxItems: 4, items: {$ref: '#/components/schemas/NewFallback'}}
        text: {type: string, description: 'Up to 8 KB in an SMS, and otherwise 64 KB.'}
        html: {type: string, description: For an e-mail; up to 256 KB.}
        payload: {description: 'For a webhook: any JSON up to 256 KB, which arrives as it was sent.'}
        subject: {type: string, description: 'Required for an e-mail, and not for an SMS.'}
        template: {type: string, description: Instead of `text` and `html`.}
        params: {$ref: '#/components/schemas/Params'}
        copy_of: {type: string, description: The id of a message that this one repeats. The log of actions records that.}
        first_wins: {$ref: '#/components/schemas/FirstWins'}
        topic: {type: string, description: Cancels the recipient's unsent message with this topic.}
        kind: {enum: [code, notice, promotion], default: notice}
        ttl:
          $ref: '#/components/schemas/Duration'
          description: From when it is due. The default is 5 minutes for a code, and otherwise none.
        provider: {type: string, description: Only the provider of this name may send it.}
        on_unknown:
          enum: [retry, hold]
          description: The default is `hold` for a promotion, and otherwise `retry`.
        delay: {$ref: '#/components/schemas/Duration'}
        run_at: {$ref: '#/components/schemas/RunAt'}
        retry: {$ref: '#/components/schemas/RetryPolicy'}
        key: {$ref: '#/components/schemas/Key'}
        reference: {$ref: '#/components/schemas/Reference'}
        wait:
          $ref: '#/components/schemas/Duration'
          description: Answer when it leaves `queued`, or after this long. Up to 60.

    Ack:
      type: object
      required: [id, token]
      properties:
        id: {type: string}
        token: {type: string}
        result: {$ref: '#/components/schemas/Result'}

    Lease:
      type: object
      properties:
        id: {type: string}
        token: {type: string, description: An integer that is higher for each lease of a job.}
        attempt: {type: integer, minimum: 1}
        payload: {}
        payload_base64: {type: string, description: In place of a payload that is not JSON.}
        reference: {type: [string, 'null']}
        batch: {$ref: '#/components/schemas/BatchId'}
        name: {type: string}
        group: {type: string}
        step: {type: string}
        inputs: {type: object, description: 'For a step: the result of each step in its `after`, by name.'}
        retried_at: {$ref: '#/components/schemas/Time', description: If a person has retried it.}
        scheduled_for: {$ref: '#/components/schemas/Time', description: For a run of a schedule.}
        lease_expires_at: {$ref: '#/components/schemas/Time'}

    Attempts:
      type: array
      description: Oldest first.
      items:
        type: object
        additionalProperties: false
        properties:
          attempt: {type: integer}
          started_at: {$ref: '#/components/schemas/Time'}
          ended_at: {$ref: '#/components/schemas/Time'}
          outcome: {enum: [running, succeeded, failed, unknown]}
          class: {$ref: '#/components/schemas/ErrorClass'}
          error: {type: [string, 'null']}
          trace: {type: [string, 'null'], description: Null for a viewer.}
          provider: {type: string, description: For a message.}

    Actions:
      type: array
      description: Retries, cancellations and a provider's late word of success, oldest first.
      items:
        type: object
        additionalProperties: false
        properties:
          action: {enum: [retry, cancel, confirm, withdraw, kick, edit, skip_copy]}
          at: {$ref: '#/components/schemas/Time'}
          by: {type: string}
          reason: {type: [string, 'null']}
          field: {enum: [payload, text, params, subject, html], description: What an edit changed.}
          old:
            type: [string, 'null']
            description: Up to 8 KB of the value that an edit replaced. Null for a viewer, and for a code.

    Job:
      type: object
      required: [id, queue, state, attempts]
      properties:
        id: {type: string}
        queue: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        blocked_by: {enum: [group, unique, steps, null], description: Why a waiting job waits for another.}
        blocking_job: {type: [string, 'null'], description: That other job. Only a read of one blocked job has it.}
        payload: {description: Null for a viewer.}
        payload_base64: {type: string, description: In place of a payload that is not JSON.}
        result: {description: Null for a viewer.}
        name: {type: [string, 'null']}
        group: {type: [string, 'null']}
        tags: {type: array, items: {type: string}}
        unique: {type: [string, 'null']}
        step: {type: [string, 'null']}
        scheduled_for: {$ref: '#/components/schemas/Time'}
        priority: {type: integer}
        key: {type: [string, 'null']}
        reference: {type: [string, 'null']}
        batch: {$ref: '#/components/schemas/BatchId'}
        retry: {description: As it was posted.}
        created_at: {$ref: '#/components/schemas/Time'}
        run_at: {$ref: '#/components/schemas/Time', description: 'When it is, or last was, due.'}
        lease_expires_at: {$ref: '#/components/schemas/Time'}
        finished_at: {$ref: '#/components/schemas/Time'}
        etag: {$ref: '#/components/schemas/Etag'}
        class: {$ref: '#/components/schemas/ErrorClass', description: Of the last failure.}
        error: {type: [string, 'null']}
        attempts: {$ref: '#/components/schemas/Attempts'}
        actions: {$ref: '#/components/schemas/Actions'}

    Usage:
      type: object
      properties:
        count: {type: integer, description: 'Attempts that were accepted, or whose outcome is unknown.'}
        segments: {type: integer}
        cost: {type: number, description: In fen.}

    Segments:
      type: object
      properties:
        segments: {type: integer}
        length: {type: integer}
        encoding: {enum: [gsm7, ucs2]}

    Reply:
      type: object
      properties:
        id: {type: string}
        from: {type: string, description: E.164. Masked for a viewer.}
        text: {type: [string, 'null'], description: Null for a viewer.}
        at: {type: string, format: date-time}
        provider: {type: string}
        message: {type: [string, 'null'], description: The id of the message that it most likely answers.}
        opt_out: {type: boolean}

    Message:
      type: object
      required: [id, state, to, attempts]
      properties:
        id: {type: string}
        state: {$ref: '#/components/schemas/MessageState'}
        step: {type: [string, 'null']}
        blocked_by: {enum: [steps, null]}
        channel: {$ref: '#/components/schemas/Channel'}
        kind: {enum: [code, notice, promotion]}
        to: {type: string, description: A phone is E.164. Masked for a viewer.}
        template: {type: [string, 'null']}
        params: {type: [object, 'null'], description: Null when `text` is hidden or erased.}
        subject: {type: [string, 'null']}
        text: {type: [string, 'null'], description: 'Null for a viewer, and once a code has ended.'}
        secret: {type: boolean, description: 'It carries the code of a verification, so its content is never shown.'}
        segments: {type: [integer, 'null'], description: 'For an SMS, what its latest attempt is billed as.'}
        html_size: {type: integer, description: In bytes.}
        payload: {description: 'Only for a webhook. Null for a viewer.'}
        link: {type: [string, 'null'], description: Only for WeChat.}
        to_name: {type: [string, 'null'], description: Only for an e-mail.}
        other_to: {$ref: '#/components/schemas/Addresses'}
        cc: {$ref: '#/components/schemas/Addresses'}
        bcc: {$ref: '#/components/schemas/Addresses'}
        reply_to: {$ref: '#/components/schemas/Addresses'}
        from: {$ref: '#/components/schemas/Addresses'}
        headers: {type: object, description: Only for an e-mail.}
        attachments:
          type: array
          description: Only for an e-mail.
          items:
            type: object
            properties:
              file: {type: string}
              size: {type: integer}
              filename: {type: [string, 'null']}
              content_type: {type: [string, 'null']}
              content_id: {type: [string, 'null']}
        fallback:
          type: array
          description: The fallbacks that it still has.
          items:
            type: object
            properties:
              channel: {$ref: '#/components/schemas/Channel'}
              to: {type: string}
              fallback_after: {type: [number, 'null']}
        fallback_of: {type: [string, 'null'], description: The id of the message before it in a chain.}
        fell_back_to: {type: [string, 'null'], description: The id of the message after it.}
        topic: {type: [string, 'null']}
        provider: {type: [string, 'null'], description: Of the latest attempt.}
        receipt:
          type: [object, 'null']
          properties:
            state: {enum: [delivered, undelivered]}
            at: {$ref: '#/components/schemas/Time', description: When it reached bida.}
            error: {type: [string, 'null']}
        read_at: {$ref: '#/components/schemas/Time', description: In an inbox.}
        key: {type: [string, 'null']}
        reference: {type: [string, 'null']}
        batch: {$ref: '#/components/schemas/BatchId'}
        on_unknown: {enum: [retry, hold]}
        retry: {description: As it was posted.}
        created_at: {$ref: '#/components/schemas/Time'}
        run_at: {$ref: '#/components/schemas/Time'}
        expires_at: {$ref: '#/components/schemas/Time'}
        finished_at: {$ref: '#/components/schemas/Time'}
        etag: {$ref: '#/components/schemas/Etag'}
        class: {$ref: '#/components/schemas/ErrorClass'}
        error: {type: [string, 'null']}
        attempts: {$ref: '#/components/schemas/Attempts'}
        actions: {$ref: '#/components/schemas/Actions'}

    Template:
      type: object
      properties:
        name: {type: string}
        text: {type: [string, 'null']}
        subject: {type: [string, 'null']}
        html: {type: [string, 'null']}
        providers: {$ref: '#/components/schemas/VendorTemplates'}
        kind: {enum: [promotion, null]}
        fields: {type: array, items: {type: string}, description: The parameters that it needs.}
        waiting: {type: integer, description: 'Only for a PUT: its queued messages, other than codes.'}
        updated_at: {$ref: '#/components/schemas/Time'}
        etag: {$ref: '#/components/schemas/Etag'}

    Etag:
      type: [string, 'null']
      description: |
        Send it as `If-Match` with the retry of this job or message, or with the PUT of this template
        or code. If the record has changed since, the reply is 412. With `If-None-Match: *`, such a
        PUT only creates. A job or a message has one once it has ended.

    RetryCause:
      type: string
      description: Only the failures of this cause, as a batch's `failures` spells it.

    RetryDelay:
      $ref: '#/components/schemas/Duration'
      description: From now. Without it a retry is due at once, but not before the item's own time.

    SuppressionKind: {enum: [invalid_recipient, ban, opt_out]}

    Suppression:
      $ref: '#/components/schemas/SuppressionCause'
      description: It has the fields of its first cause.
      properties:
        to: {type: string}
        channel: {$ref: '#/components/schemas/Channel'}
        causes: {type: array, items: {$ref: '#/components/schemas/SuppressionCause'}}

    SuppressionCause:
      type: object
      properties:
        cause: {$ref: '#/components/schemas/SuppressionKind'}
        scope: {enum: [all, promotion]}
        reason: {type: [string, 'null']}
        by: {type: string, description: 'A token''s name, or a provider''s.'}
        created_at: {$ref: '#/components/schemas/Time'}

    Split: {enum: [double_average, line_segment, random, equal], default: double_average}

    CustomerMessage:
      type: string
      description: A sentence for the shop's customer, if `Accept-Language` prefers Chinese.

    Packet:
      type: object
      properties:
        id: {type: string}
        state: {enum: [open, empty, expired, frozen]}
        sender: {type: string}
        created_by: {type: [string, 'null'], description: The name of the token that made it.}
        amount: {type: integer}
        count: {type: integer}
        split: {$ref: '#/components/schemas/Split'}
        payout_queue: {type: [string, 'null']}
        claimed_count: {type: integer}
        claimed_amount: {type: integer}
        remaining_count: {type: integer, description: 0 once it has expired.}
        remaining_amount: {type: integer}
        refunded_amount: {type: integer}
        refund_job: {type: [string, 'null']}
        created_at: {$ref: '#/components/schemas/Time'}
        opens_at: {$ref: '#/components/schemas/Time'}
        expires_at: {$ref: '#/components/schemas/Time'}
        ended_at: {type: [string, 'null'], format: date-time}
        pruned: {type: boolean, description: Whether its claims have been deleted for their age.}

    PacketPage:
      $ref: '#/components/schemas/Packet'
      properties:
        luckiest: {oneOf: [$ref: '#/components/schemas/Claim', type: 'null']}
        claims: {type: array, maxItems: 100, items: {$ref: '#/components/schemas/Claim'}}

    Claim:
      type: object
      properties:
        seq: {type: integer, minimum: 1}
        user: {type: string}
        amount: {type: integer}
        claimed_at: {$ref: '#/components/schemas/Time'}
        ip: {type: [string, 'null']}
        device: {type: [string, 'null']}
        payout_job: {type: [string, 'null']}

    Share:
      type: object
      properties:
        packet: {type: string}
        user: {type: string}
        seq: {type: integer, minimum: 1}
        amount: {type: integer}
        amount_encrypted: {type: string, description: In place of `amount` if a public key is set.}
        claimed_at: {$ref: '#/components/schemas/Time'}
        message: {$ref: '#/components/schemas/CustomerMessage'}

    Block:
      type: object
      properties:
        kind: {enum: [user, ip, device]}
        value: {type: [string, 'null'], description: 'Null for a viewer, unless it is a user.'}
        reason: {type: [string, 'null']}
        by: {type: string}
        created_at: {$ref: '#/components/schemas/Time'}

    Audit:
      type: object
      properties:
        id: {type: string}
        state: {enum: [waiting, running, finished]}
        ok: {type: [boolean, 'null'], description: Null until it has finished.}
        finding_count: {type: integer}
        findings:
          type: array
          maxItems: 100
          items:
            type: object
            properties:
              type:
                enum: [packet_sums, claim, payout, shop_differs, queue_counts, batch_counts,
                       schedule_counts, usage_totals, campaign_counts, file_damaged,
                       never_woken, not_checked]
              subject: {type: string, examples: [packets/spring-1]}
              detail: {type: string}
              parts:
                type: array
                description: The detail in pieces. Each integer is an amount of money.
                items: {type: [string, integer]}
        checked:
          type: object
          properties:
            packets: {type: integer}
            claims: {type: integer}
            queues: {type: integer}
            batches: {type: integer}
        by: {type: [string, 'null'], description: Null if it was scheduled.}
        created_at: {$ref: '#/components/schemas/Time'}
        finished_at: {type: [string, 'null'], format: date-time}

    InboxItem:
      type: object
      properties:
        id: {type: string}
        kind: {enum: [notice, promotion]}
        subject: {type: [string, 'null']}
        text: {type: [string, 'null']}
        params: {type: [object, 'null']}
        reference: {type: [string, 'null']}
        sent_at: {$ref: '#/components/schemas/Time'}
        read: {type: boolean}
        read_at: {$ref: '#/components/schemas/Time'}

    Provider:
      $ref: '#/components/schemas/Health'
      properties:
        name: {type: string}
        type: {type: string}
        channels: {type: array, items: {$ref: '#/components/schemas/Channel'}}
        shared: {type: boolean}
        receipts: {type: boolean, description: Whether it has a `hook_secret`.}

    Health:
      type: object
      properties:
        state: {enum: [up, resting, throttled, paused]}
        since: {$ref: '#/components/schemas/Time'}
        class: {$ref: '#/components/schemas/ErrorClass', description: Why it is not up.}
        error: {type: [string, 'null']}
        probe_at: {$ref: '#/components/schemas/Time', description: When it may next be tried.}

    ParcelStatus:
      enum: [pending, info_received, picked_up, in_transit, customs, out_for_delivery,
             ready_for_pickup, attempt_failed, exception, delivered, returning, returned]
    StandardStatus:
      type: object
      properties:
        status: {$ref: '#/components/schemas/ParcelStatus'}
        name_zh: {type: string}
        name_en: {type: string}
        visible: {type: boolean}
        rank: {type: integer}
    KnownAs:
      type: object
      description: What the aggregators call the carrier. Without it they tell it by the number.
      properties:
        kuaidi100: {type: [string, 'null'], examples: [yuantong]}
        17track: {type: [string, 'null'], examples: ['190157']}
    Carrier:
      type: object
      properties:
        carrier: {type: string}
        name: {type: string}
        tracking_url: {type: [string, 'null']}
        timezone: {type: string}
        known_as: {$ref: '#/components/schemas/KnownAs'}
        built_in: {type: boolean}
        parcels: {type: integer}
        silent_parcels: {type: integer}
        events: {type: integer, description: All that have come with one of its codes.}
        unmapped_events: {type: integer, description: Those whose code is still not mapped.}
        unmapped_share: {type: number}
        reviewing: {type: boolean, description: The tenant's parcels are being evaluated again.}
    Code:
      type: object
      properties:
        carrier: {type: string}
        code: {type: string}
        status: {$ref: '#/components/schemas/ParcelStatus'}
        name: {type: string}
        visible: {type: boolean}
        rank: {type: integer}
        built_in: {type: boolean}
        etag: {$ref: '#/components/schemas/Etag'}
    UnmappedCode:
      type: object
      properties:
        carrier: {type: string}
        code: {type: string}
        count: {type: integer}
        first_seen_at: {type: string, format: date-time}
        last_seen_at: {type: string, format: date-time}
        sample:
          type: object
          description: The latest event that had it.
          properties:
            carrier: {type: string}
            number: {type: string}
            location: {type: [string, 'null']}
            description: {type: [string, 'null']}
    Subscriber:
      type: object
      required: [to]
      properties:
        channel: {enum: [sms, email, webhook, inbox, wechat], default: sms}
        to: {$ref: '#/components/schemas/Recipient'}
        statuses: {type: [array, 'null'], items: {$ref: '#/components/schemas/ParcelStatus'}}
        template: {type: [string, 'null']}
        params: {type: [object, 'null']}
        link: {type: [string, 'null'], description: For WeChat. The default is the tracking page.}
        fallback:
          type: array
          maxItems: 4
          items:
            type: object
            required: [to]
            description: It also takes `channel`, `template`, `params` and `link`.
            properties:
              to: {$ref: '#/components/schemas/Recipient'}
              fallback_after: {type: [number, string, 'null'], description: How long the notice before it may stay unsent.}
    NewParcelEvent:
      type: object
      required: [code]
      properties:
        code: {type: string, maxLength: 100}
        at: {type: [string, number], description: 'RFC 3339, Unix seconds, or a time in the carrier''s zone.'}
        location: {type: string, maxLength: 255}
        description: {type: string, maxLength: 2000}
    ParcelEvent:
      type: object
      properties:
        at: {type: string, format: date-time}
        code: {type: [string, 'null']}
        map: {type: string, description: The carrier in whose map the code is looked up.}
        status: {type: [string, 'null'], description: Null if the code is not mapped.}
        name: {type: [string, 'null']}
        visible: {type: boolean}
        location: {type: [string, 'null']}
        description: {type: [string, 'null']}
        received_at: {type: string, format: date-time}
    ParcelChange:
      type: object
      description: Also the `data` of a `parcel.changed` event.
      properties:
        carrier: {type: string}
        number: {type: string}
        reference: {type: [string, 'null']}
        old_status: {$ref: '#/components/schemas/ParcelStatus'}
        old_name: {type: string}
        status: {$ref: '#/components/schemas/ParcelStatus'}
        name: {type: string}
        visible: {type: boolean}
        changed: {type: boolean}
        leg: {type: integer}
        at: {type: [string, 'null'], description: Of the latest event that bears on the status.}
        location: {type: [string, 'null']}
    ParcelHead:
      type: object
      properties:
        carrier: {type: string}
        number: {type: string}
        reference: {type: [string, 'null']}
        status: {$ref: '#/components/schemas/ParcelStatus'}
        name: {type: string}
        visible: {type: boolean}
        leg: {type: integer}
        tracking_url: {type: [string, 'null']}
        page_url: {type: [string, 'null'], description: Null without `public_url`.}
        silent: {type: boolean}
        last_seen_at: {type: string, description: 'The time of its latest event, or else `created_at`.'}
        created_at: {type: string, format: date-time}
        registered_at: {type: [string, 'null'], description: Null if only events have come.}
        via: {type: [string, 'null']}
    Parcel:
      $ref: '#/components/schemas/ParcelHead'
      properties:
        subscription:
          type: [object, 'null']
          properties:
            state: {enum: [subscribing, subscribed, failed, stopped]}
            error: {type: [string, 'null']}
        notify: {type: array, items: {$ref: '#/components/schemas/Subscriber'}}
        events: {type: array, items: {$ref: '#/components/schemas/ParcelEvent'}, description: Oldest first.}
    NewRecord:
      type: object
      required: [data]
      properties:
        data: {type: object}
        key: {type: string, maxLength: 255}
    Record:
      type: object
      properties:
        id: {type: string}
        key: {type: [string, 'null']}
        filtered: {type: boolean, description: '`where` has left it out.'}
    Collector:
      type: object
      properties:
        name: {type: string}
        counts:
          type: object
          properties:
            buffered: {type: integer}
            written: {type: integer}
            filtered: {type: integer}
            rejected: {type: integer, description: The rejects that are kept now.}
        oldest_at: {type: [string, 'null'], description: When the oldest buffered record came.}
        flushed_at: {type: [string, 'null']}
        error: {type: [string, 'null'], description: Why the sink is failing.}
    Reject:
      type: object
      properties:
        id: {type: string}
        rejected_at: {type: string, format: date-time}
        error: {type: string}
        method: {type: [string, 'null'], description: Of the request that a source made.}
        path: {type: [string, 'null']}
        data: {description: 'JSON as it came, or else a string. Null for a viewer.'}
        data_base64: {type: [string, 'null'], description: 'The bytes, if they are not JSON.'}
    Source:
      type: object
      properties:
        name: {type: string}
        type: {enum: [amqp, redis, outbox]}
        into: {type: [string, 'null']}
        state: {enum: [connecting, running, paused, failing]}
        since: {type: string, format: date-time}
        error: {type: [string, 'null']}
        counts:
          type: object
          properties:
            received: {type: integer}
            rejected: {type: integer}
    Alert:
      type: object
      properties:
        id: {type: string}
        type: {type: string, examples: [provider_down, endpoint_down, dead_letters, backlog]}
        state: {enum: [open, resolved]}
        tenant: {type: [string, 'null'], description: Null if it is about a shared provider.}
        subject: {type: string, description: 'The provider, the queue or the masked phone.'}
        detail: {type: string}
        raised_at: {$ref: '#/components/schemas/Time'}
        resolved_at: {$ref: '#/components/schemas/Time'}

    BatchJobs:
      type: array
      maxItems: 10000
      items:
        allOf: [$ref: '#/components/schemas/NewJob', $ref: '#/components/schemas/StepFields']
        properties:
          queue: {type: string, description: The default is the batch's.}
    BatchMessages:
      type: array
      description: They do not take `wait`.
      maxItems: 10000
      items:
        allOf: [$ref: '#/components/schemas/NewMessage', $ref: '#/components/schemas/StepFields']

    Callback:
      type: object
      required: [queue]
      properties:
        queue: {type: string}
        payload: {description: Any JSON, up to 64 KB.}

    Batch:
      type: object
      required: [id, state, round, counts]
      properties:
        id: {type: string, format: uuid}
        name: {type: [string, 'null']}
        payload: {description: Only a read of one batch has it. Null for a viewer.}
        state: {$ref: '#/components/schemas/BatchState'}
        paused: {type: boolean, description: Its campaign is paused.}
        round: {type: integer, minimum: 1}
        counts:
          type: object
          description: The last four add up to `total`. Pruning does not lower them.
          properties:
            total: {type: integer}
            pending: {type: integer}
            succeeded: {type: integer}
            failed: {type: integer}
            skipped: {type: integer}
        queue: {type: [string, 'null']}
        steps: {type: integer}
        allow_failures: {type: boolean}
        suppressed: {type: integer, description: Skipped messages whose recipients are suppressed.}
        held: {type: integer, description: Pending messages that are held.}
        unknown: {type: integer, description: Pending messages whose outcome is unknown.}
        sealed: {type: boolean}
        cancelled_by: {type: [string, 'null'], description: '`failure`, or the name of a token.'}
        key: {type: [string, 'null']}
        created_at: {$ref: '#/components/schemas/Time'}
        finished_at: {$ref: '#/components/schemas/Time', description: When this round ended.}
        actions:
          type: array
          description: Oldest first.
          items:
            type: object
            additionalProperties: false
            properties:
              action: {enum: [retry, cancel]}
              at: {$ref: '#/components/schemas/Time'}
              by: {type: string}
              reason: {type: [string, 'null']}
              round: {type: integer}
              count: {type: integer, description: 'The items that were retried, or were pending.'}
              class: {$ref: '#/components/schemas/ErrorClass'}
              idempotency_checked: {const: true}

    Role: {enum: [viewer, app, admin, operator, support, marketing]}

    Account:
      type: object
      properties:
        name: {type: string}
        tenant: {type: string}
        role: {$ref: '#/components/schemas/Role'}
        disabled: {type: boolean}
        created_at: {$ref: '#/components/schemas/Time'}
        signed_in_at: {$ref: '#/components/schemas/Time'}

    CampaignState: {enum: [checking, ready, refused, scheduled, sending, paused, finished, cancelled]}

    Campaign:
      type: object
      description: A list of campaigns leaves out the last four fields.
      properties:
        id: {type: string}
        name: {type: string}
        state: {$ref: '#/components/schemas/CampaignState'}
        template: {type: string}
        channel: {$ref: '#/components/schemas/Channel'}
        file_name: {type: [string, 'null']}
        code: {type: [string, 'null'], description: The code of the error that refused or paused it.}
        error: {type: [string, 'null']}
        counts:
          type: object
          description: These are from the check. `rows` is the sum of the others.
          properties:
            rows: {type: integer}
            recipients: {type: integer, description: How many would get it.}
            duplicates: {type: integer}
            refused: {type: integer}
            suppressed: {type: integer}
            already_sent: {type: integer}
            hidden: {type: integer}
        segments: {type: integer}
        cost: {type: number, description: "In fen, at the first provider's prices."}
        other_content: {type: boolean, description: Those in `already_sent` may have had a different message.}
        batch: {$ref: '#/components/schemas/BatchId'}
        progress:
          type: object
          properties:
            all_stored: {type: boolean, description: Each row has become a message.}
            queued: {type: integer}
            sent: {type: integer}
            failed: {type: integer}
            skipped: {type: integer}
        run_at: {$ref: '#/components/schemas/Time'}
        rate: {type: [number, 'null']}
        created_by: {type: string}
        created_at: {$ref: '#/components/schemas/Time'}
        options: {type: [object, 'null'], description: The body that made it.}
        layout:
          type: [object, 'null']
          description: What the file has. A column is an index into `headers`.
          properties:
            sheets: {type: array, items: {type: string}}
            sheet: {type: [string, 'null']}
            headers: {type: array, items: {type: string}}
            recipients: {type: integer}
            fields: {type: array, description: The `name` and `column` of each.}
        template_changed: {type: boolean, description: The template was edited after the check.}
        preview: {type: array, description: 'The `line`, `to`, `subject`, `text` and `error` of the first 20 messages.'}

    LeftOutRow:
      type: object
      properties:
        line: {type: integer}
        to: {type: string}
        outcome: {enum: [duplicate, refused, suppressed, already_sent, hidden, title, erased]}
        reason: {type: [string, 'null']}

    Cause:
      type: object
      properties:
        message: {type: boolean, description: Whether the example is a message.}
        class: {$ref: '#/components/schemas/ErrorClass'}
        error: {type: [string, 'null'], description: 'With "#" for numbers, if its items differ in them.'}
        count: {type: integer}
        example: {type: string, description: The id of one item.}

    Pruned:
      type: object
      description: A repeat of a record that has been pruned, or that a very long reply has no room for.
      required: [pruned]
      properties:
        id: {type: string}
        state: {type: string}
        key: {type: string}
        pruned: {type: boolean}

    Queue:
      type: object
      properties:
        name: {type: string}
        paused: {type: boolean}
        paused_until: {$ref: '#/components/schemas/Time', description: Of a beanstalk pause-tube.}
        pushed: {type: boolean}
        endpoint:
          description: Null unless the queue is pushed.
          oneOf: [{$ref: '#/components/schemas/Health'}, {type: 'null'}]
        rate: {type: [number, 'null']}
        concurrency: {type: [integer, 'null']}
        counts:
          type: object
          description: Stored jobs by state. Pruning lowers them.
          additionalProperties: {type: integer}
        delayed: {type: integer, description: The waiting jobs whose time has not come.}
        blocked: {type: integer, description: The waiting jobs that wait for another job.}
        oldest_due_at: {$ref: '#/components/schemas/Time'}
        oldest_due_age: {type: number, description: In seconds; 0 if no job is due.}

    Action:
      type: object
      properties:
        id: {type: string}
        at: {$ref: '#/components/schemas/Time'}
        by: {type: string}
        action:
          enum: [retry, cancel, pause, resume, edit, delete, suppress, lift, erase, reveal, close,
                 block, unblock, create, claim, withdraw, copy, run, start, test, import,
                 sign_in, change_password]
        subject: {type: string, examples: [jobs/1798227812506003, queues/orders, messages]}
        reason: {type: [string, 'null']}
        old:
          type: [string, 'null']
          description: What a template or a code was before, up to 8 KB. Null for a viewer.
        count: {type: integer}

    Items:
      type: object
      description: The reply to a list, in the same order.
      required: [items]
      properties:
        items: {type: array}

    Page:
      type: object
      required: [items, next]
      properties:
        items: {type: array}
        next: {type: [string, 'null'], description: Null on the last page.}

    Problem:
      type: object
      required: [status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code:
          description: Only after `outcome_unknown` may anything have been stored.
          enum:
            - invalid             # 400
            - unknown_template    # 400
            - unknown_file        # 400
            - not_utf8            # 400
            - sheet_needed        # 400
            - column_needed       # 400
            - no_recipients       # 400
            - unauthorized        # 401
            - forbidden           # 403
            - bad_signature       # 403
            - blocked             # 403
            - country_not_allowed # 403
            - not_found           # 404
            - method_not_allowed  # 405
            - conflict            # 409
            - in_use              # 409
            - sold_out            # 409
            - frozen              # 409
            - not_open            # 409
            - group_conflict      # 409
            - nothing_to_retry    # 409
            - key_conflict        # 409
            - lease_lost          # 409
            - wrong_state         # 409
            - text_erased         # 409
            - queue_is_pushed     # 409
            - queue_in_use        # 409
            - too_many_queues     # 409
            - no_provider         # 409
            - suppressed          # 409
            - too_many_schedules  # 409
            - too_many_templates  # 409
            - too_many_carriers   # 409
            - too_many_codes      # 409
            - carrier_in_use      # 409
            - number_taken        # 409
            - expired             # 410
            - changed             # 412
            - trail_full          # 413
            - too_large           # 413, 414, 431
            - wrong_code          # 422
            - too_soon            # 429
            - rate_limited        # 429
            - recipient_capped    # 429
            - backlog_full        # 429
            - internal            # 500
            - unavailable         # 503
            - overloaded          # 503
            - outcome_unknown     # 503
        detail: {type: string}
        field: {type: string, description: A JSON pointer to the input at fault.}
        tries_left: {type: integer, description: Only with `wrong_code`.}
        message: {$ref: '#/components/schemas/CustomerMessage'}
