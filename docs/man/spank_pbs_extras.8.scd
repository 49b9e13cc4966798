spank_pbs_extras(8)

# NAME

spank_pbs_extras - slurmgate's Slurm plugin that lets PBS scripts run unchanged

# DESCRIPTION

With *pbs: true* in the policy's *settings*, *job_submit_slurmgate*(8) translates
a script's #PBS lines. This SPANK plugin keeps from *sbatch*(1) the lines that it
would fail on, and gives the job the variables that Slurm's own _spank_pbs.so_
lacks. It has no options.

Put the lines that *slurmgate conf plugstack* prints in _plugstack.conf_, on
login and compute nodes. Load the plugin only where the policy is enforced:
otherwise such scripts run without their #PBS lines.

# ENVIRONMENT

*PBS_NODEFILE*
	A file with a line for each rank. It is in memory on the script's node, so
	copy it for use on another.

*PBS_QUEUE*, *PBS_O_QUEUE*, *PBS_O_HOST*, *PBS_ACCOUNT*, *PBS_ARRAYID*, *PBS_NP*, *PBS_NUM_NODES*
	As under PBS.

# SEE ALSO

*slurmgate*(1), *spank*(8), and _user/pbs.md_ in _share/doc/slurmgate/docs_
