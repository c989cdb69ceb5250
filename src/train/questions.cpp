#include "train/questions.h"

#include "base/format.h"
#include "derive/locality.h"
#include "report/report.h"

namespace stepcheck {
namespace {

Shortfall judge_nearest_gcd(const RankRef& asked, const std::string& answer) {
    const Hardware& hardware = asked.node->hardware;
    const std::optional<int> gcd = to_int(answer);
    if (!gcd || *gcd < 0 || *gcd >= count_of(hardware.gpus))
        return strfmt("'{}' is not the number of one of this node's GCDs", shorten(answer, 40));
    const std::optional<Distance> how_far = distance(hardware, asked.rank().cpus, {*gcd});
    if (!how_far) return unknown(strfmt("the place of GCD {} is unknown", *gcd));
    if (*how_far == Distance::nearest) return "";
    if (has(asked.node->gcds_of(asked.position), *gcd))
        return strfmt("rank {} sees GCD {}, but does not run on the cores that it is wired to", asked.number(), *gcd);
    return strfmt("GCD {} is wired to other cores than those of rank {}", *gcd, asked.number());
}

Shortfall judge_bus_id(const RankRef& asked, const std::string& answer) {
    const Fact<PciAddress> address = PciAddress::parse(answer);
    if (!address) return strfmt("'{}' is not a whole bus ID, which has the form DDDD:BB:DD.F", shorten(answer, 40));
    const Fact<std::vector<SeenGpu>>& gpus = asked.node->gpus[asked.position];
    if (!gpus) return unknown(gpus.error().reason);
    if (gpus->empty()) return strfmt("rank {} sees no GPU", asked.number());
    if (gpus->front().pci == *address) return "";
    const bool exists = any(asked.node->hardware.gpus, [&](const Gpu& gpu) { return gpu.pci == *address; });
    if (!exists) return "this node has no GPU at " + to_string(*address);
    return strfmt("{} is a GPU of this node, but not the one that rank {} calls device 0", *address, asked.number());
}

Shortfall judge_answer(const Question& question, const Attempt& attempt) {
    const std::string answer(trim(attempt.answer.value_or("")));
    if (answer.empty()) return "no answer was given with --answer";
    for (const RankRef& rank : ranks_in_order(attempt.run)) {
        if (rank.number() != question.rank) continue;
        return question.kind == Question::Kind::bus_id ? judge_bus_id(rank, answer) : judge_nearest_gcd(rank, answer);
    }
    return strfmt("there is no rank {} here", question.rank);
}

}  // namespace

Goal question_goal(const Question& question) {
    const std::string statement =
        question.kind == Question::Kind::bus_id
            ? strfmt("--answer is the bus ID of HIP device 0 in rank {}", question.rank)
            : strfmt("--answer is a GCD that is wired to the cores of rank {}", question.rank);
    return {statement, [question](const Attempt& attempt) { return judge_answer(question, attempt); }};
}

}  // namespace stepcheck
