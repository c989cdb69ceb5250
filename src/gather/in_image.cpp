#include "gather/in_image.h"

#include "base/format.h"
#include "gather/in_time.h"
#include "probe/process/process.h"
#include "probe/runtime/gpu_runtime.h"
#include "probe/runtime/libraries.h"
#include "probe/software/image.h"
#include "probe/software/software.h"
#include "probe/variables.h"
#include "worker/worker.h"

namespace stepcheck {
namespace {

const std::string prefix_in_image = "/.stepcheck";

struct ImageOrders {
    std::optional<std::string> app;
    std::optional<Origin> software_of;
    std::string directory;  ///< The host's working directory, and what it holds.
    std::vector<std::string> its_files;
    double seconds = 0;
    STEPCHECK_RECORD(ImageOrders, app, software_of, directory, its_files, seconds)
};

struct ImageAnswer {
    Rank rank;
    Fact<Software> software = not_probed();
    std::string refusal;
    STEPCHECK_RECORD(ImageAnswer, rank, software, refusal)
};

/// Enough to tell the working directory from another of its name in the image.
std::vector<std::string> first_files() {
    constexpr std::size_t enough = 8;
    std::vector<std::string> names =
        filtered(list_directory("."), [](const std::string& name) { return !name.starts_with('.'); });
    names.resize(std::min(names.size(), enough));
    return names;
}

Child start_in(const Image& image, const Environment& environment) {
    const std::string program = prefix_in_image + own_program().substr(install_prefix().size());
    return Child::spawn({image.runner, "exec", "--bind", strfmt("{}:{}:ro", install_prefix(), prefix_in_image),
                         image.path, program, std::string(image_side_word)},
                        environment, SIGTERM);
}

ImageAnswer look_around(const Target& self, const ImageOrders& orders) {
    const Deadline deadline = Deadline::after(Seconds{orders.seconds});
    ImageAnswer answer;
    const Libraries libraries = choose_libraries(self, orders.app, false);
    GpuProbe gpu(self.variables, libraries.gpu);
    if (orders.software_of) {
        answer.software = probe_software(self, libraries.app, *orders.software_of);
        const auto is_here = [](const std::string& name) { return path_exists(name) || read_link(name); };
        const bool is_bound =
            orders.its_files.empty() ? is_directory(orders.directory) : any(orders.its_files, is_here);
        if (!is_bound && answer.software->image) answer.software->image->unbound_directory = orders.directory;
    }
    answer.rank.variables = rank_variables(self.variables);
    gpu.finish(answer.rank, deadline);
    return answer;
}

}  // namespace

Image find_image(const Target& host, const std::string& path) {
    const Fact<std::string> file = real_path(path);
    if (!file) throw InputError(strfmt("--image {}: no such file", path));
    if (image_of(host.variables))
        throw InputError("--image: stepcheck is inside an image already, so leave the option out");
    const std::string runner =
        base_name(host.find_file(host.variables.list("PATH"), {"apptainer", "singularity"}, true));
    if (runner.empty())
        throw InputError("--image needs apptainer or singularity on PATH; your site may have a module for it");
    // Apptainer reads Singularity's variable unless its own is set.
    const bool has_own =
        runner == "apptainer" && (host.variables.has("APPTAINER_BIND") || !host.variables.has("SINGULARITY_BIND"));
    return {.path = *file, .runner = runner, .bind_variable = has_own ? "APPTAINER_BIND" : "SINGULARITY_BIND"};
}

ImageProbe::ImageProbe(const Target& host, const Image& image, const std::optional<std::string>& app,
                       std::optional<Origin> software_of, const Deadline& deadline)
    : image_(image),
      host_has_devices_(has_amd_device_files(host)),
      worker_(WorkerKind::image, start_in(image, host.variables)) {
    // A HIP that hangs is to be named from inside, before we give the whole image up.
    ImageOrders orders{app, software_of, "", {}, deadline.remaining().count() * 0.8};
    if (software_of) {
        const auto files = in_time(deadline, [] {
            return flattened<std::string>({{real_path(".").value_or("/")}, first_files()});
        });
        if (files) orders.directory = files->front();
        if (files) orders.its_files.assign(files->begin() + 1, files->end());
    }
    worker_.process().channel().send({pack(orders)}, deadline);
}

Fact<Software> ImageProbe::finish(Rank& rank, const Deadline& deadline) {
    const Fact<Message> message = worker_.answer(deadline);
    if (!message) {
        worker_.add_failure_to(rank.failures);
        rank.runtime = tl::unexpected(message.error());
        rank.devices = tl::unexpected(message.error());
        return tl::unexpected(message.error());
    }
    worker_.process().finish(deadline);  // The runner has mounts to undo.
    auto answer = unpack<ImageAnswer>(message->front());
    if (!answer.refusal.empty()) throw InputError(answer.refusal + " in the image");
    rank.runtime = answer.rank.runtime;
    rank.devices = answer.rank.devices;
    append(rank.failures, answer.rank.failures);
    for (const std::string& name : visibility_variables) rank.variables.unset(name);
    rank.variables.merge(answer.rank.variables.only(visibility_variables));
    if (answer.software) {
        image_.lacks_devices = host_has_devices_ && message->at(1) != "devices";
        image_.unbound_directory = answer.software->image.value_or(Image{}).unbound_directory;
        answer.software->image = image_;
    }
    return answer.software;
}

int answer_from_image(const Environment& environment) {
    Channel host = start_worker();
    const std::optional<Message> orders = host.receive();
    if (!orders) return 2;
    const Target self{without_host_modules(environment)};
    ImageAnswer answer;
    try {
        answer = look_around(self, unpack<ImageOrders>(orders->at(0)));
    } catch (const InputError& error) {
        answer.refusal = error.what();
    }
    return host.send({pack(answer), has_amd_device_files(self) ? "devices" : ""}) ? 0 : 2;
}

}  // namespace stepcheck
