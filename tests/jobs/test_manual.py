"""The manual against the program. Each command and block of code is run, here or by a test named here."""

import difflib
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import ROOT
from manual import PAGES, examples, is_of_the_package
from matplotlib.image import imread
from readers_files import provide

# Patterns in an example, and what takes their place. These fill in a form, or stop short of long work.
EVERYWHERE = {
    r"-np (N|[3-9]|\d\d+)\b": "-np 2",
    r"\[OPTION\].*|\binput\.h5": "job.h5",
    # test_interface.py runs the ready jobs.
    r"^simgpu-mpi inputs/(?!.*\b(t_end|steps)=)[^#]*": r"\g<0> --check ",
    r"job_scripts/(scaling|cost_model)\.py": r"parse-options \g<0>",
    r"tests/cluster/measure\.py \d+": "parse-options job_scripts/scaling.py",
    r"job_scripts/benchmark\.sh": "parse-options tests/benchmarks/benchmark.py --build build",
    r"-m pytest": "-B -m pytest --collect-only -p no:cacheprovider",
}
SCALED_DOWN = {
    "README.md": {r"quickstart\.sh": r"\g<0> count=200 t_end=0.4", r"star_cluster\.h5": r"\g<0> count=200"},
    "architecture.md": {r"make_reference\.py": r"\g<0> -o reference.md"},
    "cosmology.md": {"count=8000 box=25": "count=512 box=10", "mesh=512": "mesh=16"},
    "ensembles.md": {"replicates=20": "replicates=3"},
    "fft.md": {"256,256,256": "16,16,16"},
    "first_study.md": {
        r"\b([28])000\)": r"\g<1>0)",
        "softening=0.05": "softening=0.3",
        "frame_focal=7000": "frame_focal=400, frame_width=40, frame_height=40",
        "walltime 1s": "walltime 0s",
    },
    "library.md": {"count=1000": "count=100"},
    "nbody.md": {r"\b2000\b": "500", "count=1e6": "count=1e4"},
    "paths.md": {r"count=(\d)0000": r"count=\g<1>000"},
    "performance.md": {"simgpu-mpi ": r"\g<0>--check "},
    "scaling.md": {"simgpu-mpi ": r"\g<0>--check "},
    "gallery.sh": {
        "count=300000": "count=64",
        "count=262144": "count=64",
        "dt=0.05": "dt=0.001",
        "count=9000": "count=90",
        "steps=500000": "steps=500",
    },
}
# What needs root, a scheduler, a whole build or MATLAB: a test that does the same, and its words for it.
ELSEWHERE = {
    r"cmake -S \. -B build && cmake --build build$": ("tests/package/clone.sh", "cmake -S clone -B build"),
    r"cmake --install build --prefix ": ("tests/package/moved_prefix.sh", "cmake --install"),
    r"find_package\(simgpu REQUIRED\)": ("tests/package/use_prefix.sh", "find_package(simgpu REQUIRED)"),
    r"cc mine\.c \$\(pkg-config ": ("tests/package/use_prefix.sh", "pkg-config --cflags --libs"),
    r"cd build && cpack$": ("tests/package/archive.sh", "cpack"),
    r"sudo apt-get install \./simgpu-mpi_": ("tests/package/debian.sh", "$install /tmp/package.deb"),
    r"pip install( \.)?$": ("tests/package/pip.sh", "pip install -q ./clone"),
    r"pip install git\+": ("tests/package/pip.sh", 'pip install -q "git+'),
    r"pip wheel \.$": ("tests/package/pip.sh", "pip wheel"),
    r"sbatch job_scripts/slurm_gpu\.sh ": ("tests/cluster/test_slurm.py", "slurm_gpu.sh"),
    r"sbatch job_scripts/slurm_cpu\.sh ": ("tests/cluster/test_slurm.py", "slurm_cpu.sh"),
    r"sbatch job_scripts/slurm_requeue\.sh ": ("tests/cluster/test_slurm.py", "slurm_requeue.sh"),
    r"JOB=.* qsub job_scripts/pbs\.sh$": ("tests/cluster/test_hosts.py", "pbs.sh"),
    r"(?s).*\bsave\(.*'-v7\.3'\)": ("tests/jobs/test_hdf5_input.py", "def test_matlab("),
}
# A launcher's option that the text speaks of.
MENTION = r"(mpirun|sbatch|qsub) -\S+( \d+)?$"

PARSE_OPTIONS = """\
import argparse, os, runpy, sys
parse = argparse.ArgumentParser.parse_args
argparse.ArgumentParser.parse_args = lambda *given: (parse(*given), sys.exit(0))
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
sys.exit("it read no options")
"""


@pytest.fixture
def shell(cpu, tmp_path):
    """Runs a line in the likeness of a checkout that has two tests, with all installed and built."""
    for name in "docs", "inputs", "job_scripts", "tests":
        (tmp_path / name).symlink_to(ROOT / name)
    build, tools = tmp_path / "build", tmp_path / "tools"
    (build / "peers").mkdir(parents=True)
    (build / "peers" / "installed.txt").symlink_to(ROOT / "tests" / "peers.txt")
    (build / "simgpu-mpi").symlink_to(cpu.build / "simgpu-mpi")
    (build / "CTestTestfile.cmake").write_text(
        "".join(f'add_test({name} "{build}/simgpu-mpi" --version)\n' for name in ("version", "cluster_hosts"))
        + "set_tests_properties(cluster_hosts PROPERTIES LABELS cluster)\n"
    )
    tools.mkdir()
    (tools / "parse.py").write_text(PARSE_OPTIONS)
    scripts = {"dpkg-query": "printf installed", "cmake": ":", "python3": f'exec "{sys.executable}" -B "$@"'}
    scripts["parse-options"] = f'exec python3 "{tools}/parse.py" "$@"'
    if not shutil.which("ffmpeg"):
        scripts["ffmpeg"] = 'test -f "$(printf "$2" 0)"'
    for name, script in scripts.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    setting = cpu.setting()
    setting["env"] |= {
        "PATH": f"{tools}:{build}:{setting['env']['PATH']}",
        "SIMGPU_BUILD": str(build),
        "SIMGPU_BACKEND": "cpu",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
    }

    def run(line, name="bash"):
        """The line may give its status in a comment."""
        command = ["timeout", "-k", "5", "240", "bash", "-c", line, name]
        done = subprocess.run(command, **setting, capture_output=True, text=True, check=False)
        status = re.search(r"# exits (\d+)", line)
        assert done.returncode == (int(status[1]) if status else 0), f"{line}\n{done.stdout}{done.stderr}"
        assert "simgpu-mpi: warning" not in done.stderr, line

    return run


def shortened(text, name):
    for pattern, replacement in (SCALED_DOWN.get(name, {}) | EVERYWHERE).items():
        text = re.sub(pattern, replacement, text)
    return text


def runs_here(example, page):
    if example.language == "python":
        return not is_of_the_package(page)
    return not any(re.match(pattern, example.text) for pattern in [MENTION, *ELSEWHERE])


def try_c(source, page, shell, folder, build):
    """A block is a file that a command takes, lines from a built-in model, or calls of the library."""
    if named := re.match(r"/\* (\S+) \*/", source):
        (folder / named[1]).write_text(source)
        assert any(f"={named[1]}" in e.text for e in examples(page) if e.language == "sh"), source
    elif not any(source in model.read_text() for model in (ROOT / "inputs").glob("*.c")):
        # Those that need the reader's own context and Vulkan memory are only built.
        whole = "simgpu_open(" in source
        given = (
            "" if whole else "extern simgpu *context; extern int descriptor, allocation_bytes, is_dedicated;"
        )
        body = re.sub(r"(?m)^(simgpu_(?!destroy|close)\w+\(.*\));", r"if (\1) return 1;", source)
        (folder / "calls.c").write_text(f"#include <simgpu/simgpu.h>\n{given}\nint main(void) {{\n{body}}}\n")
        compiler = f"cc -Werror -DSIMGPU_NO_MPI -I'{ROOT}/include' calls.c"
        shell(
            f"{compiler} -L'{build}' -Wl,-rpath,'{build}' -lsimgpu && ./a.out" if whole else f"{compiler} -c"
        )


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(runs_here(e, page) for e in examples(page))],
    ids=lambda page: page.stem,
)
def test_a_page_works_from_top_to_bottom(cpu, shell, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        if not runs_here(example, page):
            continue
        text = shortened(example.text, page.name)
        if text.startswith("job_scripts/plot.py "):  # Here, so that matplotlib is imported only once.
            monkeypatch.setattr(sys, "argv", shlex.split(text, comments=True))
            runpy.run_path(str(ROOT / sys.argv[0]), run_name="__main__")
        elif example.language == "sh":
            provide(tmp_path, text)
            shell(text)
        elif example.language == "python":
            exec(text, {})
        elif example.language == "c":
            try_c(text, page, shell, tmp_path, cpu.build)
        else:
            pytest.fail(f"No test runs this block of {page.name}:\n{text}")
    pictures = re.findall(r"`([^\s`]+/[^\s`]+\.png)`", page.read_text())
    assert [name for name in pictures if not (tmp_path / name).exists()] == []


def test_what_is_not_run_here_is_run_elsewhere():
    texts = [example.text for page in PAGES for example in examples(page)]
    for pattern, (test, words) in ELSEWHERE.items():
        assert any(re.match(pattern, text) for text in texts), f"no page has {pattern}"
        assert words in (ROOT / test).read_text(), pattern


def test_the_gallery_script_draws_the_readmes_pictures(shell, tmp_path):
    script = "job_scripts/gallery.sh"
    shell(shortened((ROOT / script).read_text(), "gallery.sh"), script)
    shown = re.findall(r"\(docs/gallery/(\S+)\)", (ROOT / "README.md").read_text())
    assert sorted(shown) == sorted(path.name for path in (tmp_path / "gallery.out").glob("*.png"))
    for name in shown:
        assert imread(tmp_path / "gallery.out" / name).shape == imread(ROOT / "docs" / "gallery" / name).shape


def test_reference_follows_the_tables(cpu, shell, tmp_path):
    shell(f"python3 '{ROOT}/docs/make_reference.py' build/simgpu-mpi -o reference.md")
    kept, made = ((folder / "reference.md").read_text().splitlines() for folder in (ROOT / "docs", tmp_path))
    drift = "\n".join(difflib.unified_diff(kept, made, "docs/reference.md", "--help", n=0, lineterm=""))
    if drift:
        pytest.fail(
            f"{drift}\n\nTo regenerate it: docs/make_reference.py {cpu.build}/simgpu-mpi", pytrace=False
        )


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
