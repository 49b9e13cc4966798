// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/json.hpp"

#include <jansson.h>

#include <cmath>

#include "common/base/text.hpp"

namespace slurmgate {
namespace {

std::string as_utf8(std::string_view text) {
    std::string clean;
    for (auto bad = find_invalid_utf8(text); bad != text.npos; bad = find_invalid_utf8(text)) {
        clean.append(text.substr(0, bad)).append("\uFFFD");
        text.remove_prefix(bad + 1);
    }
    return clean.append(text);
}

json_t* new_number(double value) {
    constexpr double largest_exact = 9007199254740992.0;
    if (!std::isfinite(value)) return json_null();
    const bool whole = value == std::floor(value) && std::abs(value) <= largest_exact;
    return whole ? json_integer(static_cast<json_int_t>(value)) : json_real(value);
}

json_t* new_string(std::string_view value) {
    const auto clean = as_utf8(value);
    return json_stringn_nocheck(clean.data(), clean.size());
}

}  // namespace

Json::Json() : value_(json_null()) {}
Json::Json(bool value) : value_(json_boolean(value)) {}
Json::Json(double value) : value_(new_number(value)) {}
Json::Json(std::string_view value) : value_(new_string(value)) {}
Json::Json(const Json& other) : value_(json_incref(other.value_)) {}
Json::~Json() { json_decref(value_); }

Json& Json::operator=(Json other) noexcept {
    std::swap(value_, other.value_);
    return *this;
}

Json Json::adopt(json_t* owned) {
    Json json;
    if (owned != nullptr) json.value_ = owned;
    return json;
}

Json Json::share(json_t* borrowed) { return adopt(json_incref(borrowed)); }

Json Json::array() { return adopt(json_array()); }

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
    Json object = adopt(json_object());
    for (const auto& [key, value] : members) object.set(key, value);
    return object;
}

Result<Json> Json::parse(std::string_view text) {
    json_error_t error{};
    json_t* value = json_loadb(text.data(), text.size(), JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (value == nullptr) {
        return failure("line {}, column {}: {}", error.line, error.column, error.text);
    }
    return adopt(value);
}

Json& Json::set(std::string_view key, const Json& value) {
    json_object_set_nocheck(value_, as_utf8(key).c_str(), value.value_);
    return *this;
}

Json& Json::push(const Json& value) {
    json_array_append(value_, value.value_);
    return *this;
}

Json Json::operator[](std::string_view key) const {
    return share(json_object_get(value_, std::string(key).c_str()));
}

bool Json::is_null() const { return json_is_null(value_); }

std::optional<bool> Json::boolean() const {
    if (!json_is_boolean(value_)) return std::nullopt;
    return json_is_true(value_);
}

std::optional<double> Json::number() const {
    if (!json_is_number(value_)) return std::nullopt;
    return json_number_value(value_);
}

std::optional<std::string> Json::text() const {
    if (!json_is_string(value_)) return std::nullopt;
    return std::string(json_string_value(value_), json_string_length(value_));
}

std::vector<Json> Json::items() const {
    std::vector<Json> items;
    for (std::size_t index = 0; index < json_array_size(value_); ++index) {
        items.push_back(share(json_array_get(value_, index)));
    }
    return items;
}

std::vector<std::pair<std::string, Json>> Json::members() const {
    std::vector<std::pair<std::string, Json>> members;
    for (void* at = json_object_iter(value_); at != nullptr;
         at = json_object_iter_next(value_, at)) {
        members.emplace_back(json_object_iter_key(at), share(json_object_iter_value(at)));
    }
    return members;
}

std::string Json::dump(std::size_t flags) const {
    std::string text;
    const auto append = [](const char* bytes, std::size_t size, void* target) {
        static_cast<std::string*>(target)->append(bytes, size);
        return 0;
    };
    json_dump_callback(value_, append, &text, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return text;
}

std::string Json::compact() const { return dump(JSON_COMPACT); }
std::string Json::indented() const { return dump(JSON_INDENT(2)); }

}  // namespace slurmgate
