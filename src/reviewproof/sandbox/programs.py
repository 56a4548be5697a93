"""Make one of this machine's programs runnable in the sandbox, without showing the home folder."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from reviewproof.sandbox.base import Mount
from reviewproof.util.errors import SetupError

_MAX_LINKS = 40


@dataclass(frozen=True)
class Program:
    path: Path
    mounts: tuple[Mount, ...]
    search_path: tuple[Path, ...]  # folders to put on PATH


def find_program(name: str) -> Program | None:
    """Look `name` up as a shell would, and work out what it needs mounted."""
    found = shutil.which(name)
    if found is None:
        return None
    path = _behind_shim(Path(found).absolute())
    needed = [path]
    search_path = [path.parent]
    if (interpreter := interpreter_of(path)) and (inner := shutil.which(interpreter)):
        needed.append(_behind_shim(Path(inner)))
        search_path.append(needed[-1].parent)
    shown = {_installation(link) for program in needed for link in _links(program)}
    outermost = [p for p in sorted(shown) if not any(parent in shown for parent in p.parents)]
    return Program(path, tuple(map(Mount, outermost)), tuple(dict.fromkeys(search_path)))


def require_program(name: str, hint: str) -> Program:
    program = find_program(name)
    if program is None:
        raise SetupError(f"the program {name} is not on PATH; {hint}")
    return program


def _behind_shim(path: Path) -> Path:
    """pyenv's shims need the home folder, so ask which program one stands for."""
    if path.parent.name != "shims" or not (pyenv := shutil.which("pyenv")):
        return path
    answer = subprocess.run([pyenv, "which", path.name], capture_output=True, text=True)
    return Path(answer.stdout.strip()) if answer.returncode == 0 else path


def interpreter_of(path: Path) -> str | None:
    with path.open("rb") as file:
        line = file.readline(1024).decode(errors="replace")
    words = [w for w in line[2:].split() if not w.startswith("-") and Path(w).name != "env"]
    return words[0] if line.startswith("#!") and words else None


def _links(path: Path) -> list[Path]:
    chain = [path]
    while chain[-1].is_symlink() and len(chain) < _MAX_LINKS:
        target = chain[-1].readlink()
        chain.append(target if target.is_absolute() else _join(chain[-1].parent, target))
    return [*chain, path.resolve()]


def _join(folder: Path, relative: Path) -> Path:
    return (folder / relative).parent.resolve() / relative.name


def _installation(path: Path) -> Path:
    """The virtual environment, Python or node_modules that holds `path`; else the file alone."""
    for parent in reversed(path.parents):
        if parent.name == "node_modules":
            return parent
    prefix = path.parent.parent
    is_python = (prefix / "pyvenv.cfg").exists() or any(prefix.glob("lib/python*/os.py"))
    too_wide = Path.home().is_relative_to(prefix)
    return prefix if path.parent.name == "bin" and is_python and not too_wide else path
