#include "slurm/options.h"

#include <array>
#include <utility>

#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"

namespace stepcheck {
namespace {

// A letter before a comma is the short form. "=" needs a value, and "?" may have one that is attached.
constexpr std::string_view common_options =
    "A,account= acctg-freq= B,extra-node-info= b,begin= bb= bbf= c,cpus-per-task= C,constraint= cluster-constraint= "
    "comment= "
    "consolidate-segments container= container-id= container-type= contiguous cores-per-socket= cpu-freq= "
    "cpus-per-gpu= d,dependency= D,chdir= deadline= delay-boot= "
    "e,error= exclusive? export= extra= F,nodefile= G,gpus= gid= gpu-bind= gpu-freq= gpus-per-node= gpus-per-socket= "
    "gpus-per-task= gres= "
    "gres-flags= H,hold h,help hint= i,input= J,job-name= k,no-kill? L,licenses= M,clusters= cluster= m,distribution= "
    "mail-type= mail-user= mcs-label= mem= "
    "mem-bind= mem-per-cpu= mem-per-gpu= mem-update= mincpus= n,ntasks= N,nodes= network= nice? ntasks-per-core= "
    "ntasks-per-gpu= ntasks-per-node= "
    "ntasks-per-socket= ntasks-per-tres= tasks-per-node= o,output= O,overcommit oom-kill-step? open-mode= p,partition= "
    "power= prefer= priority= profile= "
    "propagate? Q,quiet q,qos= reboot reservation= resources= resv-ports? S,core-spec= s,oversubscribe segment= "
    "signal= sockets-per-node= "
    "spread-job spread-segments stepmgr switches= t,time= test-only thread-spec= threads-per-core= time-min= tmp= "
    "tres-bind= tres-per-task= "
    "uid= usage use-min-nodes V,version v,verbose w,nodelist= wckey= x,exclude=";
constexpr std::string_view sbatch_options =
    "a,array= batch= export-file= get-user-env? ignore-pbs kill-on-invalid-dep= no-requeue parsable requeue? W,wait "
    "wait-all-nodes= wrap=";
constexpr std::string_view srun_options_only =
    "accel-bind= async bcast? bcast-exclude= compress? cpu-bind= cpu_bind= E,preserve-env epilog= exact "
    "external-launcher het-group= "
    "I,immediate? jobid= K,kill-on-bad-exit? l,label mpi= msg-timeout= multi-prog ignore-signals= overlap parsable "
    "prolog= pty? "
    "quit-on-interrupt "
    "r,relative= send-libs? slurmd-debug= T,threads= task-epilog= task-prolog= u,unbuffered W,wait= wait-for-children "
    "X,disable-status x11? Z,no-allocate";

struct OptionForm {
    std::string name;
    char letter = 0;
    bool needs_value = false;
    bool may_have_value = false;
};

const std::vector<OptionForm>& forms_of(SlurmCommand command) {
    const auto read = [](std::string_view own) {
        return mapped(split(strfmt("{} {}", common_options, own), ' '), [](const std::string& entry) {
            const std::size_t start = entry[1] == ',' ? 2 : 0;
            return OptionForm{entry.substr(start, entry.find_first_of("=?") - start), start > 0 ? entry[0] : '\0',
                              entry.back() == '=', entry.back() == '=' || entry.back() == '?'};
        });
    };
    static const std::array forms{read(sbatch_options), read(srun_options_only)};
    return forms[static_cast<std::size_t>(command)];
}

/// By its whole name, or by a start that only it has.
const OptionForm* form_named(const std::string& name, SlurmCommand command) {
    const std::vector<OptionForm>& forms = forms_of(command);
    if (const OptionForm* const exact = find_by(forms, &OptionForm::name, name)) return exact;
    const std::vector<int> longer =
        indices_where(forms, [&](const OptionForm& form) { return form.name.starts_with(name); });
    return longer.size() == 1 ? &forms[longer.front()] : nullptr;
}

std::string usual_name(const std::string& name) {
    return name == "tasks-per-node" ? "ntasks-per-node" : name == "cpu_bind" ? "cpu-bind" : name;
}

BadOption unknown_option(int index, const std::string& word, SlurmCommand command) {
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string name = word.substr(2, equals - 2);
    const SlurmCommand other = command == SlurmCommand::srun ? SlurmCommand::sbatch : SlurmCommand::srun;
    if (find_by(forms_of(other), &OptionForm::name, name) != nullptr)
        return {index, strfmt("--{} is an option of {}, and {} does not have it", name, other, command)};
    const std::string meant =
        nearest_word(shorten(name, 40), mapped(forms_of(command), [](const OptionForm& form) { return form.name; }));
    return {index, strfmt("{} has no option --{}", command, shorten(name, 40)),
            "--" + usual_name(meant) + word.substr(equals)};
}

/// A word processor makes dashes of hyphens.
std::optional<BadOption> pasted_dash(int index, const std::string& word) {
    std::string plain = word;
    for (const char* const dash : {"\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2212"})
        plain = replace_all(plain, dash, "-");
    if (!plain.starts_with('-') || plain.substr(0, plain.find('=')) == word.substr(0, word.find('=')))
        return std::nullopt;
    plain.erase(0, plain.find_first_not_of('-'));
    const bool is_long = plain.size() > 2 && std::islower(static_cast<unsigned char>(plain[1])) != 0;
    return BadOption{index, "this option has a typographic dash in place of a hyphen", (is_long ? "--" : "-") + plain};
}

class OptionReader {
public:
    OptionReader(const std::vector<std::string>& words, SlurmCommand command) : words_(words), command_(command) {}

    OptionList all() && {
        for (; at_ < count_of(words_); ++at_) {
            const std::string& word = words_[at_];
            if (const std::optional<BadOption> bad = pasted_dash(at_, word)) {
                list_.bad.push_back(*bad);
                read(bad->meant);
            } else if (word.size() < 2 || word.front() != '-' || word == "--") {
                at_ += word == "--" ? 1 : 0;
                break;
            } else {
                read(word);
            }
        }
        list_.end = std::min(at_, count_of(words_));
        return std::move(list_);
    }

private:
    void add(const OptionForm& form, std::optional<std::string> value) {
        const int first = at_;
        if (!value && form.needs_value && at_ + 1 < count_of(words_)) value = words_[++at_];
        if (!value && form.needs_value) return list_.bad.push_back({first, strfmt("--{} needs a value", form.name)});
        if (value && !form.may_have_value)
            return list_.bad.push_back({first, strfmt("--{} takes no value", form.name), "--" + form.name});
        list_.options.push_back({usual_name(form.name), value.value_or(""), first, at_});
    }

    void read(const std::string& word) {
        const std::size_t equals = word.find('=');
        const std::string name = word.substr(0, equals);
        if (!word.starts_with("--")) {
            // Unless its first letter takes the rest for a value, such a word is a long option that has lost a dash.
            const OptionForm* const first = find_by(forms_of(command_), &OptionForm::letter, word[1]);
            const bool is_long =
                name.size() > 3 && find_by(forms_of(command_), &OptionForm::name, name.substr(1)) != nullptr;
            if (!is_long || (first != nullptr && first->needs_value &&
                             why_bad_value(first->name, word.substr(2)).empty() && equals == std::string::npos))
                return read_letters(word);
            list_.bad.push_back({at_, strfmt("{} needs two dashes", name), "-" + word});
            return read("-" + word);
        }
        if (const OptionForm* const form = form_named(name.substr(2), command_))
            return add(*form, equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)));
        list_.bad.push_back(unknown_option(at_, word, command_));
    }

    void read_letters(const std::string& word) {
        for (std::size_t i = 1; i < word.size(); ++i) {
            const OptionForm* const form = find_by(forms_of(command_), &OptionForm::letter, word[i]);
            if (form == nullptr) return list_.bad.push_back({at_, strfmt("{} has no option -{}", command_, word[i])});
            if (form->may_have_value)
                return add(*form, i + 1 < word.size() ? std::optional(word.substr(i + 1)) : std::nullopt);
            add(*form, std::nullopt);
        }
    }

    const std::vector<std::string>& words_;
    SlurmCommand command_;
    OptionList list_;
    int at_ = 0;
};

}  // namespace

OptionList parse_slurm_options(const std::vector<std::string>& words, SlurmCommand command) {
    return OptionReader(words, command).all();
}

std::string long_option_name(const std::string& option, SlurmCommand command) {
    const OptionList list = parse_slurm_options({option, ""}, command);
    return list.options.empty() ? "" : list.options.front().name;
}

std::optional<long> minutes_of(const std::string& time) {
    if (has(std::array{"unlimited", "infinite", "-1"}, to_lower(time))) return 0;
    const std::vector<std::string> halves = split(time, '-');
    const auto parts = mapped(split(halves.empty() ? "" : halves.back(), ':'), to_int);
    const std::optional<int> days = halves.size() == 2 ? to_int(halves.front()) : 0;
    if (halves.size() > 2 || !days || parts.empty() || parts.size() > 3 || has(parts, std::nullopt))
        return std::nullopt;
    // Without days, one or two parts start with the minutes.
    long unit = halves.size() == 2 || parts.size() == 3 ? 3600 : 60;
    long seconds = *days * 86400L;
    for (const std::optional<int>& part : parts) seconds += part.value_or(0) * std::exchange(unit, unit / 60);
    return (seconds + 59) / 60;
}

std::optional<long> mebibytes_of(const std::string& size) {
    const std::size_t digits = std::min(size.find_first_not_of("0123456789"), size.size());
    const std::optional<int> count = to_int(size.substr(0, digits));
    const std::string unit = to_lower(size.substr(digits, 1));
    if (!count || !contains("kmgt", unit)) return std::nullopt;
    return unit == "k" ? *count / 1024 : long{*count} << (unit == "g" ? 10 : unit == "t" ? 20 : 0);
}

std::optional<int> gpus_in_option(const std::string& name, const std::string& value) {
    if (name != "gres") return to_int(value.substr(value.rfind(':') + 1));
    for (const std::string& entry : split(value, ',')) {
        if (entry == "gpu" || entry.starts_with("gpu:")) return to_int(entry.substr(entry.rfind(':') + 1)).value_or(1);
    }
    return 0;
}

std::string why_bad_value(const std::string& name, const std::string& value) {
    const auto unless = [](bool is_good, const char* form) { return is_good ? "" : strfmt("it takes {}", form); };
    const auto is_count = [](const std::string& text) {
        return to_int(text.substr(0, text.find_last_not_of("kK") + 1)) > 0;
    };
    if (name == "ntasks" || name == "cpus-per-task" || name.starts_with("ntasks-per-") || name == "threads-per-core" ||
        name == "cpus-per-gpu")
        return unless(is_count(value), "a whole number above 0");
    if (name == "nodes")
        return unless(!value.empty() && all(split_at_any(value, "-,:"), is_count), "a number of nodes");
    if (name == "gpus" || name.starts_with("gpus-per-"))
        return unless(gpus_in_option(name, value) >= 0, "a number of GPUs");
    if (name == "cpu-bind" || name == "gpu-bind") {
        const auto is_known = [&](const std::string& word) {
            return contains(name == "cpu-bind"
                                ? " q quiet v verbose help no none rank rank_ldom map_cpu mask_cpu map_ldom mask_ldom "
                                  "socket sockets core cores thread threads ldom ldoms "
                                : " v verbose closest none map_gpu mask_gpu per_task single ",
                            " " + word + " ");
        };
        return unless(all(split_at_any(to_lower(value.substr(0, value.find_first_of(":="))), ","), is_known),
                      name == "cpu-bind" ? "none, cores, threads, map_cpu:LIST, mask_cpu:LIST or the like"
                                         : "none, closest, map_gpu:LIST, per_task:N or the like");
    }
    if (name == "time" || name == "time-min")
        return unless(minutes_of(value).has_value(), "a time such as 1:30:00 or 2-00:00:00");
    if (name == "mem" || name.starts_with("mem-per-"))
        return unless(mebibytes_of(value).has_value(), "a size such as 64G");
    return "";
}

}  // namespace stepcheck
