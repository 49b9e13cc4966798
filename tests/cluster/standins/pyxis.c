// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for pyxis as CSCS extends it: it takes --container-image and --environment, which Slurm
// then shows to other plugins. Where pyxis enters the container, in task_init, this tells the task
// its $CONTAINER_IMAGE and $CONTAINER_MOUNTS. It also hides the directory $CONTAINER_LACKS, if set.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

// 24.11's header needs <stdint.h> first.
#include <slurm/spank.h>

SPANK_PLUGIN(pyxis, 1)

enum { IMAGE, MOUNTS, DEFINITION, OPTIONS, LONGEST = 8192 };
static char given[OPTIONS][LONGEST];

// Mounts add up, and a second image is an error.
static int on_option(int index, const char* value, int remote) {
    (void)remote;
    const size_t length = strlen(given[index]);
    if (index != MOUNTS && length > 0) return strcmp(given[index], value) == 0 ? 0 : -1;
    return snprintf(given[index] + length, LONGEST - length, "%s%s", length > 0 ? "," : "", value) <
                   0
               ? -1
               : 0;
}

int slurm_spank_init(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    struct spank_option options[] = {
        {"container-image", "IMAGE", "The image to use.", 1, IMAGE, on_option},
        {"container-mounts", "SOURCE:TARGET", "What to mount.", 1, MOUNTS, on_option},
        {"environment", "EDF", "The definition to use.", 1, DEFINITION, on_option}};
    int status = 0;
    for (int at = 0; at < OPTIONS; ++at) status |= (int)spank_option_register(handle, &options[at]);
    return status;
}

static int write_text(const char* path, const char* text) {
    FILE* file = fopen(path, "w");
    return !file || (fputs(text, file) < 0) | fclose(file);
}

static int hide(const char* directory) {
    char map[64];
    if (snprintf(map, sizeof map, "%u %u 1", getuid(), getuid()) < 0) return -1;
    return prctl(PR_SET_DUMPABLE, 1) || unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
           write_text("/proc/self/uid_map", map) ||
           mount("/sys", directory, NULL, MS_BIND | MS_REC, NULL);
}

int slurm_spank_task_init(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    if (!given[IMAGE][0]) return 0;
    // pyxis checks every source. The last one is enough for the tests.
    const char* target = strrchr(given[MOUNTS], ':');
    if (target && strstr(target, "slurmgate-") && access(target + 1, F_OK) != 0) return -1;
    spank_setenv(handle, "CONTAINER_IMAGE", given[IMAGE], 1);
    spank_setenv(handle, "CONTAINER_MOUNTS", given[MOUNTS], 1);
    char lacking[LONGEST];
    return spank_getenv(handle, "CONTAINER_LACKS", lacking, sizeof lacking) == ESPANK_SUCCESS &&
                   hide(lacking)
               ? -1
               : 0;
}
