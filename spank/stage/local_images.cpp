// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/local_images.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {

LocalImages::LocalImages(Run& run)
    : run_(run), socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const std::string path = run.residents->plan().directory + ".socket";
    sockaddr_un address{.sun_family = AF_UNIX};
    errno = ENAMETOOLONG;
    // Nobody can connect before it listens, and by then it is this user's alone.
    if (path.copy(address.sun_path, sizeof address.sun_path - 1) == path.size() &&
        bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
        chmod(path.c_str(), S_IRUSR | S_IWUSR) == 0 && listen(socket_.get(), SOMAXCONN) == 0) {
        path_ = path;
    } else {
        run.warn(fmt::format("the job uses the original images, since it cannot create {}: {}",
                             path, error_text(errno)));
        socket_ = Descriptor();
    }
}

LocalImages::~LocalImages() { unlink(path_.c_str()); }

double LocalImages::serve() {
    const double before = result_.seconds;
    while (const Descriptor client{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        const timeval patience{5, 0};
        setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        std::array<char, PATH_MAX + 1> request{};
        if (recv(client.get(), request.data(), PATH_MAX, 0) <= 0) continue;
        const std::string copy = copy_of(request.data());
        ::send(client.get(), copy.data(), copy.size(), MSG_NOSIGNAL);
    }
    return result_.seconds - before;
}

// Whoever mounts an image that is missing or a directory knows best what to say.
std::string LocalImages::copy_of(const std::string& image) {
    struct stat status {};
    if (stat(image.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    const std::string key =
        fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size,
                    status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    if (copies_.contains(key)) return copies_[key];

    const NodeFiles files{run_.residents->plan().directory};
    // The name stays, since a container runtime may go by its ending.
    const std::string name = fmt::format("{}/{}/{}", NodeFiles{"."}.images().substr(2),
                                         copies_.size(), staged_name(image));
    const Stopwatch watch;
    StepResult sent = send(image, name, status.st_size);
    if (sent.has_failed()) {
        sent.message = fmt::format("the job uses the original of {}: {}", image, sent.message);
        say("warning: " + sent.message);
    } else {
        run_.config.tell(
            StageConfig::steps,
            fmt::format("local-images: {} is on each node after {:.2f} s", image, watch.seconds()));
    }
    const double total = result_.seconds + watch.seconds();
    result_.add(sent);
    result_.seconds = total;
    run_.report.set_step("local-images", result_);
    run_.add_image(std::filesystem::path(image).lexically_normal());
    return copies_[key] = sent.has_failed() ? "" : fmt::format("{}/{}", files.directory, name);
}

StepResult LocalImages::send(const std::string& image, const std::string& name,
                             std::uint64_t bytes) {
    // The job's own files need some room too.
    const auto needed = static_cast<double>(bytes) * 1.05;
    NodeFaults faults = run_.residents->lost();
    for (const auto& [node, reply] :
         run_.residents->ask(Json::object({{"do", "room"}}), run_.options.stage_timeout)) {
        if (reply["bytes"].number() < needed)
            faults[node] = reply["error"].text().value_or("its TmpFS lacks the room");
    }
    if (!faults.empty()) return StepResult::failed(describe_faults(faults));
    return run_.transfers->deliver({{image, name}});
}

}  // namespace slurmgate::benchmark
