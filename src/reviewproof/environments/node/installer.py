"""Install a project's packages with its own package manager, and our own jest and vitest."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path

from reviewproof.environments.base import BuildFailure, BuildRequest
from reviewproof.environments.building import Build, CannotBuild
from reviewproof.environments.cache import touch
from reviewproof.environments.layer import Install, Layer, layer_for
from reviewproof.environments.node.project import Project
from reviewproof.environments.toolchain import Toolchain, Wanted
from reviewproof.sandbox import Finished, Mount
from reviewproof.util import secrets
from reviewproof.util.errors import StepError

NODE = Wanted(
    print_version=("node", "--version"),
    print_home=("node", "--print", "path.resolve(process.execPath, '../..')"),
    folders=lambda home: [home / name for name in ("bin", "include", "lib")],
    image="docker.io/library/node:22-bookworm",
)

# For projects that have neither. Both run on Node.js 18 and later.
_RUNNERS = {"jest": ("jest@29.7.0",), "vitest": ("vitest@3.2.4", "vite@6.4.1")}
_RUNNERS_DAY = "2025-12-01"  # fixes what those depend on
_INHERITED = ("npm_config_registry", "NPM_CONFIG_REGISTRY")
_PNPM_BY_LOCK_VERSION = {"5": "7", "6": "8"}
_OUTAGE = re.compile(
    r"^npm (ERR!|error) code (EAI_AGAIN|ENOTFOUND|ECONN\w+|ETIMEDOUT|E429|E5\d\d)\b"
    r"|ERR_PNPM_(META_FETCH_FAIL|FETCH_5\d\d)",
    re.MULTILINE,
)
_NOISE = re.compile(
    r"npm (ERR!|error)( (code|errno|path|A complete log).*)?$|npm (notice|warn|WARN)"
)
_REMOVE = ("-exec", "rm", "-rf", "{}", "+")
_DECLARED = ("dependencies", "devDependencies")
# Prints name@version for each of the named packages that a folder can import.
_VERSIONS = """
const [folder, ...names] = process.argv.slice(1);
for (const name of names) {
  for (let at = path.resolve(folder); at !== "/"; at = path.dirname(at)) {
    const manifest = `${at}/node_modules/${name}/package.json`;
    if (!fs.existsSync(manifest)) continue;
    console.log(`${name}@${require(manifest).version}`);
    break;
  }
}
"""


def install_runner(request: BuildRequest, tools: Toolchain, name: str) -> Layer | BuildFailure:
    packages = _RUNNERS[name]

    def fill(build: Build) -> Sequence[str]:
        options = ("--prefix=.", "--ignore-scripts", f"--before={_RUNNERS_DAY}")
        if not (finished := _run_in(build, ".", "npm", "install", *options, *packages)).ok:
            raise CannotBuild(f"could not install {name}: {_cause(finished)}")
        return packages[:1]

    inputs = [packages, _RUNNERS_DAY]
    return layer_for(request, tools, _with_npm(request, name, inputs, fill, is_shared=True))


def install_project(
    request: BuildRequest, tools: Toolchain, project: Project
) -> Layer | BuildFailure | None:
    """Install the project's packages. None if there is nothing to install."""
    if not project.roots and not request.recipe.install:
        return None
    inputs = [project.install_inputs, project.packages]
    install = _with_npm(request, "node", inputs, partial(_fill, project), is_shared=False)
    return layer_for(request, tools, install)


def _with_npm(
    request: BuildRequest,
    name: str,
    inputs: object,
    fill: Callable[[Build], Sequence[str]],
    *,
    is_shared: bool,
) -> Install:
    # Install scripts can write to the downloads, so a repository never shares them with another.
    owner = "runners" if is_shared else request.checkout.repo.replace("/", "__")
    downloads = touch(request.cache / f"downloads-npm-{owner}")
    mounts = [Mount(downloads, writable=True)]

    def configured(build: Build) -> Sequence[str]:
        build.env |= _variables(build, downloads)
        return fill(build)

    return Install(name, inputs, configured, not is_shared, mounts=mounts, inherited=_INHERITED)


def _variables(build: Build, downloads: Path) -> dict[str, str]:
    variables = {
        **{f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")},
        "npm_config_cache": f"{downloads}/npm",
        "npm_config_store_dir": f"{downloads}/pnpm",
        "YARN_CACHE_FOLDER": f"{downloads}/yarn",
        "YARN_NODE_LINKER": "node-modules",
        "YARN_ENABLE_TELEMETRY": "0",
        # Browsers, which a unit test does not need.
        "CYPRESS_INSTALL_BINARY": "0",
        "PUPPETEER_SKIP_DOWNLOAD": "1",
        "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD": "1",
    }
    if registry := build.env.get("npm_config_registry") or build.env.get("NPM_CONFIG_REGISTRY"):
        variables["YARN_NPM_REGISTRY_SERVER"] = registry
    return variables


def _fill(project: Project, build: Build) -> list[str]:
    recipe = build.request.recipe
    build.use_indexes(project.registries)
    build.run_recipe()
    for root in () if recipe.install else project.roots:
        _install(build, project, root)
    if recipe.packages:
        argv = ("npm", "install", "--no-save", "--legacy-peer-deps", "--", *recipe.packages)
        if not (finished := _run_in(build, (*project.roots, ".")[0], *argv)).ok:
            raise CannotBuild(f"could not install the recipe's packages: {_cause(finished)}")
    packages: set[str] = set()
    for folder in project.packages or ["."]:
        manifests = [project.manifest(place) for place in (folder, *project.roots)]
        groups = (manifest.get(group) for manifest in manifests for group in _DECLARED)
        names = {name for group in groups if isinstance(group, dict) for name in group}
        found = build.run("node", "-e", _VERSIONS, "--", folder, *sorted({*names, *_RUNNERS}))
        packages |= {*found.stdout.split()}
    return sorted(packages)


def _install(build: Build, project: Project, root: str) -> None:
    first_cause = None
    for note, argv in _ways(project, root, _day(build)):
        finished = _run_in(build, root, *argv)
        if finished.ok:
            build.notes += [f"{note} ({first_cause})"] if first_cause else []
            return
        first_cause = first_cause or _cause(finished)
        build.run("find", f"./{root}", "-name", "node_modules", "-prune", *_REMOVE)
    raise CannotBuild(f"could not install the packages of {root}: {first_cause}")


def _ways(project: Project, root: str, day: date | None) -> Iterator[tuple[str, list[str]]]:
    """List the install commands to try, the most faithful first, each with its note."""
    if locked := _from_lock_file(project, root):
        argv, without_scripts = locked
        yield "", argv
        yield "install scripts were not run", [*argv, without_scripts]
    loose = ["npm", "install", "--no-package-lock", *([f"--before={day}T23:59:59Z"] if day else [])]
    if not locked:
        yield "", loose
    lenient = [*loose, "--legacy-peer-deps", "--ignore-scripts", "--engine-strict=false"]
    yield "npm installed it with no lock file, install scripts or peer checks", lenient


def _from_lock_file(project: Project, root: str) -> tuple[list[str], str] | None:
    """The command, and its option for leaving install scripts out."""
    name = project.lock_file(root)
    declared = re.match(r"(\w+)@([\d.]+)", str(project.manifest(root).get("packageManager")))
    versions = {declared[1]: declared[2]} if declared else {}
    opening = (project.read(root, name or "") or b"")[:1000].decode(errors="replace")
    npx = ["npm", "exec", "--yes", "--prefix=/tmp"]
    if name == "pnpm-lock.yaml" or project.read(root, "pnpm-workspace.yaml"):
        written = "".join(re.findall(r"lockfileVersion: '?(\d+)", opening))
        version = versions.get("pnpm") or _PNPM_BY_LOCK_VERSION.get(written, "9")
        pnpm = [*npx, f"--package=pnpm@{version}", "--", "pnpm", "install"]
        return [*pnpm, "--no-frozen-lockfile"], "--ignore-scripts"
    if name == "yarn.lock" and "__metadata:" in opening:
        yarn = [*npx, f"--package=@yarnpkg/cli-dist@{versions.get('yarn', '4')}", "--", "yarn"]
        return [*yarn, "install", "--no-immutable"], "--mode=skip-build"
    if name == "yarn.lock":
        yarn = [*npx, "--package=yarn@1", "--", "yarn", "install"]
        return [*yarn, "--pure-lockfile", "--ignore-engines"], "--ignore-scripts"
    return (["npm", "ci"], "--ignore-scripts") if name else None


def _day(build: Build) -> date | None:
    checkout, chosen = build.request.checkout, build.request.recipe.date
    if chosen is None:
        return checkout.clone.date(checkout.head).date()
    try:
        return None if chosen == "latest" else date.fromisoformat(chosen)
    except ValueError:
        raise CannotBuild(f'the recipe\'s date is not YYYY-MM-DD or "latest": {chosen}') from None


def _run_in(build: Build, folder: str, *argv: str) -> Finished:
    finished = build.run("sh", "-c", 'cd "./$0" && exec "$@"', folder, *argv)
    if not finished.ok and _OUTAGE.search(finished.stdout + finished.stderr):
        message = f"the package registry did not answer: {_cause(finished)}"
        raise StepError("network", "environment", message)
    return finished


def _cause(finished: Finished) -> str:
    lines = (finished.stderr.strip() or finished.stdout).splitlines()
    told = (line for line in lines if re.search("ERR|rror", line) and not _NOISE.match(line))
    return secrets.redact(next(told, finished.last_words()).strip())[:300]
