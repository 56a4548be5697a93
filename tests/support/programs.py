"""Stand-ins for other versions of the programs that reviewproof starts."""

import os
import shutil


def wrapped(monkeypatch, folder, name, first):
    """Put a `name` on PATH that runs the shell text `first`, and then the real program."""
    (programs := folder / "programs").mkdir(exist_ok=True)
    (programs / name).write_text(f'#!/bin/sh\n{first}\nexec {shutil.which(name)} "$@"\n')
    (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    return programs / name


def refusing(*options, code=1):
    """Shell text that fails if the arguments hold any of these."""
    patterns = "|".join(f'*" {option} "*' for option in options)
    return f'case " $* " in {patterns}) echo "Unknown option" >&2; exit {code};; esac'
