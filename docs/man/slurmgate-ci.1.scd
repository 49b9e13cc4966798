slurmgate-ci(1)

# NAME

slurmgate-ci - run a benchmark on Slurm from a GitLab pipeline

# SYNOPSIS

*slurmgate-ci*

# DESCRIPTION

*slurmgate-ci* is the job that the GitLab template
_share/slurmgate/gitlab/benchmark.yml_ defines. It runs a JUBE file or a batch
script, with every *sbatch* under *slurmgate run*, so that cancelling the
pipeline cancels the jobs. Their reports go to _benchmark-results/_, and may be
pushed to a branch.

It takes no arguments. The template sets these variables from its inputs.

# ENVIRONMENT

*SLURMGATE_CI_PREFIX*, *SLURMGATE_CI_MACHINE*, *SLURMGATE_CI_VARIANT*
	Name the benchmark, the machine and the variant. The first two are
	required, and the last two are JUBE tags.

*SLURMGATE_CI_JUBE_FILE*, *SLURMGATE_CI_BATCH_SCRIPT*
	What to run; give one.

*SLURMGATE_CI_QUEUE*, *SLURMGATE_CI_BUDGET*, *SLURMGATE_CI_RESERVATION*
	Slurm's partition, account and reservation.

*SLURMGATE_CI_PROJECT*
	The account, if there is no budget.

*SLURMGATE_CI_RECORD*
	*true* pushes the results.

*SLURMGATE_CI_RECORD_URL*, *SLURMGATE_CI_RECORD_BRANCH*
	Where to; by default this project's branch _benchmark-results_.

*SLURMGATE_CI_TOKEN_VARIABLE*
	The variable that holds the token; by default *BENCHMARK_RECORD_TOKEN*.
	Neither JUBE nor a job sees it.

# EXIT STATUS

0 if all went well; 1 if a job, a JUBE step or the push failed; 2 for a bad
input.

# SEE ALSO

*slurmgate*(1), *spank_benchmark*(8), and _user/ci.md_ in _share/doc/slurmgate/docs_
