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
function sortBy(table, heading, direction) {
  history.replaceState({ ...history.state, [table.id]: [heading.cellIndex, direction] }, "");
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
    heading.addEventListener("click", () => {
      sortBy(table, heading, heading.ariaSort === "ascending" ? -1 : 1);
    });
  }
  const [column, direction] = history.state?.[table.id] ?? [];
  if (direction) sortBy(table, table.tHead.rows[0].cells[column], direction);
}

// A stretch of lines that never ran is one stop, even across blank lines.
function stopsFor(kind) {
  const rows = [...document.querySelectorAll("tr[id]:is(.run, .partial, .missed, .divergent)")];
  const continues = (index) => kind === "missed" && rows[index - 1]?.classList.contains(kind);
  return rows.filter((row, index) => row.classList.contains(kind) && !continues(index));
}

// From the marked line while that is in sight, and otherwise from the top of what is.
function jump(stops, backwards) {
  const top = (element) => element.getBoundingClientRect().top;
  const edge = document.querySelector(".legend").parentElement.getBoundingClientRect().bottom;
  const marked = document.querySelector(":target");
  const here = marked && top(marked) >= edge - 1 && top(marked) < innerHeight ? top(marked) : edge - 2;
  const next = backwards
    ? (stops.findLast((row) => top(row) < here) ?? stops.at(-1))
    : (stops.find((row) => top(row) > here) ?? stops[0]);
  location.replace(`#${next.id}`);
}

function openLinkedInstance() {
  const linked = document.getElementById(location.hash.slice(1));
  if (!linked?.matches("details")) return;
  linked.open = linked.parentElement.open = true;
  linked.scrollIntoView();
}

// The listing's headings stick below the header, whose height depends on the window's width.
function followHeader() {
  const header = document.querySelector("header");
  const update = () => {
    const height = getComputedStyle(header).position === "sticky" ? header.offsetHeight : 0;
    document.documentElement.style.setProperty("--header", `${height}px`);
  };
  update();
  addEventListener("resize", update);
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
followHeader();
openLinkedInstance();
addEventListener("hashchange", openLinkedInstance);
document.querySelectorAll("table.sortable").forEach(setUpSorting);
document.querySelectorAll("button[data-jump]").forEach(setUpJump);
