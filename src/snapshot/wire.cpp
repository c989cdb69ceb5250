#include "snapshot/wire.h"

#include <zstd.h>

#include "base/json_codec.h"

namespace stepcheck {

std::string pack_snapshot(const Snapshot& snapshot) {
    if (snapshot.hosts.empty() && snapshot.transfers.empty()) return "";
    const std::string plain = pack(snapshot);
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
    return packed;
}

Snapshot unpack_snapshot(std::string_view bytes) {
    if (bytes.empty()) return {};
    std::string plain(ZSTD_getFrameContentSize(bytes.data(), bytes.size()), '\0');
    plain.resize(ZSTD_decompress(plain.data(), plain.size(), bytes.data(), bytes.size()));
    return unpack<Snapshot>(plain);
}

}  // namespace stepcheck
