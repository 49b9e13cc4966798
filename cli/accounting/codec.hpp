// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurmdb.h>

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "bridge/api/memory.hpp"
#include "cli/accounting/state.hpp"
#include "common/base/result.hpp"

// Between our values and libslurm's records.
namespace slurmgate {

using bridge::SlurmList;

struct ListDeleter {
    void operator()(SlurmList list) const { slurm_list_destroy(list); }
};
using OwnedList = std::unique_ptr<std::remove_pointer_t<SlurmList>, ListDeleter>;

template <class Item>
std::vector<const Item*> items_of(SlurmList list) {
    std::vector<const Item*> items;
    bridge::for_each_record<Item>(list, [&](const Item& item) { items.push_back(&item); });
    return items;
}

/// Owns what the records of one request point to.
class Arena {
  public:
    char* text(std::string text) { return texts_.emplace_back(std::move(text)).data(); }
    SlurmList list(const Names& names);
    template <class Record>
    SlurmList list_of(std::deque<Record>& records) {
        auto* const handle = list({});
        for (auto& record : records) slurm_list_append(handle, &record);
        return handle;
    }

  private:
    std::deque<std::string> texts_;
    std::vector<OwnedList> lists_;
};

/// Records refer to QOS and TRES by number. These map each name to its number, as text.
struct Numbering {
    std::map<std::string, std::string> qos;
    std::map<std::string, std::string> tres;
    /// The records are slurmctld's, and `tres` has positions in their arrays.
    bool is_controllers = false;
};

Values decode(const slurmdb_qos_rec_t& record, const Numbering& numbering);
Values decode(const slurmdb_assoc_rec_t& record, const Numbering& numbering);

/// Initialises `record` so that it sets just the `edits`.
Result<> encode(const std::vector<Edit>& edits, const Numbering& numbering, Arena& arena,
                slurmdb_qos_rec_t& record);
Result<> encode(const std::vector<Edit>& edits, const Numbering& numbering, Arena& arena,
                slurmdb_assoc_rec_t& record);

/// The TRES that a setting such as `GrpTRES/cpu` limits, or "".
std::string tres_of(std::string_view key);

}  // namespace slurmgate
