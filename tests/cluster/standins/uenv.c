// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for the submit side of uenv's SPANK plugin: --uenv=PATH[:MOUNT] sets UENV_MOUNT_LIST
// once the options have been read. A full label stands for $UENV_REPO_PATH/LABEL/store.squashfs.
// It mounts nothing.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// 24.11's header needs <stdint.h> first.
#include <slurm/spank.h>

SPANK_PLUGIN(uenv, 1)

static char mount_list[8192];

static int on_option(int index, const char* image, int remote) {
    (void)index;
    (void)remote;
    if (image[0] != '/' && image[0] != '.') {
        const char* repository = getenv("UENV_REPO_PATH");
        return snprintf(mount_list, sizeof mount_list, "%s/%s/store.squashfs:/user-environment",
                        repository ? repository : "", image) < 0
                   ? -1
                   : 0;
    }
    const char* mount = strchr(image, ':') ? "" : ":/user-environment";
    return snprintf(mount_list, sizeof mount_list, "%s%s", image, mount) < 0 ? -1 : 0;
}

int slurm_spank_init(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    struct spank_option option = {"uenv", "PATH[:MOUNT]", "The image to use.", 1, 0, on_option};
    return (int)spank_option_register(handle, &option);
}

int slurm_spank_init_post_opt(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    return spank_remote(handle) || !mount_list[0] ? 0 : setenv("UENV_MOUNT_LIST", mount_list, 1);
}
