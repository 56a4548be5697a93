"""The report's sections, which every format but JSON and CSV lays out."""

from reviewproof.report.sections.background import (
    attribution,
    funnel,
    problems,
    provenance,
    scope,
    setup,
)
from reviewproof.report.sections.cheap_scores import agreement, score_parts, scores
from reviewproof.report.sections.head_to_head import complements, pairs
from reviewproof.report.sections.standings import (
    breakdown,
    details,
    false_alarms,
    label,
    overview,
    results,
    side_by_side,
)
from reviewproof.report.sections.table import Section

__all__ = [
    "Section",
    "agreement",
    "attribution",
    "breakdown",
    "complements",
    "details",
    "false_alarms",
    "funnel",
    "label",
    "overview",
    "pairs",
    "problems",
    "provenance",
    "results",
    "scope",
    "score_parts",
    "scores",
    "setup",
    "side_by_side",
]
