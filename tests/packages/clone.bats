# SPDX-License-Identifier: GPL-2.0-or-later
# slurmgate from a clone and `cmake --install`, by the manual's commands.
# shellcheck disable=SC2154 # variables of installed.bash
load installed

@test "clone: the main job runs from /usr/local once the clone is gone" {
    make_clone
    example docs/reference/packages.md 'cmake --install' follow_in_clone
    rm -r "$clone"

    assert_unit_runs /usr/local
    test -s /usr/local/share/man/man1/slurmgate.1
    switch_on /usr/local
    assert_main_job /usr/local
}
