// One reviewer on one known problem: the thread, findings, patch, test and output.

const placeOf = (item) => item.place && element("span", "id", item.place + " ");

function thread(comment) {
  const turns = comment.turns.map((turn) => remark(turn.speaker && element("strong", "", turn.speaker), turn.text));
  return [placeOf(comment), comment.code ? diff(comment.code) : comment.place && note("The commented lines are not stored."), turns];
}

function ruling([judge, finding]) {
  const said = element("strong", "", finding === null ? "No match" : "Matched this finding");
  return remark([said, " ", element("span", "id", judge)], finding ?? "");
}

function trialParts(trial, problem) {
  const verdict = trial.verdicts.find(({ id }) => id === problem?.id);
  const findings = trial.findings.map((finding) => {
    const dropped = finding.dropped && `filtered out: ${finding.dropped}`;
    const earned = finding.earned.includes(problem?.id) && "passes this test by itself";
    return remark([placeOf(finding), tag(dropped), tag(earned)], finding.text);
  });
  return [
    verdict && element("p", `outcome ${verdict.passed ? "pass" : "miss"}`, verdict.said),
    heading("Findings"),
    trial.notes.map(note),
    findings,
    trial.prose && code(trial.prose),
    trial.patch !== null && [heading("The fix made from them"), trial.patch ? diff(trial.patch) : note("Nothing was changed.")],
    verdict?.output && [heading("Test output"), code(verdict.output)],
    trial.broken.length && [heading("Tests that the fix broke"), code([...trial.broken, "", trial.harm].join("\n"))],
  ];
}

function reviewerLinks(line, current) {
  const links = grid.names.map((name, column) => markLink(line, column, filterInForce(), ` ${name}`));
  links[current].ariaCurrent = "page";
  return element("nav", "on-screen", links);
}

function showEvidence(line, column) {
  const data = embedded(`case-${line.index}`);
  const problem = data.problems.find(({ id }) => id === line.id);
  const comments = data.comments.filter(({ id }) => !problem || id === problem.comment);
  const trials = data.trials[column];
  const rulings = problem?.rulings[column] ?? [];
  const pull = data.url && Object.assign(link(data.url, "", data.pull), { target: "_blank", rel: "noreferrer" });
  const parts = [
    element("p", "", pull, " ", data.title, " ", element("span", "id", `${line.case} ${line.id}`)),
    reviewerLinks(line, column),
    problem?.notes.map((text) => element("p", "notice", text)),
    comments.length && heading(problem?.heading ?? "Human comments"),
    comments.map(thread),
    rulings.length && [heading("The judges"), rulings.map(ruling)],
    trials.map((trial) => [
      trials.length > 1 && element("h3", "repeat", `Repeat ${trial.repeat + 1}`),
      trialParts(trial, problem),
    ]),
    problem?.fix && [heading("The known fix"), diff(problem.fix)],
    problem?.test && [heading("The hidden test"), note(problem.test.file), code(problem.test.code)],
  ];
  byId("evidence-title").textContent = `${grid.names[column]}: ${grid.marks[line.marks[column]].meaning}`;
  byId("evidence-body").replaceChildren(...present(parts));
  if (byId("evidence").open) byId("close").focus();
  else byId("evidence").showModal();
  byId("evidence").scrollTop = 0;
}
