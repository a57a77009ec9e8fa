# Each alert keeps all of a pool's labels, so that it can be routed by any of them.
groups:
  - name: livepool
    rules:
      - alert: LivepoolLosingWork
        # A task that discardOldest pushes out, or that queueTimeout ends, is as lost as one rejected.
        # Under callerRuns and none the task stays with its caller.
        expr: |
          sum without (handler, reason) (
            rate(executor_rejected_tasks_total{handler!~"callerRuns|none"}[5m])
            or rate(executor_dropped_tasks_total{reason=~"evicted|expired"}[5m])
          ) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Pool {{ $labels.name }} on {{ $labels.instance }} loses {{ $value | printf "%.3g" }} tasks a second.
          runbook_url: docs/runbook.md#livepoollosingwork

      - alert: LivepoolRefusingWork
        # handler="none" is a refused tryExecute, trySubmit or Asio handler.
        expr: |
          sum without (handler) (rate(executor_rejected_tasks_total{handler="none"}[5m])) / (
            sum without (handler) (rate(executor_rejected_tasks_total{handler="none"}[5m]))
            + rate(executor_accepted_tasks_total[5m])
          ) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} on {{ $labels.instance }} hands {{ $value | humanizePercentage }} of tasks back to their callers.
          runbook_url: docs/runbook.md#livepoolrefusingwork

      - alert: LivepoolPoolMissing
        # A pool without series can fire no other alert. An instance that is no longer a target, as
        # after a rollout, counts only if no other instance of its job has the pool.
        expr: |
          (
            last_over_time(executor_config_revision[1h]) and on (job, instance) up
            or last_over_time(executor_config_revision[1h]) unless on (job, name) executor_config_revision
          ) unless on (job, instance, name) executor_config_revision
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} on {{ $labels.instance }} no longer reports.
          runbook_url: docs/runbook.md#livepoolpoolmissing

      - alert: LivepoolSubmittersBlocked
        # The gauge is a sample, so a submitter that blocks again and again may be missed by some.
        expr: avg_over_time(executor_blocked_submitters[5m]) > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Threads are waiting for room in pool {{ $labels.name }} on {{ $labels.instance }}.
          runbook_url: docs/runbook.md#livepoolsubmittersblocked

      - alert: LivepoolQueueWaitHigh
        # The histogram sees a task only when it starts, so the age of the oldest covers a pool in
        # which none does. The last line leaves out JVM services, which have the same histogram.
        expr: |
          (
            histogram_quantile(0.99, rate(executor_idle_seconds_bucket[5m])) > 1
            or executor_oldest_queued_task_age_seconds > 1
          ) and executor_config_revision
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Tasks wait {{ $value | humanizeDuration }} to start in pool {{ $labels.name }} on {{ $labels.instance }}.
          runbook_url: docs/runbook.md#livepoolqueuewaithigh

      - alert: LivepoolQueueNearlyFull
        expr: 1 - executor_queue_remaining_tasks / (executor_queue_capacity_tasks > 0) > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The queue of pool {{ $labels.name }} on {{ $labels.instance }} is {{ $value | humanizePercentage }} full.
          runbook_url: docs/runbook.md#livepoolqueuenearlyfull

      - alert: LivepoolTaskStuck
        expr: executor_longest_running_task_age_seconds > 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A task has run for {{ $value | humanizeDuration }} in pool {{ $labels.name }} on {{ $labels.instance }}.
          runbook_url: docs/runbook.md#livepooltaskstuck

      - alert: LivepoolTasksFailing
        expr: rate(executor_failed_tasks_total[5m]) / rate(executor_completed_tasks_total[5m]) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: In pool {{ $labels.name }} on {{ $labels.instance }}, {{ $value | humanizePercentage }} of tasks fail.
          runbook_url: docs/runbook.md#livepooltasksfailing

      - alert: LivepoolConfigSourceFailing
        expr: executor_config_source_ok == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot use its config source {{ $labels.source }}."
          runbook_url: docs/runbook.md#livepoolconfigsourcefailing
