#include "snapshot/json_limits.h"

#include "base/format.h"
#include "base/json_codec.h"

namespace stepcheck {
namespace {

constexpr std::size_t deepest_nesting = 24;
constexpr int most_keys = 1000;
constexpr int most_containers = 2'000'000;
constexpr int most_values = 12'000'000;

class LimitChecker final : public Json::json_sax_t {
public:
    explicit LimitChecker(std::size_t size) : size_(size) {}

    bool null() override { return count_value(); }
    bool boolean(bool /*value*/) override { return count_value(); }
    bool number_integer(number_integer_t /*value*/) override { return count_value(); }
    bool number_unsigned(number_unsigned_t /*value*/) override { return count_value(); }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count_value(); }
    bool string(string_t& /*value*/) override { return count_value(); }
    bool binary(binary_t& /*value*/) override { return count_value(); }
    bool start_object(std::size_t /*size*/) override { return enter(); }
    bool start_array(std::size_t /*size*/) override { return enter(); }
    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }
    bool key(string_t& /*name*/) override { return within(++keys_.back(), most_keys, "keys in one object"); }

    bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
        if (size_ == 0) throw InputError("the file is empty");
        if (values_ == 0) throw InputError("not a stepcheck snapshot, which is JSON in UTF-8");
        throw InputError(position > size_ ? "the file is cut short" : strfmt("broken JSON at byte {}", position));
    }

private:
    static bool within(std::size_t count, std::size_t limit, const char* what) {
        if (count > limit) throw InputError(strfmt("past the limit of {} {}", limit, what));
        return true;
    }
    bool count_value() { return within(++values_, most_values, "values"); }
    bool enter() {
        keys_.push_back(0);
        return count_value() && within(keys_.size(), deepest_nesting, "levels of nesting") &&
               within(++containers_, most_containers, "objects and lists");
    }
    bool leave() {
        keys_.pop_back();
        return true;
    }

    std::size_t size_;
    std::vector<std::size_t> keys_;  // For each open level.
    std::size_t containers_ = 0;
    std::size_t values_ = 0;
};

}  // namespace

void check_json_limits(const std::string& text) {
    LimitChecker checker(text.size());
    Json::sax_parse(text, &checker);
}

}  // namespace stepcheck
