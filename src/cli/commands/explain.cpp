#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/text.h"
#include "cli/user_files.h"
#include "explain/log_report.h"
#include "explain/markdown.h"
#include "explain/pages.h"
#include "os/files.h"
#include "snapshot/snapshot_file.h"

namespace stepcheck {
namespace {

void list_pages(Output& out, const std::vector<Page>& pages) {
    constexpr std::size_t summary_column = 36;
    const std::pair<Page::Kind, const char*> groups[] = {{Page::Kind::topic, "Ideas"},
                                                         {Page::Kind::finding, "Findings of the checks"},
                                                         {Page::Kind::message, "Further findings in a job's log"}};
    for (const auto& [kind, title] : groups) {
        out.line(title, Style::bold);
        for (const Page& page : pages) {
            if (page.kind != kind) continue;
            out.paragraph({{strfmt("  {:<{}} ", page.id, summary_column - 3)}}, page.summary, summary_column);
        }
        out.line();
    }
    out.line("'stepcheck explain ID' shows a page. 'stepcheck explain --log FILE' reads a failed job's output.");
}

int explain_page(Output& out, const Invocation& invocation, const std::vector<Page>& pages) {
    if (!invocation.options.empty())
        throw UsageError(strfmt("--{} goes with --log", invocation.options.begin()->first));
    if (invocation.arguments.size() > 1) throw UsageError("explain takes one id");
    if (invocation.arguments.empty()) {
        list_pages(out, pages);
    } else {
        print_markdown(out, page_named(pages, invocation.arguments.front()).markdown);
    }
    return 0;
}

LogScan scan_named_log(const std::string& path, const std::string& name, const std::vector<Signature>& signatures) {
    if (path == "-") return scan_log(stdin, name, signatures);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!file) throw InputError(strfmt("{}: {}", name, std::strerror(errno)));
    return scan_log(file.get(), name, signatures);
}

std::string log_path(const Invocation& invocation) {
    if (!invocation.arguments.empty() || invocation.texts("log").size() > 1) {
        throw UsageError("--log takes one file and no id; for several: cat FILE... | stepcheck explain --log");
    }
    std::string path = invocation.text("log").value_or("");
    if (!path.empty()) return path;
    if (::isatty(STDIN_FILENO) != 0) throw UsageError("--log needs a file, or a job's output on standard input");
    return "-";
}

std::optional<Assessment> snapshot_verdict(const Invocation& invocation) {
    const std::optional<std::string> path = invocation.text("snapshot");
    if (!path) return std::nullopt;
    const Snapshot snapshot = load_snapshot(*path);
    return judge(derive_run(snapshot));
}

int explain_log(Output& out, const Invocation& invocation, const std::vector<Signature>& signatures,
                const std::vector<Page>& pages) {
    const std::string path = log_path(invocation);
    const auto ignored = mapped(split(join(invocation.texts("ignore"), ","), ','),
                                [&](const std::string& id) { return page_named(pages, id).id; });
    const std::optional<Assessment> snapshot = snapshot_verdict(invocation);

    const std::string name = path == "-" ? "standard input" : path;
    LogScan scan = scan_named_log(path, name, signatures);
    const Mask mask = own_mask(invocation.environment);
    for (Hit& hit : scan.hits) {
        mask.apply(hit.first_text);
        mask.apply(hit.kept);
    }
    LogReport report{name, scan.lines, diagnose(scan, snapshot ? &*snapshot : nullptr, ignored)};
    mask.apply(report.name);
    for (LogFinding& result : report.findings) {
        for (Cause& cause : result.causes) cause.fix = with_owner_variables(cause.fix);
        result.finding.fix = with_owner_variables(result.finding.fix);
        result.check = with_owner_variables(result.check);
    }
    if (invocation.text("format") == "json") {
        print_log_json(out, report);
    } else {
        print_log_report(out, report);
    }

    Assessment verdict;
    verdict.findings = mapped(report.findings, [](const LogFinding& result) { return result.finding; });
    return verdict.exit_status(invocation.has("strict"));
}

int run_explain(const Invocation& invocation) {
    const std::vector<Signature> signatures = known_signatures(invocation.environment);
    const std::vector<Page> pages = all_pages(signatures);
    Output out = output_to(STDOUT_FILENO, invocation.environment);
    const int status =
        invocation.has("log") ? explain_log(out, invocation, signatures, pages) : explain_page(out, invocation, pages);
    out.flush();
    return status;
}

}  // namespace

Command explain_command() {
    return {.name = "explain",
            .summary = "Show a finding's page, or name the causes behind a failed job's output",
            .options = {{"log", "[FILE]", "Read a job's output, from standard input if FILE is - or left out"},
                        {"snapshot", "FILE", "Choose among a message's causes by what --save recorded of the job"},
                        {"format", "FORMAT", "How to print the log's findings", {"table", "json"}},
                        {"strict", "", "Exit with 1 on a warning too"},
                        {"ignore", "ID", "Leave out this finding; may be repeated"}},
            .arguments = "[ID]",
            .examples = {"stepcheck explain", "stepcheck explain gpu-far-from-cores",
                         "stepcheck explain --log slurm-4711.out",
                         "stepcheck explain --log slurm-4711.out --snapshot step.json",
                         "zcat job.log.gz | stepcheck explain --log"},
            .run = run_explain};
}

}  // namespace stepcheck
