#include "probe/software/loader/resolver.h"

#include <sys/stat.h>

#include "base/text.h"
#include "os/child.h"
#include "os/files.h"
#include "support/assertions.h"
#include "support/programs.h"

namespace stepcheck::test {
namespace {

const std::string as_rpath = " -Wl,--disable-new-dtags,-rpath,";
const std::string as_runpath = " -Wl,--enable-new-dtags,-rpath,";

/// The paths in a listing by the real loader, in its order, with a missing library as its name. The loader itself,
/// whose place in the list follows no search rule, is left out.
std::vector<std::string> listed_by_loader(const std::vector<std::string>& command, const Environment& environment) {
    Child child = Child::spawn(command, environment);
    child.finish(Deadline::after(Seconds{60}));
    std::vector<std::string> paths;
    for (const std::string& line : split(child.output(), '\n')) {
        const std::vector<std::string> words = split_at_any(line, " \t");
        if (!line.starts_with('\t') || words[0].starts_with("linux-vdso") || contains(words[0], "/ld-")) continue;
        paths.push_back(words[1] == "=>" && words[2] != "not" ? words[2] : words[0]);
    }
    return paths;
}

std::vector<std::string> listed_by_model(const Linkage& linkage) {
    std::vector<std::string> paths;
    for (const Library& library : linkage.libraries) {
        if (library.found_by == FoundBy::program || library.found_by == FoundBy::interpreter || library.is_optional)
            continue;
        paths.push_back(library.found() ? library.path : library.name);
    }
    return paths;
}

class ResolverRules : public ::testing::Test {
protected:
    std::string at(const std::string& relative) const { return scratch.path() + "/" + relative; }

    /// Resolves a program, and requires the real loader to agree.
    Linkage agreed(const std::string& program, Environment variables = {}) const {
        Linkage linkage = resolve_libraries(at(program), {Environment(variables)}).value();
        variables["LD_TRACE_LOADED_OBJECTS"] = "1";
        EXPECT_EQ(listed_by_model(linkage), listed_by_loader({at(program)}, Environment(variables)));
        return linkage;
    }

    ScratchDirectory scratch;
};

TEST_F(ResolverRules, RpathComesBeforeTheEnvironmentAndRunpathAfter) {
    link_library(scratch, "own/liba.so");
    link_library(scratch, "env/liba.so");
    link_program(scratch, "old", "own/liba.so" + as_rpath + at("own"));
    link_program(scratch, "new", "own/liba.so" + as_runpath + at("own"));

    EXPECT_EQ(agreed("old", {{"LD_LIBRARY_PATH", at("env")}}).find("liba")->found_by, FoundBy::rpath);
    EXPECT_EQ(agreed("new", {{"LD_LIBRARY_PATH", "/none;" + at("env//")}}).find("liba")->found_by,
              FoundBy::library_path);
    EXPECT_EQ(agreed("new").find("liba")->found_by, FoundBy::runpath);
}

TEST_F(ResolverRules, RpathIsInheritedAndRunpathIsNot) {
    link_library(scratch, "lib/libleaf.so");
    link_library(scratch, "lib/libmid.so", "lib/libleaf.so");
    link_library(scratch, "lib/libshield.so", "lib/libleaf.so" + as_runpath + "/none");
    link_program(scratch, "old", "lib/libmid.so" + as_rpath + at("lib"));
    link_program(scratch, "new", "lib/libmid.so" + as_runpath + at("lib"));
    link_program(scratch, "shielded", "lib/libshield.so" + as_rpath + at("lib"));

    EXPECT_TRUE(agreed("old").find("libleaf")->found());
    EXPECT_FALSE(agreed("new").find("libleaf")->found());
    const Library missing = *agreed("shielded", {{"LD_LIBRARY_PATH", "/usr"}}).find("libleaf");
    EXPECT_EQ(missing.needed_by, "libshield.so");
    ASSERT_GE(missing.searched.size(), 4U);
    EXPECT_EQ(missing.searched[0], (SearchPlace{"/usr", FoundBy::library_path, true}));
    EXPECT_EQ(missing.searched[1], (SearchPlace{"/none", FoundBy::runpath, false}));
    EXPECT_EQ(missing.searched[2].source, FoundBy::cache);
    EXPECT_EQ(missing.searched[3].source, FoundBy::system);
}

TEST_F(ResolverRules, OriginFollowsLinksOfTheProgramButNotOfALibrary) {
    link_library(scratch, "real/libleaf.so");
    link_library(scratch, "app/lib/libleaf.so");
    link_library(scratch, "real/libmid.so", "real/libleaf.so" + as_runpath + "'${ORIGIN}'");
    link_program(scratch, "app/bin/program", "real/libmid.so" + as_runpath + "'$ORIGIN/../lib'");
    run_shell(scratch.path(), "ln -s app/bin/program link && ln -s ../../real/libmid.so app/lib/");

    EXPECT_THAT(agreed("link").find("libleaf")->path, HasSubstr("app/bin/../lib/libleaf.so"));
}

TEST_F(ResolverRules, FillsInLibAndPlatform) {
    const Target target{};
    const SystemLoader& system = SystemLoader::of(target);
    const std::string library = "tree/" + system.lib + "/" + system.platform + "/liba.so";
    link_library(scratch, library);
    link_program(scratch, "program", library);
    EXPECT_TRUE(agreed("program", {{"LD_LIBRARY_PATH", "$ORIGIN/tree/$LIB/$PLATFORM"}}).find("liba")->found());
}

TEST_F(ResolverRules, PrefersSubdirectoriesForThisProcessorInTheLoadersOrder) {
    link_library(scratch, "lib/liba.so");
    link_program(scratch, "program", "lib/liba.so" + as_runpath + at("lib"));
    std::vector<std::string> worst_first = SystemLoader::of({}).subdirectories;
    std::reverse(worst_first.begin(), worst_first.end());
    for (const std::string& name : worst_first) {
        scratch.write("lib/" + name + "/liba.so", read_file(at("lib/liba.so")).value());
        EXPECT_NE(agreed("program").find("liba")->path, at("lib/liba.so"));
    }
}

TEST_F(ResolverRules, APreloadStandsInForItsSonameAndAMissingOneIsNoObstacle) {
    link_library(scratch, "lib/liba.so");
    link_library(scratch, "lib/other.so", "-Wl,-soname,liba.so");
    link_program(scratch, "program", "lib/liba.so");

    const Linkage linkage = agreed("program", {{"LD_PRELOAD", "libnone.so " + at("lib/other.so")}});
    EXPECT_EQ(linkage.find("liba"), nullptr);
    EXPECT_EQ(linkage.find("other.so")->found_by, FoundBy::preload);
    EXPECT_TRUE(linkage.find("libnone")->is_optional);
}

TEST_F(ResolverRules, PassesOverAnotherArchitectureAndStopsAtRubbish) {
    std::string foreign = read_file(link_library(scratch, "good/liba.so")).value();
    foreign[18] = '\x28';  // e_machine: 32-bit ARM
    scratch.write("foreign/liba.so", foreign);
    scratch.write("text/liba.so", "GROUP ( liba.so.1 )");
    link_program(scratch, "program", "good/liba.so" + as_runpath + at("good"));

    EXPECT_EQ(agreed("program", {{"LD_LIBRARY_PATH", at("foreign")}}).find("liba")->path, at("good/liba.so"));
    const Linkage refused = resolve_libraries(at("program"), {Environment({{"LD_LIBRARY_PATH", at("text")}})}).value();
    EXPECT_FALSE(refused.find("liba")->found());
    EXPECT_THAT(refused.find("liba")->problem, HasSubstr("text/liba.so is not an ELF file"));
}

TEST_F(ResolverRules, NoDefaultLibSkipsTheSystem) {
    link_program(scratch, "program", "-lc -Wl,-z,nodefaultlib");
    EXPECT_FALSE(agreed("program").find("libc.so")->found());
}

TEST_F(ResolverRules, FindsMissingSymbolVersions) {
    scratch.write("old.map", "V1 { global: f; };");
    scratch.write("new.map", "V1 { global: f; }; V2 { global: g; } V1;");
    link_library(scratch, "old/liba.so", "-Wl,--version-script,old.map", "void f(void) {}");
    link_library(scratch, "new/liba.so", "-Wl,--version-script,new.map", "void f(void) {} void g(void) {}");
    link_program(scratch, "program", "new/liba.so", "void f(void), g(void); void h(void) { f(); g(); }");

    EXPECT_THAT(agreed("program", {{"LD_LIBRARY_PATH", at("new")}}).missing_versions, IsEmpty());
    EXPECT_THAT(agreed("program", {{"LD_LIBRARY_PATH", at("old")}}).missing_versions,
                ElementsAre(MissingVersion{"V2", "liba.so", "program"}));
}

TEST_F(ResolverRules, APluginInheritsTheProgramsRpath) {
    link_library(scratch, "lib/libleaf.so");
    const std::string plugin = link_library(scratch, "plugin.so", "lib/libleaf.so");
    link_program(scratch, "program", as_rpath + at("lib"));
    const Linkage linkage = resolve_libraries(at("program"), {}, {.plugins = {{plugin, true}}}).value();
    EXPECT_EQ(linkage.find("libleaf")->found_by, FoundBy::rpath);
    EXPECT_TRUE(linkage.find("libleaf")->is_optional);
}

TEST_F(ResolverRules, RunsNothingAndOpensNoPipe) {
    scratch.write("trap.c", "#include <stdio.h>\nint main(void) { return !fopen(\"" + at("ran") + "\", \"w\"); }");
    run_shell(scratch.path(), "cc -static -o trap trap.c");
    link_library(scratch, "stub.so", "-Wl,-soname," + at("pipe"));
    link_program(scratch, "program", "stub.so -Wl,--dynamic-linker," + at("trap"));
    ASSERT_EQ(::mkfifo(at("pipe").c_str(), 0600), 0);

    const Linkage linkage = resolve_libraries(at("program"), {}).value();
    EXPECT_TRUE(linkage.has_own_loader);
    EXPECT_THAT(linkage.find("pipe")->problem, HasSubstr("is not a regular file"));
    EXPECT_TRUE(resolve_libraries(at("trap"), {})->is_static);
    EXPECT_FALSE(path_exists(at("ran")));
    EXPECT_THAT(resolve_libraries(at("pipe"), {}).error().reason, HasSubstr("pipe: is not a regular file"));
}

TEST_F(ResolverRules, RefusesASearchPathPastTheLimit) {
    std::string directories = "/none";
    for (int i = 0; i < 5000; ++i) directories += ":/none/" + std::to_string(i);
    link_program(scratch, "program", "-lc" + as_rpath + directories);
    EXPECT_THAT(resolve_libraries(at("program"), {}).error().reason, HasSubstr("more than 4,096 directories"));
}

TEST_F(ResolverRules, ReadsACacheInEitherLayout) {
    link_library(scratch, "lib/libcached.so.1");
    for (const std::string layout : {"new", "compat"}) {
        // With -r the scratch directory is the root, so that ldconfig touches nothing outside it.
        run_shell(scratch.path(), "PATH=$PATH:/sbin ldconfig -X -r . -C /cache -f /dev/null -c " + layout + " /lib");
        const LoaderCache cache(read_file(at("cache")).value());
        EXPECT_EQ(cache.find("libcached.so.1", {}), "/lib/libcached.so.1") << layout;
        EXPECT_EQ(cache.find("libcached.so", {}), std::nullopt);
    }
}

TEST_F(ResolverRules, FindLibraryTakesTheEarliestPlaceBeforeTheBestName) {
    link_library(scratch, "first/libx.so.5");
    link_library(scratch, "second/libx.so.6");
    const Environment environment({{"LD_LIBRARY_PATH", at("first") + ":" + at("second")}});
    EXPECT_EQ(find_library({"libx.so.6", "libx.so.5"}, {environment}).path, at("first/libx.so.5"));
    EXPECT_FALSE(find_library({"libx.so.7"}, {environment}).found());
}

TEST(Resolver, AgreesWithTheLoaderOnTheSystemsPrograms) {
    constexpr int enough = 400;
    const std::string loader = SystemLoader::of({}).path;
    int compared = 0;
    for (const std::string& name : list_directory("/usr/bin")) {
        const std::string path = "/usr/bin/" + name;
        const Fact<Linkage> linkage = resolve_libraries(path, {});
        if (real_path(path) != path || !linkage || linkage->is_static) continue;
        EXPECT_EQ(listed_by_model(*linkage), listed_by_loader({loader, "--list", path}, {})) << path;
        EXPECT_THAT(linkage->missing_versions, IsEmpty()) << path;
        if (++compared == enough) break;
    }
    EXPECT_GE(compared, 200);
}

}  // namespace
}  // namespace stepcheck::test
