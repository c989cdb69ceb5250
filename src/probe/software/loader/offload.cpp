#include "probe/software/loader/offload.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "base/text.h"

namespace stepcheck {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr std::size_t bundle_alignment = 4096;
/// Room for the entries of 200 targets. ROCm's own libraries have about 20.
constexpr std::size_t head_size = 16384;
constexpr int most_bundles = 65536;
constexpr std::size_t most_groups = 256;

struct Bundle {
    std::vector<std::string> targets;
    std::optional<std::uint64_t> size;  ///< The first compressed format does not record it.
};

/// "gfx90a:xnack+" from "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+". ROCm 4 wrote one dash before the target.
std::optional<std::string> target_of(std::string_view id) {
    constexpr std::string_view system = "-amdhsa-";
    const std::size_t at = id.find(system);
    if (at == std::string_view::npos) return std::nullopt;
    id.remove_prefix(at + system.size());
    for (const std::string_view environment : {"unknown-", "-"}) {
        if (id.starts_with(environment)) id.remove_prefix(environment.size());
    }
    return shorten(id, 80);
}

Bundle parse_plain(std::string_view head) {
    if (!head.starts_with(plain_magic)) throw Malformed("has GPU code in an unknown format");
    Bundle bundle;
    std::uint64_t position = plain_magic.size() + 8;
    std::uint64_t end = 0;
    for (auto left = value_at<std::uint64_t>(head, plain_magic.size()); left > 0; --left) {
        const auto offset = value_at<std::uint64_t>(head, position);
        const auto size = value_at<std::uint64_t>(head, position + 8);
        const auto id_length = value_at<std::uint64_t>(head, position + 16);
        position += 24;
        if (id_length > head.size() - position || offset + size < offset) throw Malformed("has a damaged GPU bundle");
        if (const auto target = target_of(head.substr(position, id_length))) bundle.targets.push_back(*target);
        position += id_length;
        end = std::max(end, offset + size);
    }
    bundle.targets = sorted_set(std::move(bundle.targets));
    bundle.size = std::max(end, position);
    return bundle;
}

/// Hands out the compressed bytes piece by piece, and nothing once more has been read than any head needs.
class Payload {
public:
    Payload(const BinaryFile& file, std::uint64_t offset) : file_(file), offset_(offset) {}

    std::string next() {
        constexpr int most_pieces = 32;
        if (++pieces_ > most_pieces) return "";
        std::string piece = file_.read(offset_, head_size);
        offset_ += piece.size();
        return piece;
    }

private:
    const BinaryFile& file_;
    std::uint64_t offset_;
    int pieces_ = 0;
};

std::string zstd_head(Payload payload) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), &ZSTD_freeDCtx);
    // The bundler widens the window to span all targets. Only the part that is written to becomes resident.
    ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, 31);
    std::string head(head_size, '\0');
    ZSTD_outBuffer output{head.data(), head.size(), 0};
    for (std::size_t wanted = 1; wanted != 0 && output.pos < output.size;) {
        const std::string piece = payload.next();
        ZSTD_inBuffer input{piece.data(), piece.size(), 0};
        wanted = ZSTD_decompressStream(context.get(), &output, &input);
        if (piece.empty() || ZSTD_isError(wanted) != 0) throw Malformed("has a damaged compressed GPU bundle");
    }
    return head.substr(0, output.pos);
}

std::string zlib_head(Payload payload) {
    z_stream stream{};
    int status = inflateInit(&stream);
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, &inflateEnd);
    std::string head(head_size, '\0');
    stream.next_out = reinterpret_cast<Bytef*>(head.data());
    stream.avail_out = head.size();
    while (status == Z_OK && stream.avail_out > 0) {
        std::string piece = payload.next();
        stream.next_in = reinterpret_cast<Bytef*>(piece.data());
        stream.avail_in = piece.size();
        status = inflate(&stream, Z_NO_FLUSH);
    }
    if (status != Z_OK && status != Z_STREAM_END) throw Malformed("has a damaged compressed GPU bundle");
    return head.substr(0, stream.total_out);
}

Bundle parse_compressed(const BinaryFile& file, std::uint64_t offset, std::string_view head) {
    const auto version = value_at<std::uint16_t>(head, 4);
    if (version < 1 || version > 3) throw Malformed("has GPU code compressed in an unknown format");
    const std::size_t header_size = version == 1 ? 20 : version == 2 ? 24 : 32;

    const Payload payload(file, offset + header_size);
    const bool is_zstd = value_at<std::uint32_t>(head, header_size) == ZSTD_MAGICNUMBER;
    Bundle bundle = parse_plain(is_zstd ? zstd_head(payload) : zlib_head(payload));
    bundle.size.reset();
    if (version == 2) bundle.size = value_at<std::uint32_t>(head, 8);
    if (version == 3) bundle.size = value_at<std::uint64_t>(head, 8);
    if (bundle.size && *bundle.size < header_size) throw Malformed("has a damaged compressed GPU bundle");
    return bundle;
}

/// The first byte from `offset` on that is not padding, or `end`.
std::uint64_t skip_padding(const BinaryFile& file, std::uint64_t offset, std::uint64_t end) {
    static const std::string zeros(head_size, '\0');
    for (; offset < end; offset += head_size) {
        const std::string bytes = file.read(offset, head_size);
        if (!zeros.starts_with(bytes)) return offset + bytes.find_first_not_of('\0');
    }
    return end;
}

/// The start of the next bundle after one of unknown size at `offset`, or `end`.
std::uint64_t next_aligned_bundle(const BinaryFile& file, std::uint64_t offset, std::uint64_t end) {
    for (offset += bundle_alignment; offset < end; offset += bundle_alignment) {
        const std::string bytes = file.read(offset, plain_magic.size());
        if (bytes.starts_with(compressed_magic) || bytes == plain_magic) return offset;
    }
    return end;
}

}  // namespace

Fact<std::vector<BundleGroup>> read_bundles(const BinaryFile& file, const ElfSection& section) try {
    if (section.offset > file.size() || section.size > file.size() - section.offset) return unknown("is cut short");
    const std::uint64_t end = section.offset + section.size;
    std::map<std::vector<std::string>, int> counts;
    int bundles = 0;
    for (std::uint64_t offset = skip_padding(file, section.offset, end); offset < end;) {
        if (++bundles > most_bundles || counts.size() > most_groups) return unknown("has too many GPU bundles");
        const std::string head = file.read(offset, head_size);
        const Bundle bundle =
            head.starts_with(compressed_magic) ? parse_compressed(file, offset, head) : parse_plain(head);
        if (bundle.size > end - offset) return unknown("has a damaged GPU bundle");
        if (!bundle.targets.empty()) ++counts[bundle.targets];
        offset = bundle.size ? skip_padding(file, offset + *bundle.size, end) : next_aligned_bundle(file, offset, end);
    }
    return mapped(counts, [](const auto& entry) { return BundleGroup{entry.first, entry.second}; });
} catch (const Malformed& error) {
    return unknown(error.what());
}

Fact<std::vector<BundleGroup>> read_device_code(const std::string& path) {
    const Fact<BinaryFile> file = BinaryFile::open(path);
    if (!file) return tl::unexpected(file.error());
    if (kind_of(*file) != FileKind::native) return unknown("is not an ELF file for this machine");
    const auto sections = read_sections(*file);
    if (!sections) return tl::unexpected(sections.error());

    if (const auto fat = sections->find(".hip_fatbin"); fat != sections->end()) {
        if (!fat->second.has_content) return unknown("keeps its GPU code in separate kernel packs");
        return read_bundles(*file, fat->second);
    }
    if (sections->contains(".llvm.offloading") || sections->contains("omp_offloading_entries")) {
        return unknown("has OpenMP offload code, whose targets are not read");
    }
    return std::vector<BundleGroup>{};
}

}  // namespace stepcheck
