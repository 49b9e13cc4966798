// SPDX-License-Identifier: GPL-2.0-or-later
// Preloaded into slurmctld, stands in for a directory server that does not answer: the plugin's
// look-up of USER's groups hangs for as long as the file $SLOW_DIRECTORY/USER exists. Slurm's own
// look-ups pass, since they would stall the controller with or without the plugin.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <grp.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int getgrouplist(const char* user, gid_t group, gid_t* groups, int* count) {
    char thread[16] = "";
    char flag[PATH_MAX];
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    snprintf(flag, sizeof flag, "%s/%s", getenv("SLOW_DIRECTORY"), user);
    while (strcmp(thread, "slurmgate-nss") == 0 && access(flag, F_OK) == 0) usleep(50000);
    int (*real)(const char*, gid_t, gid_t*, int*) = dlsym(RTLD_NEXT, "getgrouplist");
    return real(user, group, groups, count);
}
