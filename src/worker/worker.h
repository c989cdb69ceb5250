#pragma once

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <vector>

#include "os/channel.h"
#include "os/files.h"

// What all workers share. A worker touches vendor code, answers over its standard input, and may crash or hang.

namespace stepcheck {

/// Returns the channel to the supervisor.
inline Channel start_worker() {
    // A crash is reported as a finding. Thousands of core files would help nobody.
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    return Channel(Descriptor(STDIN_FILENO));
}

/// The file that holds a function, without symbolic links.
inline std::string library_of(const void* function) {
    Dl_info info{};
    return ::dladdr(function, &info) != 0 ? real_path(info.dli_fname).value_or(info.dli_fname) : "";
}

/// A vendor library that stays loaded.
class SharedLibrary {
public:
    /// The first of `names` that exists. One that exists and cannot be loaded ends the search, as it would a program.
    static Fact<SharedLibrary> load_first(const std::vector<std::string>& names) {
        for (const std::string& name : names) {
            if (void* const handle = ::dlopen(name.c_str(), RTLD_LAZY)) return SharedLibrary(handle);
            const std::string error = ::dlerror();
            if (!error.starts_with(name + ": cannot open")) return unknown(error);
        }
        return unknown("");
    }

    /// Null where the library has no such function.
    template <class Signature>
    Signature* find(const char* name) const {
        return reinterpret_cast<Signature*>(::dlsym(handle_, name));
    }

private:
    explicit SharedLibrary(void* handle) : handle_(handle) {}
    void* handle_;
};

}  // namespace stepcheck
