"""Links and mail, between agents on any ranks."""

import numpy as np
from agents import job
from harness import assert_same_bits

LINKED = """
    #define DIM 0
    #define FIELDS(F) F(int64_t, trail) F(int, degree)
    #define PHASES(X) X(meet, 0)
    #include <simgpu/agent.h>
    PHASE(meet) {
        me->degree = 0;
        FOR_LINKED(other) {
            me->trail = (31 * me->trail + other->id + other->trail) % 1000003;
            ++me->degree;
        }
    }
"""
LETTERS = """
    #define DIM 0
    #define FIELDS(F) F(int64_t, trail)
    #define MAIL(M) M(int, note) M(double, half)
    #define PHASES(X) X(write, 0) X(read, 0)
    #include <simgpu/agent.h>
    INIT {}
    PHASE(write) {
        for (int k = 0; k < me->id % 4; ++k) {
            Message message = {k, 0.5};
            send(k == 2 ? 0 : me->id * me->id % population, message);
        }
    }
    PHASE(read) {
        FOR_MAIL(m) me->trail = (31 * me->trail + 5 * m->sender + m->note + (int)(2 * m->half)) % 1000003;
    }
"""
# Everything at once: agents move, meet, breed, die, write and read along links.
TOWN = """
    #define DIM 2
    #define FIELDS(F) F(real, mood)
    #define MAIL(M) M(real, word)
    #define TALLIES(T) T(links) T(letters)
    #define PHASES(X) X(talk, 1.5) X(listen, 1) X(live, 0)
    #include <simgpu/agent.h>
    INIT { for (int d = 0; d < DIM; ++d) me->position[d] = box[d] * uniform(); }
    PHASE(talk) {
        FOR_NEAR(other) me->mood = sin(me->mood + other->mood + 1);
        FOR_LINKED(other) {
            me->mood = sin(me->mood + other->mood + other->offset[1]);
            Message message = {me->mood};
            send(other->id, message);
            tally(links, 1);
        }
        if (uniform() < (real)0.03) die();
    }
    PHASE(listen) {
        FOR_MAIL(m) {
            me->mood = sin(2 * me->mood + m->word);
            Message answer = {me->mood};
            send(m->sender, answer);
        }
    }
    PHASE(live) {
        FOR_MAIL(m) { me->mood = cos(me->mood + m->word); tally(letters, 1); }
        me->position[0] += 3 * me->mood;
        if (uniform() < (real)0.04) spawn(*me);
    }
"""


def test_links_come_once_and_in_order_of_id(run, tmp_path):
    random = np.random.default_rng(1)
    ids = np.sort(random.choice(10**12, 300, replace=False))
    rows = np.r_[random.integers(0, 299, (900, 2)), np.c_[np.zeros(200, int), np.arange(200)]]
    linked = np.zeros((300, 300), bool)
    linked[tuple(rows.T)] = linked[tuple(rows.T[::-1])] = True
    np.fill_diagonal(linked, False)
    trail = [0] * 300
    for _ in range(3):
        before = list(trail)
        for row, other in np.argwhere(linked):
            trail[row] = (31 * trail[row] + int(ids[other]) + before[other]) % 1000003
    arguments = job(
        tmp_path, LINKED, id=random.permutation(ids), edges=ids[np.r_[rows, rows[:50, ::-1]]], steps=3
    )
    for ranks in (1, 3):
        result = run(*arguments, ranks=ranks).result
        assert np.array_equal(result["degree"], linked.sum(axis=1))
        assert result["trail"].tolist() == trail


def test_a_hub_of_a_million_links(device, tmp_path):
    count = 10**6 + 1
    edges = np.c_[np.arange(1, count), np.zeros(count - 1, int)]
    result = device(*job(tmp_path, LINKED, id=np.arange(count), edges=edges, steps=1), ranks=2).result
    assert result["degree"][0] == 10**6
    assert (result["degree"][1:] == 1).all()


def test_an_infection_goes_round_a_ring(device, tmp_path):
    ring = np.c_[np.arange(1001), np.roll(np.arange(1001), 1)]
    np.savetxt(tmp_path / "contacts.csv", ring, "%d", ",", header="a,b", comments="")
    words = "workload=agents model=contagion count=1001 edges=contacts.csv:a,b risk=1 recovery=0 first_ill=1"
    ill = device(*words.split(), steps=503, ranks=3).result["series/ill"]
    assert np.array_equal(ill, np.minimum(2 * np.arange(504) + 1, 1001))


def test_mail_comes_in_order_of_sender(run, tmp_path):
    trail = [0] * 500
    for sender in [*range(500)] * 2:
        for k in range(sender % 4):
            to = 0 if k == 2 else sender**2 % 500
            trail[to] = (31 * trail[to] + 5 * sender + k + 1) % 1000003
    for ranks in (1, 3):
        assert run(*job(tmp_path, LETTERS, count=500, steps=2), ranks=ranks).result["trail"].tolist() == trail


def test_any_split_and_restart(run, tmp_path):
    edges = np.random.default_rng(2).integers(0, 800, (2000, 2))
    arguments = job(tmp_path, TOWN, count=800, box=25, edges=edges, steps=12, snapshot_every=7)
    whole = run(*arguments)
    links, letters = whole.result["series/links"], whole.result["series/letters"]
    assert links[1] > letters[1] > links[-1] > letters[-1] > 1000
    assert_same_bits(run(*arguments, ranks=4).result, whole.result)
    rest = run(whole.folder / "snapshot_0001.h5", "--allow-code", ranks=2).result
    assert_same_bits(rest, whole.result, ignore=("run@", "series/"))


def test_what_is_refused(cpu, tmp_path):
    cpu(*job(tmp_path, LINKED, id=[0, 1, 2])).assert_error("has no edges")
    cpu(*job(tmp_path, LINKED, id=[0, 1, 2], edges=[[1, 2], [2, 3], [0, 1]]), ranks=2).assert_error(
        "edges", "id 3"
    )
    stranger = LETTERS.replace("k == 2 ? 0", "k == 2 ? population")
    cpu(*job(tmp_path, stranger, count=9, steps=1)).assert_error(
        "model.c:10", "no agent has had", "agent 3", code=1
    )
    late = LETTERS.replace("X(write, 0) X(read, 0)", "X(read, 0) X(write, 0)")
    cpu(*job(tmp_path, late, count=9, steps=1)).assert_error("phase write sends mail")
