// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/api/messages.hpp"

#include <gtest/gtest.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace slurmgate::bridge {
namespace {

constexpr std::size_t text_bytes = 100'000;

template <class Record>
Record* zeroed() {
    void* memory = nullptr;
    return static_cast<Record*>(
        slurm_xrecalloc(&memory, 1, sizeof(Record), true, false, "", 0, ""));
}

/// The texts that stay allocated when a message of one record with these fields has been freed.
template <class Message, class Record, class... Fields>
std::size_t texts_lost(void (*release)(Message*), Record* Message::*records, Fields... fields) {
    const std::string text(text_bytes, 'x');
    const auto before = mallinfo2().uordblks;
    auto* const message = zeroed<Message>();
    auto* const record = message->*records = zeroed<Record>();
    message->record_count = 1;
    ((record->*fields = slurm_xstrdup(text.c_str())), ...);
    release(message);
    return (std::max(mallinfo2().uordblks, before) - before) / text_bytes;
}

// Slurm needs its plugins to free a job or a node.
void start_slurm() {
    const std::string path = testing::TempDir() + "slurm.conf." + std::to_string(getpid());
    std::ofstream(path) << "ClusterName=test\nSlurmctldHost=localhost\n";
    slurm_init(path.c_str());
    unlink(path.c_str());
}

TEST(Messages, TheTextsThatSlurmForgetsAreFreed) {
    start_slurm();
    EXPECT_EQ(texts_lost(free_jobs, &job_info_msg_t::job_array, &slurm_job_info_t::admin_comment,
                         &slurm_job_info_t::cluster_features, &slurm_job_info_t::cronspec,
                         &slurm_job_info_t::prefer, &slurm_job_info_t::system_comment),
              0U);
    EXPECT_EQ(texts_lost(free_nodes, &node_info_msg_t::node_array, &node_info_t::bcast_address,
                         &node_info_t::comment, &node_info_t::extra),
              0U);
    EXPECT_EQ(texts_lost(free_partitions, &partition_info_msg_t::partition_array,
                         &partition_info_t::nodesets),
              0U);
    EXPECT_EQ(texts_lost(free_reservations, &reserve_info_msg_t::reservation_array,
                         &reserve_info_t::groups),
              0U);
}

}  // namespace
}  // namespace slurmgate::bridge
