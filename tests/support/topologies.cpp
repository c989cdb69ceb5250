#include "support/topologies.h"

#include "os/files.h"
#include "probe/node/hardware.h"
#include "support/files.h"

namespace stepcheck::test {

std::optional<Hardware> recorded_node(const std::string& file) {
    const auto path = shared_path("data/topologies/hwloc/" + file);
    if (!path) return std::nullopt;
    return assemble_hardware(parse_topology(read_file(*path).value(), file), read_gpu_models(Environment()));
}

}  // namespace stepcheck::test
