/* The wealth exchange (Drăgulescu and Yakovenko 2000): whoever has a coin gives one to anyone else.
 * Shows mail, a maximum and a histogram.
 *
 *     simgpu-mpi workload=agents model=wealth count=10000 steps=300
 */
#define DIM 0
#define FIELDS(F) F(int, coins)
#define MAIL(M) M(int, coins)
#define PARAMS(P) P(int, first_coins, 1, "What each has at the start.")
#define TALLIES(T) T(coins) T(penniless)
#define MAXIMA(T) T(richest)
#define HISTOGRAMS(H) H(purses, 20, 0, 20 * param.first_coins)
#define PHASES(X) X(give, 0) X(take, 0)
#include <simgpu/agent.h>

FN void report(CONTEXT, int coins) {
    tally(coins, coins);
    tally(penniless, coins == 0);
    tally(richest, coins);
    tally(purses, coins);
}

INIT {
    me->coins = param.first_coins;
}

OBSERVE {
    REQUIRE(param.first_coins > 0 && me->coins >= 0, "first_coins must be above 0, and coins 0 or more");
    REQUIRE(population > 1 && me->id < population, "there must be two agents or more, with ids from 0 on");
    report(PASS, me->coins);
}

PHASE(give) {
    if (me->coins == 0) return;
    Message gift = {1};
    send((me->id + 1 + below(population - 1)) % population, gift);
    me->coins -= gift.coins;
}

PHASE(take) {
    FOR_MAIL(gift) me->coins += gift->coins;
    report(PASS, me->coins);
}
