// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <span>

#include "bridge/api/bit_string.hpp"
#include "bridge/api/messages.hpp"
#include "bridge/facts/cluster.hpp"
#include "job_submit/controller/symbols.hpp"

namespace slurmgate::controller {
namespace {

using bridge::Owned;

enum class MessageType : std::uint16_t {
    jobs = 2004,
    nodes = 2008,
    partitions = 2010,
    reservations = 2025,
};

constexpr uid_t as_root = 0;

/// Hooks run concurrently, and before 26.05 the node packer writes to a shared record.
class NodeUsageMutex {
  public:
    void lock() {
        // Slurm takes this lock last, so it may follow those that a hook holds.
        if (has_usage_lock) return symbols().lock_controller({});
        own_.lock();
    }
    void unlock() {
        if (has_usage_lock) return symbols().unlock_controller({});
        own_.unlock();
    }

  private:
    std::mutex own_;
};
NodeUsageMutex node_mutex;

void rewind(Buffer& buffer) {
    buffer.size = buffer.processed;
    buffer.processed = 0;
}

template <class Function, class... Parameters>
Owned<Buffer> pack(Function* packer, Parameters... arguments) {
#if SLURM_VERSION_NUMBER >= SINCE_PACKERS_RETURN_BUFFERS
    Buffer* buffer = packer(arguments..., protocol);
    if (buffer != nullptr) rewind(*buffer);
#else
    char* data = nullptr;
    int size = 0;
    packer(&data, &size, arguments..., protocol);
    Buffer* buffer = symbols().create_buffer(data, static_cast<std::uint32_t>(size));
#endif
    return {buffer, symbols().free_buffer};
}

/// `slurm_msg_t` is private, so its members are found by their values: a new one has two adjacent
/// NO_VAL16, the type and the protocol, and unpacking changes one pointer, the result.
void* unpack_untyped(MessageType type, Buffer* buffer) {
    using Words = std::array<std::uint16_t, 1024>;
    alignas(std::max_align_t) Words message{};
    symbols().init_message(message.data());
    auto* const header = std::search_n(message.begin(), message.end(), 2, NO_VAL16);
    if (header == message.end() || buffer == nullptr) return nullptr;
    header[0] = static_cast<std::uint16_t>(type);
    header[1] = protocol;

    const Words before = message;
    if (symbols().unpack_message(message.data(), buffer) != SLURM_SUCCESS) return nullptr;
    constexpr std::size_t step = sizeof(void*) / sizeof(std::uint16_t);
    for (std::size_t word = 0; word < message.size(); word += step) {
        if (std::memcmp(&message[word], &before[word], sizeof(void*)) == 0) continue;
        void* result = nullptr;
        std::memcpy(&result, &message[word], sizeof result);
        return result;
    }
    return nullptr;
}

template <class Message>
Owned<Message> unpack(MessageType type, const Owned<Buffer>& buffer, void (*release)(Message*)) {
    auto* message = static_cast<Message*>(unpack_untyped(type, buffer.get()));
    if (message == nullptr) {
        throw FactUnavailable(
            fmt::format("cannot decode slurmctld's message of type {}", static_cast<int>(type)));
    }
    return {message, release};
}

Owned<job_info_msg_t> pack_jobs(std::uint16_t flags, uid_t owner) {
    return unpack(MessageType::jobs, pack(symbols().pack_jobs, flags, as_root, owner),
                  bridge::free_jobs);
}

/// Marks in `taken` the cores that the job has on the node at `place` in its list.
void mark_cores(const slurm_job_info_t& job, std::uint32_t place, std::vector<bool>& taken) {
    std::int64_t* cores = symbols().copy_cores(job.job_resrcs, place);
    const Owned<std::int64_t> owner(cores, [](std::int64_t* bits) { symbols().free_bits(&bits); });
    const bridge::BitString bits(cores);
    taken.resize(std::max(taken.size(), bits.size()));
    for (std::size_t core = 0; core < bits.size(); ++core) {
        if (bits.test(core)) taken[core] = true;
    }
}

}  // namespace

Owned<partition_info_msg_t> partitions() {
    return unpack(MessageType::partitions,
                  pack(symbols().pack_partitions, bridge::show_everything, as_root),
                  bridge::free_partitions);
}

Owned<node_info_msg_t> nodes() {
    const std::lock_guard lock(node_mutex);
    return unpack(MessageType::nodes, pack(symbols().pack_nodes, bridge::show_everything, as_root),
                  bridge::free_nodes);
}

CoresInUse cores_in_use(const node_info_msg_t& nodes) {
    const auto jobs = pack_jobs(bridge::show_everything | SHOW_DETAIL, anyone);
    // Jobs that share a core take it once.
    std::vector<std::vector<bool>> taken(nodes.record_count);
    for (const auto& job : std::span(jobs->job_array, jobs->record_count)) {
        if ((job.job_state & JOB_STATE_BASE) != JOB_RUNNING || job.job_resrcs == nullptr) continue;
        std::uint32_t place = 0;
        for (const auto node : bridge::node_indexes(job.node_inx, nodes))
            mark_cores(job, place++, taken[node]);
    }
    CoresInUse in_use{.job_count = jobs->record_count};
    for (std::size_t index = 0; index < taken.size(); ++index) {
        const node_info_t& node = nodes.node_array[index];
        const bool counts_threads = node.sockets * node.cores < node.cpus;
        in_use.by_node.push_back(static_cast<Count>(std::ranges::count(taken[index], true)) *
                                 (counts_threads ? node.threads : 1));
    }
    return in_use;
}

Owned<reserve_info_msg_t> reservations() {
    return unpack(MessageType::reservations, pack(symbols().pack_reservations, as_root),
                  bridge::free_reservations);
}

Owned<job_info_msg_t> jobs_of(uid_t owner) { return pack_jobs(bridge::show_everything, owner); }

Owned<job_info_msg_t> describe_job(void* record) {
    // Slurm's pack_one_job would pack a whole array for each of its records.
    const auto& slurm = symbols();
    constexpr std::uint32_t first_size = 4096;
    const Owned<Buffer> buffer(slurm.init_buffer(first_size), slurm.free_buffer);
    // The header: a count of jobs, and the times of the last change and the last backfill.
    slurm.pack32(1, buffer.get());
    slurm.pack_time(0, buffer.get());
    slurm.pack_time(0, buffer.get());
    // The locks that Slurm's own callers hold.
    AccountingLocks locks{.trackable_resources = 0};
    slurm.lock_accounting(&locks);
    slurm.pack_job(record, SHOW_ALL, buffer.get(), protocol, as_root, true);
    slurm.unlock_accounting(&locks);
    rewind(*buffer);
    return unpack(MessageType::jobs, buffer, bridge::free_jobs);
}

Owned<job_desc_msg_t> copy_job(void* record) {
    return {symbols().copy_job(record), [](job_desc_msg_t* copy) {
                // The environment's strings share one block, which Slurm's own free does not
                // expect.
                if (copy->environment != nullptr) bridge::free_texts(*copy->environment);
                bridge::free_texts(copy->environment);
                copy->env_size = 0;
                // Slurm forgets to free this one.
                bridge::free_texts(copy->prefer);
                symbols().free_job_copy(copy);
            }};
}

bool is_operator(uid_t uid) { return symbols().is_operator(uid); }

bool is_coordinator(uid_t uid, char* account) {
    return symbols().is_coordinator(*symbols().connection, uid, account, false);
}

}  // namespace slurmgate::controller
