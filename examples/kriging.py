"""Ordinary kriging of made-up depths in wells, with its uncertainty. It draws kriging.png."""

import numpy as np
import simgpu
from matplotlib.figure import Figure

rng = np.random.default_rng(1)
wells = rng.uniform(0, 1000, (80, 2))
depth = 12 + 3 * np.sin(wells[:, 0] / 200) * np.cos(wells[:, 1] / 300) + rng.normal(0, 0.2, len(wells))

fit = simgpu.Kriging(kernel="gaussian").fit(wells, depth)
x, y = np.meshgrid(*2 * [np.linspace(0, 1000, 150)])
estimate, error = fit.predict(np.c_[x.ravel(), y.ravel()], return_std=True)

figure = Figure(figsize=(11, 4.5), layout="constrained")
maps = {"depth": estimate, "standard error": error}
for place, (name, values) in enumerate(maps.items(), 1):
    axes = figure.add_subplot(1, 2, place, aspect="equal")
    figure.colorbar(axes.pcolormesh(x, y, values.reshape(x.shape)), label=name)
    axes.plot(*wells.T, "k.")
figure.savefig("kriging.png")
