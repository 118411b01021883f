/* An MPI program with a heavy rank 0 and a shared window. While all of it is held, each rank reads
 * its own PSS from the kernel, and rank 0 prints the sum in bytes: the truth for this node. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static long own_bytes(const char *path, const char *key)
{
    FILE *file = fopen(path, "r");
    char line[256];
    long kib = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtol(line + strlen(key), NULL, 10);
    if (file)
        fclose(file);
    return kib * 1024;
}

static void touch(volatile char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 4096)
        bytes[at] = 1;
}

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    char *shared = NULL;
    MPI_Win window;
    MPI_Aint shared_size = rank == 0 ? (MPI_Aint)(300 * MIB) : 0;
    int unit = 1;
    MPI_Win_allocate_shared(shared_size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
    MPI_Win_shared_query(window, 0, &shared_size, &unit, &shared);
    touch(shared, (size_t)shared_size);

    size_t own_size = (rank == 0 ? 400 : 50) * MIB;
    char *own = malloc(own_size);
    if (!own)
        return 1;
    touch(own, own_size);
    MPI_Barrier(MPI_COMM_WORLD);

    long held =
        own_bytes("/proc/self/smaps_rollup", "Pss:") + own_bytes("/proc/self/status", "VmPTE:");
    long total = 0;
    MPI_Reduce(&held, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    sleep(1); /* the computation */
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%ld\n", total);
    free(own);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
