job_submit_slurmgate(8)

# NAME

job_submit_slurmgate - Slurm plugin that judges every job by a YAML policy

# SYNOPSIS

*JobSubmitPlugins=slurmgate*

# DESCRIPTION

Inside *slurmctld*(8), this plugin routes, caps or refuses each submission and
each *scontrol update* by *slurmgate.yaml*(5). Its directory, _lib/slurmgate_
under the prefix, must be in *PluginDir*, and must then exist on every host that
reads that _slurm.conf_. *slurmgate apply* writes both settings to
_slurmgate.conf_, for _slurm.conf_ to include.

A saved edit of the policy is in force within three seconds. A broken one is
logged, and the last good policy stays, also across a restart. With no policy at
all, only root may submit. No state of the policy stops the controller from
starting.

Slurm loads the plugin only if it was built against the very same version, such
as 22.05.8, and otherwise does not start. Restart slurmctld to change to a new
build.

# FILES

_slurmgate.yaml_, _slurmgate.conf_
	The policy, and Slurm's settings for it; both beside _slurm.conf_.

_slurmgate_policy.json_
	The last good policy, in *StateSaveLocation*.

# DIAGNOSTICS

The plugin's lines in slurmctld's log start with "slurmgate:". *slurmgate doctor*
says which policy is in force, and what keeps it from working.

# SEE ALSO

*slurmgate*(1), *slurm.conf*(5), and _admin/install.md_ and _reference/controller.md_ in
_share/doc/slurmgate/docs_
