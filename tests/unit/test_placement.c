/* Who gets what: slices, batches, tiles, GPUs and shares. */
#include "check.h"
#include "engine/batches.h"
#include "math/philox.h"
#include "math/tiles.h"
#include "simulation/division.h"

static TEST(slices_cover_everything_in_proportion) {
    Draws draws = {.seed = 1};
    for (int trial = 0; trial < 2000; ++trial) {
        int ranks = 1 + trial % 9;
        int64_t total = (int64_t)pow(1e12, draw_uniform(&draws)) - 1, next = 0;
        double shares[9], sum = 0;
        for (int r = 0; r < ranks; ++r)
            sum += shares[r] = trial % 2 ? 1 : r == 0 ? 0.1 : floor(3 * draw_uniform(&draws));
        for (int r = 0; r < ranks; ++r) {
            Slice slice = slice_by_share(total, shares, ranks, r);
            assert_int_equal(slice.first, next);
            assert_true(slice.count >= 0 &&
                        fabs((double)slice.count - (double)total * shares[r] / sum) <= 1.001);
            next += slice.count;
        }
        assert_int_equal(next, total);
    }
}

static TEST(batches_follow_each_other_and_never_outgrow_their_capacity) {
    Draws draws = {.seed = 2};
    for (int trial = 0; trial < 2000; ++trial) {
        double sizes[9];
        Batches batches = {
            {trial, (int64_t)(3000 * draw_uniform(&draws))}, .ranks = 1 + trial % 9, .sizes = sizes};
        for (int r = 0; r < batches.ranks; ++r) {
            sizes[r] = trial % 2 ? 7 : floor(pow(500, draw_uniform(&draws))) - (r > 0);
            batches.round_size += (int64_t)sizes[r];
        }
        int64_t done = (int64_t)((double)batches.items.count * draw_uniform(&draws)), next = trial + done,
                end = trial + batches.items.count;
        batches_skip(&batches, done);
        for (int64_t round = 0; round < batches.rounds; ++round)
            for (batches.rank = 0; batches.rank < batches.ranks; ++batches.rank) {
                Slice own = batches_own(&batches, round);
                assert_int_equal(own.first, next);
                assert_in_range(own.count, 0, sizes[batches.rank]);
                next += own.count;
            }
        assert_int_equal(next, end);
    }
}

static TEST(tiles_run_down_each_column_to_the_diagonal) {
    const int64_t columns[] = {0, 1, 2, 77, 4095, 524287};
    for (size_t k = 0; k < sizeof columns / sizeof *columns; ++k)
        for (int64_t row = 0; row <= columns[k]; row += larger(columns[k] / 7, 1)) {
            Tile tile = tile_at(columns[k] * (columns[k] + 1) / 2 + row, 2048);
            assert_true(tile.row == row * 2048 && tile.column == columns[k] * 2048);
        }
}

static RankView seeing(BackendChoice choice, int first_card, int count) {
    RankView view = {.choice = choice, .card_count = count};
    for (int k = 0; k < count; ++k) view.cards[k].uuid[0] = (unsigned char)(first_card + k);
    return view;
}

static void expect_cards(const RankView *views, int ranks, const int *expected) {
    int cards[16];
    binding_choose(views, ranks, cards);
    assert_memory_equal(cards, expected, ranks * sizeof *cards);
}

static TEST(each_gpu_gets_one_rank_and_the_rest_use_cpus) {
    RankView two = seeing(BACKEND_AUTO, 0, 2);
    expect_cards((RankView[]){two, two, two, two}, 4, (int[]){0, 1, NO_CARD, NO_CARD});
    expect_cards((RankView[]){seeing(BACKEND_CPU, 0, 0), two}, 2, (int[]){NO_CARD, 0});
    expect_cards((RankView[]){seeing(BACKEND_AUTO, 0, 1), seeing(BACKEND_CUDA, 0, 1)}, 2,
                 (int[]){NO_CARD, 0});
}

static TEST(ranks_that_insist_share_gpus_in_turn) {
    RankView two = seeing(BACKEND_CUDA, 0, 2), views[] = {two, two, two, two, two};
    const int cards[] = {0, 1, 0, 1, 0};
    expect_cards(views, 5, cards);
    assert_int_equal(binding_sharers(views, 5, cards, 0), 3);
    assert_int_equal(binding_sharers(views, 5, cards, 1), 2);
}

static TEST(a_scheduler_may_show_each_rank_its_own_gpu_as_the_first) {
    RankView views[] = {seeing(BACKEND_AUTO, 0, 1), seeing(BACKEND_AUTO, 1, 1), seeing(BACKEND_AUTO, 1, 1)};
    expect_cards(views, 3, (int[]){0, 0, NO_CARD});
}

/* Ranks that all see all of their node's cards. */
static void fill_node(RankView *views, int ranks, BackendChoice choice, int cards) {
    for (int r = 0; r < ranks; ++r) views[r] = seeing(choice, 0, cards);
}

static TEST(eight_gpus_go_to_eight_ranks_whatever_each_is_shown) {
    const int in_turn[] = {0, 1, 2, 3, 4, 5, 6, 7}, first[8] = {0};
    const BackendChoice choices[] = {BACKEND_AUTO, BACKEND_CUDA};
    for (int w = 0; w < 2; ++w) {
        RankView all[8], own[8], pairs[8], rotated[8];
        fill_node(all, 8, choices[w], 8);
        for (int r = 0; r < 8; ++r) {
            own[r] = seeing(choices[w], r, 1);
            pairs[r] = seeing(choices[w], r / 2 * 2, 2);
            rotated[r] = all[r];
            for (int k = 0; k < 8; ++k) rotated[r].cards[k] = all[r].cards[(r + k) % 8];
        }
        expect_cards(all, 8, in_turn);
        expect_cards(own, 8, first);
        expect_cards(pairs, 8, (int[]){0, 1, 0, 1, 0, 1, 0, 1});
        expect_cards(rotated, 8, first);
        for (int r = 0; r < 8; ++r) {
            assert_int_equal(binding_sharers(all, 8, in_turn, r), 1);
            assert_int_equal(binding_sharers(own, 8, first, r), 1);
            assert_int_equal(binding_sharers(rotated, 8, first, r), 1);
        }
    }
}

/* Each node is bound alone, so a job on unequal nodes is any choice of these rows. */
static TEST(nodes_may_be_unequal_or_have_no_gpu) {
    enum { NONE = NO_CARD };
    const struct {
        BackendChoice choice;
        int gpus, ranks, cards[10], sharers[10];
    } nodes[] = {
        {BACKEND_AUTO, 8, 10, {0, 1, 2, 3, 4, 5, 6, 7, NONE, NONE}, {1, 1, 1, 1, 1, 1, 1, 1, 2, 2}},
        {BACKEND_CUDA, 8, 10, {0, 1, 2, 3, 4, 5, 6, 7, 0, 1}, {2, 2, 1, 1, 1, 1, 1, 1, 2, 2}},
        {BACKEND_AUTO, 8, 3, {0, 1, 2}, {1, 1, 1}},
        {BACKEND_AUTO, 1, 4, {0, NONE, NONE, NONE}, {1, 3, 3, 3}},
        {BACKEND_CUDA, 1, 4, {0, 0, 0, 0}, {4, 4, 4, 4}},
        {BACKEND_AUTO, 0, 3, {NONE, NONE, NONE}, {3, 3, 3}},
        {BACKEND_CUDA, 0, 2, {NONE, NONE}, {2, 2}},
        {BACKEND_CPU, 8, 2, {NONE, NONE}, {2, 2}},
    };
    for (size_t k = 0; k < sizeof nodes / sizeof *nodes; ++k) {
        RankView views[10];
        fill_node(views, nodes[k].ranks, nodes[k].choice, nodes[k].gpus);
        expect_cards(views, nodes[k].ranks, nodes[k].cards);
        for (int r = 0; r < nodes[k].ranks; ++r)
            assert_int_equal(binding_sharers(views, nodes[k].ranks, nodes[k].cards, r), nodes[k].sharers[r]);
    }
}

static RankInfo gpu(double speed) {
    return (RankInfo){.kind = {"gpu"}, .on_gpu = true, .speed = speed, .budget = 1e9};
}
static RankInfo cpu(double speed) {
    return (RankInfo){.kind = {"cpu"}, .speed = speed, .budget = 1e9};
}

/* Each item takes 1.5 MB. */
typedef struct {
    const RankInfo *members;
    int ranks;
    int64_t items;
} Memory;

static Status check_fit(void *context, bool *fit) {
    const Memory *memory = context;
    *fit = true;
    for (int r = 0; r < memory->ranks; ++r)
        *fit &= memory->members[r].share * (double)memory->items * 1.5e6 <= memory->members[r].budget;
    return OK;
}

static void expect_shares(RankInfo *members, int ranks, Plan plan, const double *expected) {
    REQUIRE_OK(balance_by_speed(members, ranks, &plan, true, check_fit,
                                &(Memory){.members = members, .ranks = ranks, .items = plan.items}));
    for (int r = 0; r < ranks; ++r) assert_true(fabs(members[r].share - expected[r]) < 1e-12);
}

static TEST(shares_follow_speed_but_not_noise) {
    expect_shares((RankInfo[]){cpu(1e9), gpu(3e9)}, 2, (Plan){.effort = 1e12}, (double[]){0.25, 0.75});
    expect_shares((RankInfo[]){cpu(1e9), cpu(1.1e9)}, 2, (Plan){.effort = 1e12}, (double[]){0.5, 0.5});
}

static TEST(ranks_that_would_not_help_sit_out) {
    expect_shares((RankInfo[]){cpu(1e9), cpu(1e9)}, 2, (Plan){.effort = 100}, (double[]){1, 0});
    expect_shares((RankInfo[]){gpu(9 / 0.05), cpu(9 / 1e-6)}, 2, (Plan){.effort = 9}, (double[]){1, 0});
    expect_shares((RankInfo[]){cpu(1e9), gpu(1e8)}, 2, (Plan){.effort = 100}, (double[]){0, 1});
    Plan plan = {.effort = 7e10, .exchange_bytes = 5e7};
    expect_shares((RankInfo[]){cpu(2e10), gpu(3e12), gpu(3e12)}, 3, plan, (double[]){0, 0.5, 0.5});
}

static TEST(a_job_spreads_out_when_memory_demands_it) {
    expect_shares((RankInfo[]){cpu(1e9), cpu(1e9), cpu(1e9)}, 3, (Plan){.effort = 100, .items = 1000},
                  (double[]){0.5, 0.5, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_cover_everything_in_proportion),
        cmocka_unit_test(batches_follow_each_other_and_never_outgrow_their_capacity),
        cmocka_unit_test(tiles_run_down_each_column_to_the_diagonal),
        cmocka_unit_test(each_gpu_gets_one_rank_and_the_rest_use_cpus),
        cmocka_unit_test(ranks_that_insist_share_gpus_in_turn),
        cmocka_unit_test(a_scheduler_may_show_each_rank_its_own_gpu_as_the_first),
        cmocka_unit_test(eight_gpus_go_to_eight_ranks_whatever_each_is_shown),
        cmocka_unit_test(nodes_may_be_unequal_or_have_no_gpu),
        cmocka_unit_test(shares_follow_speed_but_not_noise),
        cmocka_unit_test(ranks_that_would_not_help_sit_out),
        cmocka_unit_test(a_job_spreads_out_when_memory_demands_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
