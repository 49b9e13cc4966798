slurmgate-ci(1)

# NAME

slurmgate-ci - run a benchmark on Slurm from a GitLab pipeline

# SYNOPSIS

*slurmgate-ci*

# DESCRIPTION

*slurmgate-ci* is the job that the GitLab template
_share/slurmgate/gitlab/benchmark.yml_ defines. It runs a JUBE file or a batch
script. An *sbatch* that is found through PATH runs under *slurmgate run*, so cancelling the pipeline
cancels the Slurm jobs. The jobs' reports go to _benchmark-results/_, and can be
pushed to a branch.

It takes no arguments. The template sets these variables from its inputs.

# ENVIRONMENT

*SLURMGATE_CI_PREFIX*, *SLURMGATE_CI_MACHINE*, *SLURMGATE_CI_VARIANT*
	The names of the benchmark, the machine and the variant. The prefix and the
	machine are required. The machine and the variant are passed to JUBE as
	tags.

*SLURMGATE_CI_JUBE_FILE*, *SLURMGATE_CI_BATCH_SCRIPT*
	The file to run. Set exactly one of the two.

*SLURMGATE_CI_QUEUE*, *SLURMGATE_CI_BUDGET*, *SLURMGATE_CI_RESERVATION*
	Slurm's partition, account and reservation.

*SLURMGATE_CI_PROJECT*
	The account, if *SLURMGATE_CI_BUDGET* is not set.

*SLURMGATE_CI_GATE*, *SLURMGATE_CI_GATE_OPTIONS*
	*true* fails on a regression against the default branch's recorded results.
	The options go to *slurmgate report --baseline*.

*SLURMGATE_CI_RECORD*
	*true* pushes the results.

*SLURMGATE_CI_RECORD_URL*, *SLURMGATE_CI_RECORD_BRANCH*
	The repository and the branch for the results. The default is this
	project's branch _benchmark-results_.

*SLURMGATE_CI_TOKEN_VARIABLE*
	The name of the variable that holds the token. The default is
	*BENCHMARK_RECORD_TOKEN*. Neither JUBE nor a job sees the token.

# EXIT STATUS

0 if all went well; 1 if a job, a JUBE step or the push failed, if a result has
regressed, or if the baseline cannot be read; 2 for a bad input.

# SEE ALSO

*slurmgate*(1), *spank_benchmark*(8)

_user/ci.md_ and _reference/ci.md_ in _share/doc/slurmgate/docs_
