// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/ledger/sqlite.hpp"

#include <sqlite3.h>

namespace slurmgate::sql {
namespace {

// A statement may hold the file while `settle` commits, and the other way round.
constexpr int lock_patience_ms = 60'000;

void check(int code, sqlite3* connection) {
    if (code == SQLITE_OK) return;
    // The statements are fixed, so a plain error means that a table is not as it was made.
    throw Error(sqlite3_errmsg(connection),
                code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR);
}

}  // namespace

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::next() {
    column_ = 0;
    const int code = sqlite3_step(statement_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) check(code, sqlite3_db_handle(statement_));
    return code == SQLITE_ROW;
}

std::int64_t Rows::integer() { return sqlite3_column_int64(statement_, column_++); }
double Rows::real() { return sqlite3_column_double(statement_, column_++); }

std::string Rows::text() {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column_));
    const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++));
    return bytes != nullptr ? std::string(bytes, size) : "";
}

void Rows::bind(int position, std::int64_t value) {
    sqlite3_bind_int64(statement_, position, value);
}
void Rows::bind(int position, double value) { sqlite3_bind_double(statement_, position, value); }

void Rows::bind(int position, std::string_view value) {
    sqlite3_bind_text64(statement_, position, value.empty() ? "" : value.data(), value.size(),
                        SQLITE_TRANSIENT, SQLITE_UTF8);
}

Connection::Connection(const std::string& path, Access access)
    : connection_(nullptr, sqlite3_close) {
    const int flags = access == Access::read    ? SQLITE_OPEN_READONLY
                      : access == Access::write ? SQLITE_OPEN_READWRITE
                                                : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(path.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    check(code, opened);
    sqlite3_busy_timeout(opened, lock_patience_ms);
}

void Connection::script(const std::string& statements) {
    check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr),
          connection_.get());
}

sqlite3_stmt* Connection::compiled(const char* statement) {
    if (const auto known = statements_.find(statement); known != statements_.end())
        return known->second.get();
    sqlite3_stmt* made = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), statement, -1, &made, nullptr), connection_.get());
    return statements_.try_emplace(statement, made, sqlite3_finalize).first->second.get();
}

}  // namespace slurmgate::sql
