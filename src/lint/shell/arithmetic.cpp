#include "lint/shell/arithmetic.h"

#include <functional>
#include <map>

#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {
namespace {

using Number = std::optional<long long>;

/// From the loosest to the tightest. Within a level the longer comes first.
const std::vector<std::vector<std::string_view>> operator_levels{
    {"||"}, {"&&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};

Number apply_operator(std::string_view name, long long left, long long right) {
    constexpr long long largest = 1LL << 31;
    if (std::abs(left) > largest || std::abs(right) > largest || ((name == "/" || name == "%") && right == 0))
        return std::nullopt;
    if (name == "/" || name == "%") return name == "/" ? left / right : left % right;
    const std::map<std::string_view, long long> results{{"||", left != 0 || right != 0},
                                                        {"&&", left != 0 && right != 0},
                                                        {"==", left == right},
                                                        {"!=", left != right},
                                                        {"<=", left <= right},
                                                        {">=", left >= right},
                                                        {"<", left < right},
                                                        {">", left > right},
                                                        {"+", left + right},
                                                        {"-", left - right},
                                                        {"*", left * right}};
    return results.at(name);
}

class Calculator {
public:
    Calculator(std::string_view text, const std::function<std::string(const std::string&)>& value_of)
        : rest_(text), value_of_(value_of) {}

    Number whole() {
        const Number value = choice();
        return trim(rest_).empty() ? value : std::nullopt;
    }

private:
    bool takes(std::string_view token) {
        rest_ = trim(rest_);
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    Number choice() {
        const Number condition = binary(0);
        if (!condition || !takes("?") || ++depth_ > deepest) return condition;
        const Number first = choice();
        const Number second = takes(":") ? choice() : std::nullopt;
        return *condition != 0 ? first : second;
    }

    Number binary(std::size_t level) {
        if (level == operator_levels.size()) return operand();
        Number left = binary(level + 1);
        while (left) {
            const auto* const name =
                find_where(operator_levels[level], [&](std::string_view token) { return takes(token); });
            if (name == nullptr) break;
            const Number right = binary(level + 1);
            left = right ? apply_operator(*name, *left, *right) : std::nullopt;
        }
        return left;
    }

    Number operand() {
        if (++depth_ > deepest || takes("++") || takes("--")) return std::nullopt;
        if (takes("-")) return apply_operator("-", 0, operand().value_or(1LL << 40));
        if (takes("(")) {
            const Number value = choice();
            return takes(")") ? value : std::nullopt;
        }
        std::string token(rest_.begin(), std::ranges::find_if(
                                             rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }));
        rest_.remove_prefix(token.size());
        if (!token.empty() && std::isdigit(static_cast<unsigned char>(token.front())) == 0)
            token = trim(value_of_(token));
        // A leading zero would make it octal.
        return token.size() > 1 && token.front() == '0' ? std::nullopt : Number(to_int(token));
    }

    static constexpr int deepest = 200;  // Counted over all operands, which also bounds the nesting.
    std::string_view rest_;
    const std::function<std::string(const std::string&)>& value_of_;
    int depth_ = 0;
};

}  // namespace

std::optional<long long> evaluate_arithmetic(std::string_view text,
                                             const std::function<std::string(const std::string&)>& value_of) {
    return Calculator(text, value_of).whole();
}

}  // namespace stepcheck
