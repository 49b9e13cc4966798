# SPDX-License-Identifier: GPL-2.0-or-later
# What helps in writing a policy: the JSON Schema, completion, and files as people save them.
# shellcheck disable=SC2016,SC2034 # sed's own $, and variables that the completion reads
bats_require_minimum_version 1.5.0
load ../assertions

root=$BATS_TEST_DIRNAME/../..

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

validate() {
    /usr/bin/python3 -c '
import json, sys, jsonschema, yaml
schema = json.load(open(sys.argv[1]))
for path in sys.argv[2:]:
    jsonschema.validate(json.loads(json.dumps(yaml.safe_load(open(path)), default=str)), schema)
' "$root/etc/slurmgate.schema.json" "$@"
}

@test "the schema that ships is the loader's; renew it with the build's target generated-files" {
    slurmgate schema >schema.json
    diff schema.json "$root/etc/slurmgate.schema.json"
}

@test "the schema takes every policy that ships" {
    validate "$root"/etc/slurmgate.yaml "$root"/etc/examples/*.yaml
}

@test "the schema and the loader refuse the same mistakes" {
    while read -r mistake; do
        printf 'version: 1\n%s\n' "$mistake" >wrong.yaml
        run -1 slurmgate check -f wrong.yaml
        run -1 validate wrong.yaml
        assert_contains "$output" ValidationError
    done <<'END'
rulez: []
partitions: {a: {default: true}}
accounts: {a: {users: {ana: {cores: 1}}}}
rules: [{name: a, first: [{set: {cores: 1}}]}]
rules: [{name: a, add: {time: 1h}}]
settings: {on_error: ignore}
END
}

completions() {
    COMP_WORDS=(slurmgate "$@") COMP_CWORD=$#
    _slurmgate slurmgate
    echo "${COMPREPLY[*]}"
}

@test "bash completes subcommands, options and clients, and leaves files to the shell" {
    # shellcheck source=/dev/null
    source "$root/etc/completions/slurmgate.bash"
    assert_equal "$(completions ex)" explain
    assert_equal "$(completions -f test conf '')" "slurm plugstack"
    assert_equal "$(completions apply --p)" --prune
    assert_equal "$(completions explain --user ana -- sa)" salloc
    assert_equal "$(completions explain -- sbatch '')" ""
    assert_equal "$(completions check --cluster '')" ""
}

# Prints the line that zsh has after these keys and a tab.
zsh_completes() {
    # Only a terminal makes zsh complete. Control-T is bound to hand the line back.
    timeout 60 zsh -f -c '
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D
            tell() { print -r -- \"\$BUFFER\" >line.new; mv line.new line; exit }; zle -N tell
            bindkey ^T tell; print READY\$?"
        zpty -r shell said "*READY0*"
        zpty -w -n shell "$2"$'"'\\t\\C-t'"'
        while zpty -r shell said; do :; done' zsh "$root/etc/completions" "slurmgate $1" || true
    cat line && rm line
}

@test "zsh completes subcommands, options, clients and files" {
    touch cluster.yaml
    assert_equal "$(zsh_completes ex)" "slurmgate explain "
    assert_equal "$(zsh_completes 'apply --p')" "slurmgate apply --prune "
    assert_equal "$(zsh_completes 'run -- ')" "slurmgate run -- sbatch "
    assert_equal "$(zsh_completes 'check --cluster cl')" "slurmgate check --cluster cluster.yaml "
}

@test "so does fish" {
    touch cluster.yaml
    fish_offers() {
        HOME=$PWD fish --no-config -c 'source $argv[1]; complete -C "slurmgate $argv[2]"' \
            "$root/etc/completions/slurmgate.fish" "$1"
    }
    assert_equal "$(fish_offers expl)" explain
    assert_equal "$(fish_offers 'apply --pr')" --prune
    assert_equal "$(fish_offers 'check --cluster cl')" cluster.yaml
}

# Each is a sed program that rewrites a clean file.
declare -gA habits=(
    [crlf]='s/$/\r/'
    [bom]='1s/^/\xef\xbb\xbf/'
    [trailing]='s/$/  /'
    [blank]='G'
    [unfinished]=':a; N; $!ba; s/\n*$//'
)

write_files() {
    cat >policy.yaml <<'END'
version: 1
include: part.yaml
rules:
  - name: listed
    when: user.name in data.vips and job.time > 1h
    set: {comment: vip}
END
    printf 'data:\n  vips: {file: vips.txt}\n' >part.yaml
    printf 'bo\nana\n' >vips.txt
    printf '#!/bin/sh\n#SBATCH --time=2:00:00\n#SBATCH -J name\n' >job.sh
}

save_as() {
    sed -i "${habits[$1]}" "${@:2}"
    [[ $1 != unfinished ]] || truncate -s -1 "${@:2}"
}

verdict() {
    slurmgate explain -f policy.yaml --offline --user ana --json -- sbatch job.sh |
        jq -r '.error // "\(.job.job_name) \(.job.comment)"'
}

@test "policies and data lists read alike however they are saved" {
    for habit in "${!habits[@]}"; do
        write_files
        save_as "$habit" policy.yaml part.yaml vips.txt
        assert_equal "$habit: $(verdict)" "$habit: name vip"
    done
    write_files
    sed -i -E 's/^( *-? *)([a-z]+):/\1\U\2:/' policy.yaml part.yaml
    assert_equal "$(verdict)" "name vip"
}

@test "so do job scripts, except where sbatch would refuse them, and then the cause is named" {
    for case in "trailing:name vip" "blank:name vip" "unfinished:name vip" "crlf:DOS line breaks" "bom:byte order mark"; do
        write_files
        save_as "${case%%:*}" job.sh
        assert_contains "$(verdict)" "${case#*:}"
    done
}
