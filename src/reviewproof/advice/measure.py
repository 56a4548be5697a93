"""Run a reviewer again with drafted instructions, on the held-out cases alone."""

from reviewproof.engine import plugins
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.records import Entrant
from reviewproof.report.comparison import Comparison
from reviewproof.report.load import compare
from reviewproof.trials.lineup import line_up
from reviewproof.trials.run import run
from reviewproof.util.errors import InputError, ReviewproofError


class Measurement:
    """A run of a reviewer with a draft. Set-up errors are raised before the draft is paid for."""

    def __init__(self, context: Context, entrant: Entrant, cases: tuple[str, ...]) -> None:
        self._context, self._entrant, self._cases = context, entrant, cases
        name, config = entrant.name, context.config
        self._advised = f"{name}+advice"
        if name not in config.reviewers:
            raise InputError(
                f"to measure advice, {name} must be a reviewer that can be run: "
                f"pass `--spec SPEC`, or list it in reviewproof.toml"
            )
        self._spec = plugins.parse_spec(name, config.reviewers[name])
        self._entry = {**self._spec.options, "spec": f"{self._spec.kind}:{self._spec.argument}"}
        self._entry.pop("judge", None)
        baseline = self._line_up(self._config(name, self._entry))
        if baseline.key != entrant.key:
            raise InputError(
                f"the stored results of {name} were made with other reviewer or fixer settings, "
                "so a change could not be put down to the advice; `run` it again first"
            )
        try:
            heeds = self._line_up(self._with("An instruction.")).key != baseline.key
        except InputError as error:
            raise InputError(f"{name} can't be given instructions: {error}") from error
        if not heeds:
            raise InputError(f"{name} can't be given instructions: it ignores that option")

    def run(self, instructions: str) -> Comparison:
        config, path = self._with(instructions), self._context.bench.path
        if faults := run(path, config).faults:
            raise ReviewproofError(
                f"{len(faults)} trials failed through no fault of the reviewer "
                f"({faults[0].message}); run the same command again to go on"
            )
        return compare(path, self._entrant.name, self._advised, config, planned=True)

    def _with(self, instructions: str) -> Config:
        def added(table: object) -> dict[str, object]:
            given = dict(table) if isinstance(table, dict) else {}
            both = filter(None, [given.get("instructions"), instructions])
            return given | {"instructions": "\n\n".join(map(str, both))}

        if self._spec.kind == "cmd":  # which gets them as RB_CONFIG_INSTRUCTIONS
            entry = self._entry | {"config": added(self._entry.get("config"))}
            return self._config(self._advised, entry)
        return self._config(self._advised, added(self._entry))

    def _config(self, name: str, entry: dict[str, object]) -> Config:
        config, budget = self._context.config, self._context.budget
        return config.model_copy(
            update={
                "reviewers": {name: entry},
                "case": self._cases,
                "controls": ("off",),
                "repeats": self._entrant.repeats,
                "budget": None if budget.limit is None else max(0, budget.limit - budget.spent),
            }
        )

    def _line_up(self, config: Config) -> Entrant:
        return line_up(Context(self._context.bench.path, config))[0].entrant
