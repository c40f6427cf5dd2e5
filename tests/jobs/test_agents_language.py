"""What a phase can do: births, deaths, claims, tallies, tables, helpers and random numbers."""

import math
import re

import numpy as np
import pytest
from agents import job
from harness import ROOT, read
from scipy import stats

FAMILY = """
    #define DIM 1
    #define FIELDS(F) F(int64_t, parent) F(int, order) F(int, after)
    #define PARAMS(P) P(int, doom, -1, "The step in which all die.")
    #define TALLIES(T) T(born) T(heads) T(counted)
    #define PHASES(X) X(breed, 0.5) X(census, 0)
    #include <simgpu/agent.h>
    INIT { me->position[0] = box[0] * uniform(); }
    PHASE(breed) {
        if (step == param.doom || (7 * me->id + step) % 4 == 0) die();
        for (int k = 0; step != param.doom && k < (me->id + step) % 3; ++k) {
            Agent child = *me;
            child.parent = me->id;
            child.order = k;
            child.position[0] += 37 * (k + 1);
            spawn(child);
            tally(born, 1);
        }
    }
    PHASE(census) {
        me->after += 1;
        tally(heads, 1);
        tally(counted, population);
    }
"""


@pytest.mark.sanitize
@pytest.mark.leaks
def test_births_and_deaths(run, tmp_path):
    random = np.random.default_rng(1)
    ids, places = random.choice(2**55, 200, replace=False), random.integers(0, 100, 200)
    result = run(*job(tmp_path, FAMILY, id=ids, position=places[:, None], box=100, steps=6), ranks=3).result
    living = {int(i): (int(x), 0, 0, 0) for i, x in zip(ids, places, strict=True)}
    fresh, counts, births = max(living) + 1, [200], [0]
    for step in range(6):
        children = [
            ((x + 37 * (k + 1)) % 100, i, k, after)
            for i, (x, _, _, after) in sorted(living.items())
            for k in range((i + step) % 3)
        ]
        living = {i: row for i, row in living.items() if (7 * i + step) % 4}
        living |= dict(enumerate(children, fresh))
        living = {i: (*row[:3], row[3] + 1) for i, row in living.items()}
        fresh += len(children)
        counts.append(len(living))
        births.append(len(children))
    assert list(result["id"]) == sorted(living)
    columns = result["position"][:, 0], result["parent"], result["order"], result["after"]
    assert list(zip(*columns, strict=True)) == [living[i] for i in sorted(living)]
    assert (list(result["series/count"]), list(result["series/born"])) == (counts, births)
    assert list(result["series/heads"][1:]) == counts[1:]
    assert list(result["series/counted"][1:]) == list(np.multiply(counts[1:], counts[:-1]))


def test_the_ids_of_the_dead_are_not_used_again_after_a_restart(cpu, tmp_path):
    source = """
        #define DIM 0
        #define PHASES(X) X(live, 0)
        #include <simgpu/agent.h>
        INIT {}
        PHASE(live) {
            if (me->id >= 3) die();
            else if (step % 2 == 0) spawn(*me);
        }
    """
    first = cpu(*job(tmp_path, source, count=3, steps=2), ranks=2)
    assert list(first.result["series/count"]) == [3, 6, 3]
    assert "position" not in first.result
    assert list(cpu(first.folder / "result.h5", "--allow-code", steps=3).result["id"]) == [0, 1, 2, 6, 7, 8]


def test_everyone_dies(run, tmp_path):
    arguments = job(tmp_path, FAMILY, count=50, box=100, doom=1, steps=4, snapshot_every=2, frame_every=2)
    outcome = run(*arguments, frame_width=20, frame_height=20, ranks=2)
    result = outcome.result
    assert (result["position"].shape, result["id"].shape, result["parent"].shape) == ((0, 1), (0,), (0,))
    assert (result["@step"], result["series/count"][0]) == (4, 50)
    assert list(result["series/count"][2:]) == [0, 0, 0]
    assert read(outcome.folder / "snapshot_0001.h5")["id"].shape == (0,)
    assert np.isfinite(result["run@rate"])
    if run.backend == "cpu":
        assert run(outcome.folder / "result.h5", "--allow-code", steps=5).result["id"].shape == (0,)


@pytest.mark.sanitize
def test_each_key_has_one_winner(run, tmp_path):
    source = """
        #define DIM 0
        #define FIELDS(F) F(int64_t, key0) F(int64_t, key1) F(double, bid0) F(double, bid1) F(int, claims) \\
                          F(int, dying) F(int, won0) F(int, won1) F(int, stale)
        #define PHASES(X) X(ask, 0) X(hear, 0)
        #include <simgpu/agent.h>
        INIT {}
        PHASE(ask) {
            if (step > 0) return;
            if (me->claims > 0) claim(0, me->key1, 1e300); /* replaced by the next line */
            if (me->claims > 0) claim(0, me->key0, me->bid0);
            if (me->claims > 1) claim(1, me->key1, me->bid1);
            if (me->dying) die();
        }
        PHASE(hear) {
            if (step > 0) {
                me->stale = won(0) || won(1);
                return;
            }
            me->won0 = won(0);
            me->won1 = won(1);
        }
    """
    random, n = np.random.default_rng(2), 4000
    pool = np.concatenate([[0, -1, 2**63 - 1, -(2**63)], np.arange(1, 300) << 40, 2**60 + np.arange(300)])
    pick = random.integers(0, len(pool), n)
    keys = pool[np.stack([pick, (pick + random.integers(1, len(pool), n)) % len(pool)])]
    bids = random.choice([-1e300, -2.5, -1, -0.0, 0, 1, 1 + 2**-52], (2, n), p=[0.3, 0.3, 0.2] + [0.05] * 4)
    claims, dying = random.integers(0, 3, n), random.random(n) < 0.1
    # The last 2000 are pairs that tie for a key of their own.
    keys[0, 2000:], bids[0, 2000:], claims[2000:], dying[2000:] = np.arange(2000, n) // 2, 3, 1, False
    fields = {"key0": keys[0], "key1": keys[1], "bid0": bids[0], "bid1": bids[1], "claims": claims}
    result = run(*job(tmp_path, source, **fields, dying=dying.astype(int), steps=2), ranks=3).result
    np.testing.assert_array_equal(result["key0"], keys[0, ~dying])
    won = np.zeros((2, n), bool)
    won[:, result["id"]] = result["won0"], result["won1"]
    made = claims > np.arange(2)[:, None]
    assert not won[~made].any()
    assert not result["stale"].any()
    for key in np.unique(keys[made]):
        rivals = made & (keys == key)
        best = rivals & (bids == bids[rivals].max())
        assert not won[rivals & ~best].any()
        assert won[best].sum() in ((0, 1) if (best & dying).any() else (1,))
    assert 430 < won[0, 2000::2].sum() < 570


def test_tallies_totals_and_the_step(device, tmp_path):
    source = """
        #define DIM 0
        #define FIELDS(F) F(double, wealth) F(double, heard) F(int64_t, when) F(float, narrow) F(real, wide)
        #define PARAMS(P) P(int, whole, 3, "A.") P(int64_t, large, 1, "B.") P(double, part, 0.5, "C.")
        #define TALLIES(T) T(wealth) T(twice) T(unused)
        #define PHASES(X) X(earn, 0) X(listen, 0)
        #include <simgpu/agent.h>
        INIT {
            me->wealth = param.part * (double)me->id;
            me->narrow = 0.1f;
            tally(wealth, me->wealth);
        }
        PHASE(earn) {
            me->wealth += param.whole;
            me->when = param.large + step;
            tally(wealth, me->wealth);
            tally(twice, 1);
        }
        PHASE(listen) {
            me->heard = total.wealth;
            tally(twice, -0.25);
            tally(twice, step);
        }
    """
    arguments = job(tmp_path, source, count=1001, steps=7, series_every=3, large=2**40, part=0.25)
    outcome = device(*arguments, ranks=4)
    result, start = outcome.result, 0.25 * 500 * 1001
    assert list(result["series/step"]) == [0, 3, 6, 7]
    assert list(result["series/wealth"]) == [start + 3003 * step for step in (0, 3, 6, 7)]
    assert list(result["series/twice"]) == [0] + [1001 * (step - 0.25) for step in (3, 6, 7)]
    assert not result["series/unused"].any()
    assert (set(result["heard"]), set(result["when"])) == ({start + 3003 * 6}, {2**40 + 6})
    assert [result[name].dtype for name in ("narrow", "wide", "when")] == [np.float32, np.float64, np.int64]
    assert (result["@whole"], result["@part"], result["run@rate_unit"]) == (3, 0.25, "agent-steps/s")
    rows = np.genfromtxt(outcome.folder / "series.csv", delimiter=",", names=True)
    assert list(rows["wealth"]) == list(result["series/wealth"])


def test_tables_helpers_and_an_input_instead_of_init(device, tmp_path):
    source = """
        #define DIM 0
        #define FIELDS(F) F(int, I) F(double, found) F(int, absent)
        #define PARAMS(P) P(real, gain, 2, "A factor.")
        #define TALLIES(T) T(calls)
        #define TABLES(T) T(line) T(sheet) T(cube)
        #define PHASES(X) X(look_up, 0)
        #include <simgpu/agent.h>
        FN double square(double x) { return x * x; }
        FN double corner(CONTEXT, int i) {
            tally(calls, 1);
            return param.gain * table.cube[(i * table.cube_shape[1] + 2) * table.cube_shape[2] + 1];
        }
        FN void store(CONTEXT, Agent *me, double x) { me->found = x + corner(PASS, me->I); }
        INIT { me->absent = 1; }
        PHASE(look_up) {
            double last = table.line[table.line_shape[0] - 1 - me->I];
            store(PASS, me, square(last) + table.sheet[me->I * table.sheet_shape[1] + 3]);
        }
    """
    random = np.random.default_rng(3)
    line, sheet, cube = np.arange(9), random.normal(size=(5, 7)), random.normal(size=(5, 3, 4))
    i = random.integers(0, 5, 40)
    outcome = device(*job(tmp_path, source, I=i, line=line, sheet=sheet, cube=cube, steps=1), ranks=2)
    result = outcome.result
    np.testing.assert_array_equal(result["found"], line[8 - i] ** 2 + sheet[i, 3] + 2 * cube[i, 2, 1])
    assert (list(result["series/calls"]), set(result["absent"])) == ([0, 40], {0})
    np.testing.assert_array_equal(result["cube"], cube)
    assert not outcome.lines("warning")


def test_mathematics_is_alike_on_every_backend(device, tmp_path):
    expressions = {
        "abs(-x)": 0.75,
        "abs(-big) - big": 0,
        "max(big, 3) - big": 0,
        "min(2, x)": 0.75,
        "max(-1, -2.5)": -1,
        "min(++once, 9) + 0.0": 1,
        "sizeof(sqrt(x)) + sizeof(sin(x)) + sizeof(pow(x, x)) + sizeof(abs(x))": 16,
        "sqrt(4)": 2,
        "pow(x, 2)": 0.5625,
        "M_PI": math.pi,
        "(bool)x + true": 2,
        "atan2(x, -x) + hypot(x, 1)": 0.75 * math.pi + 1.25,
        "floor(-x) + ceil(x) + round(x) + fmod(x, 0.5)": 1.25,
        "exp(x) + log(x) + tanh(x) + erf(x)": sum(f(0.75) for f in (math.exp, math.log, math.tanh, math.erf)),
        "isnan(sqrt(-x)) && isinf(INFINITY) && isfinite(x)": 1,
        "(near * near - rounded) * 16777216": 0,
        "fma(near, near, -rounded) * 16777216": 1,
    }
    cases = "\n".join(f"if (me->id == {k}) me->y = {text};" for k, text in enumerate(expressions))
    source = f"""
        #define DIM 0
        #define FIELDS(F) F(double, y)
        #define PARAMS(P) P(real, x, 0.75, "A number.")
        #define PHASES(X) X(work, 0)
        #include <simgpu/agent.h>
        INIT {{}}
        PHASE(work) {{
            real x = param.x, near = 1 + x / 3072, rounded = 1 + x / 1536;
            int64_t big = ((int64_t)1 << 60) + 1;
            int once = 0;
            {cases}
        }}
    """
    result = device(*job(tmp_path, source, count=len(expressions), steps=1, precision="f32")).result
    assert dict(zip(expressions, result["y"], strict=True)) == pytest.approx(expressions, rel=1e-6)


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_random_draws_are_independent_and_well_spread(device, tmp_path, precision):
    source = """
        #define DIM 0
        #define FIELDS(F) F(real, u0) F(real, u1) F(real, u2) F(real, u3) F(real, u4) F(real, z0) \\
                          F(real, z1) F(int, face) F(int64_t, wide)
        #define PHASES(X) X(first, 0) X(second, 0)
        #include <simgpu/agent.h>
        INIT { me->u0 = uniform(); }
        PHASE(first) {
            me->u1 = me->u2;
            me->u2 = uniform();
            me->u3 = uniform();
            me->z0 = normal();
            me->z1 = normal();
        }
        PHASE(second) {
            me->u4 = uniform();
            me->face = (int)below(6);
            me->wide = (int64_t)below((int64_t)3 << 40);
        }
    """
    n = 50_000
    arguments = job(tmp_path, source, count=n, steps=2, precision=precision)
    result = device(*arguments).result
    flat = [result[f"u{k}"].astype(float) for k in range(5)] + [result["wide"] / (3 << 40)]
    assert 0 <= np.min(flat) <= np.max(flat) < 1
    flat += [stats.norm.cdf(result[name]) for name in ("z0", "z1")]
    assert min(stats.kstest(draws, "uniform").pvalue for draws in flat) > 1e-4
    assert sorted(set(result["face"])) == list(range(6))
    assert stats.chisquare(np.bincount(result["face"])).pvalue > 1e-4
    flat += [np.roll(flat[2], 1), result["face"]]
    if device.backend == "cpu":
        flat.append(device(*arguments, seed=1).result["u2"])
    assert abs(np.corrcoef(flat) - np.eye(len(flat))).max() < 4.5 / n**0.5


@pytest.mark.parametrize("radius", ["0", "1"])
def test_a_nan_position_names_the_agent_and_the_step(device, tmp_path, radius):
    source = f"""
        #define DIM 2
        #define PHASES(X) X(move, {radius})
        #include <simgpu/agent.h>
        INIT {{ for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform(); }}
        PHASE(move) {{ if (me->id == 77 && step == 2) me->position[1] = sqrt(-box[0]); }}
    """
    arguments = job(tmp_path, source, count=100, box=12, steps=9, series_every=0)
    device(*arguments, ranks=3).assert_error("agent 77", "step 3", code=1)
    assert not list(tmp_path.glob("*/result.h5"))


def test_ordinary_names_are_the_models_own(device, tmp_path):
    source = """
        #define DIM 1
        #define FIELDS(F) F(int, larger) F(int, row) F(int, call) F(real, k)
        #define PARAMS(P) P(int, phase, 4, "Any.")
        #define PHASES(X) X(run, 1)
        #include <simgpu/agent.h>
        typedef struct { int of; } Slice;
        FN int smaller(int a) { return a - 1; }
        FN real draw_normal(CONTEXT) { return 7; }
        PHASE(run) {
            Slice slice = {smaller(param.phase)};
            FOR_NEAR(other) me->larger += slice.of + other->row;
            me->k = draw_normal(PASS);
        }
    """
    result = device(*job(tmp_path, source, position=[[1], [1.5]], row=[10, 20], box=9, steps=1)).result
    assert (list(result["larger"]), list(result["k"])) == ([23, 13], [7, 7])


def test_no_name_of_ours_reaches_a_model(device, tmp_path):
    """Each word of the headers behind agent.h that looks like a type, a constant or a function of ours."""
    text, waiting, seen = "", ["model/entries.h", "model/neighbours.h"], set()
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            text += (header := (ROOT / "kernels" / name).read_text())
            waiting += re.findall(r'#include "(.*)"', header)
    code = re.sub(r"//.*|/\*[\s\S]*?\*/|\".*?\"", "", text)
    words = set(re.findall(r"\b[A-Z]\w+", code) + re.findall(r"(?:FORMULA|inline) \w+ \*?(\w+)\(", code))
    manual = (ROOT / "include/simgpu/agent.h").read_text() + "DIM FIELDS PARAMS TALLIES TABLES"
    standard = r"(?i:simgpu)|U?INT\d+_|(M_PI|NULL|NAN|HUGE_VAL)$"
    names = sorted(w for w in words - set(re.findall(r"\w+", manual)) if not re.match(standard, w))
    assert {"F32", "WARP", "ModelCall", "philox", "atomic_add"} <= set(names)
    source = f"""
        #define DIM 1
        #define FIELDS(F) F(int, last)
        #define PHASES(X) X(run, 1)
        #include <simgpu/agent.h>
        enum {{ {", ".join(names)} }};
        PHASE(run) {{ me->last = {names[-1]}; }}
    """
    assert device(*job(tmp_path, source, position=[[1.0]], box=9, steps=1)).result["last"] == [len(names) - 1]


def test_plain_c_works_on_every_backend(device, tmp_path):
    source = """
        #include <float.h>
        #include <limits.h>
        #include <stdio.h>
        #define A 1.5
        #define EACH 2
        #define GROUP 5
        #define DIM 0
        #define FIELDS(F) F(double, sum)
        #define PARAMS(P) P(real, limit, INFINITY, "None.")
        #define PHASES(X) X(run, 0)
        #include <simgpu/agent.h>
        static const double far = INFINITY;
        int daylight = 12;
        double advance(double x) { return x + M_1_PI * M_PI; }
        FN int random(void) { return EACH * GROUP; }
        INIT {}
        PHASE(run) { me->sum = advance(A) + daylight + random() + (DBL_MAX < far) + (INT_MAX < param.limit); }
    """
    assert device(*job(tmp_path, source, count=1, steps=1)).result["sum"] == pytest.approx([26.5])


def test_totals_follow_their_names_into_an_edited_model(cpu, tmp_path):
    source = """
        #define DIM 0
        #define FIELDS(F) F(double, seen)
        #define TALLIES(T) T(a) T(ba)
        #define PHASES(X) X(run, 0)
        #include <simgpu/agent.h>
        INIT {}
        PHASE(run) { me->seen = total.a; tally(a, 1); tally(ba, 100); }
    """
    first = cpu(*job(tmp_path, source, count=1, steps=1)).folder
    (tmp_path / "edited.c").write_text(source.replace("T(a) T(ba)", "T(ba) T(fresh) T(a)"))
    assert list(cpu(first / "result.h5", model="edited.c", steps=2).result["seen"]) == [1]


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("F(real, v)", "F(real, v) F(real, w[2][2]) F(double, z) F(double, zz)", "[2]"),
        ("F(real, v)", "F(real, v) F(unsigned, u)", "field u"),
        (', "Any."', "", "mine.c:5"),
        ("me->v = 1; }", "me->v = 1;", "mine.c:7"),
        ("me->v = 1;", "me->position[1] = 1;", "mine.c:7"),
        ("INIT {}", "INIT {} PHASE(forgotten) {}", "mine.c:6"),
    ],
)
def test_common_mistakes_are_refused(cpu, tmp_path, old, new, word):
    lines = ["#define DIM 1", "#define FIELDS(F) F(real, v)", '#define PARAMS(P) P(real, r, 1, "Any.")']
    lines += [
        "#define PHASES(X) X(run, 0)",
        "#include <simgpu/agent.h>",
        "INIT {}",
        "PHASE(run) { me->v = 1; }",
    ]
    (tmp_path / "mine.c").write_text("\n".join(lines).replace(old, new) + "\n")
    cpu(workload="agents", model="mine.c", count=2, box=9).assert_error(word)


def test_the_planned_memory_covers_claims(cpu):
    model = {"workload": "agents", "model": "schelling", "count": 80000, "box": 300, "steps": 2}
    size = re.search(r"memory ([\d.]+) MiB", cpu("--check", **model).err)
    assert cpu("--max-memory", f"{float(size[1]) * 1.01}M", **model).code == 0
