#include "report/html/sketch.h"

#include <tuple>

#include "base/format.h"
#include "derive/resources.h"

namespace stepcheck {
namespace {

constexpr int most_chips_in_a_row = 4;

template <class Part>
Part& part_titled(std::vector<Part>& parts, const std::string& title) {
    const auto part = std::find_if(parts.begin(), parts.end(), [&](const Part& each) { return each.title == title; });
    return part != parts.end() ? *part : parts.emplace_back(Part{title});
}

Band& band_near(Sketch& sketch, const CpuSet& cpus) {
    const std::vector<int> domains = numa_domains_of(sketch.node.hardware, cpus);
    return part_titled(sketch.bands, domains.empty() ? "Unplaced" : strfmt("NUMA {}", domains.front()));
}

CoreRow& row_of_core(Sketch& sketch, const CpuSet& core) {
    const std::vector<int> groups = l3_groups_of(sketch.node.hardware, core);
    return part_titled(band_near(sketch, core).rows, groups.empty() ? "" : strfmt("L3 {}", groups.front()));
}

void place_hardware(Sketch& sketch) {
    const Hardware& hardware = sketch.node.hardware;
    for (int core = 0; core < count_of(hardware.cores); ++core)
        row_of_core(sketch, hardware.cores[core]).cores.push_back(core);
    const std::vector<int> gcds = in_core_order(hardware, numbers_below(count_of(hardware.gpus)));
    for (const int gcd : gcds) band_near(sketch, hardware.gpus[gcd].nearest_cpus).gcds.push_back(gcd);
    for (int nic = 0; nic < count_of(hardware.nics); ++nic)
        band_near(sketch, hardware.nics[nic].nearest_cpus).nics.push_back(nic);
}

CoreRow& home_row(Sketch& sketch, int position) {
    const NodeClass& node = sketch.node;
    const std::vector<int> cores = cores_of(node.hardware, node.ranks[position].cpus);
    if (cores.empty()) return part_titled(band_near(sketch, {}).rows, "");
    if (drifts(node, position)) {
        const std::string title = "Unbound";
        if (sketch.bands.front().title != title) sketch.bands.insert(sketch.bands.begin(), Band{title});
        return part_titled(sketch.bands.front().rows, "");
    }
    return row_of_core(sketch, node.hardware.cores[cores.front()]);
}

/// Joins the chips for which `key` gives the same value.
template <class Key>
void merge_chips(std::vector<Chip>& chips, Key key) {
    std::vector<Chip> merged;
    for (const Chip& chip : chips) {
        Chip* const twin = find_where(merged, [&](const Chip& other) { return key(other) == key(chip); });
        if (twin == nullptr) {
            merged.push_back(chip);
        } else {
            append(twin->positions, chip.positions);
        }
    }
    chips = std::move(merged);
}

void tidy_row(const NodeClass& node, CoreRow& row) {
    const auto cpus = [&](const Chip& chip) -> const CpuSet& { return node.ranks[chip.positions.front()].cpus; };
    sort_by(row.chips, [&](const Chip& one) { return cpus(one).first(); });
    merge_chips(row.chips, [&](const Chip& chip) { return std::tie(cpus(chip), chip.gcds); });
    if (count_of(row.chips) > most_chips_in_a_row)
        merge_chips(row.chips, [](const Chip& chip) { return std::tie(chip.gcds, chip.reach); });
}

std::vector<int> findings_naming(const Assessment& assessment, const NodeClass& node, const Chip& chip) {
    return indices_where(assessment.findings, [&](const Finding& finding) {
        return !finding.ranks.empty() &&
               any(node.hosts, [&](const Host* host) { return !named_ranks(finding, *host, chip).empty(); });
    });
}

void place_ranks(Sketch& sketch, const Assessment& assessment) {
    const NodeClass& node = sketch.node;
    for (int i = 0; i < count_of(node.ranks); ++i)
        home_row(sketch, i).chips.push_back({{i}, node.used_by(i), reach_of(node, i).value_or(Distance::unbound)});
    for (Band& band : sketch.bands) {
        for (CoreRow& row : band.rows) {
            tidy_row(node, row);
            for (Chip& chip : row.chips) chip.findings = findings_naming(assessment, node, chip);
        }
    }
}

/// What a job that holds the whole node lacks of it is reserved, whether or not a site's profile says so.
void mark_unavailable(Sketch& sketch, const Run& run) {
    const Hardware& hardware = sketch.node.hardware;
    sketch.reserved = reserved_cpus(run.site, hardware);
    if (!sketch.has_ranks || hardware.cores.empty()) return;
    const Resources resources = sketch.node.resources;
    sketch.foreign_gcds =
        indices_where(numbers_below(count_of(hardware.gpus)), [&](int gcd) { return !has(resources.gcds, gcd); });
    const CpuSet outside = all_cpus(hardware) - whole_cores(hardware, resources.cpus | resources.spare);
    if (resources.whole_node) {
        sketch.reserved |= outside;
    } else if (resources.exact) {
        sketch.foreign = outside - sketch.reserved;
    }
}

}  // namespace

Sketch sketch_node(const Run& run, const NodeClass& node, const Assessment& assessment, std::string id) {
    Sketch sketch{node, std::move(id), !run.is_shell()};
    place_hardware(sketch);
    if (sketch.has_ranks) place_ranks(sketch, assessment);
    mark_unavailable(sketch, run);
    return sketch;
}

std::vector<const Chip*> chips_of(const Sketch& sketch) {
    std::vector<const Chip*> chips;
    for (const Band& band : sketch.bands) {
        for (const CoreRow& row : band.rows) {
            for (const Chip& chip : row.chips) chips.push_back(&chip);
        }
    }
    return chips;
}

std::string chip_anchor(const Sketch& sketch, const Chip& chip) {
    return strfmt("{}-rank-{}", sketch.id, sketch.node.number_of(chip.positions.front()));
}

std::string finding_anchor(const Finding& finding) { return "finding-" + finding.id; }

std::vector<int> named_ranks(const Finding& finding, const Host& host, const Chip& chip) {
    std::vector<int> numbers;
    for (const int position : chip.positions) {
        if (std::binary_search(finding.ranks.begin(), finding.ranks.end(), host.ranks[position]))
            numbers.push_back(host.ranks[position]);
    }
    return numbers;
}

}  // namespace stepcheck
