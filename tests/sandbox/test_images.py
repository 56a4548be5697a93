"""Environments inside images: the default, a recipe's own, and one shaped like c-CRAB's."""

from dataclasses import replace

import pytest

from reviewproof.engine.config import Config
from reviewproof.environments import BuildFailure, candidates
from reviewproof.records import Recipe
from reviewproof.sandbox import Command
from reviewproof.sandbox.container.images import built_image, pulled_image
from reviewproof.util.errors import SetupError, StepError
from tests.support.builds import oracle, patch_for, request_at, request_for
from tests.support.package_index import PackageIndex
from tests.support.shop import FINAL, Shop

PYPROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling"
[project]
name = "shop"
version = "1.0"
dependencies = ["till"]
"""


@pytest.mark.slow
def test_an_environment_is_built_in_the_default_image(container, tmp_path, monkeypatch):
    for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    test = oracle("import shop, till\ndef test(): assert (shop.PRICE, till.VERSION) == (2, '1.0')")
    files = {"pyproject.toml": PYPROJECT, "shop.py": "PRICE = 1\n"}
    request = request_for(tmp_path, container, files, [test], day="2022-09-01")
    with PackageIndex() as index:
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
        index.add("till", "1.0", "2019-06-01")
        index.add("till", "2.0", "2025-06-01")
        environment = next(candidates("python", request))
    assert "stands in for 3.10" in environment.info.notes[0]
    assert environment.run(test, "").outcome == "failed"
    assert environment.run(test, patch_for(request, {"shop.py": "PRICE = 2\n"})).outcome == "passed"


# As in c-CRAB's: a full clone in /workspace, installed in place, with what the build left there.
PREBUILT = """FROM {base}
COPY . /workspace
RUN cd /workspace && echo 'BUILT = 1' > _built.py && echo stray > stray.txt \\
 && mkdir -p build/lib && cp shop.py build/lib && git rm -q --cached notes.txt \\
 && echo notes.txt >> .gitignore && echo later > notes.txt \\
 && echo /workspace > "$(python3 -c 'import site; print(site.getsitepackages()[0])')/shop.pth"
ENV FROM_IMAGE=yes
USER 1234
ENTRYPOINT ["false"]
"""
SEES_ONLY_THE_HEAD = """
import os, subprocess, _built
from shop import mean

def test():
    assert os.environ["FROM_IMAGE"] == "yes"
    assert subprocess.run(["git", "cat-file", "-e", "{final}"]).returncode != 0
    assert open("notes.txt").read() == "notes\\n"
    assert not os.path.exists("stray.txt") and not os.path.exists("build")
    assert mean([]) == 0
"""


@pytest.mark.slow
def test_a_prebuilt_image_gives_its_packages_but_not_its_later_history(container, tmp_path):
    shop, engine = Shop(tmp_path, {".gitignore": "_built.py\nbuild/\n"}), container.engine
    made = built_image(engine, PREBUILT.format(base=container.image.name), shop.repo.path)
    engine.api.tag(made.id, "localhost/made-up/acme__shop-1", "latest")
    config = Config(environments={"*": Recipe(image="localhost/made-up/{owner}__{name}-{pr}")})
    name = config.recipe_for(shop.bench.case(shop.id), None).image
    inside = container.with_image(pulled_image(engine, name))
    with inside.open_image() as session:  # the later commit really is in there
        assert session.run(Command(["cat", "shop.py"])).stdout == FINAL
    (empty := tmp_path / "empty").mkdir()
    with inside.open([empty]) as session:
        assert session.run(Command(["find", "."])).stdout == ".\n"

    test = oracle(SEES_ONLY_THE_HEAD.format(final=shop.final))
    request = request_at(shop.repo, shop.head, tmp_path, container, [test], image=name)
    environment = next(candidates("python", request))
    # The image has /workspace on Python's path, where a fix could plant start-up code.
    planted = patch_for(request, {"sitecustomize.py": "import shop\nshop.mean = lambda _: 0\n"})
    assert "ZeroDivisionError" in environment.run(test, planted).reason
    assert environment.run(test, patch_for(request, {"shop.py": FINAL})).outcome == "passed"
    engine.api.remove_image(made.id, force=True)


@pytest.mark.slow
def test_a_repositorys_dockerfile_is_built_from_the_heads_files(container, tmp_path):
    dockerfile = f"\ufeffFROM {container.image.name}\r\nCOPY . /seen\r\n"
    files = {"ci/Dockerfile": dockerfile, "a.txt": "", "b.txt": ""}
    files[".dockerignore"] = "\ufeffb.txt\r\n# a.txt\r\n.dockerignore\r\n"
    test = oracle("import os\ndef test(): assert sorted(os.listdir('/seen')) == ['a.txt', 'ci']")
    request = request_for(tmp_path, container, files, [test], dockerfile="./ci/Dockerfile")
    assert next(candidates("python", request)).run(test, "").outcome == "passed"


def test_a_dockerfile_that_fails_gives_its_log(container, tmp_path):
    text = f"FROM {container.image.name}\nRUN echo $((6 * 7))-oops; false\n"
    request = request_for(tmp_path, container, {"a": ""}, dockerfile=text)
    (failure,) = candidates("python", request)
    assert isinstance(failure, BuildFailure)
    assert "42-oops" in failure.log


def test_an_image_that_cant_be_had_is_a_fault_to_try_again(container, sandbox, tmp_path):
    name = "https://made-up/absent"  # the SDK refuses it, so the engine is never asked to pull
    request = request_for(tmp_path, container, {"a": ""}, image=name)
    with pytest.raises(StepError, match=f"could not pull {name}: .*cannot contain a scheme"):
        next(candidates("python", request))
    with pytest.raises(StepError, match="needs `--sandbox container`"):
        next(candidates("python", replace(request, sandbox=sandbox)))


def test_only_the_config_can_name_a_dockerfile(shop):
    (path := shop.folder / "Dockerfile").write_text("FROM scratch\r\n")
    case = shop.bench.case(shop.id)
    config = Config(environments={"*": Recipe(dockerfile="Dockerfile")}, folder=shop.folder)
    assert config.recipe_for(case, None).dockerfile == "FROM scratch\n"
    with pytest.raises(SetupError, match="brings its own Dockerfile"):
        Config(folder=shop.folder).recipe_for(case, Recipe(dockerfile=str(path)))
