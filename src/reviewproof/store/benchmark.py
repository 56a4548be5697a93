"""A benchmark: a manifest, cases with their oracles, entrants and results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self, TypeVar

import tomlkit

from reviewproof.records import (
    Case,
    Entrant,
    Oracle,
    Profile,
    Recipe,
    Record,
    Review,
    Trial,
)
from reviewproof.store import documents
from reviewproof.store.damage import MANIFEST
from reviewproof.store.results import CaseResults
from reviewproof.util.disk import check_room
from reviewproof.util.errors import InputError
from reviewproof.util.files import (
    PARTIAL,
    owned_folder,
    read_text,
    read_toml,
    remove_tree,
    staged_folder,
    validate,
    write_atomic,
)

FORMAT = 2  # format 1 is the same without this one's optional fields and files
MAX_ORACLE_BYTES = 2**20

R = TypeVar("R", bound=Record)


class Manifest(Record):
    format: int = FORMAT
    notice: str | None = None  # shown with every report, such as "this data is made up"


class _Versions(Record):
    entrants: tuple[Entrant, ...] = ()


class Benchmark:
    """A benchmark folder. Every write is atomic, so it can be read while a run is going."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        manifest = self.path / MANIFEST
        if not manifest.is_file():
            raise InputError(
                f"{self.path} is not a benchmark: it has no {MANIFEST}. "
                "Make one with `reviewproof import`, `mine` or `demo --into`"
            )
        data = documents.parse(read_text(manifest), manifest)
        version = data.get("format") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"{manifest}: format {version} is newer than this reviewproof reads ({FORMAT}); "
                "upgrade reviewproof"
            )
        if version not in (1, FORMAT):
            raise InputError(f"{manifest}: `format` must be 1 or {FORMAT}")
        self.manifest = validate(Manifest, data, manifest)

    @classmethod
    def create(cls, path: Path | str, notice: str | None = None) -> Self:
        """Open the benchmark at `path`, making it first if the folder is new or empty."""
        path = Path(path)
        if not (path / MANIFEST).exists():
            if path.exists() and (not path.is_dir() or any(_visible(path))):
                raise InputError(f"{path} is neither a benchmark nor an empty folder")
            documents.save(path / MANIFEST, Manifest(notice=notice))
            write_atomic(path / ".gitignore", ".locks/\n.*.tmp\n")
        (bench := cls(path)).upgrade()
        return bench

    def upgrade(self) -> None:
        """Mark the folder as this format before writing to it, so that older releases refuse it."""
        if self.manifest.format != FORMAT:
            self.manifest = self.manifest.model_copy(update={"format": FORMAT})
            documents.save(self.path / MANIFEST, self.manifest)

    @classmethod
    @contextmanager
    def filling(cls, path: Path | str, notice: str | None = None) -> Iterator[Self]:
        """For importers: a new benchmark appears whole or not at all.

        An existing one is written in place, so check all input before entering.
        """
        path = Path(path)
        if path.exists():
            yield cls.create(path, notice)
        else:
            with staged_folder(path) as staged:
                yield cls.create(staged, notice)

    def check_room(self) -> None:
        """Raises Stopped if the disk is too full for more results."""
        check_room(self.path)

    def case_ids(self, patterns: Sequence[str] = ()) -> list[str]:
        """Sorted ids; with patterns, those that match any. A pattern must match something."""
        ids = [path.parent.name for path in _records(self.path / "cases", "case.json")]
        if not patterns:
            return ids
        chosen: set[str] = set()
        for pattern in patterns:
            matches = [case for case in ids if fnmatchcase(case, pattern)]
            if not matches:
                raise InputError(f"no case in {self.path} matches {pattern!r}")
            chosen.update(matches)
        return sorted(chosen)

    def case_folder(self, case: str) -> Path:
        return self.path / "cases" / _safe(case)

    def has_case(self, case: str) -> bool:
        return (self.case_folder(case) / "case.json").exists()

    def case(self, case: str) -> Case:
        path = self.case_folder(case) / "case.json"
        loaded = documents.load(path, Case)
        if loaded.id != case:
            raise InputError(f"{path}: the id {loaded.id} differs from the folder's name")
        return loaded

    def case_with_bugs(self, case: str) -> Case:
        """The case as scores and controls read it: its oracles' bugs stand among its comments."""
        loaded = self.case(case)
        return loaded if loaded.comments else loaded.with_bugs(self.oracles(case))

    def cases(self, patterns: Sequence[str] = ()) -> Iterator[Case]:
        return map(self.case, self.case_ids(patterns))

    def save_case(self, case: Case) -> None:
        write_atomic(self.case_folder(case.id) / "case.json", _as_written(case))

    @property
    def repos(self) -> Path | None:
        """The folder of its clones, if it carries them as the demo does."""
        return folder if (folder := self.path / "repos").is_dir() else None

    def bundle_path(self, case: str) -> Path:
        """Where a case keeps the commits that its repository may lack. Most cases have none."""
        return self.case_folder(case) / "commits.bundle"

    def save_bundle(self, case: str, bundle: bytes) -> None:
        write_atomic(self.bundle_path(case), bundle)

    def oracles(self, case: str, *, rejected: bool = False) -> list[Oracle]:
        """The case's oracles. Those that a person rejected are left out unless asked for."""
        paths = _records(self.case_folder(case) / "oracles", "oracle.json")
        return [o for o in map(_load_oracle, paths) if rejected or o.decision != "rejected"]

    def save_oracle(self, case: str, oracle: Oracle) -> None:
        folder = self.case_folder(case) / "oracles" / oracle.id
        # A new folder appears whole, since a test without its oracle.json is an error.
        with nullcontext(folder) if folder.exists() else staged_folder(folder) as target:
            write_atomic(target / oracle.filename, oracle.code)
            write_atomic(target / "oracle.json", _as_written(oracle, exclude={"code"}))

    def remove_oracle(self, case: str, oracle: str) -> None:
        parent = self.case_folder(case) / "oracles"
        with owned_folder(parent, PARTIAL) as removed:  # it goes whole, as it came
            (parent / _safe(oracle)).rename(removed / "old")

    def recipe(self, case: str) -> Recipe | None:
        path = self.case_folder(case) / "environment.toml"
        return validate(Recipe, read_toml(path), path) if path.exists() else None

    def save_recipe(self, case: str, recipe: Recipe) -> None:
        text = tomlkit.dumps(recipe.model_dump(mode="json", exclude_defaults=True))
        write_atomic(self.case_folder(case) / "environment.toml", text)

    def entrants(self) -> list[Entrant]:
        paths = sorted(self.path.glob("entrants/[!.]*.json"))
        return [documents.load(path, Entrant) for path in paths]

    def entrant(self, name: str) -> Entrant | None:
        return self.note(f"entrants/{_safe(name)}", Entrant)

    def find_entrant(self, name: str) -> Entrant:
        """The entrant `NAME`, or an earlier version: `NAME@previous`, or `NAME@N` from 1."""
        entrants = {entrant.name: entrant for entrant in self.entrants()}
        stem, _, version = name.rpartition("@")
        if name in entrants:
            return entrants[name]
        if stem not in entrants:
            known = ", ".join(entrants) or "none"
            raise InputError(f"no reviewer is named {name!r}; this benchmark has {known}")
        earlier = self.versions(stem)
        found = {str(n): entrant for n, entrant in enumerate((*earlier, entrants[stem]), 1)}
        found |= {"previous": earlier[-1]} if earlier else {}
        if version not in found:
            raise InputError(f"{stem} has no version {version!r}; it has {', '.join(found)}")
        return found[version]

    def save_entrant(self, entrant: Entrant) -> None:
        """Make it the name's current configuration. The one before becomes its last version."""
        known = self.entrant(entrant.name)
        if known and known.key != entrant.key and known.fixer:
            self._save_versions(entrant, known)
        self.save_note(f"entrants/{entrant.name}", entrant)

    def versions(self, name: str) -> tuple[Entrant, ...]:
        """The name's earlier configurations, oldest first."""
        return (self.note(f"versions/{_safe(name)}", _Versions) or _Versions()).entrants

    def _save_versions(self, current: Entrant, previous: Entrant) -> None:
        older = (e for e in self.versions(current.name) if e.key not in (current.key, previous.key))
        self.save_note(f"versions/{current.name}", _Versions(entrants=(*older, previous)))

    def remove_entrant(self, name: str) -> None:
        """Take a name out of reports. Its paid steps stay, so running it again costs nothing."""
        if self.find_entrant(name).name != name:
            raise InputError(f"{name} is one version; only a whole reviewer can be removed")
        for case in self.case_ids():
            remove_tree(self.results(case).folder / "trial" / _safe(name))
            (self.results(case).folder / "imported" / f"{name}.json").unlink(missing_ok=True)
        for folder in ("versions", "entrants"):
            (self.path / folder / f"{_safe(name)}.json").unlink(missing_ok=True)

    def results(self, case: str) -> CaseResults:
        return CaseResults(case, self.path / "results" / _safe(case), self.path / ".locks")

    def note(self, name: str, model: type[R]) -> R | None:
        """A document about the whole benchmark, such as `funnel`."""
        return documents.load_if_there(self.path / f"{name}.json", model)

    def save_note(self, name: str, value: Record) -> None:
        documents.save(self.path / f"{name}.json", value)

    def add_reviews(self, name: str, reviews: Mapping[str, Review], origin: str) -> None:
        """Store reviews made elsewhere, by case id. `run --reviewer NAME` then fixes them."""
        entrant = self.entrant(name)
        if entrant is not None and entrant.reviewer.kind != "imported":
            raise InputError(
                f"{self.path} already has a reviewer named {name}; choose another name"
            )
        if entrant is None:
            profile = Profile(kind="imported", settings={"origin": origin}, confined=False)
            entrant = Entrant(name=name, reviewer=profile)
        for case, review in reviews.items():
            results = self.results(case)
            if review != self.imported_review(case, name):
                results.import_trial(entrant, Trial(case=case, reviewer=name, review=review))
                results.save_note(f"imported/{name}", review)
        self.save_entrant(entrant)

    def imported_review(self, case: str, name: str) -> Review | None:
        return self.results(case).note(f"imported/{_safe(name)}", Review)


def _safe(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+@-]{0,199}", name):
        raise InputError(f"{name!r} is not a valid name: use letters, digits and . + @ - _")
    return name


def _visible(folder: Path) -> Iterator[Path]:
    ignored = ("reviewproof.toml", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")
    return (p for p in folder.iterdir() if not p.name.startswith(".") and p.name not in ignored)


def _records(parent: Path, name: str) -> list[Path]:
    """The file `name` in each folder of `parent`. A folder with other files must have it."""
    folders = sorted(filter(Path.is_dir, _visible(parent))) if parent.is_dir() else []
    lacking = {folder for folder in folders if not (folder / name).exists()}
    # A writer may have added it meanwhile.
    if broken := sorted(f for f in lacking if _has_files(f) and not (f / name).exists()):
        listed = ", ".join(map(str, broken))
        raise InputError(f"{name} is missing from {listed}; restore it, or delete the folder")
    return [folder / name for folder in folders if folder not in lacking]


def _has_files(folder: Path) -> bool:
    paths = (path for path in _visible(folder) if path.suffix != ".bundle")  # written first
    return any(not path.is_dir() or _has_files(path) for path in paths)


def _as_written(record: Case | Oracle, exclude: set[str] | None = None) -> str:
    """Serialise a case or oracle with nothing blanked, since it is what is graded."""
    return documents.dumps(record.model_dump(mode="json", exclude_none=True, exclude=exclude))


def _load_oracle(path: Path) -> Oracle:
    data = documents.parse(read_text(path), path)
    oracle = validate(Oracle, {**data, "code": ""} if isinstance(data, dict) else data, path)
    code = read_text(path.with_name(oracle.filename), MAX_ORACLE_BYTES)
    return oracle.model_copy(update={"code": code})
