/* Formats that declare their rows: PLY, PCD, OFF, OBJ, ESRI's grids, GSLIB and JPL Horizons. */
#pragma once
#include "io/tables/text.h"

/* Leaves the table without `read` if the file is of none. */
LOCAL Status declared_open(Pool *pool, TextTable *text, Table *table);
