"""SWE-CARE's rows, from JSONL, parquet or the Hugging Face hub."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reviewproof.datasets.swe_care_rows import case_from_row
from reviewproof.records import Case
from reviewproof.util import secrets
from reviewproof.util.errors import InputError, SetupError
from reviewproof.util.files import MAX_FILE_BYTES, json_rows

DATA_SET = "inclusionAI/SWE-CARE"
REVISION = "0.2.0"

_SUFFIXES = (".jsonl", ".parquet", ".json", ".ndjson")
_NEEDS_EXTRA = "needs the extra `hub`: install reviewproof[hub]"


def read_cases(source: Path | str, revision: str | None, split: str | None) -> list[Case]:
    """Read the cases from a file, a downloaded copy of the data set, or its name on the hub."""
    cases = [
        case_from_row(row, where)
        for file in _files(source, revision, split)
        for where, row in (_parquet_rows if _is_parquet(file) else json_rows)(file)
    ]
    if not cases:
        raise InputError(f"{source}: has no rows")
    return cases


def _files(source: Path | str, revision: str | None, split: str | None) -> list[Path]:
    path = Path(source)
    if not path.exists():
        hub_name = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source)
        if not hub_name or path.suffix.lower() in _SUFFIXES:
            raise InputError(f"{source}: no such file or folder")
        return _download(str(source), revision, split or "test")
    if revision is not None:
        raise InputError(f"{source} is on this machine, and --revision is for a hub name")
    if not path.is_dir():
        if split is not None:
            raise InputError(f"{source} is one file, and --split is for a folder or a hub name")
        return [path]
    names = [str(file.relative_to(path)) for file in path.rglob("*") if file.is_file()]
    return [path / name for name in _of_split(names, split or "test", source)]


def _of_split(names: list[str], split: str, source: object) -> list[str]:
    """Choose the files, in one format, that have the split's name as a word of their path."""
    word = re.compile(rf"(^|[/._-]){re.escape(split)}[/._-]")
    data = sorted(name for name in names if name.endswith(_SUFFIXES) and not name.startswith("."))
    for suffix in _SUFFIXES:
        if chosen := [name for name in data if name.endswith(suffix) and word.search(name)]:
            return chosen
    found = ", ".join(data[:5]) or "no JSONL or parquet file"
    raise InputError(f"{source} has no split {split!r}; it holds {found}")


def _download(name: str, revision: str | None, split: str) -> list[Path]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import huggingface_hub as hub
    except ImportError as error:
        raise SetupError(f"{name} is no file, and reading the hub {_NEEDS_EXTRA}") from error
    import httpx2

    secrets.remember(hub.get_token() or "")
    revision = revision or (REVISION if name.lower() == DATA_SET.lower() else "main")
    api = hub.HfApi()
    try:
        info = api.dataset_info(name, revision=revision, timeout=30)
        files = _of_split([file.rfilename for file in info.siblings or ()], split, name)
        return [
            Path(api.hf_hub_download(name, file, repo_type="dataset", revision=info.sha))
            for file in files
        ]
    except (OSError, ValueError, httpx2.HTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SetupError(
            f"could not read the data set {name} at revision {revision} from the hub ({reason}); "
            "check the name, the revision and HF_TOKEN, or pass a downloaded file"
        ) from error


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _parquet_rows(path: Path) -> Iterator[tuple[str, Any]]:
    try:
        from arro3.io import read_parquet
    except ImportError as error:
        raise SetupError(f"{path}: reading parquet {_NEEDS_EXTRA}") from error
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    # arro3 panics on a broken file, and prints that itself, so spare it the usual cause.
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        if file.read() != b"PAR1":
            raise InputError(f"{path}: not a parquet file, or cut off; download it again")
    try:
        batches = (batch.to_struct_array().to_pylist() for batch in read_parquet(path))
        for number, row in enumerate((row for batch in batches for row in batch), 1):
            yield f"{path}: row {number}", row
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # a panic's class is no Exception, and can't be imported
        raise InputError(f"{path}: not a readable parquet file: {error}") from error
