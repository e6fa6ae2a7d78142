"use strict";

function setUpTheme() {
  const root = document.documentElement;
  // Storage is a convenience, and some browsers deny it to pages on disk.
  const tryStorage = (action) => {
    try {
      return action(localStorage);
    } catch {
      return null;
    }
  };
  root.style.colorScheme = tryStorage((storage) => storage.getItem("lanecount-theme")) ?? "";
  document.getElementById("theme").addEventListener("click", () => {
    const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : prefersDark;
    root.style.colorScheme = isDark ? "light" : "dark";
    tryStorage((storage) => storage.setItem("lanecount-theme", root.style.colorScheme));
  });
}

// Cells without a figure stay at the bottom in both directions.
function sortBy(table, heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.tHead.rows[0].cells) other.ariaSort = null;
  heading.ariaSort = direction === 1 ? "ascending" : "descending";

  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (left, right) => {
    const [a, b] = [left.dataset.value, right.dataset.value];
    if (a === undefined) return direction * collator.compare(left.textContent, right.textContent);
    if (a === "" || b === "") return (a === "") - (b === "");
    return direction * (a - b);
  };
  const cells = [...table.tBodies[0].rows].map((row) => row.cells[heading.cellIndex]);
  for (const cell of cells.sort(compare)) table.tBodies[0].append(cell.parentElement);
}

function setUpSorting(table) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

// A stretch of lines that never ran is one stop, even across blank lines.
function stopsFor(kind) {
  const rows = [...document.querySelectorAll("tr[id]:is(.run, .partial, .missed, .divergent)")];
  const continues = (index) => kind === "missed" && rows[index - 1]?.classList.contains(kind);
  const stops = rows.filter((row, index) => row.classList.contains(kind) && !continues(index));
  return stops.map((row) => Number(row.id.slice(1)));
}

function jump(stops, backwards) {
  const here = Number(location.hash.slice(2)) || 0;
  const next = backwards
    ? (stops.findLast((line) => line < here) ?? stops.at(-1))
    : (stops.find((line) => line > here) ?? stops[0]);
  location.replace(`#L${next}`);
}

function setUpJump(button) {
  const stops = stopsFor(button.dataset.jump);
  button.disabled = stops.length === 0;
  button.addEventListener("click", (event) => jump(stops, event.shiftKey));
  addEventListener("keydown", (event) => {
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (isPlain && !button.disabled && event.key.toLowerCase() === button.dataset.key) {
      jump(stops, event.shiftKey);
    }
  });
}

setUpTheme();
document.querySelectorAll("table.sortable").forEach(setUpSorting);
document.querySelectorAll("button[data-jump]").forEach(setUpJump);
