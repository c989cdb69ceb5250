#include "lint/task.h"

#include <array>

#include "base/cpu_set.h"
#include "base/environment.h"
#include "base/fact.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "derive/visibility.h"
#include "lint/shell/shell.h"
#include "lint/shell/values.h"
#include "watch/follow.h"

namespace stepcheck {
namespace {

bool is_among(const std::string& word, std::string_view list) {
    return !word.empty() && contains(strfmt(" {} ", list), " " + word + " ");
}

Call from_word(const Call& call, std::size_t start) {
    return {call.begin() + static_cast<long>(std::min(start, call.size())), call.end()};
}

bool is_option(const Call& call, std::size_t at) { return at < call.size() && call[at].text.starts_with('-'); }

/// The first word after the options from `start` on. Those in `with_value` take the next word.
std::size_t after_options(const Call& call, std::size_t start, std::string_view with_value) {
    while (is_option(call, start)) start += is_among(call[start].text, with_value) ? 2 : 1;
    return start;
}

bool is_shell_script(const std::string& text) {
    const std::vector<std::string> words = split_at_any(text.substr(0, text.find('\n')), " /\r");
    return text.starts_with("#!") && any(words, [](const std::string& word) { return word == "sh" || word == "bash"; });
}

bool starts_ranks(const Call& call) {
    return is_among(base_name(call.front().text), "torchrun accelerate deepspeed ray vllm mpirun mpiexec") ||
           any(call, [](const Word& word) {
               return word.text.starts_with("torch.distributed.") || word.text.starts_with("accelerate.commands");
           });
}

}  // namespace

const std::vector<std::string>& task_variables() {
    static const auto names = flattened<std::string>({visibility_variables, {"LOCAL_RANK", "RANK", "OMP_NUM_THREADS"}});
    return names;
}

bool is_helper(const std::string& program) {
    return is_among(base_name(program),
                    ". awk cat cd chmod cp cut date df du echo env export find free grep gzip head hostname id kill "
                    "ldd ln ls lscpu mkdir ml module mv nproc numactl nvidia-smi pkill printenv printf ps pwd "
                    "rm rocm-smi rocminfo amd-smi rsync sbcast scontrol sed set sleep sort source sync tail tar "
                    "taskset tee touch tr trap ulimit umask uname unzip wait wc which whoami conda");
}

void drop_prefixes(Call& call, Shell& shell) {
    std::size_t start = 0;
    while (start + 1 < call.size()) {
        const std::string name = base_name(call[start].text);
        std::size_t next = start + 1;
        if (name == "env") {
            for (; next < call.size() && (is_option(call, next) || contains(call[next].text, "=")); ++next) {
                const std::string& word = call[next].text;
                if (word == "-u" && next + 1 < call.size()) shell.variables().set(call[++next].text, {}, shell.line());
                if (!word.starts_with('-'))
                    shell.variables().set(word.substr(0, word.find('=')), {word.substr(word.find('=') + 1)},
                                          shell.line(), true);
            }
        } else if (is_among(name, "time exec command nohup nice stdbuf timeout")) {
            next = after_options(call, next, "-a -f -n -o -k -s") + (name == "timeout" ? 1 : 0);
        } else {
            break;
        }
        if (next >= call.size()) break;
        start = next;
    }
    call = from_word(call, start);
}

void TaskFollower::follow(Call call) {
    constexpr int most_wrappers = 12;
    if (call.empty() || depth_ > most_wrappers) return;
    ++depth_;
    shell_.variables().attempt([&] {
        drop_prefixes(call, shell_);
        const std::string& first = call.front().text;
        const std::string name = base_name(first);
        // Such as $PROFILER, which the script leaves empty.
        const bool is_unset_prefix =
            call.size() > 1 && !is_option(call, 1) && has_gap(first) && first == gap(gaps_in(first).front()) &&
            shell_.variables().find(gaps_in(first).front()) == nullptr && call[1].text.starts_with("./");
        if (is_unset_prefix) {
            follow(from_word(call, 1));
        } else if (name == "bash" || name == "sh") {
            follow_shell(call);
        } else if (name == "singularity" || name == "apptainer") {
            follow_image(call);
        } else if (name == "numactl" || name == "taskset") {
            follow_binder(call);
        } else if (!is_helper(name)) {
            follow_script(call, 0);
        }
    });
    --depth_;
}

void TaskFollower::run_text(const std::string& text, const Call& arguments) {
    append(result_.early_uses, early_uses_in(text));
    if (!shell_.run_child(text, texts_of(arguments)))
        result_.why_unknown = "a shell script of the task could not be read";
}

void TaskFollower::follow_shell(const Call& call) {
    const std::size_t start = after_options(call, 1, "-o -O");
    const bool has_text =
        any(Call(call.begin(), call.begin() + static_cast<long>(std::min(start, call.size()))), [](const Word& word) {
            return word.text.starts_with('-') && !word.text.starts_with("--") && contains(word.text, "c");
        });
    if (start >= call.size()) return;
    has_text ? run_text(call[start].text, from_word(call, start + 2)) : follow_script(call, start);
}

void TaskFollower::follow_script(const Call& call, std::size_t start) {
    const std::string& path = call[start].text;
    const std::string name = base_name(path);
    const std::optional<std::string> text =
        start > 0 || contains(path, "/") || contains(name, "select") || name.ends_with(".sh") ? shell_.file(path)
                                                                                              : std::nullopt;
    if (text &&
        (start > 0 || is_shell_script(*text) || (!text->starts_with("#!") && contains(*text, "_VISIBLE_DEVICES=")))) {
        if (result_.wrapper.empty()) result_.wrapper = path;
        return run_text(*text, from_word(call, start + 1));
    }
    const bool is_named_so = any(std::array{"select", "bind", "wrap", "affinity"},
                                 [&](const char* part) { return contains(to_lower(name), part); });
    if (name == "stepcheck" && call.size() > 1 && call[1].text == "exec") {
        result_.why_unknown = "'stepcheck exec' places the ranks";
    } else if (const bool is_script = start > 0 || name.ends_with(".sh") || name.ends_with(".bash");
               is_script || (is_named_so && call.size() > 1)) {
        const bool chooses = is_named_so || (contains(to_lower(name), "gpu") && call.size() > start + 1);
        (chooses ? result_.why_unknown : result_.unread_script) =
            strfmt("{} was not found, and may choose other cores or GPUs", shorten(path, 80));
    }
    arrive(from_word(call, start));
}

void TaskFollower::follow_image(const Call& call) {
    const std::size_t verb = after_options(call, 1, "");
    std::size_t image = after_options(
        call, verb + 1,
        "-B --bind --env --env-file --pwd --cwd -H --home -W --workdir -o --overlay --mount -S --scratch --app");
    // A variable may hold options too.
    const auto may_be_options = [&](std::size_t at) {
        return has_gap(call[at].text) &&
               (is_option(call, at + 1) || call[at + 1].text.ends_with(".sif") || has_gap(call[at + 1].text)) &&
               !call[at].text.ends_with(".sif");
    };
    while (image + 2 < call.size() && may_be_options(image))
        image = after_options(call, image + 1, "-B --bind --env --pwd");
    if (image >= call.size()) return arrive(call);
    result_.image_runner = base_name(call.front().text);
    for (std::size_t at = verb + 1; at < image; ++at) {
        const std::string& option = call[at].text;
        if (is_among(option, "-e --cleanenv -C --containall") ||
            (option.starts_with("--env") && contains(option + call[at + 1].text, "_VISIBLE_DEVICES")))
            result_.why_unknown =
                strfmt("{} changes the task's variables with {}", result_.image_runner, shorten(option, 40));
    }
    image + 1 < call.size() && !is_option(call, image + 1) ? follow(from_word(call, image + 1))
                                                           : arrive(from_word(call, image));
}

void TaskFollower::follow_binder(const Call& call) {
    const bool is_taskset = base_name(call.front().text) == "taskset";
    const std::size_t start =
        is_taskset
            ? after_options(call, 1, "") + 1
            : after_options(call, 1, "-C -N -m -i -p --physcpubind --cpunodebind --membind --interleave --preferred");
    if (start >= call.size()) return;
    const std::string options = join(texts_of({call.begin() + 1, call.begin() + static_cast<long>(start)}), "=");
    const std::vector<std::string> parts = split(options, '=');
    const auto list = std::ranges::find_if(
        parts, [](const std::string& part) { return is_among(part, "-c -C --cpu-list --physcpubind"); });
    const Fact<CpuSet> cpus = parts.end() - list > 1 ? CpuSet::parse(list[1]) : not_probed();
    const auto outer = cpus_;
    if (cpus && !cpus->empty()) {
        cpus_ = *cpus;
    } else if (is_taskset || has_gap(options) || contains(options, "cpu") || contains(options, "-N") ||
               contains(options, "-C")) {
        result_.why_unknown = base_name(call.front().text) + " chooses its cores in a way that is not followed";
    }
    follow(from_word(call, start));
    cpus_ = outer;
}

void TaskFollower::arrive(const Call& call) {
    // What only fills a variable, as in $(python -c ...), comes before the program and is replaced by it.
    const bool is_second_way = shell_.is_uncertain() && !result_.program.empty();
    Environment variables;
    for (const std::string& name : task_variables()) {
        if (const std::optional<std::string> value = shell_.variables().exported(name)) variables.set(name, *value);
    }
    if (is_second_way && (variables != result_.variables || cpus_ != result_.cpus))
        result_.why_unknown = "the task's wrapper has branches whose conditions are not known";
    result_.starts_ranks = starts_ranks(call);
    result_.program = any(call, [](const Word& word) { return word.text == "torch.distributed.run"; })
                          ? "torchrun"
                          : call.front().text;
    result_.variables = std::move(variables);
    result_.cpus = cpus_;
}

}  // namespace stepcheck
