"""Whole steps of the colliding galaxies, whose masses are unequal."""

from collections.abc import Callable, Iterator

from bench import Bench, Case


def cases(bench: Bench) -> Iterator[Case]:
    def job(count: int, steps: int, precision: str, options: str, ranks: int = 1) -> Callable[[], float]:
        model = "workload=nbody generate=collision softening=0.02 dt=0.001"
        return bench.job(f"{model} count={count} steps={steps} precision={precision} {options}", ranks)

    plain, one_core = bench.baseline("gravity_cpu", 8192), "--backend cpu --threads 1"
    for precision, pace in (("f32", 2), ("f64", 1)):
        name = f"gravity {precision}"
        if bench.has_gpu:
            for count, steps in ((1 << 20, 10), (1 << 14, 2000)):
                usual = bench.baseline("gravity_gpu", count, precision)
                yield Case(
                    f"{name} gpu n={count}",
                    job(count, steps, precision, "--backend cuda"),
                    "usual kernel",
                    usual,
                )
            alone, mixed = (job(1 << 18, 20 * pace, precision, "", ranks) for ranks in (1, 4))
            yield Case(f"{name} gpu + 3 cpu ranks n={1 << 18}", mixed, "gpu alone", alone)
        yield Case(
            f"{name} cpu 1 core n=8192", job(8192, 20 * pace, precision, one_core), "plain f64 loop", plain
        )
        one = job(1 << 15, 5 * pace, precision, one_core)
        yield Case(
            f"{name} cpu 2 ranks n={1 << 15}", job(1 << 15, 5 * pace, precision, one_core, 2), "1 core", one
        )
        threads = job(1 << 15, 5 * pace, precision, "--backend cpu --threads 2")
        yield Case(f"{name} cpu 2 threads n={1 << 15}", threads, "1 core", one)
