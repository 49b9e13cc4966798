# SPDX-License-Identifier: GPL-2.0-or-later
# One benchmark job, named PREFIX.MACHINE.VARIANT, for a runner on a cluster's login node.
# Include it once for each machine and variant. See docs/user/ci.md.
spec:
  inputs:
    prefix:
      description: Names the benchmark in the job's name, the tags and the recorded paths.
      regex: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
    machine:
      description: The runner's tag, and a JUBE tag.
      regex: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
    variant:
      description: A JUBE tag, such as single-node or strong-scaling.
      regex: ^[A-Za-z0-9][A-Za-z0-9_.-]*$
      default: default
    queue:
      description: The Slurm partition.
      default: ""
    project:
      description: The compute project. It pays unless a budget is named.
      default: ""
    budget:
      description: The Slurm account that pays.
      default: ""
    reservation:
      description: The Slurm reservation.
      default: ""
    jube_file:
      description: The JUBE benchmark to run. Give this or batch_script.
      default: ""
    batch_script:
      description: The script to submit. Give this or jube_file.
      default: ""
    fixture:
      description: A hidden job to extend, for its before_script, after_script, variables or needs.
      default: .slurmgate-no-fixture
    enabled:
      description: False leaves the job out of the pipeline.
      type: boolean
      default: true
    record:
      description: Pushes the results to record_branch.
      type: boolean
      default: false
    record_branch:
      description: The orphan branch that holds the results. The first push makes it.
      default: benchmark-results
    record_url:
      description: The repository to push to, if not this project's.
      default: ""
    token_variable:
      description: The name of the masked CI/CD variable that holds a token with write_repository.
      regex: ^[A-Za-z_][A-Za-z0-9_]*$
      default: BENCHMARK_RECORD_TOKEN
    gate:
      description: Fails the job if a result is worse than those that the default branch has recorded.
      type: boolean
      default: true
    gate_options:
      description: Further options for 'slurmgate report --baseline', such as --tolerance 10.
      default: ""
    pipeline:
      description: Which of its two pipelines runs the benchmark for a push to a merge request.
      options: [branch, merge_request]
      default: branch
    stage:
      description: The pipeline's stage.
      default: test
    timeout:
      description: The limit for the wait in the queue and the run together.
      default: 7 days
---
.slurmgate-no-fixture:
  variables: {}

"$[[ inputs.prefix ]].$[[ inputs.machine ]].$[[ inputs.variant ]]":
  extends: "$[[ inputs.fixture ]]"
  stage: "$[[ inputs.stage ]]"
  tags: ["$[[ inputs.machine ]]"]
  timeout: "$[[ inputs.timeout ]]"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $SLURMGATE_CI_PIPELINE == "branch"
      when: never
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS && $SLURMGATE_CI_PIPELINE == "merge_request"
      when: never
    - if: $SLURMGATE_CI_ENABLED == "true"
  variables:
    SLURMGATE_CI_ENABLED: "$[[ inputs.enabled ]]"
    SLURMGATE_CI_RECORD: "$[[ inputs.record ]]"
    SLURMGATE_CI_GATE: "$[[ inputs.gate ]]"
    SLURMGATE_CI_GATE_OPTIONS: "$[[ inputs.gate_options ]]"
    SLURMGATE_CI_PIPELINE: "$[[ inputs.pipeline ]]"
    SLURMGATE_CI_PREFIX: "$[[ inputs.prefix ]]"
    SLURMGATE_CI_MACHINE: "$[[ inputs.machine ]]"
    SLURMGATE_CI_VARIANT: "$[[ inputs.variant ]]"
    SLURMGATE_CI_QUEUE: "$[[ inputs.queue ]]"
    SLURMGATE_CI_PROJECT: "$[[ inputs.project ]]"
    SLURMGATE_CI_BUDGET: "$[[ inputs.budget ]]"
    SLURMGATE_CI_RESERVATION: "$[[ inputs.reservation ]]"
    SLURMGATE_CI_JUBE_FILE: "$[[ inputs.jube_file ]]"
    SLURMGATE_CI_BATCH_SCRIPT: "$[[ inputs.batch_script ]]"
    SLURMGATE_CI_RECORD_BRANCH: "$[[ inputs.record_branch ]]"
    SLURMGATE_CI_RECORD_URL: "$[[ inputs.record_url ]]"
    SLURMGATE_CI_TOKEN_VARIABLE: "$[[ inputs.token_variable ]]"
  script:
    - slurmgate-ci
  artifacts:
    when: always
    paths:
      - "benchmark-results/$[[ inputs.prefix ]]/$[[ inputs.machine ]]/$[[ inputs.variant ]]"
