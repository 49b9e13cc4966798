// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurmdb.h>

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cli/accounting/state.hpp"
#include "common/base/result.hpp"

// Between our values and libslurm's records.
namespace slurmgate {

/// Slurm renamed this type in 23.11.
using ListHandle = decltype(slurm_list_create(nullptr));

struct ListDeleter {
    void operator()(ListHandle list) const { slurm_list_destroy(list); }
};
using SlurmList = std::unique_ptr<std::remove_pointer_t<ListHandle>, ListDeleter>;

template <class Item>
std::vector<const Item*> items_of(ListHandle list) {
    std::vector<const Item*> items;
    if (list == nullptr) return items;
    auto* iterator = slurm_list_iterator_create(list);
    while (const void* item = slurm_list_next(iterator)) {
        items.push_back(static_cast<const Item*>(item));
    }
    slurm_list_iterator_destroy(iterator);
    return items;
}

/// Owns what the records of one request point to.
class Arena {
  public:
    char* text(std::string text) { return texts_.emplace_back(std::move(text)).data(); }
    ListHandle list(const Names& names);
    template <class Record>
    ListHandle list_of(std::deque<Record>& records) {
        auto* const handle = list({});
        for (auto& record : records) slurm_list_append(handle, &record);
        return handle;
    }

  private:
    std::deque<std::string> texts_;
    std::vector<SlurmList> lists_;
};

/// Records refer to QOS and TRES by number. These give each name's, as text.
struct Numbering {
    std::map<std::string, std::string> qos;
    std::map<std::string, std::string> tres;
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
