spank_benchmark(8)

# NAME

spank_benchmark - slurmgate's Slurm plugin that starts a large run safely

# SYNOPSIS

*sbatch*|*salloc*|*srun* *--benchmark* [_OPTION_]...

# DESCRIPTION

This SPANK plugin spreads a job's images over Lustre targets, stops core files,
and lets MPI_Init wait for the slowest rank. It can also stage files, run hooks
and write a report. A job with none of its options is left untouched. All work
on files is done as the job's user, by _libexec/slurmgate/slurmgate-stage_.

# OPTIONS

Each acts alone, and has a variable such as *SLURM_BENCHMARK_STRIPE*.

*--benchmark*[=off]
	The next three, at the site's defaults. *off* undoes what a step inherited.

*--benchmark-stripe*=_COUNT_[:_SIZE_]|check|off
	Restripe the step's images, by default as 20:1M. *check* only warns.

*--benchmark-core-dumps*=off|on|_RANKS_
	Which ranks may write a core file, such as 0,4-7; by default none.

*--benchmark-mpi-init-timeout*=_SECONDS_|off
	How long MPI_Init waits; 300 by default.

*--benchmark-stripe-file*=_PATH_[,_PATH_]
	Further images to stripe.

*--benchmark-pre*=_COMMAND_, *--benchmark-post*=_COMMAND_
	Run once before the job's work, which stops if it fails, and once after.

*--benchmark-stage-in*=_PATH_[,_PATH_]
	Broadcast files and directories to $BENCHMARK_NODE_DIR on each node.

*--benchmark-stage-out*=_DIRECTORY_
	Gather each node's $BENCHMARK_NODE_DIR/out there.

*--benchmark-stage-timeout*=_SECONDS_
	How long each restripe, hook and copy may take; 300 by default.

*--benchmark-report*=_PATH_, *--benchmark-tag*=_KEY_=_VALUE_[,...]
	Write and label a JSON report, with the NAME=VALUE lines that the job adds
	to $BENCHMARK_METRICS. %j is the job's id.

*--benchmark-strict*[=off]
	Fail the job if a restripe, copy, post hook or report fails.

*--benchmark-dry-run*[=off]
	Print what these options would do, and submit nothing.

*--benchmark-verbose*[=1..3]
	Tell of each step (1), decision (2) and command (3).

# CONFIGURATION

Put the line that *slurmgate conf plugstack* prints in _plugstack.conf_, on login
and compute nodes. Its NAME=VALUE arguments come from the policy's *benchmark*
section:

*stripe*, *core_dumps*, *mpi_init_timeout*, *stage_timeout*
	The site's defaults.

*max_stripe_count*, *max_mpi_init_timeout*, *max_stage_timeout*
	A job that asks for more is refused.

*check_above_nodes*
	A job with more nodes only checks its images, unless it gives a count.

*pool*
	The OST pool that restriped images go to.

*lfs*, *uenv*
	The full paths of those programs.

*assume_lustre*
	Treat the files under this directory as on Lustre.

# SEE ALSO

*slurmgate*(1), *spank*(8), and _reference/benchmark-options.md_ and _reference/striping.md_ in
_share/doc/slurmgate/docs_
