// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/result.hpp"

struct json_t;

namespace slurmgate {

/// A JSON value. Copies share their content, and objects keep their keys in order.
class Json {
  public:
    Json();
    Json(bool value);
    /// Whole numbers are written without a fraction, and infinity as null.
    Json(double value);
    template <std::integral Integer>
    Json(Integer value) : Json(static_cast<double>(value)) {}
    /// Bytes that are not UTF-8 become U+FFFD.
    Json(std::string_view value);
    Json(const std::string& value) : Json(std::string_view(value)) {}
    Json(const char* value) : Json(std::string_view(value)) {}
    template <class T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
    template <class T>
    Json(const std::vector<T>& items) : Json(array()) {
        for (const auto& item : items) push(item);
    }

    Json(const Json& other);
    Json& operator=(Json other) noexcept;
    ~Json();

    static Json array();
    static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
    static Result<Json> parse(std::string_view text);

    Json& set(std::string_view key, const Json& value);
    Json& push(const Json& value);

    /// The member, or null if this is no object or lacks it.
    Json operator[](std::string_view key) const;
    bool is_null() const;
    std::optional<bool> boolean() const;
    std::optional<double> number() const;
    std::optional<std::string> text() const;
    /// Empty unless this is an array.
    std::vector<Json> items() const;
    /// Empty unless this is an object.
    std::vector<std::pair<std::string, Json>> members() const;

    std::string compact() const;
    std::string indented() const;

  private:
    static Json adopt(json_t* owned);
    static Json share(json_t* borrowed);
    std::string dump(std::size_t flags) const;

    json_t* value_;
};

}  // namespace slurmgate
