import json
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.app import BAD_INPUT, printable
from reviewproof.cli.options import ConfigFile, Format, SandboxOption
from reviewproof.engine.config import Config
from reviewproof.workflows import doctor as pipeline


def doctor(
    *,
    online: Annotated[
        bool, Parameter(help="Also make one tiny call to each model and forge of the config.")
    ] = False,
    sandbox: SandboxOption = None,
    config: ConfigFile = None,
    format: Format = "table",
) -> int:
    checks = pipeline.doctor(Config.load(config, sandbox=sandbox), online=online)
    if format == "json":
        print(json.dumps({"checks": [check.model_dump() for check in checks]}, indent=1))
    else:
        width = max(len(check.name) for check in checks)
        for check in checks:
            print(printable(f"{check.status:<8} {check.name:<{width}}  {check.detail}"))
    return BAD_INPUT if any(check.status == "problem" for check in checks) else 0
