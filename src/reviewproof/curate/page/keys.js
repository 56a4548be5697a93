// Keys and buttons, and the start of the page.

let wantsEditor = false; // e was pressed while loading, so the letters that follow are no commands

// Nothing is done to a row that is not on the screen yet.
const onRow = (action) => () => !isLoading() && !byId("details").hidden && action(current);

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  a: onRow(accept),
  r: onRow(reject),
  x: onRow(undecide),
  u: undoLast,
  v: onRow(verify),
  c: onRow(cancel),
  d: onRow(discard),
  y: onRow((row) => label(row, "testable")),
  n: onRow((row) => label(row, "untestable")),
  e: () => (isLoading() ? (wantsEditor = true) : editor.focus()),
  l: () => (byId("list").hidden = !byId("list").hidden),
  f() {
    byId("filter").selectedIndex = (byId("filter").selectedIndex + 1) % byId("filter").length;
    applyFilter();
  },
  "/"() {
    byId("list").hidden = false;
    byId("search").select();
  },
};

function onKey(event) {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.target === byId("search")) return event.key === "Enter" && event.target.blur();
  if (event.key === "Enter" && hasModifier) return event.repeat || onRow(save)();
  if (wantsEditor || hasModifier || editor.dom.contains(event.target) || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(event.key)) KEYS[event.key]();
}

function tick() {
  drawTimer();
  if (current?.runningSince && !current.startedHere) refresh(current).catch(() => {}); // another tab's run
}

async function start() {
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => location.reload());
  try {
    rows = await call("list");
  } catch (error) {
    endLoading(false);
    return complain(error.message);
  }
  for (const node of document.querySelectorAll("[data-key]")) {
    // The second click of a double click would land on the next row.
    node.onclick = (event) => ("once" in node.dataset && event.detail > 1) || KEYS[node.dataset.key]();
  }
  byId("save").onclick = (event) => (editor.focus(), event.detail > 1 || onRow(save)());
  byId("search").oninput = applyFilter;
  byId("filter").onchange = applyFilter;
  addEventListener("popstate", followAddress);
  addEventListener("beforeunload", (event) => byId("unsent").hidden || event.preventDefault());
  setInterval(tick, 500);
  sendLeftovers();
  followAddress();
}

start();
