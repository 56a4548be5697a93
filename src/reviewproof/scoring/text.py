"""The `text` scorer: BLEU-4, ROUGE-L and chrF between each comment and its closest finding."""

from statistics import fmean

from reviewproof.contracts import Services, Spec
from reviewproof.records import Profile
from reviewproof.records.scores import Score
from reviewproof.scoring.base import NO_COMMENTS, ScoreTask, matched_mean, refuse_settings, wordings
from reviewproof.scoring.similarity import Text, bleu, chrf, rouge_l

_MEASURES = {"bleu": bleu, "rouge_l": rouge_l, "chrf": chrf}


class TextScorer:
    profile = Profile(kind="text", version="1")

    def __init__(self, spec: Spec, services: Services) -> None:
        refuse_settings(spec)

    def score(self, task: ScoreTask) -> Score:
        if not task.case.comments:
            return NO_COMMENTS
        comments = [[Text(text) for text in wordings(comment)] for comment in task.case.comments]
        tables: dict[str, list[list[float]]] = {name: [] for name in _MEASURES}
        for finding in (Text(finding.message) for finding in task.findings):
            for name, measure in _MEASURES.items():
                tables[name].append([max(measure(finding, t) for t in texts) for texts in comments])
        parts = {name: matched_mean(table) for name, table in tables.items()}
        return Score(value=fmean(parts.values()), parts=parts)
