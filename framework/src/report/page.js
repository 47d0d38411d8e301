"use strict";
// Guest text reaches the page only as text nodes.
const entries = (id) => [...document.getElementById(id).content.children];
const lines = entries("lines");
const notes = entries("notes");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function row(className, line, ...children) {
  const made = element("div", className, ...children);
  made.dataset.line = line;
  return made;
}

function pane(title, rows) {
  const body = element("div", "");
  rows.forEach((each) => body.append(each));
  return element("section", "pane", element("h4", "", title), body);
}

// Rows for a listing, with a heading wherever the guest line changes. It adds those lines to `used`.
function operations(listing, used) {
  const rows = [];
  let previous = "0";
  for (const text of listing.split("\n").filter(Boolean)) {
    const [number, sort, operation, remark] = text.split("\t");
    const note = notes[number];
    const line = note.dataset.line;
    if (line !== previous && line !== "0") {
      used.add(line);
      const { function: name, line: lineNumber } = lines[line].dataset;
      rows.push(row("heading", line, `${name}:${lineNumber}  ${lines[line].textContent.trim()}`));
      previous = line;
    }
    const rust = note.textContent;
    const shown = ["guard", "call", "new"].includes(sort) ? rust.split("/").pop() : "";
    const remarks = element("span", "remark", ["", remark.trim(), shown].filter((it, at) => it || !at).join("  "));
    rows.push(Object.assign(row(sort, line, "  " + operation, remarks), { title: rust }));
  }
  return rows;
}

// The lines that a trace passes through, function by function.
function source(used) {
  const functions = new Map();
  for (const line of used) {
    const { function: name, file } = lines[line].dataset;
    const title = `${name} ${file}`;
    functions.set(title, [...(functions.get(title) ?? []), line]);
  }
  return [...functions].flatMap(([title, members]) => [
    element("div", "heading", title),
    ...members
      .sort((a, b) => lines[a].dataset.line - lines[b].dataset.line)
      .map((line) =>
        row("", line, element("span", "number", lines[line].dataset.line.padStart(4) + " "), lines[line].textContent),
      ),
  ]);
}

function fill(trace) {
  if (trace.children.length > 1) return;
  const id = "l" + trace.id.slice(1);
  if (!document.getElementById(id)) {
    return trace.append(element("p", "remark", "The page has no room to list a trace that took so little time."));
  }
  const [recorded, optimised, code] = entries(id).map((each) => each.textContent);
  const used = new Set();
  const [before, after] = [operations(recorded, used), operations(optimised, used)];
  const panes = [
    pane("Guest source", source(used)),
    pane("Recorded", before),
    pane("Optimised", after),
    pane("Machine code, with counters", [code || "The evaluator ran this trace."]),
  ];
  trace.append(element("div", "panes", ...panes));
}

// A click on a row marks its guest line in every pane.
function mark(event) {
  const clicked = event.target.closest(".pane [data-line]");
  if (!clicked) return;
  for (const body of clicked.closest(".panes").querySelectorAll(".pane > div")) {
    for (const each of body.children) each.classList.toggle("marked", each.dataset.line === clicked.dataset.line);
    const first = body.querySelector(".marked");
    if (first && !body.contains(clicked)) body.scrollTop = first.offsetTop - 40;
  }
}

function reveal() {
  const trace = document.getElementById(location.hash.slice(1));
  if (!trace?.matches(".trace")) return;
  trace.parentElement.hidden = false;
  trace.parentElement.open = trace.open = true;
  fill(trace);
  trace.scrollIntoView();
}

document.addEventListener("toggle", ({ target }) => target.open && target.matches(".trace") && fill(target), true);
document.addEventListener("click", mark);
document.getElementById("filter").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const tree of document.querySelectorAll(".tree")) tree.hidden = !tree.textContent.toLowerCase().includes(wanted);
});
window.addEventListener("hashchange", reveal);

const hottest = document.querySelector(".trace");
if (hottest && !location.hash) {
  hottest.parentElement.open = hottest.open = true;
  fill(hottest);
}
reveal();
