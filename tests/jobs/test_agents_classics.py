"""The built-in models with grids, links and mail, against conservation laws and versions in NumPy."""

import numpy as np
import pytest
from fractional import philox
from harness import read, write

RUNS = 12


def words(ids, step, phase, seed=0):
    """The 64 random bits of each agent's first draw."""
    high, low = philox((ids, 0, step, phase << 26), seed)[:2]
    return (high << np.uint64(32)) | low


def ensemble(device, model, **given):
    result = device("workload=agents", model=model, replicates=RUNS, **given).result
    return {name.removeprefix("series/"): values for name, values in result.items()}


def assert_alike(ours, theirs):
    """Means of [run, quantity], within 4.5 standard errors."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    error = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / RUNS)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4.5 * error).all(), (ours.mean(0), theirs.mean(0))


def one_each(keys, random):
    """Of the places with each key, one by lot."""
    order = random.permutation(len(keys))
    return order[np.unique(keys[order], return_index=True)[1]]


def test_life_on_a_grid(device, tmp_path):
    alive = np.random.default_rng(1).random((70, 300)) < 0.3
    path = write(tmp_path / "in.h5", workload="agents", model="life_grid", alive=alive.astype(int), steps=30)
    for _ in range(30):
        around = (
            sum(np.roll(alive, (y, x), (0, 1)).astype(int) for y in (-1, 0, 1) for x in (-1, 0, 1)) - alive
        )
        alive = (around == 3) | (alive & (around == 2))
    result = device(path, ranks=2).result
    assert np.array_equal(result["alive"], alive)
    assert result["series/alive"][-1] == alive.sum()


def test_wealth(device):
    count, coins, ids = 10000, np.ones(10000, int), np.arange(10000)
    result = device("workload=agents", model="wealth", count=count, steps=300, ranks=2).result
    for step in range(300):
        to = (ids + 1 + (words(ids, step, 0).astype(object) * (count - 1) >> 64).astype(int)) % count
        coins += np.bincount(to[coins > 0], minlength=count) - (coins > 0)
    assert np.array_equal(result["coins"], coins)
    assert (result["series/coins"] == count).all()
    assert (2 * ids - count + 1) @ np.sort(coins) / count**2 == pytest.approx(0.58, abs=0.02)


def test_contagion(device, tmp_path):
    edges = np.unique(np.sort(np.random.default_rng(1).integers(0, 2000, (6000, 2))), axis=0)
    path = write(
        tmp_path / "in.h5", workload="agents", model="contagion", count=2000, edges=edges, steps=9999
    )
    result, state, ill = device(path, ranks=2).result, (np.arange(2000) < 10).astype(int), [10]
    while ill[-1]:
        contacts = np.bincount(edges.ravel(), state[edges[:, ::-1].ravel()] == 1, 2000)
        draw = (words(np.arange(2000), len(ill) - 1, 0) >> np.uint64(11)) / 2**53
        state += np.where(state == 0, draw >= 0.9**contacts, (state == 1) & (draw < 0.1))
        ill.append((state == 1).sum())
    assert np.array_equal(result["state"], state)
    assert result["series/ill"].tolist() == ill
    assert (sum(result[f"series/{name}"] for name in ("susceptible", "ill", "recovered")) == 2000).all()


def sugarscape(random, side, count, steps):
    y, x = (np.mgrid[:side, :side] + 0.5) / side
    capacity = (
        4 - (10 * np.minimum(np.hypot(x - 0.3, y - 0.3), np.hypot(x - 0.7, y - 0.7))).astype(int)
    ).clip(0)
    sugar, place = capacity.ravel().copy(), np.arange(count) * 2654435761 % side**2
    wealth, metabolism, vision = (random.integers(*ends, count) for ends in ((5, 26), (1, 5), (1, 7)))
    lengths, ways = np.repeat(np.arange(1, 7), 4), np.array([[0, 1], [1, 0], [0, -1], [-1, 0]] * 6)
    for _ in range(steps):
        waiting = np.arange(len(place))
        while len(waiting):
            seen = (
                (np.stack(divmod(place[waiting], side), -1)[:, None] + ways * lengths[:, None])
                % side
                @ [side, 1]
            )
            worth = sugar[seen] - lengths / 10 - random.random(seen.shape) / 20
            worth[
                np.isin(seen, place)
                | (lengths > vision[waiting, None])
                | (sugar[seen] <= sugar[place[waiting], None])
            ] = -9
            moving = worth.max(axis=1) > -9
            waiting, wish = waiting[moving], seen[np.arange(len(seen)), worth.argmax(axis=1)][moving]
            winners = one_each(wish, random)
            place[waiting[winners]] = wish[winners]
            waiting = np.delete(waiting, winners)
        wealth = wealth + sugar[place] - metabolism
        sugar[place] = 0
        sugar = np.minimum(sugar + 1, capacity.ravel())
        place, wealth, metabolism, vision = (
            values[wealth > 0] for values in (place, wealth, metabolism, vision)
        )
    return len(place), wealth.sum(), sugar.sum()


def test_sugarscape(device):
    ours = ensemble(device, "sugarscape", count=200, box=30, steps=30)
    assert np.array_equal(np.diff(ours["wealth"] + ours["sugar"]), (ours["grown"] - ours["burnt"])[:, 1:])
    theirs = [sugarscape(np.random.default_rng(seed), 30, 200, 30) for seed in range(RUNS)]
    assert_alike(np.transpose([ours[name][:, -1] for name in ("count", "wealth", "sugar")]), theirs)
    last = read(
        device("workload=agents", model="sugarscape", count=700, box=30, steps=3, ranks=3).folder
        / "result.h5"
    )
    assert len(np.unique(last["position"], axis=0)) == len(last["id"])


def wolves_and_sheep(random, side, sheep, wolves, steps):
    wolf = np.arange(sheep + wolves) >= sheep
    place, energy = side * random.random((len(wolf), 2)), 1 + random.integers(0, np.where(wolf, 40, 8))
    grass = np.where(random.random(side**2) < 0.5, 30, random.integers(0, 30, side**2))
    for _ in range(steps):
        cell, hunters, prey = place.astype(int) @ [1, side], np.flatnonzero(wolf), np.flatnonzero(~wolf)
        grazers = prey[grass[cell[prey]] == 30]
        grazers = grazers[one_each(cell[grazers], random)]
        apart = np.linalg.norm((place[hunters, None] - place[prey] + side / 2) % side - side / 2, axis=2)
        hunters, quarry = (
            hunters[apart.min(axis=1) < 0.8],
            prey[apart.argmin(axis=1)][apart.min(axis=1) < 0.8],
        )
        energy[grazers] += 4
        energy[hunters[one_each(quarry, random)]] += 20
        grass[cell[grazers]] = 0
        energy -= 1
        energy[quarry] = 0
        wolf, place, energy = wolf[energy > 0], place[energy > 0], energy[energy > 0]
        angle = 2 * np.pi * random.random(len(wolf))
        place = (place + np.c_[np.cos(angle), np.sin(angle)]) % side
        breeds = (energy > 1) & (random.random(len(wolf)) < np.where(wolf, 0.05, 0.04))
        young = energy[breeds] // 2
        energy[breeds] -= young
        wolf, place, energy = np.r_[wolf, wolf[breeds]], np.r_[place, place[breeds]], np.r_[energy, young]
        grass = np.minimum(grass + 1, 30)
    return (~wolf).sum(), wolf.sum(), energy.sum(), (grass == 30).sum()


def test_wolves_sheep_and_grass(device):
    ours = ensemble(device, "wolf_sheep", count_sheep=400, count_wolf=50, box=50, regrowth=30, steps=30)
    gained = 4 * ours["grazed"] + 20 * ours["kills"] - ours["energy_eaten"]
    assert np.array_equal(np.diff(ours["energy"]), gained[:, 1:] - ours["count"][:, :-1])
    assert np.array_equal(ours["kills"], ours["eaten"])
    theirs = [wolves_and_sheep(np.random.default_rng(seed), 50, 400, 50, 30) for seed in range(RUNS)]
    assert_alike(
        np.transpose([ours[name][:, -1] for name in ("count_sheep", "count_wolf", "energy", "ripe")]), theirs
    )


def ants(random, side, count, steps):
    x, y = (np.mgrid[:side, :side] + 0.5) / side
    food = 10 * (np.minimum(np.hypot(x - 0.8, y - 0.5), np.hypot(x - 0.25, y - 0.2)) < 0.06)
    scent, laden = np.zeros((side, side)), np.zeros(count, bool)
    place, heading = np.full((count, 2), side / 2), random.normal(size=(count, 2))
    for _ in range(steps):
        cell, out = tuple(place.astype(int).T), place - side / 2
        finders = np.flatnonzero(~laden & (food[cell] > 0))
        finders = finders[one_each((cell[0] * side + cell[1])[finders], random)]
        food[cell[0][finders], cell[1][finders]] -= 1
        laden[finders] = True
        away, here = np.linalg.norm(out, axis=1, keepdims=True), scent[cell][:, None]
        slope = np.stack([(np.roll(scent, -1, axis) - np.roll(scent, 1, axis))[cell] for axis in (0, 1)], 1)
        outward, home = out / away.clip(1), laden[:, None] & (away < 3)
        searching = heading + (here > 0.05) * (outward + slope / here.clip(0.05))
        heading = np.where(
            laden[:, None], np.where(home, outward, -outward), searching
        ) + 0.3 * random.normal(size=out.shape)
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        heading[(place + heading < 0) | (place + heading >= side)] *= -1
        place += heading
        np.add.at(scent, cell, laden)
        laden &= ~home[:, 0]
        scent = 0.98 * (
            0.8 * scent + 0.05 * sum(np.roll(scent, way, axis) for way in (-1, 1) for axis in (0, 1))
        )
    return food.sum(), laden.sum(), scent.sum()


def test_ants(device):
    ours = ensemble(device, "ants", count=60, box=50, steps=120)
    assert (ours["food"] + ours["carried"] + ours["delivered"].cumsum(axis=1) == ours["food"][0, 0]).all()
    assert ours["scent"][:, 1:] == pytest.approx(0.98 * (ours["scent"][:, :-1] + ours["laid"][:, 1:]))
    theirs = [ants(np.random.default_rng(seed), 50, 60, 120) for seed in range(RUNS)]
    assert_alike(np.transpose([ours[name][:, -1] for name in ("food", "carried", "scent")]), theirs)
