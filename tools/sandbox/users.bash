# SPDX-License-Identifier: GPL-2.0-or-later
# Users and groups, in the sandbox's private copies of /etc/passwd and /etc/group.
# shellcheck disable=SC2154 # see layout.bash

readonly first_id=20001

# Reads lines NAME[:GROUP,...]. A name that the machine already has keeps its number, and with it
# its access to files. One pass serves them all, since a policy may name thousands.
add_users() {
    local uid gid home
    awk -F: -v OFS=: -v id=$first_id -v homes="$SANDBOX_HOME_DIR" \
        -v new_passwd=/etc/passwd.new -v new_group=/etc/group.new '
        function free_id() {
            while (id in taken) id++
            return id++
        }
        function make_group(name) {
            if (name in gid) return
            groups[++group_count] = name
            gid[name] = free_id()
        }
        FILENAME == "/etc/passwd" {
            users[++user_count] = $1; entry[$1] = $0; uid[$1] = $3; primary[$1] = $4; taken[$3]
            next
        }
        FILENAME == "/etc/group" {
            groups[++group_count] = $1; gid[$1] = $3; members[$1] = $4; taken[$3]
            next
        }
        {
            if (!($1 in uid)) {
                users[++user_count] = $1
                make_group($1)
                primary[$1] = gid[$1]
                uid[$1] = free_id()
            }
            if (uid[$1] != 0) {
                # With "x", su would want a line in /etc/shadow. Slurm runs it for --export.
                entry[$1] = $1 ":*:" uid[$1] ":" primary[$1] "::" homes "/" $1 ":/bin/bash"
                print uid[$1], primary[$1], homes "/" $1
            }
            for (i = split($2, wanted, ","); i > 0; i--) {
                name = wanted[i]
                make_group(name)
                if (!index("," members[name] ",", "," $1 ","))
                    members[name] = members[name] (members[name] == "" ? "" : ",") $1
            }
        }
        END {
            for (i = 1; i <= user_count; i++) print entry[users[i]] >new_passwd
            for (i = 1; i <= group_count; i++)
                print groups[i], "x", gid[groups[i]], members[groups[i]] >new_group
        }' /etc/passwd /etc/group - >"$private/homes.new"

    mv /etc/group.new /etc/group
    mv /etc/passwd.new /etc/passwd
    while IFS=: read -r uid gid home; do
        install -d -o "$uid" -g "$gid" "$home"
    done <"$private/homes.new"
}

# Replaces this process. The working directory stays if the user can reach it.
become() {
    local entry name gid home
    entry=$(getent passwd -- "$1") || die "there is no user '$1'; make one with --user"
    shift
    IFS=: read -r name _ _ gid _ home _ <<<"$entry"
    local as_user=(setpriv --reuid "$name" --regid "$gid" --init-groups)
    "${as_user[@]}" test -x "$PWD" || cd "$home" || exit
    if (($# == 0)); then
        # A start-up file could reset PATH.
        set -- env PS1='\u@sandbox:\w\$ ' HISTFILE= bash --norc
    fi
    exec "${as_user[@]}" env HOME="$home" USER="$name" LOGNAME="$name" SHELL=/bin/bash "$@"
}
