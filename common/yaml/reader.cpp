// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "common/base/text.hpp"
#include "common/yaml/node.hpp"
#include "common/yaml/syntax_hints.hpp"

namespace slurmgate::yaml {
namespace {

// Ends the reading, where going on would only give misleading errors.
struct StopParsing {
    Diagnostic diagnostic;
};

// A node's size once its aliases are expanded.
struct Weight {
    std::size_t nodes = 0;
    std::size_t text = 0;
    std::size_t depth = 0;
};

// Builds our own tree: yaml-cpp's takes 20 times the memory, and keeps duplicates and alias cycles.
class TreeBuilder : public YAML::EventHandler {
  public:
    TreeBuilder(std::shared_ptr<const SourceFile> file, Usage& usage, Diagnostics& diagnostics)
        : file_(std::move(file)), usage_(usage), diagnostics_(diagnostics) {
        root_.place = Place{file_, 0, 1};
    }

    Node take_root() { return std::move(root_); }

    void OnDocumentStart(const YAML::Mark& mark) override { document_ = place_at(mark, 3); }
    void OnDocumentEnd() override { finished_ = true; }

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        // A trailing `---` starts an empty document, which is harmless.
        if (finished_) return;
        Node node{.place = place_at(mark, 1)};
        if (!open_.empty() && open_.back().key) node.place = open_.back().key->place;
        add(std::move(node), anchor, {1, 0, 0});
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        Node node{.kind = Node::Kind::scalar, .quoted = tag == "!", .text = value};
        node.place = start_node(mark, tag, value.size() + (node.quoted ? 2 : 0));
        const char opener = file_->text[node.place.offset];
        if ((opener == '"' || opener == '\'') &&
            closing_quote(file_->text, node.place.offset) == std::string::npos) {
            throw StopParsing{{.place = node.place, .message = "this quote is never closed"}};
        }
        // Each comma counts as a value, since many keys accept a comma-separated list.
        const auto commas = static_cast<std::size_t>(std::count(value.begin(), value.end(), ','));
        add(std::move(node), anchor, {1 + commas, value.size(), 0});
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            throw StopParsing{{.place = place_at(mark, 1),
                               .message = "this alias stands inside the value that it names"}};
        }
        const auto& [node, weight] = found->second;
        check_depth(weight.depth, place_at(mark, 1));
        charge(weight, place_at(mark, 1));
        attach(Node(node), weight);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override {
        open(Node::Kind::list, start_node(mark, tag, 1), anchor, style);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override {
        open(Node::Kind::map, start_node(mark, tag, 1), anchor, style);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

  private:
    struct Open {
        Node node;
        YAML::anchor_t anchor = 0;
        bool flow = false;
        Weight weight{1, 0, 1};
        std::optional<Node> key;
        std::vector<Node> merges;
        std::unordered_map<std::string, std::size_t> key_offsets;
    };

    Place place_at(const YAML::Mark& mark, std::size_t length) const {
        const auto offset = static_cast<std::size_t>(std::max(mark.pos, 0));
        return {file_, std::min(offset, file_->text.size()), length};
    }

    Place start_node(const YAML::Mark& mark, const std::string& tag, std::size_t length) {
        Place place = place_at(mark, length);
        if (finished_) {
            throw StopParsing{{.place = document_,
                               .message = "a second YAML document starts here",
                               .help = "remove the '---'; a file holds one document"}};
        }
        const std::string& text = file_->text;
        if (text[place.offset] == '&') {
            const auto value =
                text.find_first_not_of(" \n", text.find_first_of(" \n", place.offset));
            place.offset = std::min(value, text.size());
        }
        if (text[place.offset] == '!' || (tag != "?" && tag != "!" && !tag.empty())) {
            const std::string line = diagnostics_.lists_more() ? place.line_text() : "";
            diagnostics_.error(
                {file_, place.offset, 1},
                "YAML takes a leading '!' as a tag and drops it; to negate, write 'not'",
                "write: " + replace_all(replace_all(trim(line), "! ", "!"), " !", " not "));
        }
        return place;
    }

    void check_depth(std::size_t more, const Place& place) const {
        if (open_.size() + more <= max_depth) return;
        throw StopParsing{
            {.place = place,
             .message = fmt::format("this is over the nesting limit of {} levels", max_depth)}};
    }

    void charge(const Weight& weight, const Place& place) {
        if (const auto reason = usage_.add(weight.nodes, weight.text))
            throw StopParsing{{.place = place, .message = *reason}};
    }

    void open(Node::Kind kind, Place place, YAML::anchor_t anchor,
              YAML::EmitterStyle::value style) {
        check_depth(1, place);
        charge({1, 0, 0}, place);
        open_.push_back({.node = {.kind = kind, .place = std::move(place)},
                         .anchor = anchor,
                         .flow = style == YAML::EmitterStyle::Flow});
    }

    void close() {
        Open done = std::move(open_.back());
        open_.pop_back();
        std::unordered_set<std::string> taken;
        if (!done.merges.empty()) {
            for (const auto& entry : done.node.entries) taken.insert(normal_key(entry.name));
        }
        for (auto& merge : done.merges) {
            for (auto& entry : merge.entries) {
                if (taken.insert(normal_key(entry.name)).second) {
                    done.node.entries.push_back(std::move(entry));
                }
            }
        }
        remember(done.node, done.anchor, done.weight);
        attach(std::move(done.node), done.weight);
    }

    void add(Node node, YAML::anchor_t anchor, const Weight& weight) {
        charge(weight, node.place);
        remember(node, anchor, weight);
        attach(std::move(node), weight);
    }

    void remember(const Node& node, YAML::anchor_t anchor, const Weight& weight) {
        if (anchor == YAML::NullAnchor) return;
        charge(weight, node.place);
        anchors_[anchor] = {node, weight};
    }

    void attach(Node node, const Weight& weight) {
        if (open_.empty()) {
            root_ = std::move(node);
            return;
        }
        Open& parent = open_.back();
        parent.weight = {parent.weight.nodes + weight.nodes, parent.weight.text + weight.text,
                         std::max(parent.weight.depth, weight.depth + 1)};
        if (parent.node.is_list()) {
            parent.node.items.push_back(std::move(node));
        } else if (!parent.key) {
            parent.key = std::move(node);
        } else {
            add_entry(parent, *std::exchange(parent.key, std::nullopt), std::move(node));
        }
    }

    bool followed_by_colon(const Node& key) const {
        const auto next = file_->text.find_first_not_of(" \n", key.place.offset + key.place.length);
        return next != std::string::npos && file_->text[next] == ':';
    }

    void add_entry(Open& map, Node key, Node value) {
        if (!key.is_scalar()) {
            diagnostics_.error(key.place, "a key must be a name", "put it in quotes");
        } else if (key.text == "<<" && !key.quoted) {
            add_merge(map, std::move(value));
        } else if (value.is_null() && !key.quoted && !followed_by_colon(key)) {
            diagnostics_.error(
                key.place,
                map.flow ? fmt::format("YAML takes '{}' as a key with no value; inside {{...}} a "
                                       "value with a comma needs quotes, and a key needs ': '",
                                       key.text)
                         : "this line has no ': ' after its key",
                map.flow && diagnostics_.lists_more() ? quoting_help(key.place) : "");
        } else if (const auto [first, fresh] = map.key_offsets.emplace(key.text, key.place.offset);
                   !fresh) {
            diagnostics_.error(
                key.place, fmt::format("duplicate key '{}'", key.text),
                diagnostics_.lists_more()
                    ? fmt::format("it first stands on line {}", Place{file_, first->second}.line())
                    : "");
        } else {
            map.node.entries.push_back({std::move(key.text), key.place, std::move(value)});
        }
    }

    void add_merge(Open& map, Node value) {
        std::vector<Node> sources = value.is_list() ? std::move(value.items) : std::vector{value};
        for (auto& source : sources) {
            if (!source.is_map()) diagnostics_.error(source.place, "'<<' merges only maps");
            map.merges.push_back(std::move(source));
        }
    }

    std::shared_ptr<const SourceFile> file_;
    Usage& usage_;
    Diagnostics& diagnostics_;
    Node root_;
    Place document_;
    bool finished_ = false;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, std::pair<Node, Weight>> anchors_;
};

// yaml-cpp scans all of a `[...]` or `{...}`, and keeps its tokens, before it reports any value.
std::optional<Diagnostic> find_excess_punctuation(const std::shared_ptr<const SourceFile>& file) {
    constexpr std::size_t max_punctuation = 2'000'000;
    std::size_t count = 0;
    for (std::size_t at = 0; at < file->text.size(); ++at) {
        switch (file->text[at]) {
            case '[':
            case ']':
            case '{':
            case '}':
            case ',':
            case ':':
            case '?':
            case '&':
            case '*':
            case '!':
            case '"':
            case '\'':
            case '#': ++count; break;
            default: break;
        }
        if (count > max_punctuation) {
            return Diagnostic{
                .place = Place{file, at, 1},
                .message = fmt::format("the file is over the punctuation limit of {} marks",
                                       max_punctuation),
                .help = "write long lists with '- ', or split the file with 'include'"};
        }
    }
    return std::nullopt;
}

// Checked before parsing, since yaml-cpp takes seconds over a million values. Each line counts as
// one value, or as two if it has a key.
std::optional<Diagnostic> find_excess_values(const std::shared_ptr<const SourceFile>& file,
                                             Usage usage) {
    const std::string_view text = file->text;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        const auto line = trim(text.substr(start, end - start));
        if (line.empty() || line.starts_with('#')) continue;
        const bool has_key = line.ends_with(':') || line.find(": ") != std::string_view::npos;
        if (auto reason = usage.add(has_key ? 2 : 1, 0))
            return Diagnostic{.place = Place{file, start, 1}, .message = *std::move(reason)};
    }
    return std::nullopt;
}

std::optional<Diagnostic> parse(const std::shared_ptr<const SourceFile>& file,
                                TreeBuilder& builder) {
    try {
        std::istringstream stream(file->text);
        YAML::Parser parser(stream);
        // Some stray text makes yaml-cpp yield empty documents forever, so ask for only a few.
        constexpr int most_documents = 4;
        for (int count = 0; count < most_documents; ++count) {
            if (!parser.HandleNextDocument(builder)) return std::nullopt;
        }
        return Diagnostic{.place = Place{file, file->text.find_last_not_of(" \n"), 1},
                          .message = "there is stray text after the end of the document"};
    } catch (const StopParsing& stop) {
        return stop.diagnostic;
    } catch (const YAML::Exception& error) {
        const auto offset = static_cast<std::size_t>(std::max(error.mark.pos, 0));
        return explain_syntax_error({file, std::min(offset, file->text.size()), 1}, error.msg);
    }
}

}  // namespace

std::optional<Node> read(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
    Usage usage;
    return read(file, usage, diagnostics);
}

std::optional<Node> read(const std::shared_ptr<const SourceFile>& file, Usage& usage,
                         Diagnostics& diagnostics) {
    const auto errors_before = diagnostics.error_count();
    TreeBuilder builder(file, usage, diagnostics);
    auto fault = find_excess_punctuation(file);
    if (!fault) fault = find_excess_values(file, usage);
    if (!fault) fault = find_odd_space(file);
    if (!fault) fault = parse(file, builder);
    if (fault) diagnostics.error(fault->place, fault->message, fault->help);
    if (diagnostics.error_count() > errors_before) return std::nullopt;
    return builder.take_root();
}

}  // namespace slurmgate::yaml
