/* Well-known formats that are not read. */
#pragma once
#include "io/arrays/source.h"

/* Refuses a file of one, by its name and with a command that converts it. */
LOCAL Status foreign_refuse(const Source *source);
