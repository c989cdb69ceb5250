#include "os/toml.h"

#include <toml++/toml.h>

#include "base/error.h"
#include "base/format.h"

namespace stepcheck {

struct TomlTable::Position {
    std::string path;
    std::shared_ptr<const toml::table> document;  // Keeps `table` alive.
    const toml::table* table = nullptr;
};

namespace {

template <class T>
std::optional<T> typed_value(const TomlTable& owner, const toml::table& table, std::string_view key, const char* kind) {
    const toml::node* const node = table.get(key);
    if (node == nullptr) return std::nullopt;
    std::optional<T> value = node->value_exact<T>();
    if (!value) owner.refuse(key, strfmt("'{}' must be {}", key, kind));
    return value;
}

/// toml++ limits the nesting of values, but recurses without bound on a dotted key.
void refuse_endless_keys(const DataFile& file) {
    constexpr long most_dots = 500;
    int number = 0;
    for (const std::string& line : split(file.content, '\n')) {
        ++number;
        if (std::count(line.begin(), line.end(), '.') > most_dots) {
            throw InputError(strfmt("{}:{}: more than {} dots on one line", file.path, number, most_dots));
        }
    }
}

}  // namespace

TomlTable TomlTable::parse(const DataFile& file) {
    refuse_endless_keys(file);
    try {
        const auto document = std::make_shared<const toml::table>(toml::parse(file.content));
        return TomlTable(std::make_shared<Position>(Position{file.path, document, document.get()}));
    } catch (const toml::parse_error& error) {
        throw InputError(strfmt("{}:{}: {}", file.path, error.source().begin.line, error.description()));
    }
}

void TomlTable::refuse(std::string_view key, std::string_view why) const {
    const toml::node* const value = position_->table->get(key);
    const toml::node& culprit = value != nullptr ? *value : *position_->table;
    throw InputError(strfmt("{}:{}: {}", position_->path, culprit.source().begin.line, why));
}

std::vector<std::string> TomlTable::keys() const {
    std::vector<std::string> names;
    for (const auto& [key, value] : *position_->table) names.emplace_back(key.str());
    return names;
}

void TomlTable::allow_only(const std::vector<std::string>& keys) const {
    for (const std::string& key : this->keys()) {
        if (has(keys, key)) continue;
        refuse(key, strfmt("unknown key '{}'; did you mean '{}'?", shorten(key, 60), nearest_word(key, keys)));
    }
}

std::optional<std::string> TomlTable::text(std::string_view key) const {
    return typed_value<std::string>(*this, *position_->table, key, "text in quotes");
}

std::optional<int> TomlTable::number(std::string_view key) const {
    const auto value = typed_value<std::int64_t>(*this, *position_->table, key, "a whole number");
    if (!value) return std::nullopt;
    if (*value != static_cast<int>(*value)) refuse(key, strfmt("'{}' is out of range", key));
    return static_cast<int>(*value);
}

std::optional<bool> TomlTable::flag(std::string_view key) const {
    return typed_value<bool>(*this, *position_->table, key, "true or false");
}

std::string TomlTable::required_text(std::string_view key) const {
    std::optional<std::string> value = text(key);
    if (!value) refuse(key, strfmt("'{}' is missing", key));
    return *value;
}

std::optional<std::string> TomlTable::choice(std::string_view key, const std::vector<std::string>& choices) const {
    std::optional<std::string> value = text(key);
    if (value && !has(choices, *value)) refuse(key, strfmt("'{}' must be one of: {}", key, join(choices, ", ")));
    return value;
}

std::vector<std::string> TomlTable::texts(std::string_view key) const {
    std::vector<std::string> values;
    const toml::node* const node = position_->table->get(key);
    if (node == nullptr) return values;
    const toml::array* const array = node->as_array();
    if (array == nullptr || (!array->empty() && !array->is_homogeneous(toml::node_type::string))) {
        refuse(key, strfmt("'{}' must be a list of texts, such as [\"a\", \"b\"]", key));
    }
    for (const toml::node& element : *array) values.push_back(element.as_string()->get());
    return values;
}

std::optional<TomlTable> TomlTable::table(std::string_view key) const {
    const toml::node* const node = position_->table->get(key);
    if (node == nullptr) return std::nullopt;
    if (!node->is_table()) refuse(key, strfmt("'{}' must be a table", key));
    return TomlTable(std::make_shared<Position>(Position{position_->path, position_->document, node->as_table()}));
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
    std::vector<TomlTable> children;
    const toml::node* const node = position_->table->get(key);
    if (node == nullptr) return children;
    if (!node->is_array_of_tables()) refuse(key, strfmt("'{0}' must be a list of tables, written [[{0}]]", key));
    for (const toml::node& element : *node->as_array()) {
        children.push_back(
            TomlTable(std::make_shared<Position>(Position{position_->path, position_->document, element.as_table()})));
    }
    return children;
}

}  // namespace stepcheck
