"""Building reviewers and fixers as the pipeline does."""

from dataclasses import replace

import pytest

from reviewproof.engine import plugins
from reviewproof.util.errors import StepError


def services_of(shop, **options):
    """With no sandbox to ask, which is as under bubblewrap: this machine's programs run."""
    return replace(shop.context(folder=shop.folder, **options).services, sandbox=lambda: None)


def make(role, shop, spec, **options):
    services = services_of(shop)
    name = "mine" if role == "reviewer" else "fixer"
    return plugins.load(role, plugins.parse_spec(name, {"spec": spec, **options}), services)


def failure(work, *arguments):
    """The kind and fault of the StepError that `work` raises."""
    with pytest.raises(StepError) as raised:
        work(*arguments)
    return raised.value.kind, raised.value.fault


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path
