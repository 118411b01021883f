#include "peakmem/measure/walk.h"

/* At 12 ms per GiB: one process stalls for at most 0.1 s, and we are blind for at most 0.8 s. */
static const int64_t LARGEST_PROCESS_BYTES = 8 * GIB;
static const int64_t LARGEST_TREE_BYTES = 64 * GIB;

static void set_proportional(struct member *member, enum kind kind, int64_t bytes)
{
    member->shares[kind].proportional_bytes = clamp_i64(bytes, 0, member->was.held_bytes[kind]);
}

void walk_apportion(struct member *member, const struct proc_shares *found)
{
    const int64_t *held = member->was.held_bytes;
    /* Pages that came since the reading are private, so the amount shared away still applies. */
    int64_t shared_away_bytes =
        excess(found->anon_bytes, found->anon_pss_bytes) +
        excess(min_i64(found->swap_bytes, member->was.swap_bytes), found->swap_pss_bytes);
    int64_t shmem_bytes = known(found->shmem_pss_bytes)
                              ? found->shmem_pss_bytes
                              : scale(found->mapped_pss_bytes,
                                      ratio(held[KIND_SHMEM], held[KIND_SHMEM] + held[KIND_FILE]));
    set_proportional(member, KIND_ANON, held[KIND_ANON] - shared_away_bytes);
    set_proportional(member, KIND_SHMEM, shmem_bytes);
    set_proportional(member, KIND_FILE, found->mapped_pss_bytes - shmem_bytes);
    set_proportional(member, KIND_HUGETLB, found->private_hugetlb_bytes);

    /* The walk does not say of which kind the private pages are. Two lower bounds do: all that
     * is not private counts at most half, and no kind has more of it than all kinds together. */
    int64_t all_shared_bytes =
        excess(found->anon_pss_bytes + found->mapped_pss_bytes, found->private_bytes) +
        found->swap_pss_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        struct share *share = &member->shares[kind];
        share->private_bytes = max_i64(excess(share->proportional_bytes, all_shared_bytes),
                                       excess(2 * share->proportional_bytes, held[kind]));
    }
    member->shares[KIND_HUGETLB].private_bytes = member->shares[KIND_HUGETLB].proportional_bytes;
    member->walked = true;
}

int64_t walk_members(struct procfs *procfs, struct roster *roster)
{
    int64_t tree_bytes = 0;
    EACH_MEMBER (member, roster)
        if (reading_rss(&member->was) <= LARGEST_PROCESS_BYTES)
            tree_bytes += reading_rss(&member->was);
    if (tree_bytes > LARGEST_TREE_BYTES)
        return UNKNOWN;

    int64_t mapped_bytes = 0;
    bool whole = true;
    EACH_MEMBER (member, roster) {
        struct proc_shares found;
        if (!member->booked)
            continue;
        if (reading_rss(&member->was) <= LARGEST_PROCESS_BYTES &&
            procfs_shares(procfs, member->pid, member->trail.thread, &found)) {
            walk_apportion(member, &found);
            mapped_bytes += member->shares[KIND_SHMEM].proportional_bytes +
                            member->shares[KIND_FILE].proportional_bytes;
        } else {
            whole = false;
        }
    }
    return whole ? mapped_bytes : UNKNOWN;
}
