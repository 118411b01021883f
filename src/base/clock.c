#include "peakmem/base/base.h"

double clock_seconds(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        return UNKNOWN;
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double monotonic_s(void)
{
    return clock_seconds(CLOCK_MONOTONIC);
}

struct timespec timespec_of(double seconds)
{
    seconds = max_f64(seconds, 0);
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}
