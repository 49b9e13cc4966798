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
// Each is looked for in each word.
constexpr std::size_t most_secrets = 1000;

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

Strings words_of(std::string_view name) {
    std::string parted;
    for (const char letter : name) {
        if (isupper(static_cast<unsigned char>(letter)) != 0 && !parted.empty() &&
            islower(static_cast<unsigned char>(parted.back())) != 0)
            parted += '_';
        parted += letter;
    }
    return split(lower(parted), "-_.:=\"'{ ");
}

bool names_secret(std::string_view name) {
    return std::ranges::any_of(words_of(name), [](const std::string& word) {
        constexpr std::array whole{"key", "pass", "pw",     "pwd",   "auth",
                                   "jwt", "pat",  "bearer", "cookie"};
        constexpr std::array endings{"token",       "secret",       "password",  "passwd",
                                     "passphrase",  "apikey",       "accesskey", "credential",
                                     "credentials", "authorization"};
        return contains(whole, word) || std::ranges::any_of(endings, [&](const char* ending) {
                   return word.ends_with(ending);
               });
    });
}

// The option by which a program takes a password although its name does not say so, or "".
std::string_view password_option_of(std::string_view word) {
    constexpr std::array with_p{"sshpass",   "login",   "mysql",
                                "mysqldump", "mariadb", "mariadb-dump"};
    const auto program = word.substr(word.rfind('/') + 1);
    return contains(with_p, program) ? "-p" : program == "redis-cli" ? "-a" : "";
}

// `rest` follows the `://`. A password may hold any sign, and a query may hold a signature.
std::string without_credentials(std::string_view rest) {
    const auto host = rest.substr(0, rest.find_first_of("/?"));
    const auto port = host.substr(host.rfind(':') + 1);
    const bool ends_in_password = host.find(':') != host.npos &&
                                  port.find_first_not_of("0123456789") != port.npos &&
                                  host.find('@') == host.npos;
    const auto at = (ends_in_password ? rest : host).rfind('@');
    std::string text = at == rest.npos ? "" : hidden_secret;
    if (at != rest.npos) rest.remove_prefix(at);
    const auto query = rest.find('?');
    return text + std::string(rest.substr(0, query)) +
           (query == rest.npos ? "" : std::string("?") + hidden_secret);
}

/// Goes through the words of a command, since one may announce that the next is a secret.
class SecretFilter {
  public:
    // An argument may be a whole script, as for `sh -c`.
    std::string filter(std::string_view argument) {
        const auto name = argument.substr(0, argument.find('='));
        if (!announcer_.empty() ||
            (name.starts_with('-') && name.find(' ') == name.npos && names_secret(name)))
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
    std::size_t word_length(std::string_view text) const {
        const auto length = std::min(text.find_first_of(" \t\n;&,?"), text.size());
        const auto quote = text.find_first_of("'\"");
        // Quotes keep a secret with spaces in one word.
        if (quote < length && (!announcer_.empty() || names_secret(text.substr(0, quote))))
            return std::max(length,
                            std::min(text.find(text[quote], quote + 1), text.size() - 1) + 1);
        if (const auto scheme = text.find("://"); scheme < length)
            return std::min(text.find_first_of(" \t\n'\"", scheme), text.size());
        return length;
    }

    std::string filter_word(std::string_view word) {
        const std::string announcer = std::exchange(announcer_, "");
        if (const auto scheme = lower(word);
            scheme == "bearer" || (!announcer.empty() && scheme == "basic")) {
            announcer_ = "authorization";
            return std::string(word);
        }
        // Another long option follows one that takes no value, as in `--use-token --verbose`.
        if ((is_secret(announcer, word) && !word.starts_with("--")) || looks_like_token(word))
            return hidden_secret;
        if (!password_option_.empty() && word.starts_with(password_option_)) {
            const std::string option(std::exchange(password_option_, ""));
            if (word != option) return option + hidden_secret;
            announcer_ = "password";
        }
        if (const auto option = password_option_of(word); !option.empty())
            password_option_ = option;
        const bool follows_user = std::exchange(follows_user_, word == "-u" || word == "--user");
        if (const auto colon = word.find(':');
            colon != word.npos && (follows_user || word.starts_with("--user=")))
            return std::string(word.substr(0, colon + 1)) + hidden_secret;
        if (const auto sign = word.find_first_of("=:"); sign < word.size() - 1)
            return filter_pair(std::string(word.substr(0, sign + 1)), word.substr(sign + 1));
        if ((word.starts_with('-') || word.ends_with(':')) && names_secret(word)) announcer_ = word;
        return std::string(word);
    }

    // `name` ends in `=` or `:`.
    std::string filter_pair(const std::string& name, std::string_view value) {
        if (name.ends_with(':') && value.starts_with("//"))
            return name + "//" + without_credentials(value.substr(2));
        if (is_secret(name, value)) {
            if (contains(Names{"bearer", "basic"}, lower(value))) announcer_ = name;
            return name + hidden_secret;
        }
        if (name.ends_with('=')) return name + filter(value);
        // As in `{"db":{"password":"x"}}`.
        const auto at = value.rfind('@', value.find('/'));
        if (at == value.npos) return name + filter_word(value);
        return hidden_secret + std::string(value.substr(at));
    }

    /// The name that goes with the next word, if that may be a secret.
    std::string announcer_;
    std::string_view password_option_;
    bool follows_user_ = false;
};

}  // namespace

bool is_secret(std::string_view name, std::string_view value) {
    // That may also be a working directory.
    if (value.starts_with('/') && words_of(name) == Strings{"pwd"}) return false;
    return names_secret(name);
}

Secrets::Secrets() : Secrets(environ) {}

Secrets::Secrets(char* const* variables) {
    for (; *variables != nullptr; ++variables) add(*variables);
}

Secrets& Secrets::add_those_of(const Arguments& command) {
    for (const auto& word : command) {
        for (const auto& part : split(replace_all(word, "--export=", ""), ", ")) add(part);
    }
    return *this;
}

void Secrets::add(std::string_view assignment) {
    const auto equals = assignment.find('=');
    if (equals == assignment.npos || values_.size() >= most_secrets) return;
    const auto value = assignment.substr(equals + 1);
    if (value.size() >= shortest_secret && is_secret(assignment.substr(0, equals), value))
        values_.emplace_back(value);
}

Arguments Secrets::hidden_in(Arguments words, std::size_t longest_word) const {
    SecretFilter filter;
    for (std::string& word : words) {
        for (const auto& secret : values_) word = replace_all(word, secret, hidden_secret);
        word = filter.filter(word.substr(0, longest_word));
    }
    return words;
}

}  // namespace slurmgate::benchmark
