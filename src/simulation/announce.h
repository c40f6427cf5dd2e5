/* Telling the user what is about to run, and where. */
#pragma once
#include "simulation/simulation.h"

LOCAL Status announce_plan(const Simulation *simulation);
