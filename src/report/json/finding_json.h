#pragma once

#include "base/json_codec.h"
#include "check/check.h"

namespace stepcheck {

/// A finding as every JSON document has it.
inline Json finding_json(const Finding& finding) {
    Json consequences = Json::array();
    for (const Consequence& one : finding.consequences) {
        consequences.push_back({{"id", one.id}, {"severity", to_string(one.severity)}, {"summary", one.summary}});
    }
    return {{"id", finding.id},           {"severity", to_string(finding.severity)},
            {"ranks", finding.ranks},     {"hosts", finding.hosts},
            {"summary", finding.summary}, {"evidence", finding.evidence},
            {"fix", finding.fix},         {"consequences", consequences}};
}

}  // namespace stepcheck
