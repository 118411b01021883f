/* The one table of the record's fields that an entry keeps, and of how a run gets each back from
 * its entries. To keep another, give the entry a member of its name and add a row. Pure. */
#pragma once

#include "peakmem/report/merge/entry.h"

enum kept_part { KEPT_IN_ENTRY, KEPT_IN_NAMES, KEPT_IN_DETAIL };

/* `object` is the struct that the part stands for. Strings are interned. */
void kept_fill(enum kept_part part, struct arena *arena, const struct record *record, void *object);

/* Whether any KEPT_IN_DETAIL field is known. */
bool kept_has_detail(const struct record *record);

/* Adds bytes that are equal only for records whose KEPT_IN_NAMES fields are. */
void kept_add_names(struct text *key, const struct record *record);

/* Takes each field that the entry decides into a record that began blank. */
void kept_report(const struct entry *entry, struct record *record);

/* Raises each field that adds up to its sum over entries that shared a node and a moment. */
void kept_report_sums(struct entry *const *entries, size_t count, struct record *record);
