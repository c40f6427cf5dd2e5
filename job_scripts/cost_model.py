#!/usr/bin/env python3
"""What each workload's benchmark job should cost on many ranks. Run alone, it prints the model for GPUs.

A step takes its work at the one-rank rate, then a latency for each round of messages, then the bytes that
the busiest rank sends. Ranks are equally fast, and the network has no congestion.
"""

import argparse
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

PATH_STEPS = 1024
RBF_POINTS = 2000
SORT_SHARE = 0.18  # of a step of circles on a GPU, by Nsight Compute
CARRIED_TO = (8, 64, 1024)
EFFICIENT = 0.7


@dataclass(frozen=True)
class Network:
    latency: float  # seconds
    bandwidth: float  # bytes a second, out of each rank


GPU_NETWORK = Network(10e-6, 25e9)


@dataclass(frozen=True)
class Step:
    work: float  # in the unit of the workload's rate
    busiest: float  # the largest share of it that a rank has
    rounds: float = 0
    sent: float = 0  # bytes
    card_seconds: float = 0  # that a GPU takes for small kernels, whatever its share
    overlaps: bool = False  # its bytes travel while it computes


def levels(ranks: int) -> int:
    return math.ceil(math.log2(ranks))


def others(ranks: int) -> float:
    return (ranks - 1) / ranks


def gravity(bodies: float, ranks: int) -> Step:
    """A rank gets the positions of its block of tiles, and returns their exact sums."""
    touched = min(others(ranks), 1.5 / math.sqrt(ranks))
    return Step(bodies**2, 1 / ranks, 6 * levels(ranks) + 2 * (ranks > 1), (24 + 152) * bodies * touched)


def tree(bodies: float, ranks: int) -> Step:
    """From counts on Plummer spheres, on up to 64 ranks. docs/scaling.md has them."""
    if ranks == 1:
        return Step(bodies, 1)
    own = bodies / ranks
    imbalance, repeated = 0.01, 0.03
    exchanges = 45 + max(math.log2(own / 2e4), 0) * 2
    surface = 1320 * min(ranks / 8, 1) * own ** (2 / 3)
    # Each exchange opens with an agreement, and about half are collectives themselves.
    rounds = exchanges * (1.5 * levels(ranks) + 0.5)
    return Step(
        bodies, (1 + imbalance + repeated) / ranks, rounds, surface + 23e3 * ranks, 4e-3 + 4e-6 * ranks
    )


def cosmos(bodies: float, ranks: int) -> Step:
    """A step in which all bodies are active. The tree reaches 9 nodes, and the mesh's bricks about 6."""
    if ranks == 1:
        return Step(bodies, 1)
    nodes, short = bodies * (1 if bodies > 320**3 else 8), tree(bodies, ranks)
    own, halves = nodes / ranks, transform(nodes / 2, ranks)
    imported = min(60 * own ** (2 / 3), nodes - own) * bodies / nodes
    covered = min(own + 45 * own ** (2 / 3), nodes)
    sent = 30 * imported + 23e3 * ranks + 13 * covered * others(ranks) + 2 * halves.sent
    rounds = short.rounds + 2 * halves.rounds + 8 * levels(ranks)
    return Step(bodies, short.busiest, rounds, sent, short.card_seconds)


def circles(agents: float, ranks: int) -> Step:
    """Each rank has a cube of space, and a halo of two units. A thin shell is sorted twice."""
    if ranks == 1:
        return Step(agents, 1)
    side, faces = (agents / ranks) ** (1 / 3), min(levels(ranks), 6)
    halo, shell = (1 + 4 * faces / 6 / side) ** 3 - 1, 1 - max(1 - 10 * faces / 6 / side, 0) ** 3
    overlaps = shell <= 1 / 4
    exchanges = 3 + (2 + levels(ranks) / 4) / 16
    busiest = (1 + SORT_SHARE * (halo + shell * overlaps)) / ranks
    return Step(
        agents, busiest, exchanges * (1.5 * levels(ranks) + 0.5), 25 * halo * side**3, overlaps=overlaps
    )


def transform(points: float, ranks: int) -> Step:
    """A cube of 8-byte values, in slabs while they have 8 planes, and else in square pencils."""
    side = points ** (1 / 3)
    stages, peers = (1, ranks) if side >= 8 * ranks else (2, math.isqrt(ranks - 1) + 1)
    turns = min(side / peers, 16 if stages == 1 else 40)
    return Step(
        points, 1 / ranks, stages * turns * 2 * levels(ranks), stages * 8 * points / ranks * others(peers)
    )


def summed_once(work: float, ranks: int, size: float) -> Step:
    return Step(work, 1 / ranks, 3 * levels(ranks), 2 * size * others(ranks))


def paths(count: float, ranks: int) -> Step:
    """Each step has two sums of 32 bytes."""
    return summed_once(count * PATH_STEPS, ranks, 2 * 32 * PATH_STEPS)


def projection(points: float, ranks: int) -> Step:
    return summed_once(points, ranks, 8 * 800 * 800)


def evaluation(queries: float, ranks: int) -> Step:
    return summed_once(queries * RBF_POINTS, ranks, 0)


@dataclass(frozen=True)
class Model:
    step: Callable[[float, int], Step]
    gpu_size: float
    gpu_rate: float  # of one H200, or H100 for the tree
    power: int = 1  # work grows as this power of the size
    doubling: tuple[float, float] = (
        0,
        0,
    )  # what twice the size adds to an item's cost, on cores and on cards

    def grown(self, size: float, factor: float) -> int:
        """The size with so many times the work."""
        return max(round(size * math.pow(factor, 1 / self.power)), 1)

    def growth(self, size: float, base: float, on_cards: bool) -> float:
        """How much more each item costs than in a job of the size `base`."""
        return max(1 + self.doubling[on_cards] * math.log2(size / base), 0.1)

    def predict(
        self, size: float, ranks: int, one_rate: float, network: Network, on_cards: bool = False
    ) -> tuple[float, float]:
        """The rate, and the share of the time that is exchange. `one_rate` is with any growth."""
        step = self.step(size, ranks)
        compute, travel = step.work * step.busiest / one_rate, step.sent / network.bandwidth
        exchange = step.rounds * network.latency + max(travel - step.overlaps * compute / 2, 0)
        seconds = compute + exchange + on_cards * step.card_seconds
        return step.work / seconds, exchange / seconds


MODELS = {
    "nbody": Model(gravity, 2**20, 3.37e12, power=2),
    "tree": Model(tree, 5e7, 3.6e8, doubling=(0.05, 0.015)),
    "cosmos": Model(cosmos, 2**27, 2.35e8),
    "agents": Model(circles, 200**3, 3.0e9),
    "fft": Model(transform, 2**30, 75e9),
    "paths": Model(paths, 2**28, 315e9),
    "project": Model(projection, 1e8, 52e9),
    "rbf": Model(evaluation, 2**27, 772e9),
}


def short(value: float) -> str:
    thousands = min(max(int(math.log10(float(f"{value:.3g}")) // 3), 0), 5)
    return f"{value / 1000**thousands:.3g} {' kMGTP'[thousands]}".rstrip()


def table(rows: Sequence[Sequence[str]]) -> str:
    """In Markdown. The first row names the columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *body = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
    return "\n".join([head, "|" + "|".join("-" * (width + 2) for width in widths) + "|", *body])


def carried(workloads: Iterable[str], network: Network = GPU_NETWORK) -> str:
    rows = [["workload", "sweep", "size on 1", "rate on 1", *(f"{gpus:,} GPUs" for gpus in CARRIED_TO)]]
    for name in workloads:
        model = MODELS[name]
        for sweep in ("strong", "weak"):
            rows.append([name, sweep, short(model.gpu_size), short(model.gpu_rate)])
            for gpus in CARRIED_TO:
                size = model.grown(model.gpu_size, gpus if sweep == "weak" else 1)
                one_rate = model.gpu_rate / model.growth(size, model.gpu_size, True)
                rate, _ = model.predict(size, gpus, one_rate, network, True)
                rows[-1].append(f"{short(rate)} ({rate / gpus / model.gpu_rate:.0%})")
    return (
        f"Modelled, not measured: rate (efficiency) on H100s and H200s,"
        f" with {network.latency * 1e6:g} us a round and {network.bandwidth / 1e9:g} GB/s a GPU."
        f"\n\n{table(rows)}"
    )


def most_ranks(model: Model, size: float, network: Network) -> int:
    """The most GPUs, as a power of two, on which a job of that size stays efficient."""
    one_rate = model.gpu_rate / model.growth(size, model.gpu_size, True)
    return max(
        ranks
        for ranks in (1 << k for k in range(levels(CARRIED_TO[-1]) + 1))
        if model.predict(size, ranks, one_rate, network, True)[0] >= EFFICIENT * ranks * one_rate
    )


def advice(network: Network = GPU_NETWORK) -> str:
    sizes = [10**power for power in range(5, 11)]
    rows = [["size", *map(short, sizes)]]
    rows += [
        [name, *(f"{most_ranks(model, size, network):,}" for size in sizes)] for name, model in MODELS.items()
    ]
    return (
        f"Modelled, not measured: the most GPUs that are {EFFICIENT:.0%} efficient or more.\n\n{table(rows)}"
    )


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def add_network_options(parser: argparse.ArgumentParser) -> None:
    for name, unit, default in (
        ("latency", "microseconds a round of messages", GPU_NETWORK.latency * 1e6),
        ("bandwidth", "GB/s out of each rank", GPU_NETWORK.bandwidth / 1e9),
    ):
        parser.add_argument(
            f"--{name}", type=positive, default=default, help=f"the model's {unit} (default: {default:g})"
        )


def network_of(options: argparse.Namespace) -> Network:
    return Network(options.latency * 1e-6, options.bandwidth * 1e9)


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    add_network_options(command_line)
    given = network_of(command_line.parse_args())
    print(advice(given), carried(MODELS, given), sep="\n\n")
