// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/read_data_file.hpp"
#include "common/load/readers.hpp"

namespace slurmgate {
namespace {

using expr::Kind;
using expr::Type;
using expr::Value;
using yaml::Node;
using Nodes = std::vector<const Node*>;

// Infers the types of scalars. The items of a list, and the cells of a column, get one common type,
// which is text if they do not agree.
class DataReader {
  public:
    DataReader(const TimeZone& zone, Diagnostics& diagnostics)
        : zone_(zone), diagnostics_(diagnostics) {}

    Type type_of(Nodes nodes) {
        std::erase_if(nodes, [](const Node* node) { return node->is_null(); });
        if (nodes.empty()) return Kind::nothing;
        const Node& model = *nodes.front();
        for (const Node* node : nodes) {
            if (node->kind == model.kind) continue;
            diagnostics_.error(node->place,
                               fmt::format("this is not of the same shape as the value on line {}",
                                           model.place.line()),
                               "a list holds only single values, only lists or only tables");
            return Kind::nothing;
        }
        if (model.is_scalar()) return scalar_type(nodes);
        if (model.is_map()) return table_type(nodes);
        Nodes items;
        for (const Node* node : nodes) {
            for (const auto& item : node->items) items.push_back(&item);
        }
        return Type::list_of(type_of(std::move(items)));
    }

    Value value_of(const Node& node, const Type& type) {
        if (node.is_null()) return Value::absent(type.kind());
        if (node.is_scalar()) return expr::parse_value(type.kind(), node.text, zone_).value();
        if (node.is_list()) {
            std::vector<Value> items;
            for (const auto& item : node.items) {
                if (!item.is_null()) items.push_back(value_of(item, *type.item()));
            }
            return Value::indexed_list(std::move(items));
        }
        expr::Table table;
        for (const auto& entry : node.entries) {
            const Type& own = type.columns().at(yaml::normal_key(entry.name));
            table.keys.push_back(entry.name);
            table.values.emplace(
                entry.name,
                value_of(entry.value,
                         own.is(Kind::nothing) && type.item() != nullptr ? *type.item() : own));
        }
        return Value(std::move(table));
    }

  private:
    bool reads_as(Kind kind, const Node& node) const {
        const std::string& text = node.text;
        if (node.quoted && kind != Kind::duration && kind != Kind::instant) return false;
        // A quoted duration or time counts only if it has a colon, since other YAML readers force
        // people to quote those.
        if (node.quoted && text.find(':') == std::string::npos) return false;
        if (kind == Kind::boolean && lower(text) != "true" && lower(text) != "false") return false;
        // 007 is a name, 20M a size, and 1-4 more likely a range than days and hours.
        if (kind == Kind::number && text.size() > 1 && text[0] == '0' && text[1] != '.')
            return false;
        if (kind == Kind::duration &&
            (text.ends_with('M') ||
             (contains(text, '-') && !contains(text, ':') && !text.ends_with("-0"))))
            return false;
        if (kind == Kind::size && text.ends_with('m')) return false;
        if (kind == Kind::instant && (text.size() < 10 || text[4] != '-')) return false;
        return expr::parse_value(kind, text, zone_).has_value();
    }

    Type scalar_type(const Nodes& nodes) const {
        for (const Kind kind :
             {Kind::boolean, Kind::number, Kind::instant, Kind::duration, Kind::size}) {
            if (std::all_of(nodes.begin(), nodes.end(),
                            [&](const Node* node) { return reads_as(kind, *node); }))
                return kind;
        }
        return Kind::text;
    }

    Type table_type(const Nodes& nodes) {
        std::map<std::string, Nodes> cells;
        for (const Node* node : nodes) {
            for (const auto& entry : node->entries)
                cells[yaml::normal_key(entry.name)].push_back(&entry.value);
        }
        Type::Columns columns;
        for (auto& [key, values] : cells) columns[key] = type_of(std::move(values));
        return Type::table_of(std::move(columns));
    }

    const TimeZone& zone_;
    Diagnostics& diagnostics_;
};

std::optional<Node> read_file_entry(const Node& path, PolicyFiles& files,
                                    Diagnostics& diagnostics) {
    const auto file =
        expect_scalar(path, diagnostics) ? files.open(path.text, path.place) : nullptr;
    return file ? read_data_file(file, files.usage(), diagnostics) : std::nullopt;
}

}  // namespace

std::optional<expr::Expression> read_data(const Node* data, PolicyFiles& files,
                                          const TimeZone& zone, Diagnostics& diagnostics) {
    const auto errors_before = diagnostics.error_count();
    DataReader reader(zone, diagnostics);
    Type::Columns columns;
    expr::Table table;
    for (const auto& entry : entries_of(data, diagnostics)) {
        const std::string name = yaml::normal_key(entry.name);
        const auto& inner = entry.value.entries;
        const bool in_file = inner.size() == 1 && lower(inner.front().name) == "file";
        const auto loaded =
            in_file ? read_file_entry(inner.front().value, files, diagnostics) : std::nullopt;
        const Node& node = loaded ? *loaded : entry.value;
        if (node.is_null())
            diagnostics.error(entry.place, "a value is missing here",
                              "for an empty list, write []");
        const Type type = reader.type_of({&node});
        if (!columns.emplace(name, type).second)
            diagnostics.error(entry.place, fmt::format("duplicate key '{}'", entry.name));
        if (diagnostics.error_count() > errors_before) continue;
        table.keys.push_back(name);
        table.values.emplace(name, reader.value_of(node, type));
    }
    if (diagnostics.error_count() > errors_before) return std::nullopt;
    return expr::Expression::constant(Type::table_of(std::move(columns)), Value(std::move(table)));
}

}  // namespace slurmgate
