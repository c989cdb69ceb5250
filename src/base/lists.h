#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

namespace stepcheck {

/// The size of a list as the `int` that rank, core and GCD numbers are.
template <class List>
int count_of(const List& list) {
    return static_cast<int>(list.size());
}

template <class List, class Value>
bool has(const List& list, const Value& value) {
    return std::find(list.begin(), list.end(), value) != list.end();
}

template <class List, class Predicate>
bool any(const List& list, Predicate predicate) {
    return std::any_of(list.begin(), list.end(), predicate);
}

template <class List, class Predicate>
bool all(const List& list, Predicate predicate) {
    return std::all_of(list.begin(), list.end(), predicate);
}

/// The positions of the elements that satisfy `predicate`.
template <class List, class Predicate>
std::vector<int> indices_where(const List& list, Predicate predicate) {
    std::vector<int> indices;
    for (int i = 0; i < count_of(list); ++i) {
        if (predicate(list[i])) indices.push_back(i);
    }
    return indices;
}

/// The first element that satisfies `predicate`, or null.
template <class List, class Predicate>
auto* find_where(List& list, Predicate predicate) {
    const auto found = std::find_if(list.begin(), list.end(), predicate);
    return found == list.end() ? nullptr : &*found;
}

/// The first element whose `member` equals `value`, or null.
template <class List, class Member, class Value>
auto* find_by(List& list, Member member, const Value& value) {
    return find_where(list, [&](const auto& element) { return element.*member == value; });
}

template <class List, class Predicate>
List filtered(List list, Predicate keeps) {
    std::erase_if(list, [&](const auto& element) { return !keeps(element); });
    return list;
}

/// `list` without the elements that `others` has.
template <class List>
List without(List list, const List& others) {
    return filtered(std::move(list), [&](const auto& element) { return !has(others, element); });
}

/// A stable sort by what `key` gives for each element.
template <class List, class Key>
void sort_by(List& list, Key key) {
    std::ranges::stable_sort(list, {}, key);
}

template <class List, class Function>
auto mapped(const List& list, Function function) {
    std::vector<std::decay_t<decltype(function(*list.begin()))>> results;
    results.reserve(list.size());
    for (const auto& element : list) results.push_back(function(element));
    return results;
}

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
    list.insert(list.end(), more.begin(), more.end());
}

template <class T>
std::vector<T> flattened(const std::vector<std::vector<T>>& lists) {
    std::vector<T> whole;
    for (const std::vector<T>& list : lists) append(whole, list);
    return whole;
}

template <class T>
std::vector<T> sorted_set(std::vector<T> list) {
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
    return list;
}

/// In the order of their first appearance.
template <class T>
std::vector<T> without_repeats(const std::vector<T>& list) {
    std::vector<T> firsts;
    for (const T& element : list) {
        if (!has(firsts, element)) firsts.push_back(element);
    }
    return firsts;
}

/// 0, 1, ..., count - 1.
inline std::vector<int> numbers_below(int count) {
    std::vector<int> numbers(std::max(count, 0));
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

inline std::optional<std::string> lookup(const std::map<std::string, std::string>& map, const std::string& key) {
    const auto entry = map.find(key);
    if (entry == map.end()) return std::nullopt;
    return entry->second;
}

/// Of an even number, the greater of the middle two. The list must not be empty.
inline int median_of(std::vector<int> values) {
    const auto middle = values.begin() + count_of(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

}  // namespace stepcheck
