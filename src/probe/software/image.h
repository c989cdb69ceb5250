#pragma once

#include "model/software.h"
#include "probe/target.h"

namespace stepcheck {

// What is different inside an Apptainer or Singularity image.

/// The image that a process runs in, if any.
std::optional<Image> image_of(const Environment& environment);

/// The host's modules mean nothing inside an image, though their variables come along. Outside one nothing changes.
Environment without_host_modules(Environment environment);

/// The Python that `python` starts in the image, or "". None outside an image.
std::string python_of_image(const Target& target);

/// Sets a variable so that it reaches a program in an image, even under --cleanenv.
void set_for_images(Environment& environment, const std::string& name, const std::optional<std::string>& value);

bool is_set_for_images(const Environment& environment, const std::string& name);

}  // namespace stepcheck
