#include "probe/software/loader/offload.h"

#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include <random>

#include "os/files.h"
#include "probe/software/loader/resolver.h"
#include "support/assertions.h"
#include "support/programs.h"

namespace stepcheck::test {
namespace {

template <class T>
std::string bytes_of(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// A bundle as ClangOffloadBundler.rst lays it out, with random bytes for code.
std::string plain_bundle(const std::vector<std::string>& targets, std::uint64_t code_size = 5000) {
    std::vector<std::string> ids{"host-x86_64-unknown-linux--"};
    for (const std::string& target : targets) ids.push_back("hipv4-amdgcn-amd-amdhsa--" + target);
    std::string bundle = "__CLANG_OFFLOAD_BUNDLE__" + bytes_of<std::uint64_t>(ids.size());
    for (std::uint64_t i = 0; i < ids.size(); ++i) {
        bundle += bytes_of(4096 + i * code_size) + bytes_of(code_size) + bytes_of(ids[i].size()) + ids[i];
    }
    bundle.resize(4096);
    std::mt19937 random(1);
    while (bundle.size() < 4096 + ids.size() * code_size) bundle += static_cast<char>(random());
    return bundle;
}

std::string compressed_bundle(const std::string& plain, std::uint16_t version, bool zstd) {
    std::string payload(plain.size() + 4096, '\0');
    uLongf size = payload.size();
    if (zstd) {
        size = ZSTD_compress(payload.data(), size, plain.data(), plain.size(), 3);
    } else {
        compress(reinterpret_cast<Bytef*>(payload.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
                 plain.size());
    }
    payload.resize(size);
    std::string header = "CCOB" + bytes_of(version) + bytes_of<std::uint16_t>(zstd ? 1 : 0);
    if (version == 2) header += bytes_of<std::uint32_t>(24 + size);
    if (version == 3) header += bytes_of<std::uint64_t>(32 + size);
    header += version == 3 ? bytes_of<std::uint64_t>(plain.size()) : bytes_of<std::uint32_t>(plain.size());
    return header + "hashhash" + payload;
}

std::string padded(std::string bundle) {
    bundle.resize((bundle.size() / 4096 + 1) * 4096);
    return bundle;
}

/// Thousands of these are made, which a busy disk would slow down.
class MemoryFile {
public:
    explicit MemoryFile(const std::string& bytes) { write_all(descriptor_.get(), bytes); }
    std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_.get()); }

private:
    Descriptor descriptor_{::memfd_create("damaged", MFD_CLOEXEC)};
};

Fact<std::vector<BundleGroup>> bundles_in(const std::string& bytes) {
    return read_bundles(BinaryFile::open(MemoryFile(bytes).path()).value(), {0, bytes.size()});
}

std::string damaged(std::string bytes, std::size_t within, std::mt19937& random) {
    for (int changes = 1 + random() % 6; changes > 0; --changes) {
        const std::size_t at = random() % std::min(within, bytes.size());
        bytes[at] = static_cast<char>(random() % 3 == 0 ? 0xff : random());
    }
    if (random() % 8 == 0) bytes.resize(random() % bytes.size());
    return bytes;
}

TEST(Offload, GroupsEveryFormOfBundle) {
    const std::string both = plain_bundle({"gfx942", "gfx90a:xnack+"}, 100'000);
    std::string section = padded(plain_bundle({"gfx9-4-generic"}));
    for (const std::uint16_t version : {1, 2, 3}) {
        section += padded(compressed_bundle(both, version, true)) + padded(compressed_bundle(both, version, false));
    }
    EXPECT_THAT(bundles_in(section + both).value(),
                ElementsAre(BundleGroup{{"gfx9-4-generic"}, 1}, BundleGroup{{"gfx90a:xnack+", "gfx942"}, 7}));
}

TEST(Offload, SaysUnknownRatherThanNoCode) {
    const ScratchDirectory scratch;
    const std::string bundle = plain_bundle({"gfx90a"});
    EXPECT_THAT(bundles_in(compressed_bundle(bundle, 4, true)).error().reason, HasSubstr("unknown format"));
    EXPECT_THAT(bundles_in(bundle.substr(0, 5000)).error().reason, HasSubstr("damaged"));

    const auto code_of = [&](const std::string& section) {
        return read_device_code(
            link_library(scratch, "lib.so", "", "__asm__(\".section " + section + "\\n.zero 8\");"));
    };
    EXPECT_THAT(code_of(".hip_fatbin,\\\"aw\\\",@nobits").error().reason, HasSubstr("kernel packs"));
    EXPECT_THAT(code_of(".llvm.offloading,\\\"a\\\"").error().reason, HasSubstr("OpenMP"));
    EXPECT_THAT(code_of(".other,\\\"a\\\"").value(), IsEmpty());
}

TEST(Offload, SurvivesDamagedBundles) {
    const std::string plain = plain_bundle({"gfx90a", "gfx942"}, 200);
    const std::vector<std::string> seeds{plain, compressed_bundle(plain, 1, false), compressed_bundle(plain, 2, true),
                                         compressed_bundle(plain, 3, true)};
    std::mt19937 random(7);
    int refused = 0;
    constexpr int rounds = 2000;
    for (int round = 0; round < rounds; ++round) {
        const std::string& seed = seeds[round % seeds.size()];
        if (!bundles_in(damaged(padded(seed) + seed, 200, random))) ++refused;
    }
    EXPECT_GT(refused, rounds / 4);
    EXPECT_LT(refused, rounds);
}

TEST(Elf, SurvivesDamagedPrograms) {
    const ScratchDirectory scratch;
    const std::string options = "-lc -Wl,-z,noseparate-code,-z,norelro,-rpath,'$ORIGIN/lib' -s";
    const std::string seed =
        read_file(link_program(scratch, "seed", options, "int puts(const char*); void f(void) { puts(\"\"); }"))
            .value();
    std::mt19937 random(11);
    int refused = 0;
    constexpr int rounds = 2000;
    for (int round = 0; round < rounds; ++round) {
        const MemoryFile file(damaged(seed, round % 2 == 0 ? 512 : seed.size(), random));
        const std::string path = file.path();
        const Fact<Linkage> linkage = resolve_libraries(path, {});
        if (!linkage) {
            EXPECT_TRUE(linkage.error().reason.starts_with(path));
            ++refused;
        }
        EXPECT_THAT(read_device_code(path).value_or(std::vector<BundleGroup>{}), IsEmpty());
    }
    EXPECT_GT(refused, rounds / 10);
    EXPECT_LT(refused, rounds);
}

TEST(LoaderCache, SurvivesDamage) {
    const std::string seed = read_file("/etc/ld.so.cache", 64 * mebibyte).value();
    std::mt19937 random(13);
    int found = 0;
    for (int round = 0; round < 200; ++round) {
        if (LoaderCache(damaged(seed, 400, random)).find("libc.so.6", {})) ++found;
    }
    EXPECT_GT(found, 0);
    EXPECT_LT(found, 200);
}

}  // namespace
}  // namespace stepcheck::test
