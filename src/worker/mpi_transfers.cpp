// Sends device buffers through MPI and compares every byte.

#include <sys/utsname.h>

#include <cstring>
#include <functional>

#include "base/format.h"
#include "worker/gpu_api.h"
#include "worker/mpi_guard.h"
#include "worker/mpi_worker.h"
#include "worker/pairing.h"

namespace stepcheck {
namespace {

using Word = std::uint32_t;

/// Libraries change protocol with the size. Cray's threshold for IPC has been 1,024 and 8,192 bytes.
constexpr std::array checked_sizes{256, 64 << 10, bandwidth_bytes};

/// It differs by sender, size and position, so that stale, shifted and misdelivered bytes all show.
Word pattern(int sender, int bytes, int index) {
    return static_cast<Word>(index + 1) * 0x9E3779B1U + static_cast<Word>(sender) * 0x85EBCA6BU + bytes;
}

/// What a rank adds to a sum. Some libraries' vector code saturates, so it stays too small for the sum to overflow.
Word summand(int rank, int bytes, int index) { return (pattern(0, bytes, index) >> 24) + rank % 2; }

Word expected_sum(int ranks, int bytes, int index) { return summand(0, bytes, index) * ranks + ranks / 2; }

/// What was wrong with a message. It travels as bytes.
struct Damage {
    int receiver = 0;
    int bytes = 0;
    int wrong = 0;
    int first = 0;

    std::string describe() const {
        return strfmt("rank {} got {} of {} bytes wrong, the first at offset {}", receiver, wrong, bytes, first);
    }
};

void require_success(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, 4096> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw CallFailed(strfmt("MPI gave '{}'", std::string_view(text.data(), std::strcspn(text.data(), "\n"))));
}

void send_bytes(const void* buffer, int bytes, int partner) {
    require_success(MPI_Send(buffer, bytes, MPI_BYTE, partner, transfer_tag, MPI_COMM_WORLD));
}

void receive_bytes(void* buffer, int bytes, int partner) {
    require_success(MPI_Recv(buffer, bytes, MPI_BYTE, partner, transfer_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

/// The kernel copies from the address as the CPU would, and gives an error where the CPU would fault.
bool cpu_can_read(const void* address) {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) return true;
    const Descriptor reading(ends[0]);
    const Descriptor writing(ends[1]);
    return ::write(writing.get(), address, 1) == 1;
}

/// A rank's memory for the test.
struct Buffers {
    Buffers(const GpuApi& api, int device) : gpu(api) {
        gpu.device_count();
        gpu.select(device);
        address = PciAddress::parse(gpu.bus_id(device)).value_or(PciAddress{});
        outgoing = gpu.allocate(bandwidth_bytes);
        incoming = gpu.allocate(bandwidth_bytes);
        host = static_cast<Word*>(gpu.allocate_pinned(bandwidth_bytes));
    }

    void fill(void* device, int bytes, const std::function<Word(int)>& word) const {
        for (int i = 0; i < bytes / int{sizeof(Word)}; ++i) host[i] = word(i);
        gpu.upload(device, host, bytes);
    }

    /// Runs `deliver` with every incoming byte wrong at first, and compares what has arrived with `expected`.
    Damage check(int bytes, const std::function<Word(int)>& expected, const std::function<void()>& deliver) const {
        fill(incoming, bytes, [&](int i) { return ~expected(i); });
        deliver();
        gpu.download(host, incoming, bytes);
        Damage damage{world_rank(), bytes};
        for (int i = 0; i < bytes / int{sizeof(Word)}; ++i) {
            const Word wanted = expected(i);
            if (host[i] == wanted) continue;
            for (int byte = 0; byte < int{sizeof(Word)}; ++byte) {
                if (reinterpret_cast<const char*>(&host[i])[byte] == reinterpret_cast<const char*>(&wanted)[byte])
                    continue;
                if (damage.wrong++ == 0) damage.first = i * int{sizeof(Word)} + byte;
            }
        }
        return damage;
    }

    GpuApi gpu;
    PciAddress address;
    void* outgoing = nullptr;
    void* incoming = nullptr;
    Word* host = nullptr;
};

/// One rank's way through the test.
class TransferTest {
public:
    TransferTest(Guard& guard, Seconds patience) : guard_(guard), patience_(patience) {}

    /// A rank that gets no memory sits the test out.
    void take_gpu(int device, const GpuChoice& choice) {
        begin(Stage::setup);
        guard_.watch("setting up the GPU", patience_ * 4);
        try {
            const Fact<GpuApi> gpu = GpuApi::load(choice);
            if (!gpu) throw CallFailed("the GPU runtime does not load beside MPI: " + gpu.error().reason);
            cpu_reads_device_ = cpu_can_read(buffers_.emplace(*gpu, device).outgoing);
        } catch (const CallFailed& error) {
            guard_.stage.outcome = Outcome::skipped;
            guard_.stage.detail = error.what();
            guard_.report(guard_.stage);
        }
    }

    void run() {
        const std::vector<Seat> seats = gather_seats();
        for (const int partner : partners_of(rank_, seats)) {
            if (partner != no_partner) test_pair(partner, seats);
            wait_for_all();
        }
        if (seats.size() > 1 && all(seats, [](const Seat& seat) { return seat.has_gpu != 0; })) test_collectives();
        wait_for_all();
    }

private:
    Transfer& begin(Stage stage) {
        guard_.stage = Transfer{};
        guard_.stage.stage = stage;
        guard_.stage.from = rank_;
        guard_.stage.cpu_reads_device = cpu_reads_device_;
        return guard_.stage;
    }

    std::vector<Seat> gather_seats() {
        begin(Stage::barrier);
        guard_.watch("waiting for the other ranks to start", Deadline::never().remaining());
        utsname system{};
        ::uname(&system);
        const Seat own{std::hash<std::string>{}(system.nodename), buffers_ ? buffers_->address : PciAddress{},
                       buffers_.has_value()};
        std::vector<Seat> seats(world_size());
        require_success(MPI_Allgather(&own, sizeof own, MPI_BYTE, seats.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD));
        return seats;
    }

    /// A rank that is at fault gives up before those that wait for it here.
    void wait_for_all() {
        begin(Stage::barrier);
        guard_.watch("waiting for the other ranks", patience_ * 1.5);
        require_success(MPI_Barrier(MPI_COMM_WORLD));
    }

    /// The lower rank sends first.
    void in_turn(int partner, const std::function<void()>& send, const std::function<void()>& receive) const {
        if (rank_ < partner) send();
        receive();
        if (rank_ > partner) send();
    }

    void exchange(const void* outgoing, void* incoming, int bytes, int partner) const {
        in_turn(
            partner, [&] { send_bytes(outgoing, bytes, partner); }, [&] { receive_bytes(incoming, bytes, partner); });
    }

    template <class T>
    T swap_with(int partner, const T& own) const {
        T other{};
        exchange(&own, &other, sizeof own, partner);
        return other;
    }

    void exchange_direct(int bytes, int partner) const {
        exchange(buffers_->outgoing, buffers_->incoming, bytes, partner);
    }

    void exchange_staged(int bytes, int partner) const {
        const Buffers& buffers = *buffers_;
        const auto send = [&] {
            buffers.gpu.download(buffers.host, buffers.outgoing, bytes);
            send_bytes(buffers.host, bytes, partner);
        };
        const auto receive = [&] {
            receive_bytes(buffers.host, bytes, partner);
            buffers.gpu.upload(buffers.incoming, buffers.host, bytes);
        };
        in_turn(partner, send, receive);
    }

    /// The median time one way, from as many round trips as fit in a twentieth of a second.
    Seconds time_one_way(int bytes, int partner, bool staged) {
        const auto round_trip = [&] {
            const Clock::time_point start = Clock::now();
            staged ? exchange_staged(bytes, partner) : exchange_direct(bytes, partner);
            return Seconds{Clock::now() - start};
        };
        guard_.watch(strfmt("timing {} bytes of {} memory", bytes, staged ? "host" : "device"), patience_);
        round_trip();
        const int own_count = static_cast<int>(std::clamp(Seconds{0.05} / round_trip(), 1.0, 200.0));
        std::vector<Seconds> times(std::min(own_count, swap_with(partner, own_count)));
        std::generate(times.begin(), times.end(), round_trip);
        std::sort(times.begin(), times.end());
        return times[(times.size() - 1) / 2] / 2;
    }

    void measure(Transfer& pair) {
        const auto whole = [](double value) { return static_cast<int>(std::clamp(value, 1.0, 2e9)); };
        const auto latency = [&](bool staged) {
            return whole(time_one_way(latency_bytes, pair.to, staged).count() * 1e9);
        };
        const auto bandwidth = [&](bool staged) {
            return whole(bandwidth_bytes / time_one_way(bandwidth_bytes, pair.to, staged).count() / 1e6);
        };
        pair.nanoseconds = latency(false);
        pair.megabytes_per_second = bandwidth(false);
        pair.staged_nanoseconds = latency(true);
        pair.staged_megabytes_per_second = bandwidth(true);
    }

    void test_pair(int partner, const std::vector<Seat>& seats) {
        Transfer& pair = begin(Stage::pair);
        pair.to = partner;
        pair.from_gpu = seats[rank_].gpu;
        pair.to_gpu = seats[partner].gpu;
        pair.same_host = seats[rank_].host == seats[partner].host;
        for (const int bytes : checked_sizes) {
            guard_.watch(strfmt("exchanging {} bytes of device memory", bytes), patience_);
            buffers_->fill(buffers_->outgoing, bytes, [&](int i) { return pattern(rank_, bytes, i); });
            const Damage own = buffers_->check(
                bytes, [&](int i) { return pattern(partner, bytes, i); }, [&] { exchange_direct(bytes, partner); });
            const Damage other = swap_with(partner, own);
            if (own.wrong + other.wrong == 0) continue;
            pair.outcome = Outcome::corrupt;
            pair.detail = (own.wrong > 0 ? own : other).describe();
            break;
        }
        if (pair.outcome == Outcome::intact) measure(pair);
        if (rank_ < partner) guard_.report(pair);
    }

    Damage check_broadcast(int bytes) {
        guard_.watch(strfmt("MPI_Bcast of {} bytes of device memory", bytes), patience_);
        buffers_->fill(buffers_->outgoing, bytes, [&](int i) { return pattern(rank_, bytes, i); });
        void* const buffer = rank_ == 0 ? buffers_->outgoing : buffers_->incoming;
        const Damage damage = buffers_->check(
            bytes, [&](int i) { return pattern(0, bytes, i); },
            [&] { require_success(MPI_Bcast(buffer, bytes, MPI_BYTE, 0, MPI_COMM_WORLD)); });
        return rank_ == 0 ? Damage{} : damage;
    }

    Damage check_reduction(int bytes) {
        guard_.watch(strfmt("MPI_Allreduce of {} bytes of device memory", bytes), patience_);
        const int ranks = world_size();
        buffers_->fill(buffers_->outgoing, bytes, [&](int i) { return summand(rank_, bytes, i); });
        const auto reduce = [&] {
            require_success(MPI_Allreduce(buffers_->outgoing, buffers_->incoming, bytes / int{sizeof(Word)}, MPI_INT,
                                          MPI_SUM, MPI_COMM_WORLD));
        };
        return buffers_->check(
            bytes, [&](int i) { return expected_sum(ranks, bytes, i); }, reduce);
    }

    void test_collectives() {
        Transfer& collective = begin(Stage::collective);
        const auto note = [&](const char* call, const Damage& damage) {
            if (damage.wrong == 0 || collective.outcome == Outcome::corrupt) return;
            collective.outcome = Outcome::corrupt;
            collective.detail = strfmt("{}, from {}", damage.describe(), call);
        };
        for (const int bytes : checked_sizes) {
            note("MPI_Bcast", check_broadcast(bytes));
            note("MPI_Allreduce", check_reduction(bytes));
        }
        const int own_fault = collective.outcome == Outcome::corrupt ? 1 : 0;
        int any_fault = 0;
        require_success(MPI_Allreduce(&own_fault, &any_fault, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
        if (own_fault != 0 || (rank_ == 0 && any_fault == 0)) guard_.report(collective);
    }

    Guard& guard_;
    Seconds patience_;
    int rank_ = world_rank();
    std::optional<Buffers> buffers_;
    bool cpu_reads_device_ = true;
};

}  // namespace

void run_transfers(Channel& supervisor, const TransferOrder& order) {
    const ErrorsReturned errors;
    Guard guard(supervisor, Deadline::after(Seconds{order.seconds}));
    TransferTest test(guard, Seconds{order.patience});
    try {
        if (order.device) test.take_gpu(*order.device, order.gpu);
        test.run();
    } catch (const CallFailed& error) {
        guard.give_up(Outcome::failed, error.what());
    }
    supervisor.send({"done"});
}

}  // namespace stepcheck
