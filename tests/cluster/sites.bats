#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The sites' recorded cases through the real plugin. The runner boots a sandbox for each site.
bats_require_minimum_version 1.5.0
load ../assertions
load ../sites/sites

@test "the runner tells agreement from disagreement on a real cluster" {
    finds_disagreements --live
}

@test "archer2 agrees with its recorded cases" {
    agrees_with_recording archer2 --live
}

@test "ghent agrees with its recorded cases" {
    agrees_with_recording ghent --live
}

@test "greene agrees with its recorded cases" {
    agrees_with_recording greene --live
}

@test "hcc agrees with its recorded cases" {
    agrees_with_recording hcc --live
}

@test "niflheim agrees with its recorded cases" {
    agrees_with_recording niflheim --live
}

@test "umcg agrees with its recorded cases" {
    agrees_with_recording umcg --live
}
