#pragma once

#include <string>

#include "model/transfer.h"
#include "os/channel.h"

namespace stepcheck {

/// Turns a crash or a hang of this process into a report. The process then stays alive and idle, because Slurm's PMIx
/// kills the whole step, report and all, when a connection to it breaks. Only one may exist at a time.
class Guard {
public:
    /// After `end`, a wait that is cut short is reported as skipped, not as a hang.
    Guard(Channel& supervisor, const Deadline& end);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();

    /// The stage that is under way, which a fault is reported as.
    Transfer stage;

    /// Allows `patience` for `activity`, which fits after "in".
    void watch(std::string activity, Seconds patience);
    void report(const Transfer& transfer);
    /// Reports the stage with that outcome, says "parked", and waits to be killed.
    [[noreturn]] void give_up(Outcome outcome, const std::string& what);

private:
    static void on_signal(int signal);

    Channel& supervisor_;
    Deadline end_;
    std::string activity_;
};

}  // namespace stepcheck
