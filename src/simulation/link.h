/* Whether the ranks with a share exchange through NCCL. The machine keeps the link from one simulation to the
 * next, since joining takes seconds. Both functions are collective over the world. */
#pragma once
#include "simulation/simulation.h"

COLLECTIVE Status link_choose(Simulation *simulation);
/* Gives the team the link, if one was chosen. Under TRANSPORT_AUTO, a team that cannot join goes on with MPI.
 */
COLLECTIVE Status link_join(Simulation *simulation);
