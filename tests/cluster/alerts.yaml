# For `promtool test rules`: each alert fires on its fault, and on nothing in a sound cluster.
rule_files: [../../etc/prometheus/slurmgate.rules.yaml]
tests:
  - name: a sound cluster
    interval: 1m
    input_series:
      - {series: slurmgate_collected_timestamp_seconds, values: 0+60x90}
      - {series: 'slurmgate_up{part="plugin"}', values: 1x90}
      - {series: slurmgate_policy_reload_failed, values: 0x90}
      - {series: 'slurmgate_drift{part="database"}', values: 0x75 3x15}
      - {series: slurmgate_apply_refused, values: 0x90}
      - {series: slurmgate_held_back, values: 0x90}
      - {series: slurmgate_stranded_jobs, values: 0x90}
      - {series: 'slurmgate_decisions_total{mode="enforce", verdict="accept"}', values: 0+10x90}
      - {series: 'slurmgate_decisions_total{mode="enforce", verdict="reject", rule="a"}', values: 0+5x90}
      - {series: 'slurmgate_hook_duration_seconds_bucket{le="0.001"}', values: 0+15x90}
      - {series: 'slurmgate_hook_duration_seconds_bucket{le="+Inf"}', values: 0+15x90}
      - {series: slurmgate_fund_used, values: 50x90}
      - {series: slurmgate_settlement_behind_seconds, values: 30x90}
      - {series: slurmgate_fund_deposited, values: 100x90}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 90m, exp_samples: []}
  - name: every fault at once
    interval: 1m
    input_series:
      - {series: slurmgate_collected_timestamp_seconds, values: 0x90}
      - {series: 'slurmgate_up{part="plugin"}', values: 0x90}
      - {series: slurmgate_policy_reload_failed, values: 1x90}
      - {series: 'slurmgate_drift{part="database"}', values: 3x90}
      - {series: slurmgate_apply_refused, values: 0x90}
      - {series: slurmgate_held_back, values: 1x90}
      - {series: slurmgate_stranded_jobs, values: 2x90}
      - {series: 'slurmgate_decisions_total{mode="enforce", verdict="accept"}', values: 0+1x90}
      - {series: 'slurmgate_decisions_total{mode="enforce", verdict="reject", rule="a"}', values: 0+5x90}
      - {series: 'slurmgate_hook_duration_seconds_bucket{le="0.1"}', values: 0x90}
      - {series: 'slurmgate_hook_duration_seconds_bucket{le="+Inf"}', values: 0+6x90}
      - {series: slurmgate_fund_used, values: 95x90}
      - {series: slurmgate_settlement_behind_seconds, values: 0+60x90}
      - {series: slurmgate_fund_deposited, values: 100x90}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 90m, exp_samples: [{labels: '{}', value: 10}]}
