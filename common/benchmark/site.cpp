// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/site.hpp"

namespace slurmgate::benchmark {
namespace {

Result<> read_argument(std::string_view argument, Site& site) {
    const auto equals = std::min(argument.find('='), argument.size());
    const auto name = argument.substr(0, equals);
    const std::string value(argument.substr(std::min(equals + 1, argument.size())));
    if (name != "lfs" && name != "assume_lustre") {
        return failure("expected lfs=PATH or assume_lustre=DIR");
    }
    if (!value.starts_with('/')) return failure("expected an absolute path");
    if (name == "lfs") {
        site.lfs = value;
    } else {
        site.lustre_directories.push_back(value);
    }
    return {};
}

}  // namespace

Site read_site(const Names& arguments, Names& problems) {
    Site site;
    for (const auto& argument : arguments) {
        // A file saved with CRLF leaves its CR on the last argument.
        const auto text = trim(argument);
        if (text.empty()) continue;
        if (const auto read = read_argument(text, site); !read) {
            problems.push_back(
                fmt::format("plugstack.conf: ignoring '{}': {}", printable(text), read.error()));
        }
    }
    return site;
}

}  // namespace slurmgate::benchmark
