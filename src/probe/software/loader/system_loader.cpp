#include "probe/software/loader/system_loader.h"

#include <gnu/libc-version.h>
#include <sys/auxv.h>

#include <algorithm>

#include "probe/software/loader/elf.h"

namespace stepcheck {
namespace {

struct CacheEntry {
    std::int32_t flags;
    std::uint32_t soname;
    std::uint32_t path;
    std::uint32_t unused;
    std::uint64_t capabilities;
};

constexpr std::string_view cache_magic = "glibc-ld.so.cache1.1";
constexpr std::size_t cache_header_size = 48;
#if defined(__aarch64__)
constexpr std::int32_t native_cache_flags = 0x0a03;
#elif defined(__powerpc64__)
constexpr std::int32_t native_cache_flags = 0x0503;
#else
constexpr std::int32_t native_cache_flags = 0x0303;
#endif

struct ProcessorNames {
    std::string platform;
    std::vector<std::string> levels{};        ///< Under glibc-hwcaps, best first.
    std::vector<std::string> capabilities{};  ///< The older scheme.
};

ProcessorNames processor_names() {
    ProcessorNames names{reinterpret_cast<const char*>(::getauxval(AT_PLATFORM))};
#if defined(__x86_64__)
    const bool v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
    const bool v3 =
        v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
    const bool v4 = v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
    if (v4) names.levels.emplace_back("x86-64-v4");
    if (v3) names.levels.emplace_back("x86-64-v3");
    if (v2) names.levels.emplace_back("x86-64-v2");
    // glibc gives these two names to Intel's processors only.
    if (__builtin_cpu_is("intel") && v3) names.platform = "haswell";
    if (__builtin_cpu_is("intel") && v4) names.capabilities.emplace_back("avx512_1");
    names.capabilities.emplace_back("x86_64");
#endif
    return names;
}

/// Every choice of `parts` as a path, from all of them down to the last alone.
std::vector<std::string> nested_choices(const std::vector<std::string>& parts) {
    std::vector<std::string> paths;
    for (unsigned choice = (1U << parts.size()) - 1; choice > 0; --choice) {
        std::vector<std::string> chosen;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            if ((choice >> (parts.size() - 1 - i) & 1U) != 0) chosen.push_back(parts[i]);
        }
        paths.push_back(join(chosen, "/"));
    }
    return paths;
}

std::vector<std::string> capability_subdirectories(const ProcessorNames& names) {
    const Version glibc = Version::parse(::gnu_get_libc_version()).value_or(Version{});
    std::vector<std::string> subdirectories;
    if (glibc >= Version{2, 33}) {
        subdirectories = mapped(names.levels, [](const std::string& level) { return "glibc-hwcaps/" + level; });
    }
    if (glibc < Version{2, 37}) {
        std::vector<std::string> parts{"tls", names.platform};
        append(parts, names.capabilities);
        append(subdirectories, nested_choices(parts));
    }
    return subdirectories;
}

std::string own_interpreter(const Target& target) {
    const Fact<DynamicInfo> self = BinaryFile::open("/proc/self/exe").and_then(read_dynamic_info);
    return self ? target.real_path(self->interpreter).value_or("") : "";
}

SystemLoader inspect_system_loader(const Target& target) {
    SystemLoader loader;
    loader.path = own_interpreter(target);
    loader.cache = LoaderCache(target.read("/etc/ld.so.cache", 64 * mebibyte).value_or(""));
    loader.preloads = split_at_any(target.read("/etc/ld.so.preload").value_or(""), ": \t\n");
    const ProcessorNames names = processor_names();
    loader.platform = names.platform;
    loader.subdirectories = capability_subdirectories(names);

    // Debian keeps the loader in a directory named after the architecture, and searches that first.
    const std::string home = base_name(directory_name(loader.path));
    const bool multiarch = contains(home, "-linux-");
    loader.lib = multiarch ? "lib/" + home : home;
    loader.default_directories = {"/" + loader.lib, "/usr/" + loader.lib};
    if (multiarch) append(loader.default_directories, {"/lib", "/usr/lib"});
    return loader;
}

}  // namespace

LoaderCache::LoaderCache(std::string bytes) : bytes_(std::move(bytes)) {
    bytes_.erase(0, bytes_.find(cache_magic));
    if (bytes_.size() < cache_header_size) return;
    count_ = std::min<std::size_t>(value_at<std::uint32_t>(bytes_, cache_magic.size()),
                                   (bytes_.size() - cache_header_size) / sizeof(CacheEntry));
}

std::string_view LoaderCache::text_at(std::size_t offset) const {
    return offset < bytes_.size() ? bytes_.c_str() + offset : "";
}

std::optional<std::string> LoaderCache::find(std::string_view soname,
                                             const std::vector<std::string>& subdirectories) const {
    std::optional<std::string> best;
    std::size_t best_rank = subdirectories.size() + 1;
    for (std::size_t i = 0; i < count_; ++i) {
        const auto entry = value_at<CacheEntry>(bytes_, cache_header_size + i * sizeof(CacheEntry));
        if (entry.flags != native_cache_flags || text_at(entry.soname) != soname) continue;
        const std::string directory = directory_name(text_at(entry.path));
        const auto match = std::find_if(subdirectories.begin(), subdirectories.end(),
                                        [&](const std::string& name) { return directory.ends_with("/" + name); });
        if (entry.capabilities != 0 && match == subdirectories.end()) continue;
        const std::size_t rank = entry.capabilities != 0 ? match - subdirectories.begin() : subdirectories.size();
        if (rank < best_rank) {
            best = text_at(entry.path);
            best_rank = rank;
        }
    }
    return best;
}

const SystemLoader& SystemLoader::of(const Target& target) {
    static std::map<std::string, SystemLoader> loaders;
    if (!loaders.contains(target.root)) loaders[target.root] = inspect_system_loader(target);
    return loaders[target.root];
}

}  // namespace stepcheck
