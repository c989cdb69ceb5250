#pragma once

#include <string_view>
#include <vector>

#include "fix/action.h"
#include "lint/option_set.h"
#include "lint/script_finding.h"
#include "lint/shell/values.h"

namespace stepcheck {

/// An srun line as the script has it.
struct SrunLine {
    Call words;  ///< From "srun" on.
    OptionSet own{};
    int program = 0;  ///< Its first word that is no option.
};

/// What makes these edits in the script. Nothing if one of them has to be made by hand.
std::vector<Replacement> patch_srun(const Fix& fix, const SrunLine& line, std::string_view script,
                                    std::size_t header_end);

}  // namespace stepcheck
