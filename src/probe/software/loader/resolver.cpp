#include "probe/software/loader/resolver.h"

#include <unistd.h>

#include <deque>

#include "base/format.h"
#include "probe/software/loader/elf.h"
#include "probe/software/loader/library_search.h"

namespace stepcheck {
namespace {

constexpr std::size_t most_libraries = 2048;
constexpr std::size_t most_places = 8192;
constexpr std::size_t most_name_bytes = 16 * mebibyte;
constexpr int most_searches_kept = 16;
constexpr std::size_t most_missing_versions = 256;

struct LoadedObject {
    Library library;
    const LoadedObject* loader = nullptr;  ///< The first that asked for it, whose RPATH it inherits.
    DynamicInfo info{};
    std::string origin{};
    std::vector<SearchPlace> own_places{};  ///< From its RPATH or RUNPATH.
};

std::string absolute_directory(const Target& target, const std::string& path) {
    return directory_name(path.starts_with('/') ? path : target.real_path(".").value_or(".") + "/" + path);
}

/// The kernel tells the loader to distrust the environment of a program that changes the user or group.
bool runs_privileged(const struct stat& status) {
    return ((status.st_mode & S_ISUID) != 0 && status.st_uid != ::getuid()) ||
           ((status.st_mode & S_ISGID) != 0 && (status.st_mode & S_IXGRP) != 0 && status.st_gid != ::getgid());
}

class Resolver {
public:
    Resolver(const Target& target, const LoadOptions& options)
        : target_(target),
          options_(options),
          system_(options.system != nullptr ? *options.system : SystemLoader::of(target)),
          search_(target, system_),
          last_places_(search_.system_places()) {}

    Linkage resolve(const std::string& path, const BinaryFile& file) {
        const LoadedObject& program = add_program(path, file);
        linkage_.is_static = program.info.interpreter.empty() && program.info.needed.empty();
        if (!linkage_.is_static) {
            const bool trusts_environment = !runs_privileged(file.status());
            if (trusts_environment) {
                library_path_ = search_.library_path(target_.variables.text("LD_LIBRARY_PATH"), program.origin);
            }
            load_interpreter(program);
            load_preloads(program, trusts_environment ? target_.variables.text("LD_PRELOAD") : "");
            load_dependencies();
        }
        load_plugins(program);
        for (const LoadedObject& object : objects_) check_versions(object);
        linkage_.libraries = mapped(objects_, [](const LoadedObject& object) { return object.library; });
        return std::move(linkage_);
    }

private:
    const LoadedObject& add_program(const std::string& path, const BinaryFile& file) {
        Fact<DynamicInfo> info = read_dynamic_info(file);
        if (!info) throw Malformed(info.error().reason);
        LoadedObject& program = objects_.emplace_back();
        program.library.name = base_name(path);
        program.library.found_by = FoundBy::program;
        // A program's $ORIGIN comes from /proc/self/exe, and a library's from the name that it was found under.
        program.origin =
            absolute_directory(target_, info->interpreter.empty() ? path : target_.real_path(path).value_or(path));
        adopt(program, path, file, std::move(*info));
        return program;
    }

    void load_interpreter(const LoadedObject& program) {
        const std::string& named = program.info.interpreter;
        if (named.empty()) {
            load(system_.path, program, FoundBy::interpreter);
            return;
        }
        const LoadedObject& interpreter = load(named, program, FoundBy::interpreter);
        if (interpreter.library.found() && interpreter.library.real_path != system_.path) {
            linkage_.has_own_loader = true;
            last_places_ = {{directory_name(interpreter.library.real_path), FoundBy::system}};
        }
    }

    void load_preloads(const LoadedObject& program, const std::string& variable) {
        std::vector<std::string> names = split_at_any(variable, ": ");
        append(names, system_.preloads);
        for (const std::string& name : names) {
            const std::size_t count = objects_.size();
            LoadedObject& object = load(name, program, FoundBy::preload);
            // The loader complains of a preload that it cannot find, and goes on.
            if (objects_.size() > count && !object.library.found()) object.library.is_optional = true;
        }
    }

    void load_plugins(const LoadedObject& program) {
        bundled_ = search_.places_of(join(options_.bundled_directories, ":"), FoundBy::dlopen, "");
        for (const Plugin& plugin : options_.plugins) {
            loading_optional_ = plugin.is_optional;
            load(plugin.path, program, FoundBy::dlopen);
            load_dependencies();
        }
    }

    /// Breadth first, which decides whose search path finds a library that several need.
    void load_dependencies() {
        for (; next_ < objects_.size(); ++next_) {
            const LoadedObject& object = objects_[next_];
            for (const std::string& name : object.info.needed) load(name, object, FoundBy::nothing);
        }
    }

    /// `reason` is what asked for the library, where that is not a DT_NEEDED entry.
    LoadedObject& load(const std::string& name, const LoadedObject& loader, FoundBy reason) {
        const std::string wanted = search_.expand(name, loader.origin);
        if (const auto known = by_name_.find(wanted); known != by_name_.end()) return *known->second;

        const std::vector<SearchPlace> places = contains(wanted, "/") ? std::vector<SearchPlace>{} : places_for(loader);
        std::optional<Candidate> candidate =
            contains(wanted, "/") ? search_.look_at(wanted, FoundBy::path) : std::nullopt;
        for (auto place = places.begin(); !candidate && place != places.end(); ++place) {
            candidate = search_.look_in(*place, wanted);
        }
        if (candidate && candidate->file) {
            const auto same = by_inode_.find(inode_of(*candidate->file));
            if (same != by_inode_.end()) return *(by_name_[wanted] = same->second);
        }

        LoadedObject& object = add_object(wanted, loader);
        object.library.found_by = reason == FoundBy::nothing && candidate ? candidate->source : reason;
        if (candidate) {
            open_candidate(object, *candidate);
        } else if (++missing_ <= most_searches_kept) {
            object.library.searched = places;
        }
        return object;
    }

    LoadedObject& add_object(const std::string& name, const LoadedObject& loader) {
        if (objects_.size() >= most_libraries) throw Malformed("needs more than 2,048 libraries");
        LoadedObject& object = objects_.emplace_back();
        object.loader = &loader;
        object.library.name = name;
        object.library.needed_by = loader.library.name;
        object.library.is_optional = loading_optional_;
        by_name_[name] = &object;
        return object;
    }

    void open_candidate(LoadedObject& object, const Candidate& candidate) {
        Fact<DynamicInfo> info = candidate.file.and_then(read_dynamic_info);
        if (!info) {
            object.library.problem = candidate.path + " " + info.error().reason;
            return;
        }
        object.origin = absolute_directory(target_, candidate.path);
        adopt(object, candidate.path, *candidate.file, std::move(*info));
    }

    void adopt(LoadedObject& object, const std::string& path, const BinaryFile& file, DynamicInfo info) {
        name_bytes_ += info.text_bytes;
        if (name_bytes_ > most_name_bytes) throw Malformed("and its libraries have more than 16 MiB of names");
        object.library.path = path;
        object.library.real_path = target_.real_path(path).value_or(path);
        object.library.needed = info.needed;
        if (info.rpath) object.own_places = search_.places_of(*info.rpath, FoundBy::rpath, object.origin);
        if (info.runpath) object.own_places = search_.places_of(*info.runpath, FoundBy::runpath, object.origin);
        if (!info.soname.empty()) by_name_.emplace(info.soname, &object);
        by_name_.emplace(path, &object);
        by_inode_.emplace(inode_of(file), &object);
        object.info = std::move(info);
    }

    std::vector<SearchPlace> places_for(const LoadedObject& loader) const {
        std::vector<SearchPlace> places = bundled_;
        // RUNPATH serves only the file that has it, and switches off the RPATH of those above.
        for (const LoadedObject* above = &loader; above != nullptr && !loader.info.runpath; above = above->loader) {
            if (above->info.rpath) append(places, above->own_places);
            if (places.size() > most_places) throw Malformed("inherits a search path of more than 8,192 directories");
        }
        append(places, library_path_);
        if (loader.info.runpath) append(places, loader.own_places);
        if (!loader.info.skips_default_directories) append(places, last_places_);
        return places;
    }

    void check_versions(const LoadedObject& object) {
        for (const VersionNeed& need : object.info.needed_versions) {
            const auto provider = by_name_.find(need.library);
            if (provider == by_name_.end() || linkage_.missing_versions.size() >= most_missing_versions) continue;
            // A library with no versions at all draws only a warning from the loader.
            const std::vector<std::string>& defined = provider->second->info.defined_versions;
            if (defined.empty() || has(defined, need.version)) continue;
            linkage_.missing_versions.push_back({need.version, provider->second->library.name, object.library.name});
        }
    }

    static std::pair<dev_t, ino_t> inode_of(const BinaryFile& file) {
        return {file.status().st_dev, file.status().st_ino};
    }

    const Target& target_;
    const LoadOptions& options_;
    const SystemLoader& system_;
    LibrarySearch search_;
    std::vector<SearchPlace> bundled_;
    std::vector<SearchPlace> library_path_;
    std::vector<SearchPlace> last_places_;

    std::deque<LoadedObject> objects_;  ///< A deque, since objects point at each other while it grows.
    std::map<std::string, LoadedObject*> by_name_;
    std::map<std::pair<dev_t, ino_t>, LoadedObject*> by_inode_;
    std::size_t next_ = 0;
    std::size_t name_bytes_ = 0;
    int missing_ = 0;
    bool loading_optional_ = false;
    Linkage linkage_;
};

}  // namespace

Fact<Linkage> resolve_libraries(const std::string& path, const Target& target, const LoadOptions& options) try {
    const Fact<BinaryFile> file = BinaryFile::open(target.outside(path));
    if (!file) throw Malformed(file.error().reason);
    const FileKind kind = kind_of(*file);
    if (kind != FileKind::native) {
        throw Malformed(kind == FileKind::foreign ? "is built for another kind of processor" : "is not an ELF file");
    }
    return Resolver(target, options).resolve(path, *file);
} catch (const Malformed& error) {
    return unknown(strfmt("{}: {}", path, error.what()));
}

Library find_library(const std::vector<std::string>& sonames, const Target& target) {
    Library library;
    library.name = sonames.front();
    try {
        LibrarySearch search(target, SystemLoader::of(target));
        library.searched = search.library_path(target.variables.text("LD_LIBRARY_PATH"), "");
        append(library.searched, search.system_places());
        for (const SearchPlace& place : library.searched) {
            for (const std::string& soname : sonames) {
                const std::optional<Candidate> candidate = search.look_in(place, soname);
                if (!candidate) continue;
                Library found;
                found.name = soname;
                found.path = candidate->path;
                found.real_path = target.real_path(found.path).value_or(found.path);
                found.found_by = candidate->source;
                return found;
            }
        }
    } catch (const Malformed& error) {
        library.problem = strfmt("LD_LIBRARY_PATH {}", error.what());
    }
    return library;
}

std::string first_to_open(const std::vector<std::string>& names, const Target& target) {
    for (const std::string& name : names) {
        std::string path = name.empty() || contains(name, "/") ? name : find_library({name}, target).path;
        if (target.exists(path)) return path;
    }
    return "";
}

}  // namespace stepcheck
