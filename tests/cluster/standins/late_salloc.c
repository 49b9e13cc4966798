// SPDX-License-Identifier: GPL-2.0-or-later
// Preloaded, stands in for a busy login node: salloc falls behind the child that it has forked, and
// is late to give it a process group and the terminal.
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int setpgid(pid_t process, pid_t group) {
    const int is_for_child = process != 0 && process != getpid();
    if (is_for_child && strcmp(program_invocation_short_name, "salloc") == 0) usleep(500000);
    return (int)syscall(SYS_setpgid, process, group);
}
