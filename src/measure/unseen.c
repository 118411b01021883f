#include "peakmem/measure/ledger.h"

/* Faults made by processes after we last read them, or that we never saw at all, tell how much
 * they may have held. A parent's count of reaped faults includes those that we did see. Huge pages
 * leave too few faults to go by, so such growth is taken to have gone on for one more tick. */
int64_t ledger_unseen_bytes(struct ledger *ledger)
{
    int64_t last_faults = 0;
    int64_t reaped_faults = 0;
    int64_t seen_faults = 0;
    int64_t huge_bytes = 0;
    int64_t waits = 0;
    EACH_MEMBER (member, &ledger->roster) {
        huge_bytes += member_leaves(member) ? member->huge_growth_bytes : 0;
        if (member->gone) {
            seen_faults += member->was.faults + member->was.reaped_faults;
            continue;
        }
        if (member->now.reaped_faults > member->was.reaped_faults) {
            reaped_faults += member->now.reaped_faults - member->was.reaped_faults;
            waits +=
                member->now.waits > 0 ? excess(member->now.waits, member->was.waits) : INT32_MAX;
        }
        if (!member->now.has_memory && !member->trail.is_alias)
            last_faults += excess(member->now.faults, member->was.faults);
    }
    int64_t unexplained = excess(reaped_faults, ledger->owed_faults + seen_faults);
    /* A parent that was read just before it reaped shows the child's faults an update later. */
    ledger->owed_faults = excess(seen_faults, excess(reaped_faults, ledger->owed_faults));
    if (ledger->came_late)
        return 0;
    /* Many short children share the faults. Births are counted over the whole machine, but a
     * parent has not run more children in turn than it has waited times. */
    int64_t children = clamp_i64(ledger->unseen_births, 1, waits);
    return (last_faults + unexplained / children) * ledger->page_bytes + huge_bytes;
}
