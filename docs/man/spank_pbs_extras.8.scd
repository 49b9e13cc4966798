spank_pbs_extras(8)

# NAME

spank_pbs_extras - slurmgate's Slurm plugin that lets PBS scripts run unchanged

# DESCRIPTION

With *pbs: true* in the policy's *settings*, *job_submit_slurmgate*(8) translates
a script's #PBS lines. This SPANK plugin hides those lines from *sbatch*(1) when
sbatch would fail on them. It also sets the PBS variables that Slurm's own
_spank_pbs.so_ does not set. It has no options.

Put the lines that *slurmgate conf plugstack* prints in _plugstack.conf_, on
login and compute nodes. Do not load the plugin while the policy is in audit
mode. A script whose #PBS lines are hidden would then run without them.

# ENVIRONMENT

*PBS_NODEFILE*
	A file with a line for each rank. It exists only in the memory of the
	script's node. Copy it if you need it on another node.

*PBS_QUEUE*, *PBS_O_QUEUE*, *PBS_O_HOST*, *PBS_ACCOUNT*, *PBS_ARRAYID*, *PBS_NP*, *PBS_NUM_NODES*
	These have the same meaning as under PBS.

# SEE ALSO

*slurmgate*(1), *spank*(8)

_user/pbs.md_, _admin/node-plugins.md_ and _reference/pbs.md_ in
_share/doc/slurmgate/docs_
