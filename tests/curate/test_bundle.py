import json
import re
from importlib.resources import files
from pathlib import Path

LOCK = Path(__file__).parents[2] / "scripts/editor/package-lock.json"


def test_the_editor_comes_with_the_licence_of_each_pinned_package():
    packages = json.loads(LOCK.read_text())["packages"]
    pinned = {
        f"{path.removeprefix('node_modules/')}@{package['version']}"
        for path, package in packages.items()
        if path and not package.get("dev")
    }
    licences = (files("reviewproof.curate") / "page/codemirror.LICENSE.txt").read_text("utf-8")
    assert set(re.findall(r"(?m)^== (.*) ==$", licences)) == pinned
    assert licences.count("Permission is hereby granted") == len(pinned)
    assert not any("resolved" in package for package in packages.values())
