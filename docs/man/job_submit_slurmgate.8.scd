job_submit_slurmgate(8)

# NAME

job_submit_slurmgate - Slurm plugin that judges every job by a YAML policy

# SYNOPSIS

*JobSubmitPlugins=slurmgate*

# DESCRIPTION

Inside *slurmctld*(8), this plugin routes, caps or refuses each submission and
each *scontrol update*, as the policy in *slurmgate.yaml*(5) says.

The plugin's directory is _lib/slurmgate_ under the prefix. That directory must
be in *PluginDir*, and must exist on every host that reads _slurm.conf_.
*slurmgate apply* writes *JobSubmitPlugins* and *PluginDir* to _slurmgate.conf_,
which you include in _slurm.conf_.

A saved edit of the policy is in force within three seconds. A broken edit is
logged, and the last good policy stays in force, even after a restart. With no
policy at all, only root may submit. The controller starts even if the policy is
broken or missing.

Slurm loads the plugin only if it was built against exactly the same version,
such as 22.05.8. Otherwise slurmctld does not start. Restart slurmctld to load a
new build of the plugin.

# FILES

_slurmgate.yaml_, _slurmgate.conf_
	The policy, and Slurm's settings for it. Both are beside _slurm.conf_.

_slurmgate_policy.json_
	The last good policy. It is in *StateSaveLocation*, as the next files are.

_slurmgate_status.json_
	Which policy is in force, for *slurmgate doctor*.

_slurmgate_ledger.sqlite_, _slurmgate_totals.json_, _slurmgate_admitted.json_
	The ledger of runs, what each budget has spent, and the jobs that were
	admitted since the last *slurmgate settle*.

# DIAGNOSTICS

The plugin's lines in slurmctld's log start with "slurmgate:". *slurmgate doctor*
says which policy is in force, and what keeps it from working.

# SEE ALSO

*slurmgate*(1), *slurm.conf*(5), and _admin/install.md_ and _reference/controller.md_ in
_share/doc/slurmgate/docs_
