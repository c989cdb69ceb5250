#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "explain/diagnosis.h"
#include "support/assertions.h"

namespace stepcheck::test {

inline const std::vector<Signature>& built_in_signatures() {
    static const std::vector<Signature> signatures = known_signatures(Environment{});
    return signatures;
}

inline LogScan scan_text(std::string text, const std::vector<Signature>& signatures = built_in_signatures()) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(::fmemopen(text.data(), text.size(), "r"), std::fclose);
    return scan_log(file.get(), "job.log", signatures);
}

inline std::vector<LogFinding> diagnose_text(const std::string& text, const Assessment* snapshot = nullptr) {
    return diagnose(scan_text(text), snapshot);
}

inline std::vector<std::string> ids_in(const std::string& text) {
    return mapped(diagnose_text(text), [](const LogFinding& result) { return result.finding.id; });
}

inline const std::string gtl_message =
    "MPIDI_CRAY_init: GPU_SUPPORT_ENABLED is requested, but GTL library is not linked";

}  // namespace stepcheck::test
