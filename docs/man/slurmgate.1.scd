slurmgate(1)

# NAME

slurmgate - govern a Slurm cluster's jobs, QOS and accounts from one policy

# SYNOPSIS

*slurmgate* _SUBCOMMAND_ [*-f* _POLICY_] [*--json*] [_OPTION_]...

# DESCRIPTION

*slurmgate* checks, tests and explains the policy that *job_submit_slurmgate*(8)
enforces. It turns that policy into Slurm's QOS, accounts and partitions. It
keeps budgets, and tells users what they may run. It also prepares, follows and compares benchmark runs.

# OPTIONS

*-f*, *--file* _POLICY_
	The policy; by default _slurmgate.yaml_ beside _slurm.conf_.

*--json*
	Print one JSON document, even if the command fails.

*-h*, *--help*
	Describe the command or a subcommand.

*--version*
	Print slurmgate's version, and that of the Slurm it was built for.

Several subcommands take these options:

*--cluster* _FILE_
	Take the cluster's facts from a file, such as *snapshot* writes.

*--offline*
	Do not contact the cluster, and take the facts from the policy.

*--user* _USER_, *--group* _GROUP_
	Answer for this user. *--group* replaces the user's real Unix groups.

# WRITING A POLICY

*check* [*--cluster* _FILE_] [*--strict*]
	Load the policy as the plugin does, and list every error. With *--strict*,
	exit with 1 on a warning too.

*test* [*--cluster* _FILE_]
	Run the policy's tests, and list the rules that no test reached.

*explain* [*--user* _USER_] [*--group* _GROUP_] [*--offline*] [*--cluster* _FILE_] *--* sbatch|salloc|srun _ARGUMENT_...
	Show what the policy would do with a job, and why. Nothing is submitted.
	On a host without a policy file, the controller's plugin answers.

*replay* [*--sacct*] [*--since* _TIME_] [*--until* _TIME_] [*--cluster* _FILE_] [_LOG_...]
	Show which past jobs the policy would change. Each _LOG_ is a decision
	log, or saved output of *sacct*(1). With *--sacct*, the jobs come from the
	last 30 days of accounting. _TIME_ is a date and time, or an age such as 7d.

*snapshot* [*-o* _FILE_]
	Save the running cluster's facts in a file for *--cluster*.

*import* [*-o* _FILE_]
	Write a policy from the cluster's QOS, accounts, users and partitions.

*schema*
	Print the policy's JSON Schema, for editors.

# GOVERNING A CLUSTER

*install* [*--cluster* _FILE_] _FILE_
	Check and test _FILE_, then make it the policy in one step.

*plan* [*--prune*] [*--remove-many*] [*--kill-jobs*] [*--strand-jobs*] [*--undo-hand-changes*]
	Show what *apply* would change, and what that does to jobs and users. Exit
	with 1 if it would change anything.

*apply* [*--yes*] [*--prune*] [*--remove-many*] [*--kill-jobs*] [*--strand-jobs*] [*--undo-hand-changes*]
	Bring the accounting database, the partitions, the reservations and
	_slurmgate.conf_ in line with the policy. It asks first, unless *--yes* is
	given. *--prune* also removes what the policy does not declare. It refuses
	to do harm, unless the flag that names that harm is given.
	_slurmgate-apply.timer_, if you enable it, runs *apply --yes* every 15
	minutes.

*deploy* [*--yes*] [*--cluster* _FILE_] [*--prune*] [*--remove-many*] [*--kill-jobs*] [*--strand-jobs*] [*--undo-hand-changes*] _FILE_
	Check and test _FILE_, apply it, install it, and wait until the controller
	has it.

*metrics* [*-o* _FILE_]
	Print decisions, the policy's state, drift and funds for Prometheus.

*conf* *slurm*|*plugstack*
	Print the lines that _slurm.conf_ or _plugstack.conf_ needs. *conf plugstack --write*
	puts them at the top of that file.

*doctor* [*--nodes* _LIST_]
	Say whether the plugins are loaded, and what keeps the policy from
	working. *--nodes* runs a tiny job on those nodes, or on *all*, to find
	any that lack the SPANK plugin.

*balance* [*--account* _ACCOUNT_] [*--all*] [*--user* _USER_] [*--group* _GROUP_] [*--offline*] [*--cluster* _FILE_] [_ACCOUNT_...]
	Show what the banks and budgets of your accounts hold. Name other accounts
	to see theirs, or give *--all* to see every bank and budget.

*statement* [*--from* _DATE_] [*--until* _DATE_] [*--by* user|job|month] [*--csv*] [*--html* _FILE_] [_ACCOUNT_]
	Show what the account's runs were charged, by default in the current period.
	Members see their own lines, and coordinators see all. *--html* writes one
	page with a plot.

*settle* [*--rebuild*] [*--reprice* _DATE_] [*--quiet*]
	Charge the runs that have ended to the ledger, and hold the queued jobs that
	are no longer covered. A timer runs it as root on the controller. *--rebuild*
	reads all records again, and replaces a damaged or missing ledger.
	*--reprice* charges the runs that ended after _DATE_ at today's prices.

*limits* [*--user* _USER_]
	Show the partitions, accounts and QOS that you may use, and how much of each
	cap is in use. It needs no policy file.

*why* _JOBID_
	Say why a job waits. For a cap, it gives the figures and the jobs that hold
	it. It needs no policy file.

# BENCHMARKS

*prepare* [*--check*] [*--stripe* _COUNT_[:_SIZE_]] _IMAGE_...
	Restripe images on Lustre now, so that no job has to wait for that. With
	*--check*, change nothing, and exit with 1 if an image has too few stripes.

*run* [*--heartbeat* _TIME_] [*--id-file* _FILE_] *--* sbatch _ARGUMENT_...
	Submit a job, show its output, and exit as the job does. If the command is
	stopped, it cancels the job. It repeats the job's state after _TIME_ without
	output, 5m by default. It writes the job's id to _FILE_.

*report* [_OPTION_]... _PATH_...
	Tabulate the run reports in these files and directories.

	*--csv*, *--html* _FILE_
		Print a row for each run, or write one page with plots.

	*--nodes*
		List the nodes that were often bad or slowest, for *--exclude*.

	*--add-jube-results*
		Add what *jube analyse* has found to the reports' files.

	*--ignore-tag* _TAG_
		Ignore this tag when grouping the runs into series.

	*--baseline* _PATH_, *--baseline-runs* _N_, *--tolerance* _PERCENT_
		Compare with these reports, or with the newest _N_ of each series.
		Exit with 1 if a result is worse beyond its noise and by more than
		_PERCENT_, 5 by default, or if a run failed, is unfinished or is missing.

	*--allow-missing*, *--ignore-hardware*
		Pass over what only the baseline has, or also compare runs with
		another cluster, CPUs or GPUs.

	*--higher-is-better* _METRIC_, *--lower-is-better* _METRIC_, *--ignore-metric* _METRIC_
		Say which direction is better for a metric, or leave the metric
		out of the comparison.

# COMPLETION

*complete* *--* _WORD_...
	List the completions of the last word. The completion scripts for bash,
	zsh and fish call this subcommand.

# EXIT STATUS

The status is 0 if all is well. It is 1 if the command found something wrong,
such as an invalid policy, a failed test or a refused job. It is 2 if the
command could not run. *run* exits as its job does.

# ENVIRONMENT

*SLURM_CONF*
	The path of _slurm.conf_. By default, the policy is in the same directory.

# SEE ALSO

*slurmgate.yaml*(5), *job_submit_slurmgate*(8), *spank_benchmark*(8),
*spank_pbs_extras*(8), *slurmgate-ci*(1), *slurmgate-sandbox*(8)

The manual is in _share/doc/slurmgate/docs_ under the prefix, usually _/usr_. Start
with _index.md_, or with _reference/commands.md_ for this command.
