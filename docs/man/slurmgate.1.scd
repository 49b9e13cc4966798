slurmgate(1)

# NAME

slurmgate - govern a Slurm cluster's jobs, QOS and accounts from one policy

# SYNOPSIS

*slurmgate* _SUBCOMMAND_ [*-f* _POLICY_] [*--json*] [_OPTION_]...

# DESCRIPTION

*slurmgate* checks, tests and explains the policy that *job_submit_slurmgate*(8)
enforces, and turns it into Slurm's QOS, accounts and partitions. It also
prepares, follows and compares benchmark runs.

# OPTIONS

*-f*, *--file* _POLICY_
	The policy; by default _slurmgate.yaml_ beside _slurm.conf_.

*--json*
	Print one JSON document, however the run ends.

*-h*, *--help*
	Describe the command or a subcommand.

*--version*
	Print slurmgate's version, and that of the Slurm it was built for.

Several subcommands take these:

*--cluster* _FILE_
	Take the cluster's facts from a file, such as *snapshot* writes.

*--offline*
	Ask no cluster; take the facts from the policy.

*--user* _USER_, *--group* _GROUP_
	Take this user's view, with these Unix groups in place of the real ones.

# WRITING A POLICY

*check* [*--cluster* _FILE_] [*--strict*]
	Load the policy as the plugin does, and list every error. With *--strict*
	a warning is a finding too.

*test* [*--cluster* _FILE_]
	Run the policy's tests, and show the rules that none reached.

*explain* [*--user* _USER_] [*--group* _GROUP_] [*--offline*] [*--cluster* _FILE_] *--* sbatch|salloc|srun _ARGUMENT_...
	Show what the policy would do with a job, and why. Nothing is submitted.

*replay* [*--sacct*] [*--since* _TIME_] [*--until* _TIME_] [*--cluster* _FILE_] [_LOG_...]
	Show which past jobs the policy would change. They come from decision
	logs or saved output of *sacct*(1), or with *--sacct* from the last 30 days
	of accounting. _TIME_ is an instant or an age.

*snapshot* [*-o* _FILE_]
	Save the running cluster's facts.

*import* [*-o* _FILE_]
	Write a policy from the cluster's QOS, accounts, users and partitions.

*schema*
	Print the policy's JSON Schema, for editors.

# GOVERNING A CLUSTER

*install* [*--cluster* _FILE_] _FILE_
	Check and test _FILE_, then make it the policy in one step.

*plan* [*--prune*]
	Show what *apply* would change. Any change is a finding.

*apply* [*--yes*] [*--prune*]
	Bring the accounting database, the reservations and _slurmgate.conf_ in
	line with the policy. It asks first, unless *--yes* is given. *--prune*
	also removes what the policy does not declare. _slurmgate-apply.timer_, if
	you enable it, runs *apply --yes* every 15 minutes.

*conf* *slurm*|*plugstack*
	Print the lines that _slurm.conf_ or _plugstack.conf_ needs.

*doctor* [*--nodes* _LIST_]
	Say whether the plugins are loaded, and what keeps the policy from
	working. *--nodes* runs a tiny job on those nodes, or on *all*, to find
	any that lack the SPANK plugin.

*balance* [*--account* _ACCOUNT_] [*--all*] [*--user* _USER_] [*--group* _GROUP_] [*--offline*] [*--cluster* _FILE_] [_ACCOUNT_...]
	Show what the banks and budgets of your accounts hold, or of those named,
	or with *--all* every one.

# BENCHMARKS

*prepare* [*--check*] [*--stripe* _COUNT_[:_SIZE_]] _IMAGE_...
	Restripe images on Lustre now, so that no job's nodes wait for it. With
	*--check* nothing changes, and a narrow image is a finding.

*run* [*--heartbeat* _TIME_] [*--id-file* _FILE_] *--* sbatch _ARGUMENT_...
	Submit a job, show its output, exit as it does, and cancel it if stopped.
	The job's state is repeated after _TIME_ of silence, 5m by default, and its
	id is written to _FILE_.

*report* [_OPTION_]... _PATH_...
	Tabulate the run reports in these files and directories.

	*--csv*, *--html* _FILE_
		Print a row for each run, or write one page with plots.

	*--ignore-tag* _TAG_
		This tag does not tell series apart.

	*--baseline* _PATH_, *--baseline-runs* _N_, *--tolerance* _PERCENT_
		Compare with these reports, or the newest _N_ of each series. A
		result that is worse by over _PERCENT_, 5 by default, is a finding.

	*--higher-is-better* _METRIC_, *--lower-is-better* _METRIC_, *--ignore-metric* _METRIC_
		Say how a metric regresses, or that it never does.

# COMPLETION

*complete* *--* _WORD_...
	List what the last word may become. The completions for bash, zsh and
	fish call it.

# EXIT STATUS

0 if all is fine; 1 for a finding, such as an invalid policy, a failed test or
a refused job; 2 if the command could not run. *run* exits as its job does.

# ENVIRONMENT

*SLURM_CONF*
	Where _slurm.conf_ is, and so where the policy is.

# SEE ALSO

*slurmgate.yaml*(5), *job_submit_slurmgate*(8), *spank_benchmark*(8),
*spank_pbs_extras*(8), *slurmgate-ci*(1), *slurmgate-sandbox*(8)

The manual is in _share/doc/slurmgate/docs_ under the prefix, usually _/usr_. Start
with _reference/commands.md_.
