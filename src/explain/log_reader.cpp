#include "explain/log_reader.h"

#include <algorithm>
#include <cstring>

#include "base/lists.h"

namespace stepcheck {
namespace {

constexpr char escape = '\x1b';
constexpr size_t long_line_overlap = 1024;

// The length of the escape sequence that the text starts with: ESC, '[', parameters and a final letter (ECMA-48).
size_t escape_length(std::string_view text) {
    if (!text.substr(1).starts_with('[')) return 1;
    size_t length = 2;
    while (length < text.size() && text[length] >= ' ' && text[length] < '@') ++length;
    return length < text.size() && text[length] >= '@' ? length + 1 : length;
}

size_t remove_escapes(char* bytes, size_t size) {
    std::string_view rest(bytes, size);
    char* end = bytes;
    while (!rest.empty()) {
        const size_t plain = std::min(rest.find(escape), rest.size());
        if (end != rest.data()) std::memmove(end, rest.data(), plain);
        end += plain;
        rest.remove_prefix(plain);
        if (!rest.empty()) rest.remove_prefix(escape_length(rest));
    }
    return end - bytes;
}

// Nodes that append to one file on a network file system leave runs of NUL in it.
size_t remove_nuls(char* bytes, size_t size) {
    auto* first = static_cast<char*>(std::memchr(bytes, '\0', size));
    return first == nullptr ? size : std::remove(first, bytes + size, '\0') - bytes;
}

}  // namespace

std::optional<std::string_view> LogReader::next_block() {
    char* bytes = buffer_.data();
    if (!carried_.empty()) std::memmove(bytes, carried_.data(), carried_.size());
    const size_t size = carried_.size() + std::fread(bytes + carried_.size(), 1, block_size - carried_.size(), file_);
    if (size == 0) return std::nullopt;

    const std::string_view all(bytes, size);
    const size_t lines = size < block_size ? size : all.rfind('\n') + 1;
    const bool is_piece_of_line = lines == 0;
    const size_t clean = remove_escapes(bytes, remove_nuls(bytes, is_piece_of_line ? size : lines));
    const std::string_view block(bytes, clean);
    carried_ = is_piece_of_line ? block.substr(clean - std::min(clean, long_line_overlap)) : all.substr(lines);
    return block;
}

}  // namespace stepcheck
