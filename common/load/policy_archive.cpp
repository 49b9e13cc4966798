// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/policy_archive.hpp"

#include <charconv>

#include "common/base/json.hpp"
#include "common/base/text.hpp"
#include "common/load/load_status.hpp"

namespace slurmgate {
namespace {

constexpr int archive_format = 1;

std::string to_hex(std::string_view bytes) {
    std::string hex;
    for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return hex;
}

/// The digest catches bad digits.
std::string from_hex(std::string_view hex) {
    std::string bytes;
    for (; hex.size() >= 2; hex.remove_prefix(2)) {
        unsigned char byte = 0;
        std::from_chars(hex.data(), hex.data() + 2, byte, 16);
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

bool fits_json(std::string_view text) {
    return find_invalid_utf8(text) == std::string::npos && text.find('\0') == std::string::npos;
}

}  // namespace

Result<PolicyArchive> PolicyArchive::parse(std::string_view json) {
    const auto document = Json::parse(json);
    if (!document) return tl::make_unexpected(document.error());
    if ((*document)["format"].number() != archive_format) {
        return failure("its format is {}, and this release reads {}",
                       (*document)["format"].compact(), archive_format);
    }
    PolicyArchive archive((*document)["policy"].text().value_or(""));
    for (const auto& file : (*document)["files"].items()) {
        archive.add(file["path"].text().value_or(""),
                    file["text"].text().value_or(from_hex(file["hex"].text().value_or(""))));
    }
    if ((*document)["digest"].text() != archive.digest()) {
        return failure("its files do not match its digest");
    }
    return archive;
}

Result<std::string> PolicyArchive::read(const std::string& path) {
    const auto found = files_.find(path);
    if (found == files_.end()) return failure("cannot read {}: it is not in the saved copy", path);
    return found->second;
}

Result<Names> PolicyArchive::list(const std::string& directory) {
    Names names;
    for (const auto& [path, content] : files_) {
        if (path.substr(0, path.rfind('/') + 1) == directory)
            names.push_back(path.substr(directory.size()));
    }
    return names;
}

std::string PolicyArchive::digest() const { return digest_of(files_); }

std::string PolicyArchive::to_json() const {
    auto files = Json::array();
    for (const auto& [path, content] : files_) {
        files.push(fits_json(content) ? Json::object({{"path", path}, {"text", content}})
                                      : Json::object({{"path", path}, {"hex", to_hex(content)}}));
    }
    return Json::object({{"format", archive_format},
                         {"policy", policy_path_},
                         {"digest", digest()},
                         {"files", files}})
               .indented() +
           "\n";
}

}  // namespace slurmgate
