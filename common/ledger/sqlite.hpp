// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace slurmgate::sql {

struct Error : std::runtime_error {
    Error(const std::string& message, bool damaged)
        : std::runtime_error(message), is_damage(damaged) {}

    /// The file is at fault, and not the disk or a lock.
    bool is_damage;
};

/// The rows of one statement, which ends with this object. Columns are read from left to right.
class Rows {
  public:
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows();

    bool next();
    std::int64_t integer();
    double real();
    std::string text();

  private:
    friend class Connection;
    template <class... Values>
    explicit Rows(sqlite3_stmt* statement, const Values&... values) : statement_(statement) {
        [[maybe_unused]] int position = 0;
        (bind(++position, values), ...);
    }
    void bind(int position, std::int64_t value);
    void bind(int position, double value);
    void bind(int position, std::string_view value);

    sqlite3_stmt* statement_;
    int column_ = 0;
};

/// Every function throws `Error`.
class Connection {
  public:
    enum class Access { read, write, create };

    Connection(const std::string& path, Access access);

    /// `statement` is a literal, and is compiled only once.
    template <class... Values>
    Rows query(const char* statement, const Values&... values) {
        return Rows(compiled(statement), values...);
    }
    template <class... Values>
    void run(const char* statement, const Values&... values) {
        query(statement, values...).next();
    }
    /// Several statements, without values.
    void script(const std::string& statements);

  private:
    sqlite3_stmt* compiled(const char* statement);

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
    std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace slurmgate::sql
