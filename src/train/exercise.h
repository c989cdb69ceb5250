#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"

namespace stepcheck {

/// Something to read off the map of the trainee's own step, and give with --answer.
struct Question {
    enum class Kind { nearest_gcd, bus_id };
    Kind kind = Kind::nearest_gcd;
    int rank = 0;
};

/// What a step must achieve, relative to its node. docs/instructors.md describes each as a key of [goal].
struct Aim {
    int nodes = 1;
    std::optional<int> ranks;  ///< On each node. At most one of these three is set.
    std::optional<int> ranks_per_gpu;
    std::optional<int> gpus_per_rank;
    std::optional<int> cores;
    std::optional<int> threads;
    bool nearest = false;
    bool local_rank_device = false;  ///< The program takes the device numbered like its local rank.
    bool one_package = false;
    bool gpus_in_rank_order = false;
    bool spares_first_cores = false;
    bool consecutive_ranks = false;
    bool rocm_path = false;
    bool gpu_aware = false;
    bool in_image = false;
    bool under_torchrun = false;
    bool watched = false;                        ///< The snapshot is of the program itself.
    std::map<std::string, std::string> without;  ///< Ids of findings, each with the goal in words.
    std::optional<Question> question;

    bool shares_out_gpus() const { return ranks_per_gpu || gpus_per_rank; }
};

/// The least that a node must have for an exercise to teach anything, beyond what follows from its aim.
struct Needs {
    int gpus = 0;
    int numa_domains = 0;
};

struct Exercise {
    int number = 0;
    std::string name;
    std::string title;
    std::string task;  ///< Paragraphs with an empty line between. An indented line is a command.
    std::vector<std::string> hints;
    std::string lesson;                ///< Shown on passing.
    std::vector<std::string> reading;  ///< Pages of `stepcheck explain`.
    std::string script;                ///< The starting script. Empty if there is none.
    Needs needs;
    Aim aim;
};

/// By number. One of a centre's own replaces a built-in one of the same number. Throws InputError for a bad file.
std::vector<Exercise> load_exercises(const Environment& environment);

/// The one with this number or name. Throws UsageError if there is none.
const Exercise& find_exercise(const std::vector<Exercise>& exercises, const std::string& word);

}  // namespace stepcheck
