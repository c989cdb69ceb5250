// A stand-in for Cray MPICH, which is closed, on top of real MPICH. It has Cray's name, and its aborts in MPI_Init.
// INJECT names a fault for rank 1: corrupt, crash, hang or error in a large message, collective, or affinity.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { large = 64 << 10 };

static int is_set_to(const char* name, const char* value) {
    const char* const actual = getenv(name);
    return actual != NULL && strcmp(actual, value) == 0;
}

static int injects(const char* fault) {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 1 && is_set_to("INJECT", fault);
}

static void abort_init(const char* message) {
    fprintf(stderr, "%s\n", message);
    exit(255);
}

// Cray's PMI starts in a constructor, unless it is told to wait, and can start only once in a task. Each start adds a
// line to the file PMI_STARTS.RANK.
static int pmi_started_before;

__attribute__((constructor)) static void start_pmi(void) {
    char path[4096];
    if (getenv("PMI_STARTS") == NULL || getenv("PMI_NO_PREINITIALIZE") != NULL) return;
    snprintf(path, sizeof path, "%s.%s", getenv("PMI_STARTS"), getenv("PMI_RANK") ? getenv("PMI_RANK") : "none");
    pmi_started_before = access(path, F_OK) == 0;
    FILE* const starts = fopen(path, "a");
    fputs("started\n", starts);
    fclose(starts);
}

static void keep_first_cpu(cpu_set_t* mask) {
    int first = 0;
    while (!CPU_ISSET(first, mask)) ++first;
    CPU_ZERO(mask);
    CPU_SET(first, mask);
    sched_setaffinity(0, sizeof *mask, mask);
}

int MPI_Get_library_version(char* version, int* resultlen) {
    *resultlen = sprintf(version, "MPI VERSION    : CRAY MPICH version 8.1.31.9 (ANL base 3.4a2)\nMPI BUILD INFO : \n");
    return MPI_SUCCESS;
}

int MPI_Init(int* argc, char*** argv) {
    if (pmi_started_before) abort_init("_pmi_init: the control port is in use");
    if (is_set_to("MPICH_GPU_SUPPORT_ENABLED", "1") && dlsym(RTLD_DEFAULT, "gtl_marker") == NULL) {
        abort_init("MPIDI_CRAY_init: GPU_SUPPORT_ENABLED is requested, but GTL library is not linked");
    }
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    const int threads_in_a_domain = 32;
    if (is_set_to("MPICH_OFI_NIC_POLICY", "NUMA") && CPU_COUNT(&mask) > threads_in_a_domain) {
        abort_init("Unable to use a NIC_POLICY of 'NUMA'. Rank 0 is not confined to a single NUMA node.");
    }
    const int status = PMPI_Init(argc, argv);
    if (injects("affinity")) keep_first_cpu(&mask);
    return status;
}

int MPIX_GPU_query_support(int gpu_type, int* is_supported) {
    *is_supported = gpu_type == MPIX_GPU_SUPPORT_HIP && is_set_to("MPICH_GPU_SUPPORT_ENABLED", "1");
    return MPI_SUCCESS;
}

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status* status) {
    if (count >= large && injects("crash")) raise(SIGSEGV);
    if (count >= large && injects("error")) return MPI_ERR_COUNT;
    while (count >= large && injects("hang")) pause();
    const int result = PMPI_Recv(buf, count, datatype, source, tag, comm, status);
    if (count >= large && injects("corrupt")) ((char*)buf)[count - 1] ^= 1;
    return result;
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    const int result = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    if (count >= large && injects("collective")) ((char*)recvbuf)[5] ^= 1;
    return result;
}
