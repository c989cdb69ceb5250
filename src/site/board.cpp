#include "site/board.h"

#include "base/error.h"
#include "base/format.h"

namespace stepcheck {
namespace {

int read_size(const TomlTable& table, std::string_view key, int fallback, int most) {
    const int size = table.number(key).value_or(fallback);
    if (size < 1 || size > most) table.refuse(key, strfmt("'{}' must be from 1 to {}", key, most));
    return size;
}

PciAddress read_address(const TomlTable& table) {
    const Fact<PciAddress> address = PciAddress::parse(table.required_text("pci"));
    if (!address) table.refuse("pci", address.error().reason);
    return *address;
}

CpuSet read_nearest(const TomlTable& table, const Hardware& hardware) {
    CpuSet cpus;
    for (const int core : read_cpu_list(table, "cores").members()) {
        if (core >= count_of(hardware.cores)) table.refuse("cores", strfmt("the node has no core {}", core));
        cpus |= hardware.cores[core];
    }
    return cpus;
}

std::vector<CpuSet> consecutive_groups(const std::vector<CpuSet>& cores, int size) {
    std::vector<CpuSet> groups((cores.size() + size - 1) / size);
    for (std::size_t core = 0; core < cores.size(); ++core) groups[core / size] |= cores[core];
    return groups;
}

}  // namespace

CpuSet read_cpu_list(const TomlTable& table, std::string_view key) {
    const Fact<CpuSet> cpus = CpuSet::parse(table.text(key).value_or(""));
    if (!cpus) table.refuse(key, cpus.error().reason);
    return *cpus;
}

Hardware read_board(const TomlTable& table) {
    table.allow_only(
        {"name", "cores", "threads_per_core", "cores_per_l3", "cores_per_numa", "gpu_model", "gfx", "gpus", "nics"});
    Hardware hardware;
    hardware.board = table.required_text("name");
    const int cores = read_size(table, "cores", 0, 1024);
    const int threads = read_size(table, "threads_per_core", 1, 8);
    hardware.cores.resize(cores);
    for (int cpu = 0; cpu < cores * threads; ++cpu) hardware.cores[cpu % cores].insert(cpu);
    hardware.l3_groups = consecutive_groups(hardware.cores, read_size(table, "cores_per_l3", cores, cores));
    for (const CpuSet& cpus : consecutive_groups(hardware.cores, read_size(table, "cores_per_numa", cores, cores))) {
        hardware.numa.push_back({count_of(hardware.numa), cpus});
    }
    for (const TomlTable& entry : table.tables("gpus")) {
        entry.allow_only({"pci", "cores", "package"});
        Gpu& gpu = hardware.gpus.emplace_back();
        gpu.pci = read_address(entry);
        gpu.model = table.text("gpu_model").value_or("");
        gpu.gfx = table.text("gfx").value_or("");
        gpu.package = entry.number("package").value_or(count_of(hardware.gpus) - 1);
        gpu.nearest_cpus = read_nearest(entry, hardware);
    }
    for (const TomlTable& entry : table.tables("nics")) {
        entry.allow_only({"name", "pci", "cores"});
        hardware.nics.push_back({entry.required_text("name"), read_address(entry), read_nearest(entry, hardware)});
    }
    return hardware;
}

std::vector<Hardware> known_boards(const Environment& environment, DataScope scope) {
    std::vector<Hardware> boards;
    for (const DataSource& source : data_sources(environment, "boards", scope)) {
        try {
            boards.insert(boards.begin(), read_board(TomlTable::parse(source.read())));
        } catch (const InputError&) {
            continue;
        }
    }
    return boards;
}

void fill_in_packages(Hardware& hardware, const std::vector<Hardware>& boards) {
    if (all(hardware.gpus, [](const Gpu& gpu) { return gpu.package >= 0; })) return;
    const auto addresses = [](const Hardware& node) {
        return mapped(node.gpus, [](const Gpu& gpu) { return gpu.pci; });
    };
    for (const Hardware& board : boards) {
        if (to_lower(board.board) != to_lower(hardware.board) || addresses(board) != addresses(hardware)) continue;
        for (std::size_t gcd = 0; gcd < board.gpus.size(); ++gcd) hardware.gpus[gcd].package = board.gpus[gcd].package;
        return;
    }
}

}  // namespace stepcheck
