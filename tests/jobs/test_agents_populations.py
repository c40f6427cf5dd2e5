"""Kinds, vectors, data with INIT, a population's totals, stops, repeats, and the checks of a model."""

import platform

import numpy as np
import pytest
from agents import all_pairs, job
from harness import assert_same_bits, read, write
from interrupted import AT_ONCE, RESUME, STOPPED, assert_same_folder

KINDS = """
    #define DIM 2
    #define FIELDS(F) F(int, seen) F(real, pull[DIM])
    #define CAT(F) F(int, lives) F(float, marks[3])
    #define KINDS(K) K(mouse, NO_FIELDS) K(cat, CAT)
    #define PHASES(X) X(hunt, 2) X(breed, 0)
    #include <simgpu/agent.h>
    INIT {
        for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform();
        me->lives = 9;
        me->marks[2] = (float)me->seen;
    }
    PHASE_OF(cat, hunt) {
        FOR_NEAR_OF(mouse, other) {
            ++me->seen;
            for (int d = 0; d < DIM; ++d) me->pull[d] += other->offset[d] + other->pull[d];
        }
        me->marks[0] = (float)total.count_mouse;
    }
    PHASE_OF(mouse, breed) { if (me->id % 10 == 0) spawn(*me); }
"""
TOTALS = """
    #define DIM 0
    #define FIELDS(F) F(double, x) F(double, seen[3])
    #define PARAMS(P) P(real, top, 2, "Of the histogram.")
    #define MINIMA(T) T(least) T(never)
    #define MAXIMA(T) T(most)
    #define HISTOGRAMS(H) H(spread, 8, -2, param.top)
    #define PHASES(X) X(shrink, 0)
    #include <simgpu/agent.h>
    FN void report(CONTEXT, double x) { tally(least, x); tally(most, x); tally(spread, x); }
    OBSERVE { report(PASS, me->x); }
    PHASE(shrink) {
        me->seen[0] = total.least, me->seen[1] = total.most, me->seen[2] = total.spread[3];
        report(PASS, me->x /= 2);
    }
    STOP_WHEN(total.most < 0.1);
"""
CHAIRS = """
    #define DIM 0
    #define FIELDS(F) F(int64_t, wish) F(int, seated) F(int64_t, tries)
    #define TALLIES(T) T(losers)
    #define PHASES(X) X(rise, 0) X(grab, 0) X(sit, 0)
    #define REPEATS(R) R(grab, sit, losers)
    #include <simgpu/agent.h>
    INIT {}
    PHASE(rise) { me->seated = 0; }
    PHASE(grab) {
        if (!me->seated) me->wish = below(population), me->tries = passes() + 1;
        claim(0, me->wish, me->seated);
    }
    PHASE(sit) { me->seated = won(0); tally(losers, !me->seated); }
"""
FAULTY = """
    #define DIM 1
    #define FIELDS(F) F(real, v[2])
    #define TABLES(T) T(rates)
    #define GRIDS(G) G(real, land)
    #define PHASES(X) X(go, 0)
    #include <simgpu/agent.h>
    enum { ONE = 1 };
    FN real ratio(real a, real b) { return a / b; }
    INIT { static const real start = 0.5; me->position[0] = start; }
    PHASE(go) {
        int bad = me->id == 7 && step == 3, table_size = 3;
        real unknown = NAN, x = bad ? -1 : 1;
        %s;
    }
"""


@pytest.mark.parametrize("boundary", ["periodic", "periodic,open"])
def test_kinds_have_their_own_fields_phases_and_counts(device, tmp_path, boundary):
    box = [20, 20 if boundary == "periodic" else 0.5]
    arguments = job(tmp_path, KINDS, count_mouse=200, count_cat=50, box=box, boundary=boundary, steps=1)
    result = device(*arguments, ranks=3).result
    near, offset = all_pairs(result["position"][:250], 2, np.array([20, 20 if box[1] > 1 else 1e9]))
    near[:, 200:] = near[:200] = False
    cats = result["kind"] == 1
    assert np.array_equal(np.flatnonzero(cats), np.arange(200, 250))
    assert np.array_equal(result["seen"][:250], near.sum(axis=1))
    assert result["pull"][:250] == pytest.approx((offset * near[..., None]).sum(axis=1), abs=1e-12)
    assert np.array_equal(result["lives"], 9 * cats)
    assert np.array_equal(result["marks"], np.outer(cats, [200, 0, 0]))
    assert (result["series/count_mouse"].tolist(), result["series/count_cat"].tolist()) == (
        [200, 220],
        [50, 50],
    )


def test_a_kind_keeps_to_its_fields(cpu, tmp_path):
    model = KINDS.replace("if (me->id % 10 == 0)", "me->lives = 1;")
    cpu(*job(tmp_path, model, count_mouse=3, box=9, steps=1)).assert_error("field of another kind", "agent 0")
    cpu(*job(tmp_path, KINDS, kind=[0, 2], box=9)).assert_error("none of KINDS", "agent 1")
    cpu(*job(tmp_path, KINDS, count=5, count_cat=3, box=9)).assert_error("count=5", "add up to 3")


def test_init_fills_in_what_the_data_leave_out(device, tmp_path):
    census = {"kind": np.ones(40, int), "seen": np.arange(40), "lives": 7, "box": 9}
    made = device(*job(tmp_path, KINDS, count_cat=40, box=9)).result
    result = device(*job(tmp_path, KINDS, **census), ranks=2).result
    assert np.array_equal(result["position"], made["position"])
    assert np.array_equal(result["marks"][:, 2], census["seen"])
    assert (result["lives"] == 7).all()
    placed = job(tmp_path, KINDS, position=np.ones((40, 2)), kind=1, box=9)
    assert [device(*placed, *more).result["lives"][0] for more in ([], ["init=false"])] == [9, 0]


def test_init_fills_in_a_plain_model_when_it_must_or_is_asked(cpu, tmp_path):
    sir, placed = (
        ["workload=agents", "model=sir", "box=9"],
        write(tmp_path / "in.h5", position=np.ones((40, 2))),
    )
    asked = ([], ["init=true"], ["count=40"])
    assert [cpu(placed, *sir, *more).result["series/ill"][0] for more in asked] == [0, 10, 10]
    result = cpu(*sir, state="0,1,2,1").result
    assert result["state"].tolist() == [0, 1, 2, 1]
    assert np.array_equal(result["position"], cpu(*sir, count=4).result["position"])


def test_minima_maxima_and_histograms_until_a_stop(run, tmp_path):
    x = np.random.default_rng(1).normal(size=3000)
    outcome = run(*job(tmp_path, TOTALS, x=x, steps=1000, snapshot_every=2), ranks=3)
    result, last = outcome.result, int(np.ceil(np.log2(x.max() / 0.1)))
    states = x / 2.0 ** np.arange(last + 1)[:, None]
    spread = np.array([np.histogram(state.clip(-2, 2), 8, (-2, 2))[0] for state in states])
    assert result["@step"] == result["@steps"] == last
    assert np.array_equal(result["series/least"], states.min(axis=1))
    assert np.array_equal(result["series/most"], states.max(axis=1))
    assert np.array_equal(result["series/spread"], spread)
    assert (result["series/never"] == np.inf).all()
    assert (result["seen"] == [states[-2].min(), states[-2].max(), spread[-2, 3]]).all()
    assert "most,spread_0,spread_1" in (outcome.folder / "series.csv").read_text()
    for name in ("snapshot_0001.h5", "result.h5"):
        again = run(outcome.folder / name, "--allow-code", steps=1000).result
        assert_same_bits(again, result, ignore=("run@", "series/"))


def test_a_run_that_stops_by_itself_goes_through_checkpoints(cpu, tmp_path):
    arguments = job(tmp_path, TOTALS, x=[5.0, 90.0], steps=1000, series_every=4)
    assert cpu(*arguments, *RESUME, *AT_ONCE).code == STOPPED
    whole = cpu(*arguments)
    assert whole.result["series/step"].tolist() == [0, 4, 8, 10]
    for _ in range(2):
        assert_same_folder(cpu(*arguments, *RESUME).folder, whole.folder)


def test_losers_try_again_until_all_have_won(run, tmp_path):
    arguments = job(tmp_path, CHAIRS, count=60, steps=2)
    result = run(*arguments).result
    assert sorted(result["wish"]) == list(range(60))
    assert result["series/losers"][-1] == (result["tries"] - 1).sum() > 0
    assert_same_bits(run(*arguments, ranks=2).result, result)


def test_a_repeat_cannot_go_on_for_ever(cpu, tmp_path):
    endless = CHAIRS.replace("below(population)", "0")
    cpu(*job(tmp_path, endless, count=2, steps=1)).assert_error("losers", "10000 passes", code=1)


def test_a_model_keeps_names_that_the_language_took_later(device, tmp_path):
    model = """
        #define DIM 0
        #define KINDS 3
        #define FIELDS(F) F(int, kind) F(int, cell)
        #define PARAMS(P) P(real, grid, 0, "") P(real, init, 0, "") P(real, replicates, 0, "")
        #define TABLES(T) T(edges) T(sweep)
        #include <simgpu/agent.h>
        typedef struct { int passes; } Cell, Message;
        FN int send(int deposit) { return KINDS * deposit; }
        INIT {
            real sum = param.grid + param.init + param.replicates;
            me->kind = send((int)(sum + table.edges[1] + table.sweep[0]));
        }
    """
    given = {"grid": 0.5, "init": 2.25, "replicates": 0.25, "edges": [1, 2, 3], "sweep": [4, 5]}
    assert device(*job(tmp_path, model, count=1, **given)).result["kind"] == 27


@pytest.mark.parametrize(
    ("statement", "line", "words"),
    [
        ("me->v[0] = table.rates[bad ? table_size : 0]", 13, "index 3 is outside the table rates"),
        ("me->v[0] = (real)(ONE / (ONE - bad))", 13, "division by zero"),
        ("me->v[0] = ratio(1, x + 1)", 8, "division by zero"),
        ("real root = sqrt(x); me->v[0] = root > 0", 13, "NaN"),
        ("me->v[2 * bad] = 1", 13, "outside its array"),
        ("me->v[0] = cell(land, 2 * bad)", 13, "outside GRID_REACH"),
    ],
)
def test_debugging_names_the_line_agent_and_step(cpu, tmp_path, statement, line, words):
    outcome = cpu(
        *job(tmp_path, FAULTY % statement, count=20, box=4, rates=[1, 2, 3], steps=9), "--debug-model"
    )
    outcome.assert_error(f"model.c:{line}:", words, "(agent 7, step 3)", code=2 if "REACH" in words else 1)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors let such a division pass")
@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("100 / (int)(3 - step)", "whole number by zero"),
        ("table.rates[step << 44]", "outside its memory"),
    ],
)
def test_a_crash_of_the_model_is_explained(cpu, tmp_path, value, words):
    model = f"""
        #define DIM 0
        #define FIELDS(F) F(real, x)
        #define TABLES(T) T(rates)
        #define PHASES(X) X(live, 0)
        #include <simgpu/agent.h>
        INIT {{}}
        PHASE(live) {{ me->x += {value}; }}
    """
    outcome = cpu(*job(tmp_path, model, count=5000, rates=[1, 2], steps=9), "--threads", "2")
    outcome.assert_error(words, "--debug-model", code=1)


@pytest.mark.parametrize("model", ["boids", "sugarscape", "ants"])
def test_debugging_changes_no_bit(cpu, model):
    arguments = ["workload=agents", f"model={model}", "count=200", "box=30", "steps=20"]
    assert_same_bits(read(cpu(*arguments, "--debug-model").folder / "result.h5"), cpu(*arguments).result)


def test_what_init_derives_follows_the_data(device, tmp_path):
    source = """
        #define DIM 1
        #define FIELDS(F) F(int, age) F(int, retired)
        #define GRIDS(G) G(int, soil) G(int, crop)
        #include <simgpu/agent.h>
        INIT {
            do me->age = (int)below(90); while (me->age < 3);
            me->retired = me->age >= 65;
        }
        CELL_INIT { me->soil = 1; me->crop = 2 * me->soil; }
    """
    result = device(*job(tmp_path, source, age=[5, 80, 20, 65], soil=[3, 4], steps=0)).result
    assert (list(result["retired"]), list(result["crop"])) == ([0, 1, 0, 1], [6, 8])
    device(*job(tmp_path, source, age=[5, 2], soil=[3, 4], steps=0)).assert_error("does not end")


def test_sugar_starts_at_a_given_capacity(device):
    result = device(workload="agents", model="sugarscape", capacity=3, count=5, box=8, steps=0).result
    assert (result["sugar"] == 3).all()


def test_a_given_field_of_another_kind_is_refused(cpu):
    animals = {"workload": "agents", "model": "wolf_sheep", "box": 10, "steps": 1, "kind": "0,1"}
    assert list(cpu(**animals | {"steps": 0}, kills="0,3").result["kills"]) == [0, 3]
    assert "another kind" in cpu(**animals, kills="3,3").lines("error")[0]


def test_debugging_takes_a_copy_of_an_agent_with_vectors(cpu, tmp_path):
    arguments = job(tmp_path, KINDS, count_mouse=4, count_cat=2, box=6, steps=2, precision="f32")
    assert_same_bits(cpu(*arguments, "--debug-model").result, cpu(*arguments).result)
