#include "report/html/drawing.h"

#include "base/format.h"
#include "report/html/shapes.h"

namespace stepcheck {
namespace {

constexpr int palette_size = 8;  // The style sheet's c0 to c7.

int badge_count(const Chip& chip) { return std::min(count_of(chip.findings), 3); }

class Drawing {
public:
    Drawing(const Sketch& sketch, const Assessment& assessment)
        : sketch_(sketch),
          node_(sketch.node),
          hardware_(sketch.node.hardware),
          assessment_(assessment),
          geometry_(lay_out(sketch)),
          chips_(chips_of(sketch)),
          users_(hardware_.cores.size()),
          colours_(node_.ranks.size()) {
        // Colours go by place and not by number, so that neighbours always differ.
        int colour = 0;
        for (const Chip* chip : chips_) {
            for (const int position : chip->positions) {
                colours_[position] = strfmt("c{}", colour++ % palette_size);
                for (const int core : cores_of(hardware_, node_.ranks[position].cpus)) users_[core].push_back(position);
            }
        }
    }

    Markup figure() {
        Markup parts;
        for (const Band& band : sketch_.bands) parts += frame(band);
        for (const auto& [nic, box] : geometry_.nics) parts += nic_label(hardware_.nics[nic], box);
        for (const Band& band : sketch_.bands) parts += packages(band);
        for (const auto& [core, box] : geometry_.cores) {
            if (users_[core].size() != 1) parts += core_cell(core);
        }
        for (const auto& [gcd, box] : geometry_.gpus) parts += gpu_label(gcd, box);
        for (const Chip* chip : chips_) parts += rank_group(*chip);
        const Markup picture = element("svg",
                                       {{"class", "node"},
                                        {"viewBox", strfmt("0 0 {} {}", geometry_.width, geometry_.height)},
                                        {"width", geometry_.width},
                                        // It shrinks with the window only as far as it stays legible.
                                        {"style", strfmt("min-width:{}px", geometry_.width * 3 / 4)},
                                        {"role", "group"},
                                        {"aria-label", "The node's cores and GPUs"}},
                                       parts);
        return element("figure", {}, element("div", {{"class", "scrolls"}}, picture) + marks_.key());
    }

private:
    std::string ranks_at(const std::vector<int>& positions) const {
        return numbered("rank", mapped(positions, [&](int position) { return node_.number_of(position); }));
    }

    Markup frame(const Band& band) const {
        const Box& box = geometry_.bands.at(&band);
        Markup parts = rectangle(box, "band");
        parts += text_at(8, box.y + 18, "strong", band.title);
        for (const CoreRow& row : band.rows) {
            if (row.cores.empty()) continue;
            const Box& group = geometry_.rows.at(&row);
            parts += rectangle(group, "group") + text_at(group.x + 6, group.middle() + 4, "faint", row.title);
        }
        return parts;
    }

    /// A frame around each run of GPUs on one board.
    Markup packages(const Band& band) const {
        Markup parts;
        for (auto first = band.gcds.begin(); first != band.gcds.end();) {
            const int package = hardware_.gpus[*first].package;
            const auto end =
                std::find_if(first, band.gcds.end(), [&](int gcd) { return hardware_.gpus[gcd].package != package; });
            if (end - first > 1 && package >= 0)
                parts += package_frame(geometry_.gpus.at(*first), geometry_.gpus.at(*(end - 1)), package);
            first = end;
        }
        return parts;
    }

    Markup core_cell(int core) {
        const Box& box = geometry_.cores.at(core);
        const CpuSet& cpus = hardware_.cores[core];
        const std::vector<int>& users = users_[core];
        const bool reserved = sketch_.reserved.intersects(cpus);
        const std::string name = strfmt("core {} (CPUs {}){}", core, cpus, reserved ? ", reserved" : "");
        const Markup number = text_at(box.x + 3, box.y + 10, "tiny", std::to_string(core));
        const auto cell = [&](Mark mark, const std::string& state, const std::string& label) {
            const std::string colour = mark == Mark::own_core ? colours_[users.front()] : "";
            Markup parts = tooltip(name + state) + marks_.core(mark, box, colour);
            if (reserved && mark != Mark::reserved_core) parts += marks_.core(Mark::reserved_core, box, "bare");
            if (!label.empty())
                parts += text_at(box.centre(), box.bottom() - 5, label.size() > 4 ? "on tiny" : "on", label);
            return element("g", {}, parts + number);
        };
        if (users.size() == 1)
            return cell(Mark::own_core, ": " + ranks_at(users), strfmt("r{}", node_.number_of(users[0])));
        if (!users.empty())
            return cell(Mark::shared_core, ": " + shorten(ranks_at(users), 40), strfmt("x{}", users.size()));
        if (reserved) return cell(Mark::reserved_core, "", "");
        if (sketch_.foreign.intersects(cpus)) return cell(Mark::foreign_core, ", not this job's", "");
        return cell(Mark::free_core, "", "");
    }

    Markup gpu_label(int gcd, const Box& box) const {
        const Gpu& gpu = hardware_.gpus[gcd];
        const bool partitioned = any(hardware_.gpus, [](const Gpu& other) { return other.partition > 0; });
        const bool unseen = sketch_.has_ranks && all(node_.gpus, [](const auto& seen) { return seen.has_value(); }) &&
                            !any(chips_, [&](const Chip* chip) { return has(chip->gcds, gcd); });
        const std::string address = gpu.pci == PciAddress{} ? "hidden" : to_string(gpu.pci);
        const std::string partition = partitioned ? strfmt(" p{}", gpu.partition) : "";
        const bool foreign = has(sketch_.foreign_gcds, gcd);
        Markup parts = tooltip(strfmt("{} {}, package {}{}", gpu.model, gpu.gfx,
                                      gpu.package < 0 ? "unknown" : std::to_string(gpu.package),
                                      partitioned ? strfmt(", partition {}", gpu.partition) : ""));
        parts += rectangle(box, unseen || foreign ? "gpu unseen" : "gpu");
        parts += text_in(box, 6, "strong", strfmt("GCD {}", gcd)) + text_in(box, 62, "code", address + partition);
        if (unseen || foreign) parts += text_in(box, box.width - 5, "tiny end", foreign ? "not yours" : "unseen");
        return element("g", {{"id", strfmt("{}-gcd-{}", sketch_.id, gcd)}}, parts);
    }

    Markup nic_label(const Nic& nic, const Box& box) const {
        Markup parts = tooltip(strfmt("NIC {} at {}", nic.name, nic.pci));
        for (const auto& [gcd, gpu] : geometry_.gpus) {
            if (nearest_nic(hardware_, hardware_.gpus[gcd]) == &nic) parts += curve(gpu, box, "link");
        }
        return element("g", {}, parts + rectangle(box, "nic") + text_in(box, 6, "code", shorten(nic.name, 8)));
    }

    /// Lines to each GPU, or words where there would be none or too many to follow.
    Markup wires(const Chip& chip, const Box& box) {
        const auto words = [&](const std::string& text) { return text_in(box, box.width + 8, "faint", text); };
        if (hardware_.gpus.empty()) return {};
        if (!node_.gpus[chip.positions.front()]) return words("GPUs unknown");
        if (chip.gcds.empty()) return words("sees no GPU");
        if (chip.gcds.size() == hardware_.gpus.size() && chip.gcds.size() > 2)
            return words(strfmt("sees all {} GPUs", chip.gcds.size()));
        Markup lines;
        for (const int gcd : chip.gcds) lines += marks_.wire(chip.reach, box, geometry_.gpus.at(gcd));
        return lines;
    }

    Markup badges(const Chip& chip, const Box& box) {
        Markup parts;
        const int count = badge_count(chip);
        for (int i = 0; i < count; ++i) {
            const Finding& finding = assessment_.findings[chip.findings[i]];
            const Markup badge =
                marks_.badge(box.right() + 6 - 17 * (count - i), box.middle(), chip.findings[i] + 1, finding.severity);
            parts += element("a", {{"href", "#" + finding_anchor(finding)}}, tooltip(finding.id) + badge);
        }
        return parts;
    }

    /// A chip with its own cores and its lines, which light up together.
    Markup rank_group(const Chip& chip) {
        const Box& box = geometry_.chips.at(&chip);
        Markup parts;
        CpuSet cpus;
        for (const int position : chip.positions) cpus |= node_.ranks[position].cpus;
        for (const int core : cores_of(hardware_, cpus)) {
            if (users_[core].size() == 1) parts += core_cell(core);
        }
        const std::string colour = chip.positions.size() == 1 ? colours_[chip.positions.front()] : "several";
        const std::string label = ranks_at(chip.positions);
        const std::size_t room = 19 - 2 * badge_count(chip);
        parts += tooltip(strfmt("{}: CPUs {}{}", shorten(label, 200), cpus,
                                chip.gcds.empty() ? "" : ", GCD " + join_numbers(chip.gcds)));
        parts += wires(chip, box) + rectangle(box, "chip " + colour);
        parts += text_in(box, 6, "strong", label.size() <= room ? label : counted(count_of(chip.positions), "rank"));
        return element("g", {{"class", "rank"}, {"id", chip_anchor(sketch_, chip)}}, parts + badges(chip, box));
    }

    const Sketch& sketch_;
    const NodeClass& node_;
    const Hardware& hardware_;
    const Assessment& assessment_;
    Geometry geometry_;
    std::vector<const Chip*> chips_;
    std::vector<std::vector<int>> users_;  // For each core, the positions of the ranks that may run on it.
    std::vector<std::string> colours_;     // For each rank.
    Marks marks_;
};

}  // namespace

Markup draw_node(const Sketch& sketch, const Assessment& assessment) {
    if (sketch.node.hardware.cores.empty()) return {};
    return Drawing(sketch, assessment).figure();
}

}  // namespace stepcheck
