"""A star cluster, half of which is kicked away. It draws cluster.png."""

import simgpu

cluster = simgpu.Simulation("nbody", generate="plummer", count=3000, softening=0.05, dt=0.01)
cluster.advance_to(time=0.5)

velocity = cluster["velocity"]
velocity[cluster["position"][:, 0] > 0, 0] += 2
cluster["velocity"] = velocity
cluster.advance_to(time=2)

print(
    f"The kick took the energy from {cluster.series['energy'][0]:.3f} to {cluster.series['energy'][-1]:.3f}."
)
cluster.image(target=(1.5, 0, 0), distance=20, focal=1200, width=600, height=400).savefig("cluster.png")
