#pragma once

#include <functional>

#include "base/format.h"
#include "probe/software/app.h"
#include "probe/software/software.h"
#include "support/assertions.h"
#include "support/jobs.h"
#include "support/programs.h"

namespace stepcheck::test {

/// Probes real files in a scratch directory under an environment of its own, on a node with two MI250X GCDs.
class Doctor : public ::testing::Test {
protected:
    Doctor() {
        environment.set("HOME", scratch.path());
        hardware.gpus.resize(2);
        for (Gpu& gpu : hardware.gpus) gpu.gfx = "gfx90a";
        rank.cpus = *CpuSet::parse("0-6");
        rank.devices = std::vector<RuntimeDevice>(2);
        step.nodes = 1;
    }

    std::string at(const std::string& relative) const { return scratch.path() + "/" + relative; }

    /// A stand-in library under its full file name, with a link for its soname.
    void add_library(const std::string& directory, const std::string& soname, const std::string& ending = "",
                     const std::string& options = "") const {
        link_library(scratch, directory + "/" + soname + ending, "-Wl,-soname," + soname + " " + options);
        if (!ending.empty()) run_shell(at(directory), strfmt("ln -s {0}{1} {0}", soname, ending));
    }

    void add_rocm(const std::string& prefix, const std::string& version) const {
        scratch.write(prefix + "/.info/version", version + "-48\n");
        add_library(prefix + "/lib", "libamdhip64.so." + version.substr(0, 1));
    }

    Software probe() const {
        return probe_software({environment}, app ? std::optional(inspect_app({environment}, *app)) : std::nullopt,
                              Origin::shell);
    }

    /// The finding with this id, after `adjust` has changed what cannot be set up in files.
    std::optional<Finding> finding(std::string_view id) const {
        Snapshot snapshot;
        snapshot.origin = Origin::shell;
        snapshot.step = step;
        snapshot.hardware = {hardware};
        adjust(snapshot.software.emplace_back(probe()));
        snapshot.layouts.emplace_back().ranks = {rank};
        snapshot.hosts.emplace_back().ranks = {0};
        const Assessment assessment = judge(derive_run(snapshot));
        const Finding* const found = assessment.find(id);
        if (found != nullptr) require_declared_needs(snapshot, id);
        return found == nullptr ? std::nullopt : std::optional(*found);
    }

    /// Its severity, or "silent".
    std::string verdict(std::string_view id) const {
        const std::optional<Finding> found = finding(id);
        return found ? to_string(found->severity) : "silent";
    }

    /// Runs a finding's fix in a shell, and goes on in the environment that it leaves.
    void apply_fix(std::string_view id) {
        const std::string assignments = join(mapped(environment.assignments(), shell_word), " ");
        const std::string script = scratch.write("fix", finding(id).value().fix + "\n/usr/bin/env\n");
        const std::string listing = run_shell(scratch.path(), strfmt("env -i {} /bin/sh -e {}", assignments, script));
        environment = {};
        for (const std::string& line : split(listing, '\n')) {
            if (!line.empty()) environment.set(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
        }
    }

    ScratchDirectory scratch;
    Environment environment;
    std::optional<std::string> app;
    Hardware hardware;
    Rank rank;
    Step step;
    std::function<void(Software&)> adjust = [](Software&) {};
};

}  // namespace stepcheck::test
