// Snapshots as lines of text, which is all that srun carries.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace stepcheck {

/// What one task last sent whole.
struct Answer {
    std::string node;                    ///< As the task names it.
    std::vector<std::string> snapshots;  ///< Packed.
    std::string problem{};               ///< Why there are none, if something went wrong.
    int count = 0;                       ///< Of its answers so far.
};

/// The lines that carry an answer. `task` is the sender's number in its step.
std::string answer_lines(int task, const std::string& node, const std::vector<Snapshot>& snapshots,
                         const std::string& problem = "");

/// Takes the output of many tasks as it comes, and keeps the latest answer of each.
class AnswerReader {
public:
    void take(std::string_view bytes);

    const std::map<int, Answer>& answers() const { return answers_; }
    /// The first of the lines that are no part of an answer.
    const std::vector<std::string>& other_lines() const { return other_lines_; }

private:
    void take_line(std::string_view line);

    std::string rest_;
    std::map<int, std::string> unfinished_;
    std::map<int, Answer> answers_;
    std::vector<std::string> other_lines_;
};

}  // namespace stepcheck
