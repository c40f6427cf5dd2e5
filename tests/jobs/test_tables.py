"""Text tables as arrays, and as bodies."""

import os
import random

import numpy as np
import pytest
from harness import assert_same_bits, public, read, write

POINTS = [[1.5, -2.25, 3.0], [1000.0, 0.125, -6.5], [7.75, 8.0, 0.5], [-1.0, 2.5, 4.0]]
CLEAN = "1.5,-2.25,3\n1000,0.125,-6.5\n7.75,8,0.5\n-1,2.5,4\n"
SPACED = CLEAN.replace(",", " ")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
BODIES = np.arange(1.0, 22.0).reshape(3, 7) ** 2 / 8


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line) + "\n" for line in text.splitlines())


def lines_of(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def load(cpu, text, ranks=1, **arrays):
    """Saves the text as t.txt, and the job that reads it as saved.h5."""
    (cpu.place / "t.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    (cpu.place / "saved.h5").unlink(missing_ok=True)
    return cpu("--save-input", "saved.h5", ranks=ranks, workload="nbody", **arrays)


def loaded(cpu, text, **arrays):
    outcome = load(cpu, text, **arrays)
    assert outcome.code == 0, outcome.err
    return read(cpu.place / "saved.h5")


FORMS = {
    "bare": (CLEAN.rstrip(), ""),
    "excel": ("\ufeffSurvey 2024;;\r\n;;\r\nX;Y;Z\r\n" + GERMAN.replace("\n", "\r\n;;\r\n"), ":x,y,z"),
    "tabs": ("x\ty\tz\r" + GERMAN.replace(";", "\t").replace("\n", "\r"), ":x,2-3"),
    "spaces": ("Run 42 of the survey\n\n x  y  z\n --- ----\n" + each_line("  {} # 1", SPACED), ":X,Y,Z"),
    "spaces and decimal commas": (GERMAN.replace(";", " "), ""),
    "savetxt": ("# made on day 3\n# x y z\n" + CLEAN.replace("\n7", "\n# 0,0,0\n7"), ":x,y,z"),
    "fortran": (SPACED.replace("1000", "1.0D+03").replace("0.125", "+.125d0"), ":1-3"),
    "quoted": ('"x","y","z"\n' + each_line('"{}"', GERMAN.replace(";", '","')), ":x,y,z"),
    "text": ("site,x,y,z,note\n" + each_line('Well 1,{},"a, ""b""\n1,2"'), ":x,y,z"),
    "text and no header": (each_line("well,{},NA"), ":2-4"),
    "row names": ('"x" "y" "z"\n' + each_line('"a b" {}', SPACED), ":x,y,z"),
    "title like a row": ("Station 5\nname x y z\n" + each_line("A {}", SPACED), ":x,y,z"),
    "title like a header": ("My three columns\nx y z\n" + SPACED, ":x,y,z"),
    "remarks": (SPACED.replace("3\n", "3 Alpha Centauri\n"), ":1-3"),
    "units": ("x,y,z\nm,m,-\n" + CLEAN, ":x,y,z"),
    "units in names": ("x (AU) y [km / s] z_pc\n" + SPACED, ":x,y,z"),
    "a count": ("4\n" + SPACED, ""),
    "sums": ("site,x,y,z\n" + each_line("A,{}") + "Total,1,2,3\nMean,1,2,3\n", ":x,y,z"),
    "other sums": ("site,x,y,z\n" + each_line("A,{}") + "Min,1,2,3\nTotal depth,1,2,3\nSD,1,2,3\n", ":x,y,z"),
    "labels like sums": ("site,x,y,z,part\n" + each_line("B,{},Total").replace("B,7", "!B,7"), ":x,y,z"),
    "from 0": ("# 0 n\n# 1 x\n# 2 y\n# 3 z\n" + each_line("7 {}", SPACED), ":x,y,z"),
    "slashes": ("//X,Y,Z\n" + CLEAN, ":x,y,z"),
    "notes": ("x,y,z\n" + CLEAN + "Source: the survey\n", ""),
    "metadata": ("Latitude,52.5\nDepth,3\nx,y,z\n" + CLEAN, ":x,y,z"),
    "fence": ("```csv\n" + CLEAN + "```\n", ""),
    "thousands": (GERMAN.replace("1000", "1.000,0").replace("-6,5", "6,5-"), ""),
    "typeset": (GERMAN.replace("1000", "1\u00a0000").replace("-", "\u2212").replace("8", "\uff18"), ""),
    "numbered": ("x y z\n(1) (2) (3)\n" + SPACED, ":x,y,z"),
    "pandas": (",0,1,2\n" + each_line("7,{}"), ":2-4"),
}


@pytest.mark.parametrize(("text", "selector"), FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_numbers(cpu, text, selector):
    assert loaded(cpu, text, position="t.txt" + selector, mass=1)["position"].tolist() == POINTS


FAULTS = {
    "empty cell": ("x,y,z\n1,2,3\n\n4,,6\n", "", "line 4, column 2 (y)", "empty"),
    "short row": ("1,2,3\n4,5\n7,8,9\n", "", "line 2, column 3", "ends before"),
    "NA in the first row": ("NA NA NA\n" + SPACED, "", "line 1, column 1", '"NA"'),
    "failed cell": (CLEAN + "#N/A,1,2\n", "", "line 5, column 1", "#N/A"),
    "text in the first row": ("a,2,3\n" + CLEAN, "", "line 1, column 1", "not a number"),
    "title or row": ("a,b,3\n" + CLEAN, "", "line 1 is ambiguous"),
    "two headers": ("x,y,z\nz,y,x\n" + CLEAN, ":x,y,z", "lines 1 and 2 are ambiguous"),
    "name or maximum": ("A,1,2,3\nMax,1,2,3\n", ":2-4", "line 2 is ambiguous"),
    "row or numbers of columns": ("0,1,2\n" + CLEAN, "", "line 1 is ambiguous"),
    "metallicity": ("x (pc),y (pc),z (pc),Z\n1,2,3,4\n", ":x,y,z", "columns 3 and 4"),
    "wrong count": ("5\n" + SPACED, "", "line 1", "as 5", "are 4"),
    "sum among rows": ("A,1,2,3\nTotal,1,2,3\nB,4,5,6\n", ":2-4", "line 2 is ambiguous"),
    "row like a header": ("name v\nA oops\nB 2\n", ":2,2,2", "line 2 is ambiguous"),
    "short first row": ("A 1\n" + each_line("B {}", SPACED), ":2-4", "line 1 is ambiguous"),
    "lone empty cell": ('v\n1\n""\n3\n', ":v,v,v", "line 3, column 1", "empty"),
    "shifted row": ("1 2 3 4\n5 7 8\n1 2 3 4\n", ":1-3", "line 2 has 3 cells", "ambiguous"),
    "long row": (CLEAN + "1,234.5,2,3\n", "", "line 5 has 4 cells"),
    "lone comma": ("1,5\n2,5\n", ":1,1,1", "line 1 is ambiguous", "decimal comma"),
    "comma or thousands": ("1,234;2;3\n", "", "line 1, column 1", "ambiguous"),
    "point or thousands": (GERMAN + "1;1.234;2\n", "", "line 5, column 2", "ambiguous"),
    "unknown name": ("east,north,up\n" + CLEAN, ":east,nrth,up", "east, north, up", "did you mean north?"),
    "repeated name": ("x,X,z\n" + CLEAN, ":x,2,z", "columns 1 and 2 may both be x"),
    "no such number": (CLEAN, ":2-4", "3 columns", "2-4"),
    "not transposed": ("1 2 3 4 5\n" * 3, "", "[3,5]", "3 columns"),
    "open quote": (CLEAN + '1,2,"3\n4,5,6\n', "", "line 5", "quote"),
    "no rows": ("x,y,z\n", "", "no rows"),
    "UTF-16": (CLEAN.encode("utf-16"), "", "UTF-16", "UTF-8"),
    "binary": (np.arange(9.0).tobytes(), "", "is no text"),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_faults_and_ambiguities_are_named(cpu, fault):
    text, selector, *words = fault
    load(cpu, text, position="t.txt" + selector, mass=1).assert_error("t.txt", *words)


def test_one_row_is_not_taken_for_a_column(cpu):
    write(cpu.place / "in.h5", position=POINTS)
    load(cpu, "1 2 3 4\n", position="in.h5", mass="t.txt").assert_error("[1,4]", "1 column")


def test_a_header_settles_a_lone_comma(cpu):
    for header, mass in [("weight", [1.5, 2.25]), ("a,b", [1, 2])]:
        saved = loaded(cpu, header + "\n1,5\n2,25\n", position="t.txt:1,1,1", mass="t.txt:1")
        assert saved["mass"].tolist() == mass


def test_what_is_no_file_is_refused(cpu):
    os.mkfifo(cpu.place / "pipe")
    for name, cause in [("absent.csv:x", "No such file"), (".", "folder"), ("pipe", "save it as a file")]:
        cpu(workload="nbody", position=name, mass=1).assert_error(cause)


def test_limits_are_refused_in_little_memory(cpu):
    with open(cpu.place / "long.txt", "wb") as file:
        file.write(b"1" * (5 << 20))
        file.truncate(8 << 30)
    (cpu.place / "wide.txt").write_text("1," * 65536 + "1\n")
    cap = ["prlimit", f"--data={256 << 20}"]
    cpu(workload="nbody", bodies="long.txt", prefix=cap).assert_error("line 1", "4 MiB")
    cpu(workload="nbody", bodies="wide.txt", prefix=cap).assert_error("line 1", "65536")


@pytest.mark.sanitize
@pytest.mark.parametrize("seed", range(4))
def test_random_tables_read_back_exactly(cpu, seed):
    """They are long enough to cross the reader's buffer and its index."""
    choose = random.Random(seed).choice
    generator = np.random.default_rng(seed)
    values = generator.normal(size=(5000, 6)) * 10.0 ** generator.integers(-30, 30, size=(5000, 6))
    separator = [",", ";", "\t", "   "][seed]
    mark = "." if separator == "," else choose(".,")
    text = "Title\n" + separator.join("ABCDEF") + "\n"
    for row in values.tolist():
        cells = [choose(["{}", '"{}"']).format(x).replace(".", mark).replace("e", choose("eED")) for x in row]
        text += separator.join(cells) + choose(["\n", "\r\n", "\n\n", "\n# 1 2\n"])
    saved = loaded(cpu, text, ranks=seed % 3 + 1, position="t.txt:f,1-2", velocity="t.txt:3-5", mass=1)
    assert np.array_equal(saved["position"], values[:, [5, 0, 1]])
    assert np.array_equal(saved["velocity"], values[:, 2:5])


@pytest.mark.sanitize
@pytest.mark.leaks
def test_a_fault_in_the_last_ranks_rows_is_reported_once(cpu):
    (cpu.place / "t.txt").write_text(lines_of([i, 0, 0] for i in range(900)) + "1 2 NA\n")
    cpu(workload="nbody", position="t.txt", mass=1, ranks=3).assert_error("line 901, column 3")


def test_nbabel_has_its_published_energy(cpu):
    result = cpu(workload="nbody", bodies=public("nbabel_input1k")).result
    assert result["series/energy"][0] == pytest.approx(-0.25, abs=1e-12)
    assert result["acceleration"][0] == pytest.approx(
        [-0.627430244353, 0.280606338945, -0.282891390485], abs=1e-11
    )
    assert np.array_equal(result["id"], np.arange(1024))
    assert_same_bits(result, cpu(workload="nbody", bodies=public("nbabel_input1k"), ranks=3).result)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("ids", "kept"),
    [(None, [0, 1, 2]), ([2**53 + 1, 5, 2**53], [2**53 + 1, 5, 2**53]), ([-1, -1, -1], [0, 1, 2])],
)
def test_bare_bodies(cpu, ids, kept):
    rows = BODIES if ids is None else [[i, *row] for i, row in zip(ids, BODIES, strict=True)]
    saved = loaded(cpu, "# three bodies that are made up here\n" + lines_of(rows), bodies="t.txt")
    assert np.array_equal(np.column_stack([saved["mass"], saved["position"], saved["velocity"]]), BODIES)
    assert saved["id"].tolist() == kept


def test_header_names_decide_and_given_arrays_win(cpu):
    text = "name,Z,Y,X,Type,Mass,ID\nSun,1,2,3,4,5,6\nEarth,7,8,9,0,11,12\n"
    saved = loaded(cpu, text, bodies="t.txt")
    assert saved["position"].tolist() == [[3, 2, 1], [9, 8, 7]]
    assert [saved[name].tolist() for name in ("type", "mass", "id")] == [[4, 0], [5, 11], [6, 12]]
    assert not saved["velocity"].any()
    assert loaded(cpu, text, bodies="t.txt", mass="t.txt:x")["mass"].tolist() == [3, 9]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN, "3 columns and no header"),
        ("m x y z vx vy\n1 2 3 4 5 6\n", "no column vz"),
        ("# x y z vx vy vz m in pc\n" + lines_of(BODIES), "seems to name columns"),
        ("# positions, velocities, masses\n" + lines_of(BODIES), "another order"),
        ("# x\n# y\n# z\n# vx\n# vy\n# vz\n# m\n" + lines_of(BODIES), "another order"),
        ("# pc pc pc km/s km/s km/s Msun\n" + lines_of(BODIES), "another order"),
        *(
            (f"# {words}\n" + lines_of(BODIES), "another order")
            for words in (
                "r v m",
                "q1 q2 q3 p1 p2 p3 m",
                "x y z vx vy vz",
                "xc yc zc vxc vyc vzc mvir",
                "mass in column 7",
                "[kpc] [km/s] [Msun]",
            )
        ),
        ("# mass, position, velocity, radius\n10 1 2 3 0 0 0 .1\n20 4 5 6 0 0 0 .2\n", "another order"),
        ("1000 2 3 4 5 6 7 0\n1 3 3 4 5 6 7 0\n", "ambiguous"),
        ("mass (Msun),x,y,z,M\n1,2,3,4,5\n", "columns 1 and 5"),
        ("x y z u v m\n1 2 3 4 5 6\n", "u, v, which may be velocities"),
        ("1 2 3 4 5 6 7 0.1\n1 3 3 4 5 6 7 0.2\n", "ambiguous"),
        ("1 2 3 4 5 6 7 0.1\n2 3 3 4 5 6 7 0.1\n", "ambiguous"),
        ("9.007199254740993e15 1 2 3 4 5 6 7\n", "plain digits"),
    ],
)
def test_unclear_bodies_are_refused(cpu, text, words):
    load(cpu, text, bodies="t.txt").assert_error("t.txt", words)


ORDER = "x y z vx vy vz m"
PREAMBLES = [
    *(f"# {ORDER}\n{line}" for line in ("# pc pc pc km/s km/s km/s Msun", "# -----", "#", "# N = 2", "2")),
    *(f"{mark} {ORDER}" for mark in ("%", "!", "# Columns:")),
    f"{ORDER}\nm m m m/s m/s m/s kg",
    "# x(kpc) y[pc] z_pc vx_[km/s] vy (km/s) v_z Mass_[Msun]",
    "# pos_x pos_y pos_z vel_x vel_y vel_z mass",
    "# 1:x 2:y 3:z 4:vx 5:vy 6:vz 7:m",
    "1:x 2:y 3:z 4:vx 5:vy 6:vz 7:m",
    "# " + ORDER.replace(" ", "\u00a0"),
    *(
        "\n".join(form.format(k, name) for k, name in enumerate(ORDER.split(), 1))
        for form in ("# {} {}", "# Column {}: {} in SI")
    ),
]


@pytest.mark.parametrize("preamble", PREAMBLES)
def test_names_are_found_anywhere_above_the_rows(cpu, preamble):
    saved = loaded(cpu, preamble + "\n1 2 3 0 0 0 10\n4 5 6 0 0 7 20\n", bodies="t.txt")
    assert (saved["mass"].tolist(), saved["velocity"][1, 2]) == ([10, 20], 7)


@pytest.mark.parametrize(
    "preamble",
    [
        "Plummer sphere at z = 0, total mass 1",
        "Initial positions and velocities of equal mass stars",
        "Orbit in the x-y plane, G = M = 1",
        "units: pc, Msun, km/s\n# mass, position, velocity",
        "1 mass\n# 2 x\n# 3 y\n# 4 z\n# 5-7 velocity",
        "Columns: m, x, y, z, vx, vy, vz",
        "Column 1: mass\n# Columns 2-4: x, y, z\n# Columns 5-7: vx, vy, vz",
    ],
)
def test_words_that_leave_the_usual_order(cpu, preamble):
    saved = loaded(cpu, f"# {preamble}\n" + lines_of(BODIES), bodies="t.txt")
    assert np.array_equal(np.column_stack([saved["mass"], saved["position"], saved["velocity"]]), BODIES)


def test_start_up_says_what_was_read(cpu):
    (cpu.place / "t.txt").write_text(
        "name,x,y,z,u,M [kg]\nA,1,2,3,True,5\nB,4,5,6,False,7\nTotal,5,7,9,,12\n"
    )
    outcome = cpu(workload="nbody", bodies="t.txt", velocity="0,0,0", type="t.txt:u")
    assert "Read mass from column 6 (M [kg]) of t.txt, lines 2 to 3." in outcome.err
    assert "from line 4" in outcome.lines("warning")[0]
    assert outcome.result["type"].tolist() == [1, 0]


def test_a_count_and_gslib(cpu):
    assert loaded(cpu, "2\n1 0 0 0 0 0 0\n0.5 1 0 0 0 1 0", bodies="t.txt")["mass"].tolist() == [1, 0.5]
    wells = "wells\n3\nx\ny\nv\n0 0 1\n1 0 2\n0 1 3\n1 1 5"
    assert loaded(cpu, wells, position="t.txt", mass="t.txt:v")["mass"].tolist() == [1, 2, 3, 5]


def long_table(kind):
    """Long enough for ranks to share its scan, with what a share cannot tell by itself."""
    rng = random.Random(kind)
    labels = {
        "cells of several lines": lambda k: '"a\n1,2\nb"' if k % 3 else "c",
        "labels that are data": lambda k: "total" if k in (0, 2500, 4999) else f"s{k}",
        "a sum among the rows": lambda k: "total" if k == 3700 else f"s{k}",
        "weak labels": lambda k: "min" if k % 2 == 0 else "s",
    }.get(kind, lambda k: f"s{k}")
    rows = [f"{labels(k)},{k},{rng.random()}" for k in range(5000)]
    if kind == "a bad cell":
        rows[4000] = "s,x,1"
    if kind == "an open quote":
        rows[4000] = '"s,4000,1'
    if kind == "comments and notes":
        rows[1000:1000] = ["# a remark that is longer than a share"] * 3000
        rows += ["", *["These notes go on over several shares"] * 3000]
    if kind == "a count":
        head = "ply\nformat ascii 1.0\nelement vertex 2600\n" + "".join(
            f"property float {c}\n" for c in "xab"
        )
        faces = "element face 9000\nproperty list uchar int vertex_indices\nend_header\n"
        return head + faces + "".join(f"0 {k} {rng.random()}\n" for k in range(2600)) + "3 0 1 2\n" * 9000
    return ("\r\n" if kind == "plain" else "\n").join(["name,a,b", *rows, ""])


@pytest.mark.parametrize(
    ("kind", "outcome"),
    [
        ("plain", 5000),
        ("cells of several lines", 5000),
        ("labels that are data", 5000),
        ("weak labels", 5000),
        ("comments and notes", 5000),
        ("a count", 2600),
        ("a sum among the rows", "line 3702 is ambiguous"),
        ("a bad cell", "line 4002, column 2"),
        ("an open quote", "line 4002 opens a quote"),
    ],
)
def test_ranks_share_the_scan_of_a_long_table(cpu, kind, outcome):
    (cpu.place / "long.txt").write_bytes(long_table(kind).encode())
    done = cpu(workload="project", points="long.txt:a,a,b", target="0,0,0", distance=1e4, ranks=5)
    if isinstance(outcome, str):
        done.assert_error(outcome)
        return
    alone = cpu("-o", "alone", workload="project", points="long.txt:a,a,b", target="0,0,0", distance=1e4)
    assert len(done.result["screen"]) == outcome
    assert_same_bits(done.result, alone.result)
    assert done.lines("warning") == alone.lines("warning")
    assert {line for line in alone.err.splitlines() if "Read points" in line} < set(done.err.splitlines())
