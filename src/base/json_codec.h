#pragma once

// JSON for every STEPCHECK_RECORD and the values inside them. This header is slow to compile: include it sparingly.

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/fact.h"
#include "base/record.h"
#include "base/text.h"

namespace stepcheck {

using Json = nlohmann::ordered_json;

/// JSON text in plain ASCII. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

namespace codec {

/// A value with a text form of its own, such as a CPU list.
template <class T>
concept Spelled = requires(const T& value) {
    T::parse("");
    to_string(value);
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Keyed = requires {
    typename T::mapped_type;
};

/// The keys of a snapshot, which are the members' names.
struct MemberNames {
    static std::string_view of(const Record auto& record) { return record.member_names; }
};

template <Record T, class Names = MemberNames>
const std::vector<std::string>& keys_of() {
    static const std::vector<std::string> keys = split_at_any(std::string(Names::of(T{})), ", ");
    return keys;
}

template <class T>
bool is_empty(const T& value) {
    if constexpr (is_a<T, std::optional>) return !value.has_value();
    if constexpr (is_a<T, std::vector> || Keyed<T>) return value.empty();
    return false;
}

inline void expect(bool holds, const char* wanted) {
    if (!holds) throw InputError(std::string(": expected ") + wanted);
}

}  // namespace codec

/// An unknown fact becomes {"unknown": REASON}. Empty lists, maps and optionals are left out of a record.
/// `Names` gives a record's keys in the order of its members, and those past the last key are left out.
template <class Names = codec::MemberNames, class T>
Json encode(const T& value) {
    if constexpr (Record<T>) {
        Json object = Json::object();
        const std::vector<std::string>& keys = codec::keys_of<T, Names>();
        std::size_t next = 0;
        const auto add = [&](const auto& member) {
            if (next < keys.size() && !codec::is_empty(member)) object[keys[next]] = encode<Names>(member);
            ++next;
        };
        std::apply([&](const auto&... members) { (add(members), ...); }, value.members());
        return object;
    } else if constexpr (codec::Spelled<T> || SpelledEnum<T>) {
        return to_string(value);
    } else if constexpr (codec::is_a<T, tl::expected>) {
        return value ? encode<Names>(*value) : Json::object({{"unknown", value.error().reason}});
    } else if constexpr (codec::is_a<T, std::optional>) {
        return value ? encode<Names>(*value) : Json();
    } else if constexpr (codec::is_a<T, std::vector>) {
        Json array = Json::array();
        for (const auto& element : value) array.push_back(encode<Names>(element));
        return array;
    } else if constexpr (codec::Keyed<T>) {
        Json object = Json::object();
        for (const auto& [key, element] : value) object[key] = encode<Names>(element);
        return object;
    } else if constexpr (std::is_enum_v<T>) {
        return static_cast<std::underlying_type_t<T>>(value);
    } else {
        return value;
    }
}

template <class T>
void decode(const Json& json, T& value);

/// Decodes the part of a document that `name` leads to, and puts the name in front of any complaint.
template <class T>
void decode_part(const Json& json, T& value, std::string_view name) {
    try {
        decode(json, value);
    } catch (const InputError& error) {
        throw InputError("/" + shorten(name, 60) + error.what());
    }
}

/// The reverse of `encode`. Throws InputError with the path of the value at fault: "/hosts/0/name: expected text".
template <class T>
void decode(const Json& json, T& value) {
    if constexpr (Record<T>) {
        codec::expect(json.is_object(), "an object");
        auto key = codec::keys_of<T>().begin();
        const auto read = [&](auto& member) {
            if (const auto entry = json.find(*key); entry != json.end()) decode_part(*entry, member, *key);
            ++key;
        };
        std::apply([&](auto&... members) { (read(members), ...); }, value.members());
    } else if constexpr (codec::Spelled<T>) {
        codec::expect(json.is_string(), "text");
        Fact<T> parsed = T::parse(json.get_ref<const std::string&>());
        if (!parsed) throw InputError(": " + parsed.error().reason);
        value = std::move(*parsed);
    } else if constexpr (codec::is_a<T, tl::expected>) {
        if (json.is_object() && json.contains("unknown")) {
            std::string reason;
            decode_part(json["unknown"], reason, "unknown");
            value = unknown(std::move(reason));
        } else {
            value = typename T::value_type{};
            decode(json, *value);
        }
    } else if constexpr (codec::is_a<T, std::optional>) {
        if (!json.is_null()) decode(json, value.emplace());
    } else if constexpr (codec::is_a<T, std::vector>) {
        codec::expect(json.is_array(), "a list");
        value.clear();
        for (std::size_t i = 0; i < json.size(); ++i) decode_part(json[i], value.emplace_back(), std::to_string(i));
    } else if constexpr (codec::Keyed<T>) {
        codec::expect(json.is_object(), "an object");
        for (auto entry = json.begin(); entry != json.end(); ++entry) {
            decode_part(*entry, value[entry.key()], entry.key());
        }
    } else if constexpr (SpelledEnum<T>) {
        const std::optional<T> named = json.is_string() ? spelled<T>(json.get<std::string>()) : std::nullopt;
        if (!named) throw InputError(": expected one of " + Json(spellings(value)).dump());
        value = *named;
    } else if constexpr (std::is_enum_v<T>) {
        std::underlying_type_t<T> number{};
        decode(json, number);
        value = T{number};
    } else if constexpr (std::is_same_v<T, bool>) {
        codec::expect(json.is_boolean(), "true or false");
        value = json.get<bool>();
    } else if constexpr (std::is_integral_v<T>) {
        codec::expect(json.is_number_integer() && Json(json.get<T>()) == json, "a whole number in range");
        value = json.get<T>();
    } else if constexpr (std::is_floating_point_v<T>) {
        codec::expect(json.is_number(), "a number");
        value = json.get<T>();
    } else {
        codec::expect(json.is_string(), "text");
        value = json.get<std::string>();
    }
}

/// A record as MessagePack, for another of our own processes.
template <class T>
std::string pack(const T& value) {
    std::string bytes;
    Json::to_msgpack(encode(value), bytes);
    return bytes;
}

template <class T>
T unpack(const std::string& bytes) {
    T value;
    decode(Json::from_msgpack(bytes), value);
    return value;
}

}  // namespace stepcheck
