#pragma once

#include "model/snapshot.h"
#include "probe/target.h"
#include "probe/worker_process.h"

namespace stepcheck {

// --image: each rank stays on the host, and has another stepcheck ask the runtime and read the software in the image.

/// The first argument of that other stepcheck.
inline constexpr std::string_view image_side_word = "--as-image-side";

/// The image in that file or directory, with the runner that is on PATH. Throws InputError if either is missing.
Image find_image(const Target& host, const std::string& path);

/// The host's side. It starts at once and runs alongside.
class ImageProbe {
public:
    /// `software_of` is given in the one rank of a node that reads it.
    ImageProbe(const Target& host, const Image& image, const std::optional<std::string>& app,
               std::optional<Origin> software_of, const Deadline& deadline);

    /// Fills in what the rank sees of the GPUs inside, and adds any failure. Returns the software, if it was asked for.
    /// Throws InputError if the image has no such `app`.
    Fact<Software> finish(Rank& rank, const Deadline& deadline);

private:
    Image image_;
    bool host_has_devices_;
    Worker worker_;
};

/// The image's side. Returns the exit status.
int answer_from_image(const Environment& environment);

}  // namespace stepcheck
