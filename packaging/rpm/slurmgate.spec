# SPDX-License-Identifier: GPL-2.0-or-later
# For RHEL 9 with CRB and EPEL. packaging/build-rpm defines slurmgate_version, revision,
# slurm_version, slurm_prefix and slurm_conf, and slurm_package if Slurm is a package.
%{!?slurm_version:%{error:build this with packaging/build-rpm}}

# Slurm loads a job_submit plugin only from its very version, such as 22.05.8. The rest holds for
# a release, such as 22.05.
%global slurm_release %(echo %{slurm_version} | cut -d. -f1,2)
%global same_version %{?slurm_package:Requires: %{slurm_package} = %{slurm_version}}
%global same_release %{?slurm_package:Requires: (%{slurm_package} >= %{slurm_release} with %{slurm_package} < %{slurm_release}.999)}

%global _lto_cflags %{nil}
# Plugins are no libraries for others to link.
%global __provides_exclude_from ^%{_prefix}/lib/slurmgate/
%if %{undefined slurm_package}
%global __requires_exclude ^libslurm\\.so
%endif
%if "%{slurm_prefix}" != "/usr"
# The programs find such a Slurm's library by their run path.
%global __brp_check_rpaths %{nil}
%endif

Name:           slurmgate
Version:        %{slurmgate_version}
Release:        slurm%{slurm_version}.%{revision}%{?dist}
Summary:        Command that checks, tests and applies a Slurm job policy
# The rest are those of CLI11, fmt, toml++ and tl::expected, whose headers are compiled in.
License:        GPL-2.0-or-later AND BSD-3-Clause AND MIT AND CC0-1.0
Source0:        slurmgate-%{version}.tar.gz

BuildRequires:  cmake >= 3.20, gcc-c++, libstdc++-static, ninja-build, pkgconf, scdoc
BuildRequires:  boost-devel, cli11-devel, expected-devel, fmt-devel, glib2-devel, jansson-devel, re2-devel, sqlite-devel
BuildRequires:  tomlplusplus-devel, yaml-cpp-devel
Requires:       tzdata
%{same_release}

%description
slurmgate governs a Slurm cluster from one YAML file. This package has the
slurmgate command, which checks and explains the policy and turns it into
Slurm's QOS, accounts and partitions. It also has slurmgate-ci, the manual and
example policies. It belongs on the controller and on login nodes.

%package controller
Summary:        Slurm job_submit plugin that enforces a YAML policy
Requires:       slurmgate = %{version}-%{release}
%{same_version}

%description controller
The plugin for slurmctld, which routes, caps or refuses each job, and timers
that apply the policy and settle its budgets. Installing it changes no setting
of Slurm.

%package node
Summary:        Slurm SPANK plugins for benchmark runs and PBS scripts
Recommends:     elfutils
%{same_release}

%description node
The plugins that add "sbatch --benchmark" and PBS's variables, for login and
compute nodes. Installing them switches neither on.

%package sandbox
Summary:        Throw-away Slurm cluster for trying a slurmgate policy
Requires:       slurmgate-controller = %{version}-%{release}
Requires:       slurmgate-node = %{version}-%{release}
Requires:       findutils, gawk, hostname, iproute, jq, util-linux
Suggests:       mariadb-server, slurm-slurmctld, slurm-slurmd, slurm-slurmdbd

%description sandbox
Boots a real cluster in private namespaces on one machine. It needs Slurm's
daemons and MariaDB.

%prep
%setup -q

%build
CXXFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" cmake -S . -B build -G Ninja \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_PREFIX=%{_prefix} -DBUILD_TESTING=OFF \
    -DCMAKE_PREFIX_PATH=%{slurm_prefix} -DSLURMGATE_SLURM_CONF=%{slurm_conf}
cmake --build build %{?_smp_mflags}

%install
# A package holds its component's files, and the directories of ours that they are in.
for component in command controller node sandbox; do
    DESTDIR=$PWD/$component.root cmake --install build --component $component
    find $component.root -type f -printf '/%%P\n' -o -type d -path '*/slurmgate*' -printf '%%%%dir /%%P\n' |
        sed -e '\|/share/man/|s|$|*|' >$component.files
    mkdir -p %{buildroot}
    cp -a $component.root/. %{buildroot}
done

%preun controller
if [ "$1" = 0 ]; then
    systemctl disable --now slurmgate-apply.timer slurmgate-settle.timer >/dev/null 2>&1 || :
    if grep -qsiE '^\s*JobSubmitPlugins=[^#]*slurmgate' "$(dirname %{slurm_conf})"/*.conf; then
        echo "slurmgate-controller: JobSubmitPlugins still names slurmgate;" \
            "slurmctld will not start again until you take 'Include slurmgate.conf' out of slurm.conf." \
            "Once the last slurmgate package is gone, its PluginDir stops every Slurm command too." >&2
    fi
fi

%files -f command.files
%license COPYING

%files controller -f controller.files

%files node -f node.files
%license COPYING

%files sandbox -f sandbox.files
