# SPDX-License-Identifier: GPL-2.0-or-later
# etc/examples/kaust.yaml at the site's real size, without a cluster.
bats_require_minimum_version 1.5.0
load ../assertions

example=$BATS_TEST_DIRNAME/../../etc/examples/kaust.yaml

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sed -E -e 's/nodes: "n\[1-6\]"/nodes: "c[1-340]"/' \
        -e 's/nodes: n1,/nodes: "c[1-88]",/; s/nodes: n2,/nodes: "c[89-158]",/' \
        -e 's/nodes: n3,/nodes: "c[159-211]",/; s/nodes: n4,/nodes: "c[212-246]",/' \
        -e 's/nodes: n5,/nodes: "c[247-330]",/; s/nodes: n6,/nodes: "c[331-340]",/' \
        -e 's/nodes: n7,/nodes: "g[1-8]",/; s/nodes: n8,/nodes: "m[1-2]",/' "$example" >site.yaml
    cat >cluster.yaml <<'END'
nodes:
  c[1-340]: {cores: 20, memory: 64G}
  g[1-8]: {cores: 20, memory: 64G, gres: "gpu:4"}
  m[1-2]: {cores: 20, memory: 2T}
END
}

@test "without its tests, it takes under 96 lines" {
    (($(sed '/^tests:/,$d' "$example" | wc -l) < 96))
}

@test "it checks and passes its tests on 7,000 cores" {
    run -0 slurmgate check -f site.yaml --cluster cluster.yaml
    refute_contains "$output" warning
    run -0 slurmgate test -f site.yaml --cluster cluster.yaml
    refute_contains "$output" "No test reached"
}

@test "a group's part is its share of those 7,000" {
    explain() { slurmgate explain -f site.yaml --cluster cluster.yaml --user u --group grp4 -- "$@"; }
    run -0 explain sbatch -t 3:00:00 -n 701 --wrap true
    assert_contains "$output" "it gives grp4 700 cores at once"
    assert_contains "$output" "partitions pool,"
}
