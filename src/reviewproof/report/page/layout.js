// The theme, narrow screens and paper.

// A table that is too wide becomes a block for each row, so that no figure is ever cut off.
function fit(boxes = document.querySelectorAll(".fitted")) {
  for (const box of boxes) box.classList.remove("stacked");
  const tooWide = [...boxes].filter((box) => box.firstElementChild.offsetWidth > box.offsetWidth + 1);
  for (const box of tooWide) box.classList.add("stacked");
}

function setUpTheme() {
  const button = byId("theme");
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const show = () => button.setAttribute("aria-pressed", isDark());
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    show();
  });
  system.addEventListener("change", show);
  show();
}

function setUpLayout() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...folded, ...document.querySelectorAll("details:not([open])")];
    for (const details of folded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of folded.splice(0)) details.open = false;
  });
  addEventListener("resize", () => fit());
  addEventListener("toggle", (event) => fit(event.target.querySelectorAll(".fitted")), true);
  fit();
}

setUpTheme();
setUpLayout();
