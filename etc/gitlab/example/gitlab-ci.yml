# Copy this to .gitlab-ci.yml, with benchmark.yml, primes.xml and primes.sbatch beside it.
include:
  - local: benchmark.yml
    inputs:
      prefix: primes
      machine: sandbox
      queue: main
      variant: single-node
      jube_file: primes.xml
      record: true
  - local: benchmark.yml
    inputs:
      prefix: primes
      machine: sandbox
      queue: main
      variant: strong-scaling
      jube_file: primes.xml
      record: true
