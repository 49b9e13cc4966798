# Alerts on what `slurmgate metrics` prints. Name this file under rule_files in prometheus.yml.
groups:
  - name: slurmgate
    rules:
      - alert: SlurmgateMetricsStale
        expr: time() - slurmgate_collected_timestamp_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: slurmgate metrics has not run for 15 minutes on {{ $labels.instance }}.
      - alert: SlurmgateUnreadable
        expr: slurmgate_up == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: slurmgate cannot read its metrics of the {{ $labels.part }}. Run slurmgate doctor.
      - alert: SlurmgateReloadFailed
        expr: slurmgate_policy_reload_failed == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The controller has refused the policy on disk. Run slurmgate check.
      - alert: SlurmgateDrift
        # The timer applies the policy every quarter of an hour.
        expr: sum without (part) (slurmgate_drift) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Slurm has differed from the policy for an hour. Run slurmgate plan.
      - alert: SlurmgateApplyHeldUp
        expr: slurmgate_apply_refused + slurmgate_held_back > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: apply refuses the policy, or holds back a part of it. Run slurmgate plan.
      - alert: SlurmgateStrandedJobs
        expr: slurmgate_stranded_jobs > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} queued jobs can no longer start. Run slurmgate doctor."
      - alert: SlurmgateRefusesMostJobs
        expr: >-
          sum without (verdict, rule) (increase(slurmgate_decisions_total{mode="enforce", verdict!="accept"}[15m]))
          > 20 + sum without (verdict, rule) (increase(slurmgate_decisions_total{mode="enforce", verdict="accept"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The policy refuses more requests than it accepts.
      - alert: SlurmgateSlowHook
        expr: histogram_quantile(0.99, rate(slurmgate_hook_duration_seconds_bucket[15m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred spends over 50 ms in the plugin, while slurmctld waits.
      - alert: SlurmgateFundNearlySpent
        expr: slurmgate_fund_used > 0.9 * slurmgate_fund_deposited
        labels: {severity: info}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.name }} has used nine tenths of its {{ $labels.currency }}.
      - alert: SlurmgateSettlementBehind
        expr: slurmgate_settlement_behind_seconds > 300 or slurmgate_settlement_failed == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The ledger is not up to date. Run slurmgate settle to see why.
