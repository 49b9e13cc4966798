// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/image_copies.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "common/base/files.hpp"
#include "common/benchmark/commands.hpp"
#include "common/benchmark/images.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/guarded.hpp"

namespace slurmgate::benchmark {
namespace {

// The path of the nodes' copies, or else the same path. The supervisor says why there are none.
std::string local_copy_of(const std::string& image, const Environment& environment) {
    const std::string path = environment.get(run_images_variable).value_or("");
    if (path.empty() ||
        image.starts_with(environment.get(run_node_directory_variable).value_or(path)))
        return image;
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    std::error_code error;
    const std::string request = std::filesystem::absolute(image, error).string() + '\0';
    if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
        slurm_info(
            "benchmark: using the original of %s, since only the script's own srun can have it "
            "copied",
            printable(image).c_str());
        return image;
    }
    std::array<char, PATH_MAX> answer{};
    const auto length =
        TEMP_FAILURE_RETRY(recv(connection.get(), answer.data(), answer.size(), MSG_WAITALL));
    return length > 0 ? std::string(answer.data(), length) : image;
}

}  // namespace

void use_container_copies(Arguments& words, Environment& environment) {
    const auto local = [&](const std::string& image) { return local_copy_of(image, environment); };
    words = with_container_images(std::move(words), local);
    for (const char* name :
         {"SLURM_SPANK__SLURM_SPANK_OPTION_pyxis_container_image", "PYXIS_CONTAINER_IMAGE"}) {
        if (const auto image = environment.get(name); image && is_image_path(*image))
            environment.set(name, local(*image));
    }
}

void use_uenv_copies(Environment& environment) {
    const auto list = environment.get("UENV_MOUNT_LIST");
    if (!list || !environment.get(run_images_variable)) return;
    Strings mounts = split(*list);
    for (auto& mount : mounts) {
        const auto length = std::min(mount.rfind(":/"), mount.size());
        if (is_image_path(mount))
            mount.replace(0, length, local_copy_of(mount.substr(0, length), environment));
    }
    environment.set("UENV_MOUNT_LIST", join(mounts, ","));
}

}  // namespace slurmgate::benchmark
