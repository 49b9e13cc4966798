# SPDX-License-Identifier: GPL-2.0-or-later
# What build-deb and build-rpm share: the options, the Slurm to build against, and a clean copy of
# the source.
# shellcheck disable=SC2034 # the settings are read by those two

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Packages hold the same modes, whoever builds them.
umask 022

die() {
    echo "packaging/${0##*/}: $*" >&2
    exit 2
}

# Takes the program that builds the packages.
usage() {
    cat <<END
Usage: packaging/${0##*/} [OPTION]... [-- ARGUMENT...]

Builds slurmgate's packages for the Slurm on this machine. Needs no privilege. Each ARGUMENT goes
to $1.

  --output DIRECTORY     where the packages go (default: build-packages in the checkout)
  --revision NUMBER      raise it when you package the same versions again (default: 1)
  --slurm-prefix PREFIX  where Slurm is installed (default: /usr)
  --slurm-conf FILE      where that Slurm looks for slurm.conf (default: /etc/slurm/slurm.conf)
  --slurm-package NAME   the package whose version is Slurm's, or 'none'
                         (default: the one that holds Slurm's plugins, if any does)
END
}

# Takes that program, then the command line.
parse_options() {
    local builder=$1 parsed
    output=$checkout/build-packages revision=1
    slurm_prefix=/usr slurm_conf=/etc/slurm/slurm.conf slurm_package=''
    parsed=$(getopt --name "packaging/${0##*/}" --options +h \
        --longoptions output:,revision:,slurm-prefix:,slurm-conf:,slurm-package:,help -- "${@:2}") ||
        die "see --help"
    eval "set -- $parsed"
    while [[ $1 != -- ]]; do
        case $1 in
        -h | --help) usage "$builder" && exit ;;
        --output) output=$2 ;;
        --revision) revision=$2 ;;
        --slurm-prefix) slurm_prefix=$2 ;;
        --slurm-conf) slurm_conf=$2 ;;
        --slurm-package) slurm_package=$2 ;;
        esac
        shift 2
    done
    builder_arguments=("${@:2}")

    [[ $revision =~ ^[1-9][0-9]*$ ]] || die "--revision takes a number from 1 up, not '$revision'"
    [[ $slurm_package =~ ^[A-Za-z0-9+._-]*$ ]] || die "--slurm-package takes a package's name, not '$slurm_package'"
    local path
    for path in "$slurm_prefix" "$slurm_conf"; do
        [[ $path =~ ^/[A-Za-z0-9/+._-]*$ ]] ||
            die "'$path' must be a full path of letters, digits and + . _ -"
    done
    # The package manager does not know a path with a doubled slash.
    slurm_prefix=$(realpath --canonicalize-missing --no-symlinks "$slurm_prefix")
    command -v "$builder" >/dev/null || die "$builder is not installed; see docs/admin/install.md"
}

# Sets slurm_version, such as 22.05.8, and settles slurm_package. Takes a command that prints the
# name of the package that holds a file.
find_slurm() {
    local header=$slurm_prefix/include/slurm/slurm_version.h number plugin
    [[ -r $header ]] ||
        die "there is no $header; install Slurm's development package, or give --slurm-prefix"
    number=$(awk '$1 == "#define" && $2 == "SLURM_VERSION_NUMBER" { print $3 }' "$header")
    [[ $number =~ ^0x[0-9a-fA-F]+$ ]] || die "$header does not give SLURM_VERSION_NUMBER"
    printf -v slurm_version %d.%02d.%d $((number >> 16)) $((number >> 8 & 255)) $((number & 255))

    plugin=$(find "$slurm_prefix"/lib* -maxdepth 3 -path '*/slurm*/select_linear.so' -print -quit 2>/dev/null) || true
    [[ -n $plugin ]] || die "Slurm's plugins are not under $slurm_prefix; install them"
    [[ -n $slurm_package ]] || slurm_package=$("$@" "$plugin" 2>/dev/null) || slurm_package=none
    if [[ $slurm_package == none ]]; then
        slurm_package=''
        echo "No package stands for Slurm $slurm_version, so nothing will stop an upgrade of it." >&2
    fi
}

# Sets version, and copies the source to $work/slurmgate-$version until the script ends.
copy_source() {
    version=$(sed -n 's/^project(slurmgate VERSION \([0-9.]*\).*/\1/p' "$checkout/CMakeLists.txt")
    mkdir -p -- "$output" || die "give --output a directory that you can write to"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    mkdir "$work/slurmgate-$version"
    tar -C "$checkout" --anchored --exclude './.*' --exclude ./build --exclude './build-*' -c . |
        tar -C "$work/slurmgate-$version" --no-same-owner -x
    : "${SOURCE_DATE_EPOCH:=$(git -C "$checkout" log -1 --format=%ct 2>/dev/null || date +%s)}"
    export SOURCE_DATE_EPOCH
}

deliver() {
    install -m 644 -t "$output" -- "$@"
    echo "Built for Slurm $slurm_version, in $output:"
    printf '  %s\n' "${@##*/}"
}
