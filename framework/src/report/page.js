"use strict";
// Guest text reaches the page only as text nodes.
const byId = (id) => document.getElementById(id);
const entries = (id) => [...byId(id).content.children];
const lines = entries("lines");
const notes = entries("notes");
const trees = [...document.querySelectorAll(".tree")];
const linesOf = (trace) => trace.dataset.lines.split(" ").filter(Boolean);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Gives a group one stop for the tab key.
function focusOnly(wanted, group) {
  for (const each of group) each.tabIndex = each === wanted ? 0 : -1;
}

// The panes of a trace

// Line 0 is that of whatever belongs to no guest line.
function row(className, line, ...children) {
  const made = element("div", className, ...children);
  if (line !== "0") Object.assign(made, { tabIndex: -1 }).dataset.line = line;
  return made;
}

const rowsOf = (body) => [...body.querySelectorAll("[data-line]")];

function pane(title, rows) {
  const body = element("div", "");
  rows.forEach((each) => body.append(each));
  focusOnly(rowsOf(body)[0], rowsOf(body));
  return element("section", "pane", element("h4", "", title), body);
}

// Rows for a listing, with a heading wherever the guest line changes.
function operations(listing) {
  const rows = [];
  let previous = "0";
  for (const text of listing.split("\n").filter(Boolean)) {
    const [number, sort, operation, remark, bridge] = text.split("\t");
    const line = sort === "label" ? "0" : notes[number].dataset.line;
    if (line !== previous && line !== "0") {
      const { function: name, line: lineNumber } = lines[line].dataset;
      const place = lineNumber === "0" ? name : `${name}:${lineNumber}`;
      rows.push(row("heading", line, `${place}  ${lines[line].textContent.trim()}`));
    }
    if (line !== "0" || sort === "label") previous = line;
    const rust = notes[number].textContent;
    const maker = ["guard", "call", "new"].includes(sort) ? rust.split("/").pop() : "";
    const remarks = element("span", "remark", ...[remark.trim(), maker].filter(Boolean).map((it) => `  ${it}`));
    if (bridge) remarks.append("  → ", Object.assign(element("a", "", `bridge ${bridge}`), { href: `#t${bridge}.${line}` }));
    rows.push(Object.assign(row(sort, line, `  ${operation}`, remarks), { title: rust }));
  }
  return rows;
}

// The lines that a trace passes through, function by function.
function source(used) {
  const functions = Map.groupBy(used, (line) => `${lines[line].dataset.function} ${lines[line].dataset.file}`);
  const number = (line) => lines[line].dataset.line;
  return [...functions].flatMap(([title, members]) => [
    element("div", "heading", title),
    ...members
      .filter((line) => number(line) !== "0")
      .sort((a, b) => number(a) - number(b))
      .map((line) => row("", line, element("span", "number", `${number(line).padStart(4)} `), lines[line].textContent)),
  ]);
}

const bodiesOf = (trace) => [...trace.querySelectorAll(".pane > div")];

function bringUp(target, body) {
  if (target) body.scrollTop = target.offsetTop - 24;
}

function fill(trace) {
  if (trace.children.length > 1) return;
  const id = `l${trace.id.slice(1)}`;
  if (!byId(id)) {
    return trace.append(element("p", "remark", "The page has no room to list a trace that took so little time."));
  }
  const [recorded, optimised, code] = entries(id).map((each) => operations(each.textContent));
  const panes = [
    pane("Guest source", source(linesOf(trace))),
    pane("Optimised", optimised),
    pane("Recorded", recorded),
    pane("Machine code, with counters", code.length ? code : ["The evaluator ran this trace."]),
  ];
  trace.append(element("div", "panes", ...panes));
  for (const body of bodiesOf(trace)) bringUp(body.querySelector(".label"), body);
}

// Marks a guest line in every pane. All but the pane of `chosen` scroll to it, in the body of a loop if it is there.
function mark(trace, line, chosen) {
  for (const body of bodiesOf(trace)) {
    const rows = rowsOf(body);
    for (const each of rows) each.classList.toggle("marked", each.dataset.line === line);
    const first = body.querySelector(".label ~ .marked") ?? body.querySelector(".marked");
    const current = body.contains(chosen) ? chosen : first;
    if (current) focusOnly(current, rows);
    if (current !== chosen) bringUp(first, body);
  }
}

function unfold(trace) {
  trace.parentElement.open = trace.open = true;
  fill(trace);
}

// Follows an address such as `#t5`, or `#t5.12` with an entry of `lines`.
function reveal(hash) {
  const [id, line] = hash.slice(1).split(".");
  const trace = byId(id);
  if (!trace?.matches(".trace")) return false;
  trace.parentElement.hidden = trace.hidden = false;
  unfold(trace);
  mark(trace, line, null);
  trace.firstElementChild.focus({ preventScroll: true });
  trace.scrollIntoView();
  return true;
}

// The filter

const searchable = lines.map(({ dataset, textContent }) =>
  `${dataset.function} ${dataset.file}:${dataset.line} ${textContent}`.toLowerCase(),
);

function filter(text) {
  const wanted = text.trim().toLowerCase();
  const matches = searchable.map((each) => each.includes(wanted));
  for (const tree of trees) {
    const traces = [...tree.querySelectorAll(".trace")];
    for (const trace of traces) trace.hidden = wanted !== "" && !linesOf(trace).some((line) => matches[line]);
    tree.hidden = traces.every((trace) => trace.hidden);
  }
  byId("matches").textContent = wanted && `${trees.filter((tree) => !tree.hidden).length} shown`;
}

// The flame graph

const bars = [...byId("flames").children];
const extent = ({ dataset }) => ({ depth: +dataset.depth, start: +dataset.start, time: +dataset.time });

// Gives one bar the whole width, under its callers.
function zoom(chosen) {
  const view = extent(chosen);
  for (const bar of bars) {
    const { depth, start, time } = extent(bar);
    const share = (moment) => Math.min(Math.max((moment - view.start) / view.time, 0), 1);
    const [left, right] = view.time ? [share(start), share(start + time)] : [0, 1];
    bar.hidden = right === left;
    bar.style.cssText = `--depth: ${depth}; left: ${100 * left}%; width: ${100 * (right - left)}%`;
  }
  focusOnly(chosen, bars);
}

// Events

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches("#flames button") && key in STEPS) {
    const shown = bars.filter((bar) => !bar.hidden);
    const next = shown[shown.indexOf(target) + STEPS[key]] ?? target;
    focusOnly(next, bars);
    next.focus();
  } else if (target.matches(".pane [data-line]") && key in STEPS) {
    const rows = rowsOf(target.parentElement);
    rows[rows.indexOf(target) + STEPS[key]]?.focus();
  } else if (target.matches(".pane [data-line]") && key === "Enter") {
    target.querySelector("a")?.click();
  } else if (key === "/" && target !== byId("filter")) {
    byId("filter").focus();
  } else {
    return;
  }
  event.preventDefault();
});

// A click on a row gives it the focus too.
document.addEventListener("focusin", ({ target }) => {
  if (!target.matches(".pane [data-line]")) return;
  mark(target.closest(".trace"), target.dataset.line, target);
  const panes = target.closest(".panes");
  if (panes.offsetHeight < innerHeight) panes.scrollIntoView({ block: "nearest" });
});

document.addEventListener("click", (event) => {
  const [link, bar] = ["a", "#flames button"].map((selector) => event.target.closest(selector));
  if (bar) zoom(bar);
  // The browser would do nothing for the address that it is at.
  if (link && reveal(link.hash)) {
    event.preventDefault();
    if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  }
});

document.addEventListener("toggle", ({ target }) => target.open && target.matches(".trace") && fill(target), true);
window.addEventListener("hashchange", () => reveal(location.hash));
byId("filter").addEventListener("input", ({ target }) => {
  filter(target.value);
  byId("loops").scrollIntoView();
});

zoom(bars[0]);
byId("flames").style.setProperty("--rows", 1 + bars.reduce((most, bar) => Math.max(most, bar.dataset.depth), 0));
// Trees come hottest first, and so do the traces of each.
if (!reveal(location.hash) && trees.length) unfold(trees[0].querySelector(".trace"));
