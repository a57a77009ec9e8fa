# Cases for `promtool test rules`. In each, the pool "bad" must fire and all others stay quiet.
rule_files:
  - ../../dashboards/prometheus/alerts.yml

tests:
  - name: rejections and drops fire only if they lose work
    interval: 1m
    input_series:
      - series: executor_rejected_tasks_total{instance="a", name="bad", handler="abort"}
        values: 0+120x10 1200x10
      - series: executor_dropped_tasks_total{instance="a", name="bad", reason="evicted"}
        values: 0+60x10 600x10
      - series: executor_dropped_tasks_total{instance="b", name="bad", reason="expired"}
        values: 0+30x10 300x10
      - series: executor_rejected_tasks_total{instance="a", name="slowed", handler="callerRuns"}
        values: 0+600x20
      - series: executor_rejected_tasks_total{instance="a", name="tried", handler="none"}
        values: 0+600x20
      - series: executor_dropped_tasks_total{instance="a", name="cancels", reason="cancelled"}
        values: 0+600x20
      - series: executor_rejected_tasks_total{instance="a", name="long-ago", handler="abort"}
        values: 500x20
    alert_rule_test:
      - alertname: LivepoolLosingWork
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, name: bad }
            exp_annotations:
              summary: Pool bad on a loses 3 tasks a second.
              runbook_url: docs/runbook.md#livepoollosingwork
          - exp_labels: { severity: critical, instance: b, name: bad }
            exp_annotations:
              summary: Pool bad on b loses 0.5 tasks a second.
              runbook_url: docs/runbook.md#livepoollosingwork
      - alertname: LivepoolLosingWork
        eval_time: 17m

  - name: a lasting share of refusals warns, and a small share, a burst or an idle pool does not
    interval: 1m
    input_series:
      - { series: 'executor_rejected_tasks_total{instance="a", name="bad", handler="none"}', values: 0+25x20 }
      - { series: 'executor_accepted_tasks_total{instance="a", name="bad"}', values: 0+75x20 }
      - { series: 'executor_rejected_tasks_total{instance="b", name="bad", handler="none"}', values: 0+25x20 }
      - { series: 'executor_accepted_tasks_total{instance="b", name="bad"}', values: 7x20 }
      - { series: 'executor_rejected_tasks_total{instance="a", name="rare", handler="none"}', values: 0+100x20 }
      - { series: 'executor_rejected_tasks_total{instance="a", name="rare", handler="abort"}', values: 0+9000x20 }
      - { series: 'executor_accepted_tasks_total{instance="a", name="rare"}', values: 0+9000x20 }
      - { series: 'executor_rejected_tasks_total{instance="a", name="burst", handler="none"}', values: 0x11 9000x8 }
      - { series: 'executor_accepted_tasks_total{instance="a", name="burst"}', values: 0+75x20 }
      - { series: 'executor_rejected_tasks_total{instance="a", name="idle", handler="none"}', values: 7x20 }
      - { series: 'executor_accepted_tasks_total{instance="a", name="idle"}', values: 7x20 }
    alert_rule_test:
      - alertname: LivepoolRefusingWork
        eval_time: 5m
      - alertname: LivepoolRefusingWork
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: bad }
            exp_annotations:
              summary: Pool bad on a hands 25% of tasks back to their callers.
              runbook_url: docs/runbook.md#livepoolrefusingwork
          - exp_labels: { severity: warning, instance: b, name: bad }
            exp_annotations:
              summary: Pool bad on b hands 100% of tasks back to their callers.
              runbook_url: docs/runbook.md#livepoolrefusingwork

  - name: a pool that goes missing fires for an hour, and a restart or a rollout does not
    interval: 1m
    input_series:
      - { series: 'up{job="shop", instance="live"}', values: 1x80 }
      - { series: 'executor_config_revision{job="shop", instance="live", name="bad"}', values: 1x9 stale }
      - { series: 'executor_config_revision{job="shop", instance="live", name="steady"}', values: 1x80 }
      - { series: 'up{job="shop", instance="down"}', values: 1x9 0x70 }
      - { series: 'executor_config_revision{job="shop", instance="down", name="bad"}', values: 1x9 stale }
      - { series: 'up{job="gone", instance="last"}', values: 1x9 stale }
      - { series: 'executor_config_revision{job="gone", instance="last", name="bad"}', values: 1x9 stale }
      - { series: 'up{job="shop", instance="replaced"}', values: 1x9 stale }
      - { series: 'executor_config_revision{job="shop", instance="replaced", name="bad"}', values: 1x9 stale }
      - { series: 'up{job="shop", instance="upgraded"}', values: 1x9 0 0 1x68 }
      - { series: 'executor_config_revision{job="shop", instance="upgraded", name="bad", version="1"}', values: 1x9 stale }
      - { series: 'executor_config_revision{job="shop", instance="upgraded", name="bad", version="2"}', values: _x12 1x68 }
    alert_rule_test:
      - alertname: LivepoolPoolMissing
        eval_time: 13m
      - alertname: LivepoolPoolMissing
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, job: shop, instance: live, name: bad }
            exp_annotations:
              summary: Pool bad on live no longer reports.
              runbook_url: docs/runbook.md#livepoolpoolmissing
          - exp_labels: { severity: warning, job: shop, instance: down, name: bad }
            exp_annotations:
              summary: Pool bad on down no longer reports.
              runbook_url: docs/runbook.md#livepoolpoolmissing
          - exp_labels: { severity: warning, job: gone, instance: last, name: bad }
            exp_annotations:
              summary: Pool bad on last no longer reports.
              runbook_url: docs/runbook.md#livepoolpoolmissing
      - alertname: LivepoolPoolMissing
        eval_time: 75m

  - name: submitters that block most of the time fire, and a short burst does not
    interval: 1m
    input_series:
      - series: executor_blocked_submitters{instance="a", name="bad"}
        values: 1 1 1 0 1 1 1 0 1 1 1
      - series: executor_blocked_submitters{instance="a", name="burst"}
        values: 0x7 2 0 0
    alert_rule_test:
      - alertname: LivepoolSubmittersBlocked
        eval_time: 3m
      - alertname: LivepoolSubmittersBlocked
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: bad }
            exp_annotations:
              summary: Threads are waiting for room in pool bad on a.
              runbook_url: docs/runbook.md#livepoolsubmittersblocked

  - name: a long queue wait fires, also when no task starts at all, but not for a JVM's pool
    interval: 1m
    input_series:
      - { series: 'executor_config_revision{instance="a", name="bad"}', values: 1x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="bad", le="1"}', values: 0x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="bad", le="5"}', values: 0+100x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="bad", le="+Inf"}', values: 0+100x20 }
      - { series: 'executor_config_revision{instance="b", name="bad"}', values: 1x20 }
      - { series: 'executor_oldest_queued_task_age_seconds{instance="b", name="bad"}', values: 0+60x20 }
      - { series: 'executor_config_revision{instance="a", name="quick"}', values: 1x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="quick", le="1"}', values: 0+100x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="quick", le="+Inf"}', values: 0+100x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="jvm", le="5"}', values: 0+100x20 }
      - { series: 'executor_idle_seconds_bucket{instance="a", name="jvm", le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: LivepoolQueueWaitHigh
        eval_time: 5m
      - alertname: LivepoolQueueWaitHigh
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: bad }
            exp_annotations:
              summary: Tasks wait 4.96s to start in pool bad on a.
              runbook_url: docs/runbook.md#livepoolqueuewaithigh
          - exp_labels: { severity: warning, instance: b, name: bad }
            exp_annotations:
              summary: Tasks wait 15m 0s to start in pool bad on b.
              runbook_url: docs/runbook.md#livepoolqueuewaithigh

  - name: a queue over nine tenths full fires, and neither keyed tasks nor a hand-off do
    interval: 1m
    input_series:
      - { series: 'executor_queue_remaining_tasks{instance="a", name="bad"}', values: 5x10 }
      - { series: 'executor_queue_capacity_tasks{instance="a", name="bad"}', values: 100x10 }
      - { series: 'executor_queue_remaining_tasks{instance="a", name="half"}', values: 50x10 }
      - { series: 'executor_queue_capacity_tasks{instance="a", name="half"}', values: 100x10 }
      - { series: 'executor_queued_tasks{instance="a", name="keyed"}', values: 900x10 }
      - { series: 'executor_queue_remaining_tasks{instance="a", name="keyed"}', values: 100x10 }
      - { series: 'executor_queue_capacity_tasks{instance="a", name="keyed"}', values: 100x10 }
      - { series: 'executor_queue_remaining_tasks{instance="a", name="hand-off"}', values: 0x10 }
      - { series: 'executor_queue_capacity_tasks{instance="a", name="hand-off"}', values: 0x10 }
    alert_rule_test:
      - alertname: LivepoolQueueNearlyFull
        eval_time: 2m
      - alertname: LivepoolQueueNearlyFull
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: bad }
            exp_annotations:
              summary: The queue of pool bad on a is 95% full.
              runbook_url: docs/runbook.md#livepoolqueuenearlyfull

  - name: a task that does not end fires, and long ones that do end do not
    interval: 1m
    input_series:
      - series: executor_longest_running_task_age_seconds{instance="a", name="bad"}
        values: 0+60x10
      - series: executor_longest_running_task_age_seconds{instance="a", name="batch"}
        values: 0+60x4 0+60x4 0
    alert_rule_test:
      - alertname: LivepoolTaskStuck
        eval_time: 4m
      - alertname: LivepoolTaskStuck
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: bad }
            exp_annotations:
              summary: A task has run for 9m 0s in pool bad on a.
              runbook_url: docs/runbook.md#livepooltaskstuck

  - name: failures fire above one in twenty, and an idle pool does not
    interval: 1m
    input_series:
      - { series: 'executor_failed_tasks_total{instance="a", name="bad"}', values: 0+25x20 }
      - { series: 'executor_completed_tasks_total{instance="a", name="bad"}', values: 0+100x20 }
      - { series: 'executor_failed_tasks_total{instance="a", name="rare"}', values: 0+1x20 }
      - { series: 'executor_completed_tasks_total{instance="a", name="rare"}', values: 0+100x20 }
      - { series: 'executor_failed_tasks_total{instance="a", name="idle"}', values: 7x20 }
      - { series: 'executor_completed_tasks_total{instance="a", name="idle"}', values: 7x20 }
    alert_rule_test:
      - alertname: LivepoolTasksFailing
        eval_time: 5m
      - alertname: LivepoolTasksFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: bad }
            exp_annotations:
              summary: In pool bad on a, 25% of tasks fail.
              runbook_url: docs/runbook.md#livepooltasksfailing

  - name: a source that stays in error fires, and one that is mended at once does not
    interval: 1m
    input_series:
      - { series: 'executor_config_source_ok{instance="a", source="bad.yaml"}', values: 1 0x9 }
      - { series: 'executor_config_source_ok{instance="a", source="typo.yaml"}', values: 1x8 0 0 }
    alert_rule_test:
      - alertname: LivepoolConfigSourceFailing
        eval_time: 3m
      - alertname: LivepoolConfigSourceFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, source: bad.yaml }
            exp_annotations:
              summary: a cannot use its config source bad.yaml.
              runbook_url: docs/runbook.md#livepoolconfigsourcefailing
