#include "support/programs.h"

#include <stdexcept>

#include "base/format.h"
#include "base/text.h"
#include "os/child.h"

namespace stepcheck::test {
namespace {

std::string link_file(const ScratchDirectory& scratch, const std::string& relative, const std::string& options,
                      std::string_view source) {
    std::string path = scratch.write(relative, "");
    scratch.write("source.c", source);
    run_shell(scratch.path(), strfmt("cc -nostdlib -fPIC -Wl,--no-as-needed,--allow-shlib-undefined -o {} source.c {}",
                                     shell_word(relative), options));
    return path;
}

}  // namespace

std::string run_shell(const std::string& directory, const std::string& command) {
    Child shell = Child::spawn({"sh", "-c", strfmt("cd {} && {}", shell_word(directory), command)}, own_environment());
    if (!shell.finish(Deadline::after(Seconds{300})).succeeded()) {
        throw std::runtime_error(command + ": " + shell.output());
    }
    return shell.output();
}

std::string link_library(const ScratchDirectory& scratch, const std::string& relative, const std::string& options,
                         std::string_view source) {
    return link_file(scratch, relative, strfmt("-shared -Wl,-soname,{} {}", base_name(relative), options), source);
}

std::string link_program(const ScratchDirectory& scratch, const std::string& relative, const std::string& options,
                         std::string_view source) {
    return link_file(scratch, relative, options, std::string(source) + "\nvoid _start(void) {}\n");
}

}  // namespace stepcheck::test
