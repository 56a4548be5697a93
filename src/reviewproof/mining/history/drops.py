"""Why a change gave no oracle."""


class Dropped(Exception):
    """`stage` is the one that it did not pass, of those in `records.mining.STAGES`."""

    def __init__(self, stage: str, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.stage = stage
        self.reason = reason
        self.detail = detail


class Postponed(Exception):
    """It is slow to try or unlikely to give a case, so other changes come first."""
