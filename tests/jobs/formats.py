"""Small files of each format, laid out from its specification."""

import struct

import numpy as np

POINTS = [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]]
ROWS = "0.1 0.2 0.3\n0.4 0.5 0.6\n0.7 0.8 0.9\n"
XYZ = "".join(f"property double {axis}\n" for axis in "xyz")
FACE = "element face 1\nproperty list uchar int vertex_indices\n"
PCD = "# .PCD v0.7\nVERSION 0.7\nFIELDS n x y z\nSIZE 2 8 8 8\nTYPE U F F F\nCOUNT 2 1 1 1\n"
PCD += "WIDTH 3\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 3\nDATA "
STARS = "*" * 60 + "\n"
HORIZONS = (
    f"{STARS} Revised: April 12, 2021   Mars   499\n"
    + "  Mass x10^23 (kg) = 6.4171, 1, 2, 3, 4\n" * 300
    + f"{STARS}   JDTDB,   Calendar Date (TDB),   X,   Y,   Z,\n{STARS}$$SOE\n"
    + "".join(f"2460000.5, A.D. 2023-Feb-25 00:00:00.0000, {x:E}, {y:E}, {z:E},\n" for x, y, z in POINTS)
    + f"$$EOE\n{STARS}TIME\n 1, 2, 3, 4, 5\n"
)


def each_row(pattern):
    return "".join(pattern.format(row) + "\n" for row in ROWS.splitlines())


def binary_ply(order, name):
    header = (
        f"ply\nformat {name} 1.0\nelement camera 2\nproperty short f\nelement vertex 3\nproperty uchar red\n"
    )
    records = b"".join(struct.pack(order + "B3d", 7, *point) for point in POINTS)
    return (
        f"{header}{XYZ}{FACE}end_header\n".encode()
        + bytes(4)
        + records
        + struct.pack(order + "B3i", 3, 0, 1, 2)
    )


# Each holds POINTS: the file's name with a selector, and its contents.
CLOUDS = {
    "a.off": "OFF\n3 0 0\n" + ROWS,
    "faces.off": "# a mesh\nCOFF 3 1 0\n" + each_row("{} 255 0 0 255") + "3 0 1 2\n",
    "joined.off": "OFF3 1 0\n" + ROWS + "3 0 1 2\n",
    "bare.off": "3 0 0\n" + ROWS,
    "a.obj": "# a mesh\nmtllib a.mtl\no thing\n" + each_row("v {}\nvn 0 0 1\nvt 0 1") + "f 1 2 3\n",
    "obj.txt": each_row("v {}") + "f 1 2 3\n",
    "text.pcd": PCD + "ascii\n" + each_row("5 6 {}"),
    "binary.pcd": (PCD + "binary\n").encode() + b"".join(struct.pack("<2H3d", 5, 6, *p) for p in POINTS),
    "text.ply": "ply\nformat ascii 1.0\ncomment 1 2 3\n"
    f"element vertex 3\n{XYZ}{FACE}end_header\n{ROWS}3 0 1 2\n",
    "little.ply": binary_ply("<", "binary_little_endian"),
    "big.ply": binary_ply(">", "binary_big_endian"),
    "gslib.dat:east,2,top depth": "Wells of 2024\n3\neast\nnorth\ntop depth\n" + ROWS,
    "horizons.txt:x,y,z": HORIZONS,
    "molecule.xyz:2-4": "3\nwater\n" + each_row("H {}"),
}
GRID = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -1\n1 2 3\n4 5 6\n"


def save(folder, reference, contents):
    path = folder / reference.partition(":")[0]
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def particles(counts, seed=0):
    """Values that single precision holds exactly."""
    random, total = np.random.default_rng(seed), sum(counts)
    return {
        "position": random.integers(-900, 900, (total, 3)) / 64,
        "velocity": random.integers(-99, 99, (total, 3)) / 8,
        "mass": random.integers(1, 99, total) / 4,
        "id": random.permutation(total) + 1000 * seed,
        "type": np.repeat(np.arange(len(counts)), counts),
    }


def gadget(
    bodies,
    table=(0,) * 6,
    order="<",
    form=1,
    real="f4",
    totals=None,
    files=1,
    time=2.5,
    redshift=0,
    box=0,
    matter=0,
    vacuum=0,
    every_mass=False,
):
    counts = np.bincount(bodies["type"], minlength=6)
    header = struct.pack(
        order + "6I8d2i6I2i3d",
        *counts,
        *table,
        time,
        redshift,
        0,
        0,
        *(counts if totals is None else totals),
        0,
        files,
        box,
        matter or box,
        vacuum,
    )
    stored = (np.array(table)[bodies["type"]] == 0) | every_mass
    blocks = {
        "HEAD": header.ljust(256, b"\0"),
        "POS ": bodies["position"].astype(order + real).tobytes(),
        "VEL ": bodies["velocity"].astype(order + real).tobytes(),
        "ID  ": bodies["id"].astype(order + real.replace("f", "u")).tobytes(),
        "MASS": bodies["mass"][stored].astype(order + real).tobytes(),
        "U   ": np.ones(counts[0], order + real).tobytes(),
    }

    def record(data):
        return struct.pack(order + "I", len(data)) + data + struct.pack(order + "I", len(data))

    return b"".join(
        record(name.encode() + struct.pack(order + "I", len(data) + 8)) * (form - 1) + record(data)
        for name, data in blocks.items()
        if data
    )


def tipsy(bodies, order=">", real="f", padding=4):
    counts = np.bincount(bodies["type"], minlength=6)
    data = struct.pack(order + "d5i", 2.5, sum(counts), 3, *counts[[0, 1, 4]]) + bytes(padding)
    for x, v, m, kind in zip(
        *(bodies[name] for name in ("position", "velocity", "mass", "type")), strict=True
    ):
        data += struct.pack(f"{order}f6{real}", m, *x, *v) + bytes(4 * {0: 5, 1: 2, 4: 4}[kind])
    return data
