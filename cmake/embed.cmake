# Writes OUTPUT, a source file that defines embedded_files() with the FILES under ROOT.

list(SORT FILES)
set(entries "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH path ${ROOT} ${file})
  file(READ ${file} content)
  string(APPEND entries "    {\"${path}\"sv, R\"embedded(${content})embedded\"sv},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE ${OUTPUT} "// NOLINTBEGIN
#include <array>

#include \"base/embedded.h\"

using namespace std::string_view_literals;

static constexpr std::array<stepcheck::EmbeddedFile, ${count}> files{{
${entries}}};

std::span<const stepcheck::EmbeddedFile> stepcheck::embedded_files() { return files; }
// NOLINTEND
")
