"""The manual's pages, and the commands and code in them."""

import re
from dataclasses import dataclass

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PARTS = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^ *```"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)"
    r"|`(?P<inline>[^`\n]+)`",
    re.MULTILINE,
)
# In running text, a command is a program with arguments.
PROGRAM = r"simgpu-mpi|mpirun|sbatch|qsub|cmake|cpack|pip|python3|sudo|export|[\w./]+\.(py|sh)"
INLINE_COMMAND = re.compile(rf"(\w+=(\"[^\"]*\"|\S+) )*(build/)?({PROGRAM}) \S")
FORMULA = re.compile(r"(?!.*(simgpu|job_scripts))[^#]*( [=+] |[^\x00-\x7f])")


@dataclass
class Example:
    language: str  # One of sh is one command.
    text: str

    @property
    def uses_package(self):
        return self.language == "python" and "import simgpu" in self.text


def commands(text):
    lines = re.sub(r" *\\\n *", " ", text).splitlines()
    return [Example("sh", line.strip()) for line in lines if line.partition("#")[0].strip()]


def examples(page):
    """In the page's order. Indented lines are commands, unless they are formulas."""
    found = []
    for part in PARTS.finditer(page.read_text()):
        if part["indented"]:
            found += [e for e in commands(part["indented"]) if not FORMULA.match(e.text)]
        elif part["inline"]:
            found += commands(part["inline"]) if INLINE_COMMAND.match(part["inline"]) else []
        elif part["language"] == "sh":
            found += commands(part["fenced"])
        else:
            found.append(Example(part["language"], part["fenced"]))
    return found


def is_of_the_package(page):
    """Such a page's Python is one session, which tests/python/test_pages.py runs."""
    return any(example.uses_package for example in examples(page))
