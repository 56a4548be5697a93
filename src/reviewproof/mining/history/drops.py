"""Why a change gave no oracle."""


class Dropped(Exception):
    """`stage` is the one that it did not pass, of those in `records.mining.STAGES`."""

    def __init__(self, stage: str, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.stage = stage
        self.reason = reason
        self.detail = detail


class Postponed(Exception):
    """Its tests are slow, so the quicker changes come first."""
