#include "explain/diagnosis.h"

#include <algorithm>

#include "base/format.h"
#include "base/host_list.h"

namespace stepcheck {
namespace {

// The output of ranks and launcher is interleaved, so a consequence can come a little before its cause.
constexpr std::int64_t interleaving_lines = 20;
constexpr std::size_t longest_quotation = 300;

std::string quote(const Sighting& sighting) {
    return strfmt("line {}: {}", sighting.first_line, shorten(sighting.first_text, longest_quotation));
}

/// For each sighting, the one that stands for it in the report: itself, or the failure that brought it about.
class Attribution {
public:
    Attribution(const std::vector<Sighting>& sightings, const std::vector<int>& muted)
        : sightings_(sightings), muted_(muted), parents_(numbers_below(count_of(sightings))) {
        attribute(is_named_cause);
        attribute([](const Sighting& cause, const Sighting& effect) {
            return !cause.signature->is_consequence && may_lead_to(cause, effect, interleaving_lines);
        });
        attribute([](const Sighting& cause, const Sighting& effect) { return may_lead_to(cause, effect, 0); });
    }

    int root_of(int sighting) const {
        while (parents_[sighting] != sighting) sighting = parents_[sighting];
        return sighting;
    }

private:
    static bool is_named_cause(const Sighting& cause, const Sighting& effect) {
        return has(effect.signature->follows, cause.signature->id) &&
               cause.first_line <= effect.first_line + interleaving_lines;
    }

    static bool may_lead_to(const Sighting& cause, const Sighting& effect, std::int64_t slack) {
        return effect.signature->is_consequence && cause.signature->severity == Severity::error &&
               cause.first_line <= effect.first_line + slack;
    }

    /// Of several that could be the cause, the last one before the effect is taken.
    template <class Rule>
    void attribute(Rule leads_to) {
        for (int effect = 0; effect < count_of(sightings_); ++effect) {
            if (parents_[effect] != effect) continue;
            for (int cause = 0; cause < count_of(sightings_); ++cause) {
                if (cause > effect && parents_[effect] != effect) break;
                if (!has(muted_, cause) && root_of(cause) != effect && leads_to(sightings_[cause], sightings_[effect]))
                    parents_[effect] = cause;
            }
        }
    }

    const std::vector<Sighting>& sightings_;
    const std::vector<int>& muted_;
    std::vector<int> parents_;
};

/// Whether a snapshot's finding is about the very library that the message names.
bool speaks_of(const Finding& proof, const Sighting& sighting) { return has(proof.libraries, sighting.kept); }

/// The snapshot's findings, with those that speak of it first.
std::vector<Finding> proofs_for(const Sighting& sighting, const Assessment& snapshot) {
    std::vector<Finding> proofs = snapshot.findings;
    std::stable_partition(proofs.begin(), proofs.end(),
                          [&](const Finding& proof) { return speaks_of(proof, sighting); });
    return proofs;
}

/// A cause that the line does not single out is still the one if a check that only such causes list speaks of it.
bool is_singled_out_by_snapshot(const Cause& cause, const Sighting& sighting, const Assessment& snapshot) {
    return any(snapshot.findings, [&](const Finding& proof) {
        const auto lists_it_anyway = [&](const Cause& other) {
            return other.when.empty() && has(other.findings, proof.id);
        };
        return has(cause.findings, proof.id) && speaks_of(proof, sighting) &&
               !any(sighting.signature->causes, lists_it_anyway);
    });
}

std::vector<Cause> possible_causes(const Sighting& sighting, const Assessment* snapshot) {
    const Signature& signature = *sighting.signature;
    const auto is_in_line = [&](const std::string& text) { return contains(sighting.first_text, text); };
    const auto is_singled_out = [&](const Cause& cause) {
        return any(cause.when, is_in_line) ||
               (snapshot != nullptr && is_singled_out_by_snapshot(cause, sighting, *snapshot));
    };
    const bool line_decides = any(signature.causes, is_singled_out);

    std::vector<Cause> causes;
    for (Cause cause : signature.causes) {
        if (line_decides ? !is_singled_out(cause) : !cause.when.empty()) continue;
        cause.text = signature.fill(cause.text, sighting.kept);
        cause.fix = signature.fill(cause.fix, shell_word(sighting.kept));
        if (signature.causes.size() == 1 && cause.findings.empty()) cause.findings = {signature.id};
        causes.push_back(std::move(cause));
    }
    return causes;
}

LogFinding finding_of(const Sighting& sighting, const LogScan& scan, const Assessment* snapshot) {
    const Signature& signature = *sighting.signature;
    Finding finding{.severity = signature.severity,
                    .summary = signature.fill(signature.summary, shorten(sighting.kept, longest_quotation)),
                    .evidence = {quote(sighting)},
                    .ranks = sighting.ranks,
                    .hosts = sighting.hosts,
                    .id = signature.id};
    std::ranges::sort(finding.hosts, host_name_less);
    if (sighting.lines > 1) {
        finding.evidence.push_back(strfmt("{} such lines, the last at line {}", sighting.lines, sighting.last_line));
    }
    const auto makes_it_matter = [&](const Sighting& other) {
        return has(signature.warning_with, other.signature->id);
    };
    if (any(scan.sightings, makes_it_matter)) finding.severity = std::max(finding.severity, Severity::warning);
    return {std::move(finding), sighting.first_line, sighting.lines, possible_causes(sighting, snapshot),
            signature.fill(signature.check, shell_word(sighting.kept))};
}

/// Narrows the causes to the one that `proof` shows, and says whether it shows any.
bool confirm(LogFinding& result, const Finding& proof) {
    // What is only unusual can bear out a sole cause, but does not outweigh others.
    if (proof.severity == Severity::note && result.causes.size() > 1) return false;
    const auto shown = indices_where(result.causes, [&](const Cause& cause) { return has(cause.findings, proof.id); });
    if (shown.empty()) return false;

    Cause cause = result.causes[shown.front()];
    if (shown.size() > 1) cause.text = proof.summary;
    if (!proof.fix.empty()) cause.fix = proof.fix;
    result.causes = {cause};
    result.check.clear();
    result.finding.id = proof.id;
    result.from_snapshot.push_back(proof.summary);
    append(result.from_snapshot, proof.evidence);
    return true;
}

void choose_cause(LogFinding& result, const Sighting& sighting, const Assessment& snapshot) {
    for (const Finding& proof : proofs_for(sighting, snapshot)) {
        if (confirm(result, proof)) return;
    }
    const auto is_ruled_out = [&](const Cause& cause) {
        return !cause.findings.empty() && all(cause.findings, [&](const auto& id) { return has(snapshot.passed, id); });
    };
    if (all(result.causes, is_ruled_out)) {
        result.from_snapshot.emplace_back("it does not show this; was it taken with the job's options?");
    } else if (const auto ruled_out = std::erase_if(result.causes, is_ruled_out); ruled_out > 0) {
        result.from_snapshot.push_back("it rules out " + counted(ruled_out, "other cause"));
    }
}

std::string fix_for(const std::vector<Cause>& causes) {
    if (causes.size() == 1) return causes.front().fix;
    return join(mapped(causes, [](const Cause& cause) { return strfmt("# {}\n{}", cause.text, cause.fix); }), "\n");
}

LogFinding finding_with_consequences(const LogScan& scan, int root, const Attribution& attribution,
                                     const Assessment* snapshot) {
    LogFinding result = finding_of(scan.sightings[root], scan, snapshot);
    for (int other = 0; other < count_of(scan.sightings); ++other) {
        if (other == root || attribution.root_of(other) != root) continue;
        result.finding.evidence.push_back("led to " + quote(scan.sightings[other]));
        result.finding.severity = std::max(result.finding.severity, scan.sightings[other].signature->severity);
    }
    if (snapshot != nullptr) choose_cause(result, scan.sightings[root], *snapshot);
    result.finding.fix = fix_for(result.causes);
    return result;
}

}  // namespace

std::vector<LogFinding> diagnose(const LogScan& scan, const Assessment* snapshot,
                                 const std::vector<std::string>& ignore) {
    // A finding's id is known only once its cause is chosen, so each that is muted starts the attribution anew.
    std::vector<int> muted;
    while (true) {
        const std::size_t muted_before = muted.size();
        const Attribution attribution(scan.sightings, muted);
        std::vector<LogFinding> results;
        for (int root = 0; root < count_of(scan.sightings); ++root) {
            if (attribution.root_of(root) != root || has(muted, root)) continue;
            results.push_back(finding_with_consequences(scan, root, attribution, snapshot));
            if (has(ignore, results.back().finding.id)) muted.push_back(root);
        }
        if (muted.size() == muted_before) return results;
    }
}

}  // namespace stepcheck
