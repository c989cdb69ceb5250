#include "explain/diagnosis.h"

#include <algorithm>

#include "base/format.h"
#include "base/host_list.h"

namespace stepcheck {
namespace {

// The output of ranks and launcher is interleaved, so a consequence can come a little before its cause.
constexpr std::int64_t interleaving_lines = 20;
constexpr std::size_t longest_quotation = 300;

std::string quote(const Hit& hit) {
    return strfmt("line {}: {}", hit.first_line, shorten(hit.first_text, longest_quotation));
}

/// For each hit, the one that stands for it in the report: itself, or the failure that brought it about.
class Attribution {
public:
    Attribution(const std::vector<Hit>& hits, const std::vector<int>& muted)
        : sightings_(hits), muted_(muted), parents_(numbers_below(count_of(hits))) {
        attribute(is_named_cause);
        attribute([](const Hit& cause, const Hit& effect) {
            return !cause.signature->is_consequence && may_lead_to(cause, effect, interleaving_lines);
        });
        attribute([](const Hit& cause, const Hit& effect) { return may_lead_to(cause, effect, 0); });
    }

    int root_of(int hit) const {
        while (parents_[hit] != hit) hit = parents_[hit];
        return hit;
    }

private:
    static bool is_named_cause(const Hit& cause, const Hit& effect) {
        return has(effect.signature->follows, cause.signature->id) &&
               cause.first_line <= effect.first_line + interleaving_lines;
    }

    static bool may_lead_to(const Hit& cause, const Hit& effect, std::int64_t slack) {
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

    const std::vector<Hit>& sightings_;
    const std::vector<int>& muted_;
    std::vector<int> parents_;
};

/// Whether a snapshot's finding is about the very library that the message names.
bool speaks_of(const Finding& proof, const Hit& hit) { return has(proof.libraries, hit.kept); }

/// The snapshot's findings, with those that speak of it first.
std::vector<Finding> proofs_for(const Hit& hit, const Assessment& snapshot) {
    std::vector<Finding> proofs = snapshot.findings;
    std::stable_partition(proofs.begin(), proofs.end(), [&](const Finding& proof) { return speaks_of(proof, hit); });
    return proofs;
}

/// A cause that the line does not single out is still the one if a check that only such causes list speaks of it.
bool is_singled_out_by_snapshot(const Cause& cause, const Hit& hit, const Assessment& snapshot) {
    return any(snapshot.findings, [&](const Finding& proof) {
        const auto lists_it_anyway = [&](const Cause& other) {
            return other.when.empty() && has(other.findings, proof.id);
        };
        return has(cause.findings, proof.id) && speaks_of(proof, hit) && !any(hit.signature->causes, lists_it_anyway);
    });
}

std::vector<Cause> possible_causes(const Hit& hit, const Assessment* snapshot) {
    const Signature& signature = *hit.signature;
    const auto is_in_line = [&](const std::string& text) { return contains(hit.first_text, text); };
    const auto is_singled_out = [&](const Cause& cause) {
        return any(cause.when, is_in_line) ||
               (snapshot != nullptr && is_singled_out_by_snapshot(cause, hit, *snapshot));
    };
    const bool line_decides = any(signature.causes, is_singled_out);

    std::vector<Cause> causes;
    for (Cause cause : signature.causes) {
        if (line_decides ? !is_singled_out(cause) : !cause.when.empty()) continue;
        cause.text = signature.fill(cause.text, hit.kept);
        cause.fix = signature.fill(cause.fix, shell_word(hit.kept));
        if (signature.causes.size() == 1 && cause.findings.empty()) cause.findings = {signature.id};
        causes.push_back(std::move(cause));
    }
    return causes;
}

LogFinding finding_of(const Hit& hit, const LogScan& scan, const Assessment* snapshot) {
    const Signature& signature = *hit.signature;
    Finding finding{.severity = signature.severity,
                    .summary = signature.fill(signature.summary, shorten(hit.kept, longest_quotation)),
                    .evidence = {quote(hit)},
                    .ranks = hit.ranks,
                    .hosts = hit.hosts,
                    .id = signature.id};
    std::ranges::sort(finding.hosts, host_name_less);
    if (hit.lines > 1) {
        finding.evidence.push_back(strfmt("{} such lines, the last at line {}", hit.lines, hit.last_line));
    }
    const auto makes_it_matter = [&](const Hit& other) { return has(signature.warning_with, other.signature->id); };
    if (any(scan.hits, makes_it_matter)) finding.severity = std::max(finding.severity, Severity::warning);
    return {std::move(finding), hit.first_line, hit.lines, possible_causes(hit, snapshot),
            signature.fill(signature.check, shell_word(hit.kept))};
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

void choose_cause(LogFinding& result, const Hit& hit, const Assessment& snapshot) {
    for (const Finding& proof : proofs_for(hit, snapshot)) {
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
    LogFinding result = finding_of(scan.hits[root], scan, snapshot);
    for (int other = 0; other < count_of(scan.hits); ++other) {
        if (other == root || attribution.root_of(other) != root) continue;
        result.finding.evidence.push_back("led to " + quote(scan.hits[other]));
        result.finding.severity = std::max(result.finding.severity, scan.hits[other].signature->severity);
    }
    if (snapshot != nullptr) choose_cause(result, scan.hits[root], *snapshot);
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
        const Attribution attribution(scan.hits, muted);
        std::vector<LogFinding> results;
        for (int root = 0; root < count_of(scan.hits); ++root) {
            if (attribution.root_of(root) != root || has(muted, root)) continue;
            results.push_back(finding_with_consequences(scan, root, attribution, snapshot));
            if (has(ignore, results.back().finding.id)) muted.push_back(root);
        }
        if (muted.size() == muted_before) return results;
    }
}

}  // namespace stepcheck
