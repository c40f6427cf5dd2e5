"""Birds that come to fly in flocks, coloured by their heading. It draws flock.png."""

import numpy as np
import simgpu
from matplotlib.figure import Figure

flock = simgpu.Simulation("agents", model="boids", count=3000, box=60)
flock.advance(steps=300)

x, y = flock["position"].T
vx, vy = flock["vx"], flock["vy"]
figure = Figure(figsize=(6, 6), layout="constrained")
figure.add_subplot(aspect="equal").quiver(x, y, vx, vy, np.arctan2(vy, vx), cmap="hsv")
figure.savefig("flock.png")
