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
// The filter recurses at each `=` and `:` of a word.
constexpr std::size_t longest_word = 2000;

bool looks_like_token(std::string_view word) {
    constexpr std::size_t shortest_with_prefix = 16;
    constexpr std::size_t shortest_in_mixed_case = 24;
    constexpr std::size_t shortest_without = 32;
    constexpr std::array prefixes{"ghp_", "gho_", "ghs_", "github_pat_", "glpat-",
                                  "hf_",  "sk-",  "AKIA", "xox",         "eyJ"};
    if (word.size() >= shortest_with_prefix && is_alphanumeric(word, "-_.") &&
        std::ranges::any_of(prefixes, [&](const char* prefix) { return word.starts_with(prefix); }))
        return true;
    const auto has = [&](int (*is_kind)(int)) {
        return std::ranges::any_of(word, [&](unsigned char byte) { return is_kind(byte) != 0; });
    };
    const auto shortest = has(isupper) && has(islower) ? shortest_in_mixed_case : shortest_without;
    return word.size() >= shortest && is_alphanumeric(word, "+=") && has(isdigit) && has(isalpha);
}

// The option by which a program takes a password although its name does not say so, or "".
std::string_view password_option_of(std::string_view word) {
    constexpr std::array with_p{"sshpass",   "login",   "mysql",
                                "mysqldump", "mariadb", "mariadb-dump"};
    const auto program = word.substr(word.rfind('/') + 1);
    return contains(with_p, program) ? "-p" : program == "redis-cli" ? "-a" : "";
}

// How much of what follows a URL's `://` is a user and a password, which may hold any sign.
std::size_t credentials_length(std::string_view rest) {
    const auto host = rest.substr(0, rest.find_first_of("/?"));
    const auto port = host.substr(host.rfind(':') + 1);
    const bool ends_in_password = host.find(':') != host.npos &&
                                  port.find_first_not_of("0123456789") != port.npos &&
                                  host.find('@') == host.npos;
    const auto at = (ends_in_password ? rest : host).rfind('@');
    return at == rest.npos ? 0 : at;
}

/// Goes through the words of a command, since one may announce that the next is a secret.
class SecretFilter {
  public:
    // An argument may be a whole script, as for `sh -c`.
    std::string filter_argument(std::string_view argument) {
        const auto name = argument.substr(0, argument.find('='));
        const bool is_one_word =
            is_announced_ || has_password_option(argument) ||
            (name.starts_with('-') && name.find(' ') == name.npos && names_secret(name));
        return is_one_word ? filter_word(argument) : filter_script(argument);
    }

  private:
    std::string filter_script(std::string_view script) {
        std::string text;
        while (!script.empty()) {
            const auto length = word_length(script);
            if (length > 0) text += filter_word(script.substr(0, length));
            const auto separator = script.substr(length, 1);
            if (separator.find_first_of(";&|\n") != separator.npos) password_option_ = {};
            text += separator;
            script.remove_prefix(length + separator.size());
        }
        return text;
    }

    bool has_password_option(std::string_view text) const {
        return !password_option_.empty() && text.starts_with(password_option_);
    }

    std::size_t word_length(std::string_view text) const {
        const auto length = std::min(text.find_first_of(" \t\n;&|,?"), text.size());
        const auto quote = text.find_first_of("'\"");
        // Quotes keep a secret with spaces in one word. One that follows other text closes a
        // string.
        const auto before = text.substr(0, quote);
        const bool opens_secret =
            before.empty()
                ? is_announced_
                : before == password_option_ ||
                      ((before.ends_with('=') || before.ends_with(':')) && names_secret(before));
        if (quote < length && opens_secret)
            return std::max(length,
                            std::min(text.find(text[quote], quote + 1), text.size() - 1) + 1);
        if (const auto scheme = text.find("://"); scheme < length)
            return std::min(text.find_first_of(" \t\n'\"", scheme), text.size());
        return length;
    }

    std::string filter_word(std::string_view word) {
        // The line goes on.
        if (word == "\\") return std::string(word);
        // As in `password = x`.
        if (std::exchange(follows_name_, names_secret(word)) && (word == "=" || word == ":")) {
            is_announced_ = true;
            return std::string(word);
        }
        const bool was_announced = std::exchange(is_announced_, false);
        if (const auto scheme = lower(word);
            scheme == "bearer" || (was_announced && scheme == "basic")) {
            is_announced_ = true;
            return std::string(word);
        }
        if ((was_announced && !word.starts_with('-')) || looks_like_token(word))
            return hidden_secret;
        // After a flag such as `--use-token`, `-u` may be a password or another option.
        const std::string text = filter_by_form(word);
        return was_announced && !word.starts_with("--") ? hidden_secret : text;
    }

    std::string filter_by_form(std::string_view word) {
        if (has_password_option(word)) {
            const std::string option(std::exchange(password_option_, {}));
            is_announced_ = word == option;
            return is_announced_ ? option : option + hidden_secret;
        }
        if (const auto option = password_option_of(word); !option.empty())
            password_option_ = option;
        // As in `curl -sSu NAME:PASSWORD`.
        const bool is_user_option =
            word == "--user" ||
            (word.starts_with('-') && word.ends_with('u') && is_alphanumeric(word.substr(1), ""));
        const bool follows_user = std::exchange(follows_user_, is_user_option);
        if (const auto colon = word.find(':');
            colon != word.npos && (follows_user || word.starts_with("--user=") ||
                                   (word.starts_with("-u") && word.find('=') > colon)))
            return std::string(word.substr(0, colon + 1)) + hidden_secret;
        if (const auto sign = word.find_first_of("=:"); sign != word.npos && sign + 1 < word.size())
            return filter_pair(std::string(word.substr(0, sign + 1)), word.substr(sign + 1));
        const bool is_variable = word.find('_') != word.npos && is_alphanumeric(word, "_") &&
                                 names_secret(word.substr(word.rfind('_')));
        is_announced_ =
            is_variable || ((word.starts_with('-') || word.ends_with(':')) && names_secret(word));
        return std::string(word);
    }

    // `name` ends in `=` or `:`.
    std::string filter_pair(const std::string& name, std::string_view value) {
        if (name.ends_with(':') && value.starts_with("//"))
            return name + "//" + filter_url(value.substr(2));
        if (names_secret(name)) {
            is_announced_ = contains(Names{"bearer", "basic"}, lower(value));
            return name + hidden_secret;
        }
        if (name.ends_with('=')) return name + filter_argument(value);
        const auto at = value.rfind('@', value.find('/'));
        // As in `{"db":{"password":"x"}}`.
        if (at == value.npos) return name + filter_word(value);
        return hidden_secret + std::string(value.substr(at));
    }

    // From after the `://`. Any member of a query may be a signature.
    std::string filter_url(std::string_view rest) {
        const auto credentials = credentials_length(rest);
        rest.remove_prefix(credentials);
        const auto end = std::min(rest.find_first_of("?;&|,"), rest.size());
        // A webhook's path ends in its token.
        const auto last = rest.substr(0, end).rfind('/') + 1;
        const auto kept = looks_like_token(rest.substr(last, end - last)) ? last : end;
        const std::string place = (credentials > 0 ? hidden_secret : "") +
                                  std::string(rest.substr(0, kept)) +
                                  (kept < end ? hidden_secret : "");
        rest.remove_prefix(end);
        return place +
               (rest.starts_with('?') ? std::string("?") + hidden_secret : filter_script(rest));
    }

    bool is_announced_ = false;
    bool follows_name_ = false;
    bool follows_user_ = false;
    /// Of the program whose words these are.
    std::string_view password_option_;
};

}  // namespace

bool names_secret(std::string_view name) {
    // The shell's working directory.
    if (name == "PWD" || name == "PWD=") return false;
    std::string parted;
    for (const char letter : name) {
        if (isupper(static_cast<unsigned char>(letter)) != 0 && !parted.empty() &&
            islower(static_cast<unsigned char>(parted.back())) != 0)
            parted += '_';
        parted += letter;
    }
    const Strings words = split(lower(parted), "-_.:=\"'{[] ");
    // These tell of a secret or switch it on, and do not hold it.
    constexpr std::array first_words{"no", "use", "num"};
    constexpr std::array last_words{"size",  "length",       "len",  "bits", "count",  "range",
                                    "dist",  "distribution", "type", "mode", "method", "name",
                                    "field", "file",         "path", "dir",  "stdin"};
    if (words.size() > 1 &&
        (contains(first_words, words.front()) || contains(last_words, words.back())))
        return false;
    return std::ranges::any_of(words, [](const std::string& word) {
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

Secrets::Secrets() {
    for (char** next = environ; *next != nullptr; ++next) add(*next);
}

Secrets& Secrets::add_those_of(const Arguments& command) {
    for (const auto& word : command) {
        for (const auto& part : split(replace_all(word, "--export=", ""), ", ")) add(part);
    }
    return *this;
}

void Secrets::add(std::string_view assignment) {
    const auto equals = assignment.find('=');
    if (equals == assignment.npos || assignment.starts_with('-') || values_.size() >= most_secrets)
        return;
    const auto value = assignment.substr(equals + 1);
    // To hide the value of `AUTH=password` would disguise the option `--password`.
    const bool is_name =
        std::ranges::all_of(value, [](unsigned char byte) { return isalpha(byte) != 0; }) &&
        names_secret(value);
    if (value.size() >= shortest_secret && !is_name && names_secret(assignment.substr(0, equals)))
        values_.emplace_back(value);
}

Arguments Secrets::hidden_in(Arguments words) const {
    SecretFilter filter;
    for (std::string& word : words) {
        for (const auto& secret : values_) word = replace_all(word, secret, hidden_secret);
        word = filter.filter_argument(word.substr(0, longest_word));
    }
    return words;
}

}  // namespace slurmgate::benchmark
