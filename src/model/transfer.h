#pragma once

#include <array>
#include <string>

#include "base/pci_address.h"
#include "base/record.h"

namespace stepcheck {

/// A barrier is a wait between two of the others.
enum class Stage { setup, pair, collective, barrier };
constexpr auto spellings(Stage) { return std::array{"setup", "pair", "collective", "barrier"}; }

/// `failed` is an error that a call returned.
enum class Outcome { intact, corrupt, crashed, hung, failed, skipped };
constexpr auto spellings(Outcome) { return std::array{"intact", "corrupt", "crashed", "hung", "failed", "skipped"}; }

/// One stage of `stepcheck mpi` as one rank saw it. A stage that went well is reported by only one of its ranks.
struct Transfer {
    Stage stage = Stage::setup;
    int from = 0;  ///< The rank that reports.
    int to = -1;   ///< The other rank of a pair.
    PciAddress from_gpu;
    PciAddress to_gpu;
    bool same_host = true;

    Outcome outcome = Outcome::intact;
    std::string detail;            ///< Unless it is intact: what happened, as a clause.
    bool cpu_reads_device = true;  ///< Then even an MPI that knows no GPU can deliver the bytes.

    /// One way, for an intact pair. The staged figures are for copies through host buffers.
    int nanoseconds = 0;
    int megabytes_per_second = 0;
    int staged_nanoseconds = 0;
    int staged_megabytes_per_second = 0;
    STEPCHECK_RECORD(Transfer, stage, from, to, from_gpu, to_gpu, same_host, outcome, detail, cpu_reads_device,
                     nanoseconds, megabytes_per_second, staged_nanoseconds, staged_megabytes_per_second)
};

/// The sizes of the messages that latency and bandwidth are taken from.
inline constexpr int latency_bytes = 8;
inline constexpr int bandwidth_bytes = 4 << 20;

}  // namespace stepcheck
