#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/record.h"
#include "os/data_files.h"

namespace stepcheck {

/// A table of a TOML file, read strictly. Each failure is an InputError that names the file and the line.
class TomlTable {
public:
    static TomlTable parse(const DataFile& file);

    /// Refuses any other key, and suggests the nearest of these.
    void allow_only(const std::vector<std::string>& keys) const;
    std::vector<std::string> keys() const;

    /// Each gives nothing where the key is absent, and refuses a value of another type.
    std::optional<std::string> text(std::string_view key) const;
    std::optional<int> number(std::string_view key) const;
    std::optional<bool> flag(std::string_view key) const;
    std::vector<std::string> texts(std::string_view key) const;
    std::optional<TomlTable> table(std::string_view key) const;
    std::vector<TomlTable> tables(std::string_view key) const;

    std::string required_text(std::string_view key) const;
    /// Refuses text that is not among `choices`.
    std::optional<std::string> choice(std::string_view key, const std::vector<std::string>& choices) const;
    template <SpelledEnum E>
    std::optional<E> choice(std::string_view key, const std::vector<E>& choices) const {
        const auto name = choice(key, mapped(choices, [](E value) { return to_string(value); }));
        return name ? spelled<E>(*name) : std::nullopt;
    }

    /// Refuses the value of `key`, or the table where it has no such key.
    [[noreturn]] void refuse(std::string_view key, std::string_view why) const;

    struct Position;

private:
    explicit TomlTable(std::shared_ptr<const Position> position) : position_(std::move(position)) {}
    std::shared_ptr<const Position> position_;
};

}  // namespace stepcheck
