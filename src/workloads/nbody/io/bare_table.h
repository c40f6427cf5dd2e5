/* A table of bodies with no header. */
#pragma once
#include "comm/team.h"
#include "io/tables/table.h"

/* In the order of a table with no header. */
enum { OF_ID, OF_MASS, OF_X, OF_VX = OF_X + 3, OF_TYPE = OF_VX + 3, QUANTITIES };

/* Gives each quantity its usual column, or NO_COLUMN, unless something speaks against that order. */
COLLECTIVE Status bare_table_columns(Pool *pool, Table *table, Team *team, int columns[QUANTITIES]);
