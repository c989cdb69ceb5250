#pragma once

#include "gather/tree.h"
#include "probe/worker_process.h"

namespace stepcheck {

/// A relay through this rank's MPI worker.
class MpiRelay final : public Relay {
public:
    explicit MpiRelay(Worker& worker) : worker_(worker) {}
    bool send(int rank, std::string bytes, const Deadline& deadline) override;
    std::optional<std::pair<int, std::string>> receive(const Deadline& deadline) override;

private:
    Fact<Message> order(Message message, const Deadline& deadline);
    Worker& worker_;
};

}  // namespace stepcheck
