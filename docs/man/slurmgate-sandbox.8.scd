slurmgate-sandbox(8)

# NAME

slurmgate-sandbox - boot a throw-away Slurm cluster to try a policy

# SYNOPSIS

*slurmgate-sandbox* [*-f* _POLICY_] [_OPTION_]... [*--* _COMMAND_ [_ARGUMENT_]...]

# DESCRIPTION

Boots munged, MariaDB, slurmdbd, slurmctld and a slurmd for each node in private
namespaces, runs _COMMAND_ or a shell there, and removes the cluster. It needs
root and those daemons' programs. It is no security boundary: jobs see the
machine's files.

# OPTIONS

*-f*, *--file* _POLICY_
	Govern the cluster by _POLICY_, and make the nodes, users and groups that
	it names. Without it, anyone may run jobs.

*-N*, *--nodes* _COUNT_
	Make the nodes n1 to n<COUNT>; 4 by default, if no node is named.

*--cores* _COUNT_, *--memory* _SIZE_
	What each node pretends to have; 4 and 8G by default.

*--node* '_NAMES_ [_KEY_=_VALUE_]...'
	Make or describe nodes as a NodeName line does. Repeatable.

*-u*, *--user* _NAME_[:_GROUP_,...]
	Make a user with a home directory. Repeatable.

*--as* _NAME_
	Run _COMMAND_ or the shell as this user, in place of root.

*--conf* _LINE_, *--plugstack* _ARGUMENT_
	Add a line to _slurm.conf_, or an argument to the line of
	*spank_benchmark*(8). Repeatable.

*--no-accounting*
	Start neither MariaDB nor slurmdbd.

*--keep* _DIRECTORY_
	Leave the configuration, logs, state and homes in this new directory.

*-h*, *--help*
	Also list the variables that say where things are inside.

# INSIDE

*sandbox as* _USER_ [_COMMAND_...]
	Act as a user.

*sandbox add-user* _NAME_[:_GROUP_,...]
	Make a user, or add one to groups.

*sandbox* *start*|*stop*|*restart* _DAEMON_
	Control slurmctld, slurmdbd, or the slurmd of the node that is named.

# EXIT STATUS

That of _COMMAND_; 1 if the policy is invalid; 2 if the cluster could not start.

# SEE ALSO

*slurmgate*(1), *slurmgate.yaml*(5), and _reference/sandbox.md_ in _share/doc/slurmgate/docs_
