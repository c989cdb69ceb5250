#include "gather/answers.h"

#include <charconv>
#include <utility>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "model/snapshot.h"
#include "os/channel.h"
#include "snapshot/wire.h"

namespace stepcheck {
namespace {

// srun mixes the output of tasks within lines of more than 1024 bytes, and prologs and --label add text of their own.
// So an answer travels as short lines of hexadecimal digits, each with this mark and the task's number. A full stop
// ends it.
constexpr std::string_view side_mark = "stepcheck-side ";
constexpr std::size_t bytes_a_line = 450;
constexpr std::size_t most_other_lines = 200;
constexpr std::size_t longest_line = 4096;
constexpr std::string_view hex_digits = "0123456789abcdef";

}  // namespace

std::string answer_lines(int task, const std::string& node, const std::vector<Snapshot>& snapshots,
                         const std::string& problem) {
    const std::string bytes = framed(flattened<std::string>({{node, problem}, mapped(snapshots, pack_snapshot)}));
    std::string lines;
    for (std::size_t at = 0; at < bytes.size(); at += bytes_a_line) {
        lines += strfmt("{}{} ", side_mark, task);
        for (const unsigned char byte : std::string_view(bytes).substr(at, bytes_a_line))
            lines += {hex_digits[byte >> 4], hex_digits[byte & 15]};
        lines += '\n';
    }
    return lines + strfmt("{}{} .\n", side_mark, task);
}

void AnswerReader::take(std::string_view bytes) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string::npos; bytes.remove_prefix(end + 1))
        take_line(std::exchange(rest_, "") += bytes.substr(0, end));
    if (rest_.size() < longest_line) rest_ += bytes;
}

void AnswerReader::take_line(std::string_view line) {
    const std::size_t mark = line.find(side_mark);
    const std::vector<std::string> words = split(line.substr(std::min(mark, line.size())), ' ');
    const std::optional<int> task = words.size() == 3 ? to_int(words[1]) : std::nullopt;
    if (!task) {
        if (!trim(line).empty() && other_lines_.size() < most_other_lines) other_lines_.emplace_back(line);
        return;
    }
    std::string& bytes = unfinished_[*task];
    const std::string& digits = words[2];
    for (std::size_t at = 0; at + 1 < digits.size(); at += 2) {
        unsigned char byte = 0;
        std::from_chars(&digits[at], &digits[at + 2], byte, 16);
        bytes += static_cast<char>(byte);
    }
    if (digits != ".") return;
    std::string_view whole = bytes;
    if (const std::optional<Message> parts = take_framed(whole); parts && parts->size() >= 2) {
        Answer& answer = answers_[*task];
        answer = {parts->at(0), {parts->begin() + 2, parts->end()}, parts->at(1), answer.count + 1};
    }
    unfinished_.erase(*task);
}

}  // namespace stepcheck
