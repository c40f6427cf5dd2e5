/* Agents and tables, from the input and to outputs. */
#pragma once
#include "workloads/agents/herd.h"
#include "workloads/agents/model.h"

/* Reads this rank's share of `total` rows into the herd. Refuses an id that repeats, and raises `*next_id`
 * above them all. Collective. */
Status state_read(Herd *herd, const AgentModel *model, const Array *arrays, int64_t total, int64_t *next_id);
/* Writes the agents in order of id. Collective. */
Status state_save(const Herd *herd, const AgentModel *model, Output *output);

/* Of the values as an output holds them, in any order of agents or fields. A field that is 0 throughout does
 * not count. Collective. */
Status state_checksum(const Herd *herd, const AgentModel *model, uint64_t *checksum);

/* Puts the model's tables on the device, and points `arrays` at copies on the host. The team owns both. */
Status state_read_tables(Team *team, const AgentModel *model, Array *arrays, const ModelTable **tables);
