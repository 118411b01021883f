#include "peakmem/watch/shared_state.h"
#include <sys/mman.h>

struct shared_state *shared_state_open(void)
{
    void *shared = mmap(NULL, sizeof(struct shared_state), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

void postbox_post(atomic_uint *posts, void *slots, size_t size, const void *value)
{
    unsigned next = *posts + 1;
    atomic_thread_fence(memory_order_release);
    memcpy((char *)slots + next % 2 * size, value, size);
    *posts = next;
}

bool postbox_fetch(atomic_uint *posts, const void *slots, size_t size, void *value)
{
    /* A copy takes microseconds and posts are milliseconds apart, so a second try is rare. */
    for (unsigned seen = *posts; seen != 0; seen = *posts) {
        memcpy(value, (const char *)slots + seen % 2 * size, size);
        atomic_thread_fence(memory_order_acquire);
        if (*posts == seen)
            return true;
    }
    return false;
}

/* SIGURG does nothing by default, should the pid ever be someone else's by now. */
void shared_state_wake(struct shared_state *shared, enum helper helper)
{
    pid_t pid = shared->helpers[helper];
    if (pid > 0)
        kill(pid, SIGURG);
}
