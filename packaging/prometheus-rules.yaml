# Alert rules for Prometheus. They take the scrape job to be named "bida".
# Figures that come from the store are the same at every node, so those rules take their maximum.
groups:
  - name: bida
    rules:
      - alert: BidaDown
        expr: up{job="bida"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "bida at {{ $labels.instance }} does not answer"}

      - alert: BidaStoreFailing
        expr: bida_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "bida at {{ $labels.instance }} cannot write its store; /healthz says why"}

      - alert: BidaBackupFailing
        expr: rate(bida_backup_failures_total[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "bida at {{ $labels.instance }} cannot write its backup; the log says why"}

      - alert: BidaAuditFindings
        expr: max by (tenant) (bida_audit_findings) > 0
        labels: {severity: critical}
        annotations: {summary: "The audit of {{ $labels.tenant }} has {{ $value }} findings"}

      - alert: BidaAuditOverdue
        expr: time() - max by (tenant) (bida_audit_time_seconds) > 3 * 3600
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.tenant }} has had no audit for 3 hours"}

      - alert: BidaBacklog
        expr: >
          max by (tenant, queue) (bida_oldest_due_job_age_seconds) > 900
          unless on (tenant, queue) bida_queue_paused
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Jobs of {{ $labels.queue }} have been due for {{ $value | humanizeDuration }}"}

      - alert: BidaDeadLettersRising
        expr: max by (tenant, queue) (delta(bida_jobs{state="failed"}[15m])) > 10
        labels: {severity: warning}
        annotations: {summary: "Jobs of {{ $labels.queue }} are failing for good"}

      - alert: BidaAttemptsFailing
        expr: >
          sum by (tenant, queue) (rate(bida_attempts_total{outcome!~"succeeded|deleted"}[10m]))
          / sum by (tenant, queue) (rate(bida_attempts_total[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value | humanizePercentage }} of the attempts in {{ $labels.queue }} fail"}

      - alert: BidaProviderDown
        expr: max by (provider) (bida_provider_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The provider {{ $labels.provider }} is resting, throttled or paused"}

      - alert: BidaEndpointDown
        expr: max by (tenant, queue) (bida_endpoint_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The queue {{ $labels.queue }} is waiting for its endpoint"}

      - alert: BidaSinkFailing
        expr: max by (tenant, collector) (bida_sink_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The collector {{ $labels.collector }} cannot write to its sink"}

      - alert: BidaSourceDown
        expr: max by (tenant, source) (bida_source_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No node is taking from the source {{ $labels.source }}"}

      - alert: BidaUnmappedEvents
        expr: max by (tenant, carrier) (bida_unmapped_events_ratio) > 0.01
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Over 1% of the events of {{ $labels.carrier }} have a code that is not mapped"}

      - alert: BidaShedding
        expr: rate(bida_shed_total{work!="bulk"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "bida at {{ $labels.instance }} is overloaded, and refuses {{ $labels.work }} work"}

      - alert: BidaLeftPaused
        expr: bida_paused == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "bida at {{ $labels.instance }} runs with --paused, and sends nothing"}

      - alert: BidaReloadFailed
        expr: bida_reload_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "bida at {{ $labels.instance }} has refused its new settings; the log says why"}
