#pragma once

#include <string>

namespace stepcheck {

/// Reads JSON text without building anything. Throws InputError if it is malformed, or if its nesting or counts would
/// make a stranger's file cost far more memory or time than any real snapshot.
void check_json_limits(const std::string& text);

}  // namespace stepcheck
