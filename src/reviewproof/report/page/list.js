// The grid of known problems, and its filters.

const LINES_AT_A_TIME = 50;
// Null where there are no cases or no reviewers.
const grid = embedded("grid-data");

const shareOf = (line, name) => line.shares[grid.names.indexOf(name)];
const isMiss = (share) => share !== null && share < 1;
const reviewersShares = (line) => line.shares.slice(0, grid.reviewers).filter((share) => share !== null);

const SHOWN = {
  split: (line) => new Set(reviewersShares(line)).size > 1,
  nobody: (line) => Math.max(...reviewersShares(line)) === 0,
  tagged: (line) => line.id && line.tags.length > 0,
  harm: (line) => line.harm,
};

// By the name of a control. Any other control is one of the line's labels.
const FILTERS = {
  search: (line, text) => text.toLowerCase().split(/\s+/).every((word) => line.text.includes(word)),
  missed: (line, name) => isMiss(shareOf(line, name)),
  caught: (line, name) => shareOf(line, name) > 0,
  only(line, name) {
    const own = grid.names.indexOf(name);
    const missedByRest = (group) => group.every((index) => index === own || isMiss(line.shares[index]));
    return line.shares[own] > 0 && grid.rivals.some((group) => group.includes(own) && missedByRest(group));
  },
  show: (line, kind) => SHOWN[kind](line),
};

const controls = () => [...byId("filters").elements].filter((control) => control.name);
const activeControls = () => controls().filter((control) => control.value);
const filterInForce = () => Object.fromEntries(activeControls().map(({ name, value }) => [name, value]));

function matchingLines() {
  const filters = Object.entries(filterInForce());
  const passes = (line, [name, value]) => FILTERS[name]?.(line, value) ?? line.labels[name] === value;
  return grid.lines.filter((line) => filters.every((filter) => passes(line, filter)));
}

function filterInWords(matching) {
  if (filterInForce().show === "harm" && !grid.harmMeasured) {
    return "Not measured: nobody checked whether these fixes broke other tests. run --harm does that.";
  }
  const said = activeControls().map((control) => {
    const label = control.previousElementSibling.textContent.toLowerCase();
    return `${label} ${control.selectedOptions?.[0].text ?? `"${control.value}"`}`;
  });
  return `${matching.length} of ${grid.lines.length}${said.length ? `: ${said.join(", ")}` : ""}`;
}

function markLink(line, column, filter, ...more) {
  const mark = grid.marks[line.marks[column]];
  const address = new URLSearchParams({ ...filter, case: line.case, problem: line.id, reviewer: grid.names[column] });
  const node = link(`#${address}`, `mark ${mark.style}`, mark.symbol, more);
  node.title = node.ariaLabel = `${grid.names[column]}: ${mark.meaning}`;
  return node;
}

function gridRow(line, filter) {
  const name = element("span", "id", `${line.case} ${line.id} `);
  const header = element("th", "", name, line.tags.map(tag), element("span", "gist", line.gist));
  header.scope = "row";
  const cells = grid.names.map((name, column) => {
    const cell = element("td", "", Object.assign(markLink(line, column, filter), { tabIndex: -1 }));
    cell.dataset.label = name;
    return cell;
  });
  return element("tr", "", header, cells);
}

// The grid is one tab stop.
function makeTabStop(mark) {
  byId("grid").querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  mark?.setAttribute("tabindex", 0);
}

function showLines(most = LINES_AT_A_TIME) {
  const matching = matchingLines();
  const filter = filterInForce();
  const rows = document.createDocumentFragment();
  for (const line of matching.slice(0, most)) rows.append(gridRow(line, filter));
  byId("grid").tBodies[0].replaceChildren(rows);
  byId("shown").textContent = filterInWords(matching);
  byId("more").hidden = matching.length <= most;
  makeTabStop(byId("grid").querySelector("a"));
  fit([byId("grid").parentElement]);
}

function moveFocus(event) {
  const { rows } = byId("grid");
  const step = {
    ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
    PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
  }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const nearest = (list, index) => list[Math.max(1, Math.min(list.length - 1, index))];
  const row = nearest(rows, event.target.closest("tr").rowIndex + step[0]);
  nearest(row.cells, event.target.parentElement.cellIndex + step[1]).firstChild.focus();
}

function setUpList() {
  const table = byId("grid");
  const legend = grid.marks.filter((mark) => !mark.style.includes("count")).sort((a, b) => a.meaning.localeCompare(b.meaning));
  byId("legend").append(
    ...legend.map((mark) => element("span", "", element("span", `mark ${mark.style}`, mark.symbol), mark.meaning)),
    legend.length < grid.marks.length ? "With no test, a number counts the findings." : "",
  );
  table.addEventListener("keydown", moveFocus);
  table.addEventListener("focusin", (event) => makeTabStop(event.target));
  byId("more").addEventListener("click", () => showLines(2 * table.tBodies[0].rows.length));
  addEventListener("beforeprint", () => byId("evidence").open || showLines(Infinity));
  addEventListener("afterprint", () => byId("evidence").open || showLines());
}
