// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace slurmgate::benchmark {
namespace {

constexpr std::size_t shortest_secret = 6;

bool looks_like_token(std::string_view word) {
    constexpr std::size_t shortest_with_prefix = 16;
    constexpr std::size_t shortest_without = 32;
    constexpr std::array prefixes{"ghp_", "gho_", "ghs_", "github_pat_", "glpat-",
                                  "hf_",  "sk-",  "AKIA", "xox",         "eyJ"};
    if (word.size() >= shortest_with_prefix && is_alphanumeric(word, "-_.") &&
        std::ranges::any_of(prefixes, [&](const char* prefix) { return word.starts_with(prefix); }))
        return true;
    const auto has = [&](int (*is_kind)(int)) {
        return std::ranges::any_of(word, [&](unsigned char byte) { return is_kind(byte) != 0; });
    };
    return word.size() >= shortest_without && is_alphanumeric(word, "+=") && has(isdigit) &&
           has(isalpha);
}

/// Goes through the words of a command, since one may announce that the next is a secret.
class SecretFilter {
  public:
    // An argument may be a whole script, as for `sh -c`.
    std::string filter(std::string_view argument) {
        if (is_announced_ && !argument.starts_with('-')) return filter_word(argument);
        if (const auto name = argument.substr(0, argument.find('='));
            name.starts_with('-') && name.find(' ') == name.npos && names_secret(name))
            return filter_word(argument);
        std::string text;
        while (!argument.empty()) {
            const auto length = word_length(argument);
            if (length > 0) text += filter_word(argument.substr(0, length));
            text += argument.substr(length, 1);
            argument.remove_prefix(std::min(length + 1, argument.size()));
        }
        return text;
    }

  private:
    // Quotes keep a secret with spaces in one word.
    std::size_t word_length(std::string_view text) const {
        const auto length = std::min(text.find_first_of(" \t\n;&,?"), text.size());
        const auto quote = text.find_first_of("'\"");
        if (quote >= length || !(is_announced_ || names_secret(text.substr(0, quote))))
            return length;
        return std::max(length, std::min(text.find(text[quote], quote + 1), text.size() - 1) + 1);
    }

    std::string filter_word(std::string_view word) {
        const bool was_announced = std::exchange(is_announced_, false);
        if (const auto scheme = lower(word);
            scheme == "bearer" || (was_announced && scheme == "basic")) {
            is_announced_ = true;
            return std::string(word);
        }
        if ((was_announced && !word.starts_with('-')) || looks_like_token(word))
            return hidden_secret;
        const bool follows_user = std::exchange(follows_user_, word == "-u" || word == "--user");
        if (const auto colon = word.find(':');
            colon != word.npos && (follows_user || word.starts_with("--user=")))
            return std::string(word.substr(0, colon + 1)) + hidden_secret;
        const auto sign = word.find_first_of("=:");
        if (sign != word.npos && sign + 1 < word.size() && !word.substr(sign).starts_with("://")) {
            const std::string name(word.substr(0, sign + 1));
            is_announced_ = names_secret(name) &&
                            contains(Names{"bearer", "basic"}, lower(word.substr(sign + 1)));
            if (names_secret(name)) return name + hidden_secret;
            if (word[sign] == '=') return name + filter(word.substr(sign + 1));
            // As in `{"db":{"password":"x"}}`.
            if (word.find('@') == word.npos) return name + filter_word(word.substr(sign + 1));
        }
        is_announced_ = (word.starts_with('-') || word.ends_with(':')) && names_secret(word);
        const auto host = word.find("://");
        const auto at = word.rfind('@', word.find('/', host == word.npos ? 0 : host + 3));
        if (at == word.npos || (host == word.npos && word.find(':') > at)) return std::string(word);
        return std::string(word.substr(0, host < at ? host + 3 : 0)) + hidden_secret +
               std::string(word.substr(at));
    }

    bool is_announced_ = false;
    bool follows_user_ = false;
};

}  // namespace

bool names_secret(std::string_view name) {
    std::string parted;
    for (const char letter : name) {
        if (isupper(static_cast<unsigned char>(letter)) != 0 && !parted.empty() &&
            islower(static_cast<unsigned char>(parted.back())) != 0)
            parted += '_';
        parted += letter;
    }
    const Strings words = split(lower(parted), "-_.:=\"'{ ");
    return std::ranges::any_of(words, [](const std::string& word) {
        constexpr std::array whole{"key", "pass", "pw", "auth", "jwt", "pat", "bearer", "cookie"};
        constexpr std::array endings{"token",       "secret",       "password",  "passwd",
                                     "passphrase",  "apikey",       "accesskey", "credential",
                                     "credentials", "authorization"};
        return contains(whole, word) || std::ranges::any_of(endings, [&](const char* ending) {
                   return word.ends_with(ending);
               });
    });
}

Arguments without_secrets(Arguments words, const Strings& variables, std::size_t longest_word) {
    Strings secrets;
    for (const std::string_view variable : variables) {
        const auto equals = variable.find('=');
        if (equals != variable.npos && variable.size() - equals > shortest_secret &&
            names_secret(variable.substr(0, equals)))
            secrets.emplace_back(variable.substr(equals + 1));
    }
    SecretFilter filter;
    for (std::string& word : words) {
        for (const auto& secret : secrets) word = replace_all(word, secret, hidden_secret);
        word = filter.filter(word.substr(0, longest_word));
    }
    return words;
}

Strings own_variables() {
    Strings variables;
    for (char** next = environ; *next != nullptr; ++next) variables.emplace_back(*next);
    return variables;
}

}  // namespace slurmgate::benchmark
