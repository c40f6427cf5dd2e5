/* The kernel suite, which runs on any backend. Each test's state is a Team of one on that backend. */
#pragma once
#include "check.h"
#include "comm/team.h"

int run_gravity_tests(void);
int run_force_tests(void);
int run_project_tests(void);
int run_fft_tests(void);

int team_set_up(void **state);
int team_tear_down(void **state);
#define KERNEL_TEST(name) cmocka_unit_test_setup_teardown(name, team_set_up, team_tear_down)

/* A copy of host memory on the device, and the other way round. The team owns both. */
void *uploaded(Team *team, const void *host, size_t bytes);
void *downloaded(Team *team, const void *device, size_t bytes);
