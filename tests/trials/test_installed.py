"""Which upgrades make a `cmd:` tool's results stale."""

import pytest

from reviewproof import Profile
from reviewproof.trials.installed import as_installed


@pytest.mark.parametrize(
    ("command", "upgraded", "version", "is_stale"),
    [
        ("venv/bin/python review.py", "lint", None, True),
        ("git diff | venv/bin/python -m lint", "rules", None, True),
        ("X=1 venv/bin/lint .", "rules", None, True),
        ("venv/bin/lint .", "other", None, False),
        ("venv/bin/lint .", "lint", "1", False),
    ],
)
def test_the_packages_that_a_tool_imports_count(shop, command, upgraded, version, is_stale):
    def write(name, text):
        (path := shop.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def install(name, number):
        about = f"venv/lib/python3.12/site-packages/{name}.dist-info"
        needs = "Requires-Dist: rules>=1\n" * (name == "lint")
        write(f"{about}/METADATA", f"Name: {name}\nVersion: {number}\n{needs}")
        write(f"{about}/RECORD", f"{name}/__init__.py,,\n")

    write("venv/bin/python", "")
    write("review.py", "import json\nfrom lint import main\n")
    write("venv/bin/lint", f"#!{shop.folder}/venv/bin/python\nfrom lint import main\n")
    for name in ("lint", "rules", "other"):
        install(name, 1)
    context = shop.context(folder=shop.folder, sandbox="none")
    profile = Profile(kind="cmd", settings={"command": command}, version=version)
    assert as_installed(context, profile) == profile
    install(upgraded, 2)
    assert (as_installed(context, profile) != profile) == is_stale
