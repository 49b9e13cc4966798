slurmgate.yaml(5)

# NAME

slurmgate.yaml - the policy that governs a Slurm cluster

# DESCRIPTION

The policy is a YAML file beside _slurm.conf_. *job_submit_slurmgate*(8) judges
every job by it, and loads a saved edit within three seconds. *slurmgate apply*
turns its QOS, accounts, partitions and reservations into Slurm's own.

Unknown and duplicate keys are errors. A duration is written as 20m, 1d12h,
2:00:00 or unlimited. A size is written as 512M or 4G. Nodes are written as a
host list, or as ALL.

# SECTIONS

*version*
	Always 1, and the only key that is required.

*include*
	Further files or patterns, relative to the file that names them.

*settings*
	*exempt* lists the users whom the policy does not judge. *mode* is enforce
	or audit. *log* names the decision log. *updates* says how updates of jobs
	are judged, and *on_error* says what happens when an expression fails.
	*timezone* is the zone of the policy's dates. *pbs* switches on the
	translation of #PBS lines. *limits* may leave the limits to Slurm alone, and
	*keep* names settings of _slurm.conf_ that *slurmgate apply* leaves alone.

*qos*, *default_qos*
	Each QOS with its priority, caps and bank, and the QOS that a job gets if
	it names none.

*root_qos*
	*keep* leaves the QOS of the root account's associations as they are.

*accounts*
	Each account with its parent, shares, members, coordinators, QOS, caps,
	budget, former names and allocation. A budget has amounts, deposits, awards,
	an overdraft and members' shares.

*currencies*
	Each currency with its prices, which are expressions over a run.

*partitions*
	Each partition with its nodes, times, caps, default and maximum memory, and
	who may use it. Without this section,
	the cluster keeps the partitions of _slurm.conf_.

*reservations*
	A schedule of slots, each with its name, start, length and nodes.

*exceptions*
	Rules that are lifted and QOS that are granted, for some users until a date.

*owns*
	The QOS and accounts that may be changed although other clusters use them.

*data*, *let*
	Named values and tables, and named expressions, for the rules to use.

*rules*
	What happens to each job; see below.

*benchmark*
	The site's defaults and caps for *spank_benchmark*(8).

*tests*
	Command lines with the outcome that *slurmgate test* expects.

# RULES

Rules run from top to bottom. Each rule sees the edits of the rules before it.
Then the limits of the declared QOS, accounts and partitions apply to the result.

A rule has a *name*, and may have a condition *when*, a loop *for*, names of its
own in *let*, the *events* that it applies to, and a *mode*. Its actions run in
this order:

*reject*
	Refuses the job with a message.

*default*, *set*, *add*, *unset*
	Fill in, overwrite, append to or clear fields. The fields have the names
	of the long options of *sbatch*(1). In a value, $(_expression_) is replaced
	by its result.

*match*
	Picks the best partition.

*warn*
	Shows the user a message.

*rules*, *first*
	Run all the nested rules, or the first whose condition holds.

*accept*
	Skips the remaining rules, but not the limits.

# EXPRESSIONS

A condition reads *job*, *user*, *account* and the policy's own names, as in
_job.time > 2h and "staff" not in user.groups_. The operators and functions are
in _reference/expressions.md_, and the fields in _reference/job-fields.md_.

# FILES

_/etc/slurm/slurmgate.yaml_
	The usual place. No package holds or changes it. Nobody but root or
	SlurmUser may have write access to it, or to any directory on its path.

_/etc/slurm/slurmgate.conf_
	Written by *slurmgate apply*, for _slurm.conf_ to include.

_share/slurmgate/_
	A starter policy, whole sites in _examples/_, and a JSON Schema.

# SEE ALSO

*slurmgate*(1), *slurm.conf*(5), and _reference/policy.md_, _reference/expressions.md_ and
_reference/cookbook.md_ in _share/doc/slurmgate/docs_
