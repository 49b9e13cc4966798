// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/images.hpp"

namespace slurmgate::benchmark {
namespace {

// uenv writes IMAGE:MOUNT[,IMAGE:MOUNT]; its older mount helper put file:// before each image.
void add_uenv_images(std::string_view mount_list, Names& images) {
    constexpr std::string_view scheme = "file://";
    for (std::string_view entry : split(mount_list)) {
        if (entry.starts_with(scheme)) entry.remove_prefix(scheme.size());
        const auto image = entry.substr(0, entry.rfind(":/"));
        if (!image.empty()) add_once(images, std::string(image));
    }
}

}  // namespace

Names images_to_stripe(const Settings& settings, const Environment& environment) {
    Names images;
    if (settings.striping) {
        if (settings.striping->mode == Striping::Mode::off) return images;
        add_uenv_images(environment.get("UENV_MOUNT_LIST").value_or(""), images);
    }
    for (const auto& file : settings.stripe_files) add_once(images, file);
    return images;
}

}  // namespace slurmgate::benchmark
