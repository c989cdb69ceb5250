// take_device first|local-rank|modulo: takes a GPU through HIP as programs do, and says where the rank and that GPU
// are. It prints "HOST BUS_ID CPU_COUNT near|far CPUS", by the kernel's own list of the CPUs that are near the GPU.

#include <hip/hip_runtime_api.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int read_near_cpus(const char* bus_id, cpu_set_t* cpus) {
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/local_cpulist", bus_id);
    FILE* const list = fopen(path, "r");
    if (list == NULL) return 0;
    CPU_ZERO(cpus);
    for (int first = 0, last = 0; fscanf(list, "%d-%d,", &first, &last) == 2;) {
        while (first <= last) CPU_SET(first++, cpus);
    }
    fclose(list);
    return 1;
}

int main(int argc, char** argv) {
    const char* const local_rank = getenv("LOCAL_RANK") != NULL ? getenv("LOCAL_RANK") : getenv("SLURM_LOCALID");
    int count = 0;
    if (argc != 2 || local_rank == NULL || hipGetDeviceCount(&count) != hipSuccess) return 1;
    int device = strcmp(argv[1], "first") == 0 ? 0 : atoi(local_rank);
    if (strcmp(argv[1], "modulo") == 0) device %= count;

    char bus_id[32];
    cpu_set_t own;
    cpu_set_t near;
    if (hipSetDevice(device) != hipSuccess || hipDeviceGetPCIBusId(bus_id, sizeof bus_id, device) != hipSuccess ||
        !read_near_cpus(bus_id, &near) || sched_getaffinity(0, sizeof own, &own) != 0) {
        fprintf(stderr, "there is no device %d\n", device);
        return 1;
    }
    char host[64];
    gethostname(host, sizeof host);
    CPU_AND(&near, &near, &own);
    printf("%s %s %d %s", host, bus_id, CPU_COUNT(&own), CPU_EQUAL(&near, &own) ? "near" : "far");
    for (int cpu = 0, listed = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &own)) printf("%c%d", listed++ == 0 ? ' ' : ',', cpu);
    }
    printf("\n");
    return 0;
}
