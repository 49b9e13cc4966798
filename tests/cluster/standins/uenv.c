// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for the submit side of uenv 10's SPANK plugin: --uenv=PATH[:MOUNT] or SBATCH_UENV sets
// UENV_MOUNT_LIST once the options have been read, and --uenv-passthrough=ignore drops the list of
// the calling session. A full label stands for REPOSITORY/LABEL/store.squashfs. It mounts nothing.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// 24.11's header needs <stdint.h> first.
#include <slurm/spank.h>

// clang-format off
SPANK_PLUGIN(uenv-mount, 1)
// clang-format on

enum { IMAGE, REPOSITORY, PASSTHROUGH, OPTIONS };
static const char* given[OPTIONS];

static int on_option(int index, const char* value, int remote) {
    (void)remote;
    given[index] = strdup(value);
    return 0;
}

static const char* either(const char* value, const char* variable) {
    return value ? value : getenv(variable);
}

int slurm_spank_init(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    struct spank_option options[] = {
        {"uenv", "PATH[:MOUNT]", "The image to use.", 1, IMAGE, on_option},
        {"repo", "PATH", "Where labels are looked up.", 1, REPOSITORY, on_option},
        {"uenv-passthrough", "use|ignore", "What becomes of a mounted image.", 1, PASSTHROUGH,
         on_option}};
    int status = 0;
    for (int at = 0; at < OPTIONS; ++at) status |= (int)spank_option_register(handle, &options[at]);
    return status;
}

int slurm_spank_init_post_opt(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    if (spank_remote(handle)) return 0;
    const char* image = either(given[IMAGE], "SBATCH_UENV");
    const char* repository =
        either(either(given[REPOSITORY], "SBATCH_UENV_REPO"), "UENV_REPO_PATH");
    // Slurm repeats the job's --uenv for each of its steps.
    const char* of_job = getenv("SLURM_UENV");
    if (!image || (spank_context() == S_CTX_LOCAL && of_job && strcmp(image, of_job) == 0)) {
        const int ignores = given[PASSTHROUGH] && strcmp(given[PASSTHROUGH], "ignore") == 0;
        return ignores ? unsetenv("UENV_MOUNT_LIST") | unsetenv("SLURM_UENV") : 0;
    }
    char list[8192];
    const int length = image[0] != '/' && image[0] != '.'
                           ? snprintf(list, sizeof list, "%s/%s/store.squashfs:/user-environment",
                                      repository ? repository : "", image)
                           : snprintf(list, sizeof list, "%s%s", image,
                                      strchr(image, ':') ? "" : ":/user-environment");
    if (length < 0 || setenv("UENV_MOUNT_LIST", list, 1) != 0 ||
        setenv("SLURM_UENV", image, 1) != 0)
        return -1;
    return unsetenv("SBATCH_UENV") | unsetenv("SBATCH_UENV_REPO");
}
