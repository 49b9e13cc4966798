spank_benchmark(8)

# NAME

spank_benchmark - slurmgate's Slurm plugin that starts a large run safely

# SYNOPSIS

*sbatch*|*salloc*|*srun* *--benchmark* [_OPTION_]...

# DESCRIPTION

This SPANK plugin spreads a job's images over Lustre targets, stops core files,
and lets MPI_Init wait for the slowest rank. It can also stage files, run hooks,
replace bad nodes, end hangs and write a report. It does not change a job that has none of its options. The
program _libexec/slurmgate/slurmgate-stage_ does all work on files, and runs as
the job's user.

# OPTIONS

Each option works without the others. Each can also be given as an environment
variable, such as *SLURM_BENCHMARK_STRIPE*.

*--benchmark*[=off]
	Switch on the next three options, with the site's defaults. *off* undoes
	what a step inherited.

*--benchmark-stripe*=_COUNT_[:_SIZE_]|check|off
	Restripe the step's images. The default is 20:1M. *check* only warns about
	images with too few stripes.

*--benchmark-core-dumps*=off|on|_RANKS_
	Say which ranks may write a core file, such as 0,4-7. By default, no rank
	may.

*--benchmark-mpi-init-timeout*=_SECONDS_|off
	Set how long MPI_Init waits. The default is 300.

*--benchmark-stripe-file*=_PATH_[,_PATH_]
	Stripe these images too.

*--benchmark-pre*=_COMMAND_, *--benchmark-post*=_COMMAND_
	Run a command once before the job's work, or once after it. If the command
	before the work fails, the job stops.

*--benchmark-stage-in*=_PATH_[,_PATH_]
	Broadcast files and directories to $BENCHMARK_NODE_DIR on each node.

*--benchmark-stage-out*=_DIRECTORY_
	Copy each node's $BENCHMARK_NODE_DIR/out to _DIRECTORY_/NODE.

*--benchmark-stage-timeout*=_SECONDS_
	Set how long each restripe, hook and copy may take. The default is 300.

*--benchmark-report*=_PATH_, *--benchmark-tag*=_KEY_=_VALUE_[,...]
	Write a JSON report, and add tags to it. The report includes the NAME=VALUE
	lines that the job appends to $BENCHMARK_METRICS. In _PATH_, %j stands for
	the job id.

*--benchmark-metric*=_NAME_[:_UNIT_[:higher|lower]]=_PATTERN_
	Report what the pattern's group last matches in the job's output.

*--benchmark-success*=_PATTERN_, *--benchmark-output*=_PATH_
	Fail the job unless a line of its output matches, or match the patterns
	against this file.

*--benchmark-may-fail*[=off]
	Let a step fail without making the run count as failed.

*--benchmark-check*[=_COMMAND_]
	Check every node before the work, also with this command. A bad node stops
	the job, unless a spare replaces it.

*--benchmark-spares*=_N_|_P_%
	Give a batch job further nodes, which replace bad ones. This implies the
	check.

*--benchmark-watchdog*=_SECONDS_
	After that long without progress, name the rank that is stuck and end the
	step.

*--benchmark-retries*=_N_
	After a hang or a node's failure, run the script again in the same
	allocation.

*--benchmark-local-images*[=off]
	Copy the steps' images to each node's disk, and have uenv, pyxis and
	Apptainer use the copies.

*--benchmark-strict*[=off]
	Fail the job if a restripe, copy, post hook or report fails, or if an image
	stays narrow.

*--benchmark-dry-run*[=off]
	Print what these options would do, and submit nothing.

*--benchmark-verbose*[=1..3]
	Print each step (1), also each decision (2), or also each command (3).

# ENVIRONMENT

*BENCHMARK_NODE_DIR*, *BENCHMARK_METRICS*
	The job's private directory on each node, and the file for its metrics.

*BENCHMARK_ATTEMPT*
	With retries, the number of this run of the script, from 1.

*BENCHMARK_STATE*, *BENCHMARK_EXIT_CODE*, *BENCHMARK_STAGE_OUT*
	For the post hook: how the work ended, and where its files were gathered.

# CONFIGURATION

Put the line that *slurmgate conf plugstack* prints in _plugstack.conf_, on login
and compute nodes. Its NAME=VALUE arguments come from the policy's *benchmark*
section:

*stripe*, *core_dumps*, *mpi_init_timeout*, *stage_timeout*
	The site's defaults.

*max_stripe_count*, *max_mpi_init_timeout*, *max_stage_timeout*, *max_spares*, *max_retries*
	A job that asks for more is refused.

*min_watchdog*, *local_images*=on|off
	The watchdog's least seconds, and whether jobs may copy images to the nodes.

*check_program*
	A program that each node check runs. If it fails, the node is bad.

*check_above_nodes*
	A job with more nodes only checks its images, unless it gives a stripe
	count.

*pool*
	The OST pool that restriped images go to.

*lfs*, *uenv*
	The full paths of those programs.

*assume_lustre*
	Treat the files under this directory as if they were on Lustre.

# SEE ALSO

*slurmgate*(1), *spank*(8)

_user/benchmarks.md_, _admin/node-plugins.md_ and
_reference/benchmark-options.md_ in _share/doc/slurmgate/docs_
