// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for pyxis as CSCS extends it: it takes --container-image and --environment, which Slurm
// then shows to other plugins. It starts no container.
#include <stddef.h>
#include <stdint.h>

// 24.11's header needs <stdint.h> first.
#include <slurm/spank.h>

SPANK_PLUGIN(pyxis, 1)

int slurm_spank_init(spank_t handle, int count, char** arguments) {
    (void)count;
    (void)arguments;
    struct spank_option image = {"container-image", "IMAGE", "The image to use.", 1, 0, NULL};
    struct spank_option definition = {"environment", "EDF", "The definition to use.", 1, 1, NULL};
    return spank_option_register(handle, &image) || spank_option_register(handle, &definition);
}
