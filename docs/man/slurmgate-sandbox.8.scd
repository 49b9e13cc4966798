slurmgate-sandbox(8)

# NAME

slurmgate-sandbox - boot a throw-away Slurm cluster to try a policy

# SYNOPSIS

*slurmgate-sandbox* [*-f* _POLICY_] [_OPTION_]... [*--* _COMMAND_ [_ARGUMENT_]...]

# DESCRIPTION

*slurmgate-sandbox* starts munged, MariaDB, slurmdbd, slurmctld and one slurmd
for each node, all in private namespaces. It runs _COMMAND_ or a shell there,
and then removes the cluster. It needs root, and those daemons must be
installed. It is not a security boundary: jobs see the machine's files.

# OPTIONS

*-f*, *--file* _POLICY_
	Put _POLICY_ in force, and create the nodes, users and groups that it
	names. Without a policy, anyone may run jobs.

*-N*, *--nodes* _COUNT_
	Make the nodes n1 to n<COUNT>. If no node is named, the default is 4.

*--cores* _COUNT_, *--memory* _SIZE_
	Set the simulated size of each node. The defaults are 4 and 8G.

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
	Print the options, and the variables that name the sandbox's directories.

# INSIDE

*sandbox as* _USER_ [_COMMAND_...]
	Act as a user.

*sandbox add-user* _NAME_[:_GROUP_,...]
	Make a user, or add an existing user to groups.

*sandbox* *start*|*stop*|*restart* _DAEMON_
	Control slurmctld, slurmdbd, the slurmd of the node that is named, or
	settle, which runs *slurmgate settle* every 5 seconds.

# EXIT STATUS

The exit status is that of _COMMAND_. It is 1 if the policy is invalid, and 2 if
the cluster could not start.

# SEE ALSO

*slurmgate*(1), *slurmgate.yaml*(5)

_admin/sandbox.md_ and _reference/sandbox.md_ in _share/doc/slurmgate/docs_
