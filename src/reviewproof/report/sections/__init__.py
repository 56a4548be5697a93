"""The report's sections, which every format but JSON and CSV lays out."""

from reviewproof.report.sections.background import (
    attribution,
    funnel,
    problems,
    provenance,
    scope,
    setup,
)
from reviewproof.report.sections.head_to_head import best_pairs, own_catches, pairs
from reviewproof.report.sections.score_tables import (
    agreement,
    precision_and_recall,
    score_gaps,
    score_overview,
    scores,
)
from reviewproof.report.sections.standings import (
    breakdown,
    details,
    false_alarms,
    label,
    lifts,
    overview,
    results,
    side_by_side,
)
from reviewproof.report.sections.table import Section

__all__ = [
    "Section",
    "agreement",
    "attribution",
    "best_pairs",
    "breakdown",
    "details",
    "false_alarms",
    "funnel",
    "label",
    "lifts",
    "overview",
    "own_catches",
    "pairs",
    "precision_and_recall",
    "problems",
    "provenance",
    "results",
    "scope",
    "score_gaps",
    "score_overview",
    "scores",
    "setup",
    "side_by_side",
]
