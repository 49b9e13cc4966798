// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/output/output_file.hpp"
#include "cli/pages/markup.hpp"
#include "cli/pages/style.hpp"

namespace slurmgate::reporting {

/// One page that loads nothing else and runs no script.
inline std::string html_page(const std::string& title, const Markup& body) {
    return Markup()
        .add(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title><style>{}</style></head><body>
{}</body></html>
)",
             title, Markup(style_sheet), body)
        .text();
}

/// To the file of `--html`.
inline Result<> write_page(const std::string& path, const std::string& page) {
    // `--html *.json` must not overwrite a report.
    if (path.ends_with(".json") || !is_free_or_regular(path))
        return failure("--html takes a file such as report.html, not '{}'", printable(path));
    return write_output_file(path, page);
}

}  // namespace slurmgate::reporting
