// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/hardware.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/benchmark/file_parts.hpp"
#include "spank/runtime/processes.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t first_page = 4096;

}  // namespace

std::string cpu_model() {
    const std::string text = read_part("/proc/cpuinfo", 0, first_page);
    for (const char* key : {"model name", "cpu"}) {
        if (auto name = field_of(text, key); !name.empty()) return name;
    }
    const std::string part = field_of(text, "CPU part");
    return part.empty() ? "" : fmt::format("Arm {} {}", field_of(text, "CPU implementer"), part);
}

Names gpu_models() {
    Names models;
    std::error_code error;
    for (const auto& gpu : std::filesystem::directory_iterator("/proc/driver/nvidia/gpus", error))
        add_once(models, field_of(read_part(gpu.path() / "information", 0, first_page), "Model"));
    for (const auto& card : std::filesystem::directory_iterator("/sys/class/drm", error))
        add_once(models,
                 std::string(trim(read_part(card.path() / "device/product_name", 0, first_page))));
    std::erase(models, "");
    return models;
}

}  // namespace slurmgate::benchmark
