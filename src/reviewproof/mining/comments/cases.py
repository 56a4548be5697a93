"""From one PR to a case and its bots' reviews, or to the reason why there is none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Set
from dataclasses import dataclass, field

from reviewproof.forge.bots.coderabbit import without_release_notes
from reviewproof.forge.bots.reviews import BotReader
from reviewproof.forge.pulls import Check, Pull, Repository, Thread, review_times, text_at
from reviewproof.forge.speakers import Pseudonyms, Roles, same
from reviewproof.git import Clone
from reviewproof.mining.comments import rules
from reviewproof.mining.comments.bots import with_checks, with_earlier_threads
from reviewproof.mining.comments.history import History, excerpt
from reviewproof.records import Case, Change, Comment, Review, case_id
from reviewproof.records.mining import MinedPull
from reviewproof.util.diff import parse_diff

MAX_CHANGED_LINES = 100_000
MAX_DIFF_CHARACTERS = 10 * 2**20

NO_THREADS = "no review threads"
NO_HUMAN = "no human review comments"
NO_ISSUE = "no linked issue"
NO_COMMIT = "commit not available"
NO_BASE = "base not found"
TOO_LARGE = "diff too large"


@dataclass(frozen=True)
class Mined:
    record: MinedPull
    case: Case | None = None
    reviews: dict[str, Review] = field(default_factory=dict)
    bundle: bytes | None = None


@dataclass(frozen=True)
class CaseMaker:
    repository: Repository
    source: str
    roles: Roles
    linked_issue: bool = False
    bots: BotReader = field(default_factory=BotReader)

    def refusal(self, pull: Pull) -> Mined | None:
        """Why a PR gives no case, where that is plain without a clone."""
        if not pull.threads:
            return self.dropped(pull, NO_THREADS)
        if all(self._not_ground_truth(pull, thread) for thread in pull.threads):
            return self.dropped(pull, NO_HUMAN)
        return self.dropped(pull, NO_ISSUE) if self.linked_issue and not pull.issues else None

    def dropped(self, pull: Pull, reason: str, detail: str | None = None) -> Mined:
        reasons = Counter(self._not_ground_truth(pull, thread) or reason for thread in pull.threads)
        return Mined(_record(pull, reasons).model_copy(update={"reason": reason, "detail": detail}))

    def make(
        self,
        pull: Pull,
        clone: Clone,
        missing: Set[str],
        checks_of: Callable[[str], list[Check] | None],
    ) -> Mined:
        """`missing` holds the commits that the clone lacks."""
        if pull.final in missing:
            return self.dropped(pull, NO_COMMIT, f"the final commit, {pull.final}")
        history = History(clone, pull)
        threads = [t if _lost(t, missing) else history.first_place(t) for t in pull.threads]
        dropped: Counter[str] = Counter()
        by_commit: dict[str, list[Thread]] = defaultdict(list)
        for thread in threads:
            reason = self._not_ground_truth(pull, thread) or (_lost(thread, missing) and NO_COMMIT)
            if not reason and thread.commit and history.base(thread.commit):
                by_commit[thread.commit].append(thread)
            else:
                dropped[reason or NO_BASE] += 1
        if not by_commit:
            reason = NO_COMMIT if dropped[NO_COMMIT] or pull.target in missing else NO_BASE
            return self.dropped(pull, reason, ", ".join(sorted(pull.commits & missing)) or None)
        head = _choose(pull, by_commit, history)
        case = self._case(pull, head, by_commit.pop(head), history)
        if case is None:
            return self.dropped(pull, TOO_LARGE)
        dropped += Counter({"on another commit": sum(map(len, by_commit.values()))})
        reviews = self.bots.reviews(
            head,
            (thread for thread in threads if not thread.carried),
            pull.summaries,
            lambda account: self.roles.is_bot(account) and not same(account, pull.author),
        )
        reviews = with_checks(reviews, self.bots.profiles, pull, head, checks_of(head))
        begun = review_times(threads)
        before = {c for c, time in begun.items() if time < begun.get(head, time)} - missing
        earlier = (thread for thread in threads if thread.commit in before and not thread.carried)
        reviews = with_earlier_threads(reviews, self.bots.profiles, earlier, head, history)
        return Mined(_record(pull, dropped).model_copy(update={"case": case.id}), case, reviews)

    def _not_ground_truth(self, pull: Pull, thread: Thread) -> str | None:
        first = thread.posts[0]
        if first.author is None:
            return "by a deleted account"
        if self.roles.is_bot(first.author):
            return "by a bot"
        if same(first.author, pull.author):
            return "by the PR's author"
        return "hidden or empty" if thread.hidden or not first.text.strip() else None

    def _case(self, pull: Pull, head: str, threads: list[Thread], history: History) -> Case | None:
        diff = _diff(history, head)
        if diff is None:
            return None
        names = Pseudonyms(pull, self.roles)
        files = [] if all(thread.hunk for thread in threads) else parse_diff(diff)
        comments = []
        for number, thread in enumerate(threads, 1):
            messages = names.messages(thread.posts, pull.author)
            comment = Comment(
                id=f"c{number}",
                text="\n\n".join(f"@{turn.speaker}:\n{turn.text}" for turn in messages),
                messages=messages,
                file=thread.file,
                start_line=thread.start_line,
                end_line=thread.end_line,
                side=thread.side,
                latest_start_line=thread.latest_start_line,
                latest_line=thread.latest_line,
                hunk=thread.hunk or excerpt(files, thread),
                resolved=thread.resolved,
                addressed=history.addressed(thread),
            )
            comments.append(comment)
        reviewed = review_times(pull.threads).get(head) or threads[0].time or pull.merged_at
        then = filter(None, (issue.at(reviewed) for issue in pull.issues))
        issues = tuple(i.model_copy(update={"body": names.text(i.body)}) for i in then)
        title = text_at(reviewed, pull.earlier_titles, pull.title)
        description = text_at(reviewed, pull.earlier_descriptions, pull.description)
        shown = pull.description if description is None else description
        change = Change(
            repo=self.repository.name,
            pr_number=pull.number,
            head=head,
            base=history.base(head),
            title=title or pull.title,
            description=names.text(without_release_notes(shown)),
            issue="\n\n".join(f"{issue.title}\n{issue.body}".strip() for issue in issues),
            commit_message=history.info(head).message,
            diff=diff,
        )
        return Case(
            id=case_id(change.repo, pull.number, head),
            change=change,
            comments=tuple(comments),
            final=pull.final,
            final_diff=diff if head == pull.final else _diff(history, pull.final),
            source=self.source,
            clone_url=self.repository.clone_url,
            language=self.repository.language,
            created_at=pull.created_at,
            issues=issues,
            edited_after_review=None in (title, description) or None,
        )


def _record(pull: Pull, dropped: Counter[str]) -> MinedPull:
    merged_at = pull.merged_at.isoformat()
    return MinedPull(merged_at=merged_at, threads=len(pull.threads), dropped=dict(dropped))


def _lost(thread: Thread, missing: Set[str]) -> bool:
    if thread.commit is None or thread.commit in missing:
        return True
    return thread.carried and thread.latest_commit in missing


def _diff(history: History, head: str) -> str | None:
    base = history.base(head)
    if base is None or history.size(base, head)[1] > MAX_CHANGED_LINES:
        return None
    diff = history.diff(base, head)
    return diff if len(diff) <= MAX_DIFF_CHARACTERS else None


def _choose(pull: Pull, by_commit: dict[str, list[Thread]], history: History) -> str:
    """The best commit by the twelve rules, which see human threads only. The earlier wins a tie."""
    if len(by_commit) == 1:
        return next(iter(by_commit))
    shown = {thread.latest_commit for threads in by_commit.values() for thread in threads}

    def rank(commit: str) -> tuple[float, int, int]:
        info, threads = history.info(commit), by_commit[commit]
        facts = rules.Facts(
            message=info.message,
            parents=info.parents,
            lines=info.lines,
            files=info.files,
            base_or_final=commit in (pull.target, pull.final),
            resolved=any(thread.resolved for thread in threads),
            addressed=any(map(history.addressed, threads)),
            shows_comments=commit in shown,
        )
        return -round(rules.score(facts), 9), info.time, history.depth(commit)

    return min(by_commit, key=rank)
