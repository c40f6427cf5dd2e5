"""The manual against the program."""

import difflib
import re
import subprocess
import sys

import pytest
from harness import ROOT

# Arguments that make a long command of the README short.
SHORTENED = {"job_scripts/quickstart.sh": "count=200"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [command for line in lines if (command := re.sub(r"(^|\s+)#.*", "", line))]


@pytest.fixture
def shell(cpu, tmp_path):
    """Runs a line in the likeness of a checkout that has one test, with all installed and built."""
    for name in "inputs", "job_scripts":
        (tmp_path / name).symlink_to(ROOT / name)
    build, tools = tmp_path / "build", tmp_path / "tools"
    build.mkdir()
    (build / "simgpu-mpi").symlink_to(cpu.build / "simgpu-mpi")
    (build / "CTestTestfile.cmake").write_text(f'add_test(version "{build}/simgpu-mpi" --version)\n')
    tools.mkdir()
    for name, script in {"dpkg-query": "printf installed", "cmake": ":"}.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    (tools / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (tools / "python3").chmod(0o755)
    setting = cpu.setting()
    setting["env"] |= {
        "PATH": f"{tools}:{build}:{setting['env']['PATH']}",
        "SIMGPU_BUILD": str(build),
        "SIMGPU_BACKEND": "cpu",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
    }

    def run(line):
        command = ["timeout", "-k", "5", "240", "bash", "-c", line]
        done = subprocess.run(command, **setting, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        assert "simgpu-mpi: warning" not in done.stderr, line

    return run


def test_reference_follows_the_tables(cpu, shell, tmp_path):
    shell(f"python3 '{ROOT}/docs/make_reference.py' build/simgpu-mpi -o reference.md")
    kept, made = ((folder / "reference.md").read_text().splitlines() for folder in (ROOT / "docs", tmp_path))
    drift = "\n".join(difflib.unified_diff(kept, made, "docs/reference.md", "--help", n=0, lineterm=""))
    if drift:
        pytest.fail(
            f"{drift}\n\nTo regenerate it: docs/make_reference.py {cpu.build}/simgpu-mpi", pytrace=False
        )


def test_readme_commands_run(shell, tmp_path):
    readme = ROOT / "README.md"
    assert not re.search(r"^(    \S|```(?!sh|python)\w)", readme.read_text(), re.MULTILINE), (
        "put commands in ```sh"
    )
    for command in commands(readme):
        shell(f"{command} {SHORTENED.get(command, '')}")
    assert (tmp_path / "colliding_galaxies.out" / "frame_0001.png").exists()


@pytest.mark.parametrize(
    "workload",
    ["nbody", "cosmology", "project", "agents", "worlds", "ensembles", "fft", "paths", "rbf", "kriging"],
)
def test_worked_example_ends_in_its_picture(shell, tmp_path, workload):
    """A page's opening, whose Python stands for the user's data and whose C is the user's model."""
    opening = tmp_path / "opening.md"
    opening.write_text((ROOT / "docs" / f"{workload}.md").read_text().split("\n## ")[0])
    (tmp_path / "data.py").write_text("".join(blocks(opening, "python")))
    for source in blocks(opening, "c"):
        (tmp_path / re.match(r"/\* (\S+) \*/", source)[1]).write_text(source)
    shell("python3 data.py")
    for command in commands(opening):
        shell(command)
    pictures = re.findall(r"`(\S+/\S+\.png)`", opening.read_text())
    assert pictures
    assert [name for name in pictures if not (tmp_path / name).exists()] == []


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []
