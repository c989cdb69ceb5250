// The options of sbatch and srun, from 22.05 to 26.05.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace stepcheck {

enum class SlurmCommand { sbatch, srun };
constexpr auto spellings(SlurmCommand) { return std::array{"sbatch", "srun"}; }

/// An option as it was given.
struct GivenOption {
    std::string name;  ///< The long one, without dashes.
    std::string value{};
    int first_word = 0;
    int last_word = 0;
};

/// A word that the command would refuse.
struct BadOption {
    int word = 0;
    std::string why;
    std::string meant{};  ///< The word that was probably meant.
};

struct OptionList {
    std::vector<GivenOption> options;
    std::vector<BadOption> bad;
    int end = 0;  ///< The first word that is no option.
};

/// Reads as getopt_long does, from the first word on.
OptionList parse_slurm_options(const std::vector<std::string>& words, SlurmCommand command);

/// The long name of "-c" or "--cpus-per-task". Empty for none.
std::string long_option_name(const std::string& option, SlurmCommand command);

/// Why the command would refuse that value, for the options whose values have a fixed form. Empty if it would not.
std::string why_bad_value(const std::string& name, const std::string& value);

/// Of a value of --time. Nothing for a bad one, and zero for no limit.
std::optional<long> minutes_of(const std::string& time);

/// Of a value of --mem, in MiB.
std::optional<long> mebibytes_of(const std::string& size);

/// The count in "8", "mi250:8", or for --gres "gpu:mi250:8,nvme:1". Zero where it names no GPU.
std::optional<int> gpus_in_option(const std::string& name, const std::string& value);

}  // namespace stepcheck
