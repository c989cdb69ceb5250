#include "probe/software/loader/elf.h"

#include <libelf.h>

#include <memory>
#include <span>

#include "base/format.h"
#include "os/files.h"

namespace stepcheck {
namespace {

#if defined(__aarch64__)
constexpr int native_machine = EM_AARCH64;
#elif defined(__powerpc64__)
constexpr int native_machine = EM_PPC64;
#else
constexpr int native_machine = EM_X86_64;
#endif

constexpr std::size_t most_dynamic_entries = 4096;
constexpr std::size_t most_version_entries = 8192;
constexpr std::size_t most_text_bytes = mebibyte;

using ElfHandle = std::unique_ptr<Elf, decltype(&elf_end)>;

ElfHandle open_elf(const BinaryFile& file) {
    // With these escapes a file may claim 2^32 headers, for each of which libelf would allocate. No linker's
    // output needs them.
    const auto header = file.value<Elf64_Ehdr>(0);
    if ((header.e_shnum == 0 && header.e_shoff != 0) || header.e_phnum == PN_XNUM) {
        throw Malformed("has more than 65,535 headers");
    }
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN) throw Malformed("is not a program or a shared library");
    elf_version(EV_CURRENT);
    ElfHandle elf(elf_begin(file.descriptor(), ELF_C_READ, nullptr), &elf_end);
    if (!elf) throw Malformed(strfmt("is damaged: {}", elf_errmsg(-1)));
    return elf;
}

/// Reads strings one by one, because the whole table of a large C++ library takes tens of MiB.
class TextReader {
public:
    explicit TextReader(const BinaryFile& file) : file_(file) {}

    std::string at(std::uint64_t offset) {
        for (std::size_t count = 128; count <= bytes_left_; count *= 8) {
            const std::string bytes = file_.read(offset, count);
            if (const std::size_t end = bytes.find('\0'); end != std::string::npos) {
                bytes_left_ -= end + 1;
                return bytes.substr(0, end);
            }
            if (bytes.size() < count) throw Malformed("is cut short");
        }
        throw Malformed("has more than 1 MiB of names");
    }

    std::size_t bytes_read() const { return most_text_bytes - bytes_left_; }

private:
    const BinaryFile& file_;
    std::size_t bytes_left_ = most_text_bytes;
};

class DynamicReader {
public:
    DynamicReader(const BinaryFile& file, std::span<const Elf64_Phdr> segments)
        : file_(file), segments_(segments), text_(file) {}

    DynamicInfo read() {
        for (const Elf64_Phdr& segment : segments_) {
            if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > file_.size()) {
                throw Malformed("is cut short");
            }
            if (segment.p_type == PT_INTERP) info_.interpreter = text_.at(segment.p_offset);
            if (segment.p_type == PT_DYNAMIC && entries_.empty()) read_entries(segment);
        }
        for (const Elf64_Dyn& entry : entries_) {
            if (entry.d_tag == DT_STRTAB) strings_ = file_offset(entry.d_un.d_ptr);
        }
        for (const Elf64_Dyn& entry : entries_) interpret(entry);
        if (info_.runpath) info_.rpath.reset();  // The loader ignores RPATH beside RUNPATH.
        info_.text_bytes = text_.bytes_read();
        return std::move(info_);
    }

private:
    void read_entries(const Elf64_Phdr& segment) {
        const std::size_t limit = most_dynamic_entries * sizeof(Elf64_Dyn);
        const std::string bytes = file_.read(segment.p_offset, std::min<std::uint64_t>(segment.p_filesz, limit));
        for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Elf64_Dyn)) {
            const auto entry = value_at<Elf64_Dyn>(bytes, offset);
            if (entry.d_tag == DT_NULL) return;
            entries_.push_back(entry);
        }
        if (bytes.size() == limit) throw Malformed(strfmt("has more than {} dynamic entries", most_dynamic_entries));
    }

    void interpret(const Elf64_Dyn& entry) {
        const std::uint64_t value = entry.d_un.d_val;
        switch (entry.d_tag) {
            case DT_NEEDED: info_.needed.push_back(name_at(value)); break;
            case DT_SONAME: info_.soname = name_at(value); break;
            case DT_RPATH: info_.rpath = name_at(value); break;
            case DT_RUNPATH: info_.runpath = name_at(value); break;
            case DT_FLAGS_1: info_.skips_default_directories = (value & DF_1_NODEFLIB) != 0; break;
            case DT_VERDEF: read_definitions(file_offset(value)); break;
            case DT_VERNEED: read_needs(file_offset(value)); break;
            default: break;
        }
    }

    void read_definitions(std::uint64_t offset) {
        for (std::uint32_t step = 1; step != 0; offset += step) {
            const auto definition = version_entry<Elf64_Verdef>(offset);
            const auto name = version_entry<Elf64_Verdaux>(offset + definition.vd_aux);
            info_.defined_versions.push_back(name_at(name.vda_name));
            step = definition.vd_next;
        }
    }

    void read_needs(std::uint64_t offset) {
        for (std::uint32_t step = 1; step != 0; offset += step) {
            const auto need = version_entry<Elf64_Verneed>(offset);
            read_versions_of(need.vn_file, offset + need.vn_aux);
            step = need.vn_next;
        }
    }

    void read_versions_of(std::uint32_t library, std::uint64_t offset) {
        for (std::uint32_t step = 1; step != 0; offset += step) {
            const auto version = version_entry<Elf64_Vernaux>(offset);
            if ((version.vna_flags & VER_FLG_WEAK) == 0) {
                info_.needed_versions.push_back({name_at(library), name_at(version.vna_name)});
            }
            step = version.vna_next;
        }
    }

    template <class Entry>
    Entry version_entry(std::uint64_t offset) {
        if (++version_entries_ > most_version_entries) throw Malformed("has too many symbol versions");
        return file_.value<Entry>(offset);
    }

    std::string name_at(std::uint64_t index) {
        if (!strings_) throw Malformed("has no string table");
        return text_.at(*strings_ + index);
    }

    std::uint64_t file_offset(std::uint64_t address) const {
        for (const Elf64_Phdr& segment : segments_) {
            if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
                return segment.p_offset + (address - segment.p_vaddr);
            }
        }
        throw Malformed("has a dynamic table outside its segments");
    }

    const BinaryFile& file_;
    std::span<const Elf64_Phdr> segments_;
    TextReader text_;
    std::vector<Elf64_Dyn> entries_;
    std::optional<std::uint64_t> strings_;
    std::size_t version_entries_ = 0;
    DynamicInfo info_;
};

}  // namespace

FileKind kind_of(const BinaryFile& file) {
    const std::string bytes = file.read(0, sizeof(Elf64_Ehdr));
    if (bytes.size() < sizeof(Elf64_Ehdr) || !bytes.starts_with(ELFMAG)) return FileKind::other;
    const auto header = value_at<Elf64_Ehdr>(bytes, 0);
    const bool native = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
                        header.e_machine == native_machine;
    return native ? FileKind::native : FileKind::foreign;
}

Fact<DynamicInfo> read_dynamic_info(const BinaryFile& file) try {
    const ElfHandle elf = open_elf(file);
    std::size_t count = 0;
    const Elf64_Phdr* const segments = elf64_getphdr(elf.get());
    if (segments == nullptr || elf_getphdrnum(elf.get(), &count) != 0) return unknown("has no readable segments");
    return DynamicReader(file, {segments, count}).read();
} catch (const Malformed& error) {
    return unknown(error.what());
}

Fact<std::map<std::string, ElfSection>> read_sections(const BinaryFile& file) try {
    const ElfHandle elf = open_elf(file);
    std::size_t names_index = 0;
    const Elf64_Shdr* const names =
        elf_getshdrstrndx(elf.get(), &names_index) == 0 ? elf64_getshdr(elf_getscn(elf.get(), names_index)) : nullptr;
    if (names == nullptr || names_index == SHN_UNDEF) return unknown("has no section headers");

    std::map<std::string, ElfSection> sections;
    TextReader text(file);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        const Elf64_Shdr* const header = elf64_getshdr(section);
        if (header == nullptr) return unknown("has a damaged section header");
        sections[text.at(names->sh_offset + header->sh_name)] = {header->sh_offset, header->sh_size,
                                                                 header->sh_type != SHT_NOBITS};
    }
    return sections;
} catch (const Malformed& error) {
    return unknown(error.what());
}

}  // namespace stepcheck
