"use strict";

// The drawing's boxes and lines come in the same order as these two lists.
const { variables, arcs } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const canvas = byId("canvas");
const svg = canvas.querySelector("svg");
const boxes = [...svg.querySelectorAll(".variable")];
const lines = [...svg.querySelectorAll(".arc")];
const paper = { x: 0, y: 0, width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height };

// Strings become text nodes, so a name is never read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Panning and zooming

const LEGIBLE = 0.9; // Pixels per point.
const view = { x: 0, y: 0, scale: 1, moved: false }; // x and y are at the canvas's centre.

function look(x, y, scale, moved = true) {
  Object.assign(view, { x, y, scale, moved });
  const [width, height] = [canvas.clientWidth / scale, canvas.clientHeight / scale];
  svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
}

function scaleFor({ width, height }) {
  const largest = paper.width * paper.height > 500 ** 2 ? 1.3 : 1.8; // Leave some context in view.
  return Math.min(canvas.clientWidth / width, canvas.clientHeight / height, largest) || 1;
}

function fit(area = paper) {
  look(area.x + area.width / 2, area.y + area.height / 2, scaleFor(area), area !== paper);
}

function areaOf(members) {
  const frames = members.map((member) => boxes[member].getBBox());
  const x = Math.min(...frames.map((frame) => frame.x)) - 30;
  const y = Math.min(...frames.map((frame) => frame.y)) - 30;
  const width = Math.max(...frames.map((frame) => frame.x + frame.width)) + 30 - x;
  const height = Math.max(...frames.map((frame) => frame.y + frame.height)) + 30 - y;
  return { x, y, width, height };
}

// Bring a variable into view at a size that can be read, with its blanket if that fits too.
function reveal(index) {
  if (scaleFor(paper) >= LEGIBLE) return fit();
  const blanket = areaOf([index, ...variables[index].blanket]);
  if (scaleFor(blanket) >= LEGIBLE) return fit(blanket);
  const { x, y, width, height } = areaOf([index]);
  look(x + width / 2, y + height / 2, LEGIBLE);
}

// What is under the pointer stays under it.
function zoom(factor, pointer) {
  const frame = canvas.getBoundingClientRect();
  const dx = pointer ? pointer.clientX - frame.left - frame.width / 2 : 0;
  const dy = pointer ? pointer.clientY - frame.top - frame.height / 2 : 0;
  const scale = Math.min(Math.max(view.scale * factor, scaleFor(paper) / 3), 8);
  const shift = 1 / view.scale - 1 / scale;
  look(view.x + dx * shift, view.y + dy * shift, scale);
}

function pan(dx, dy) {
  look(view.x - dx / view.scale, view.y - dy / view.scale, view.scale);
}

const pointers = new Map();
let travelled = 0;
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

canvas.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  if (pointers.size === 0) travelled = 0;
  pointers.set(event.pointerId, event);
});
addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  travelled += apart(event, before);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) zoom(apart(event, other) / apart(before, other) || 1, other);
  else pan(event.clientX - before.clientX, event.clientY - before.clientY);
});
for (const ending of ["pointerup", "pointercancel"]) {
  addEventListener(ending, (event) => pointers.delete(event.pointerId));
}
canvas.addEventListener("click", (event) => {
  if (travelled < 5) select(boxes.indexOf(event.target.closest(".variable")));
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event);
}, { passive: false });
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
  if (event.key in step) pan(...step[event.key]);
});
byId("zoom-in").onclick = () => zoom(1.4);
byId("zoom-out").onclick = () => zoom(1 / 1.4);
byId("fit").onclick = () => fit();
new ResizeObserver(() => (view.moved ? pan(0, 0) : fit())).observe(canvas);
fit();

// The chosen variable

function select(index) {
  const chosen = variables[index];
  const blanket = new Set(chosen?.blanket);
  const own = arcs.filter((arc) => arc.from === index || arc.to === index);
  const families = new Set([index, ...own.map((arc) => arc.to)]);
  svg.classList.toggle("focused", Boolean(chosen));
  boxes.forEach((box, other) => {
    box.classList.toggle("chosen", other === index);
    box.classList.toggle("near", blanket.has(other));
  });
  lines.forEach((line, arc) => line.classList.toggle("near", families.has(arcs[arc].to)));
  byId("detail").hidden = !chosen;
  if (!chosen) return;
  byId("detail").replaceChildren(
    element("header", {},
      element("h1", {}, chosen.name),
      element("button", { onclick: () => fit(areaOf([index, ...blanket])) }, "Zoom to blanket"),
      element("button", { onclick: () => select(-1), ariaLabel: "Close" }, "×")),
    ...blanketOf(index, own),
    ...(chosen.table ? probabilities(chosen, own) : []),
    ...strengths(own));
  byId("detail").parentElement.scrollTop = 0;
}

function link(index) {
  const onclick = () => {
    closeMatches();
    select(index);
    reveal(index);
  };
  return element("button", { onclick }, variables[index].name);
}

function blanketOf(index, own) {
  const { blanket } = variables[index];
  const roles = new Map(own.map((arc) => [
    arc.from === index ? arc.to : arc.from,
    !arc.decided ? "Undecided" : arc.to === index ? "Parents" : "Children",
  ]));
  const rows = ["Parents", "Children", "Undecided", "Co-parents"].flatMap((role) => {
    const members = blanket.filter((member) => (roles.get(member) ?? "Co-parents") === role);
    return members.length ? [element("dt", {}, role), element("dd", {}, ...members.map(link))] : [];
  });
  return [
    element("h2", {}, `Markov blanket (${blanket.length})`),
    blanket.length ? element("dl", { id: "blanket" }, ...rows) : hint("It has no arcs."),
  ];
}

function probabilities({ name, table }, own) {
  const { states, parents, given, rows, size } = table;
  const body = rows.map((row, at) => [
    ...parents.map((parent, axis) => element("td", {}, parent.states[given[axis][at]])),
    ...row.map(shaded),
  ]);
  const parts = [
    element("h2", {}, `Probability of ${name}`),
    grid("probabilities", parents.map((parent) => parent.name), states, body),
  ];
  const cuts = [[rows.length, size[0], "rows"], [states.length, size[1], "states"]]
    .filter(([shown, all]) => shown < all)
    .map(([shown, all, what]) => `${shown} of ${all.toLocaleString("en")} ${what}`);
  if (cuts.length) {
    parts.push(hint(`Cut short: the first ${cuts.join(" and ")}. A .json or .bif file holds all.`));
  }
  if (own.some((arc) => !arc.decided)) {
    parts.push(hint("The table takes one of the possible directions for each undecided arc."));
  }
  return parts;
}

function strengths(listed) {
  const known = listed.filter((arc) => "strength" in arc).sort((a, b) => a.strength - b.strength);
  if (!known.length) return [];
  const body = known.map((arc) => [
    element("td", {}, link(arc.from), arc.decided ? " → " : " — ", link(arc.to)),
    shaded(arc.strength),
    shaded(arc.direction),
  ]);
  return [
    element("h2", {}, "Arc strengths, weakest first"),
    grid("", ["Arc"], ["Strength", "Direction"], body),
    hint("Strength is the share of resamples that join the two. Direction is the share of those "
      + "that point from the first to the second."),
  ];
}

function grid(id, wordHeads, numberHeads, body) {
  const heads = [
    ...wordHeads.map((head) => element("th", {}, head)),
    ...numberHeads.map((head) => element("th", { className: "number" }, head)),
  ];
  return element("div", { className: "scroll" }, element("table", id ? { id } : {},
    element("thead", {}, element("tr", {}, ...heads)),
    element("tbody", {}, ...body.map((cells) => element("tr", {}, ...cells)))));
}

// Only what is impossible or certain reads as 0 or 1.
function shaded(share) {
  let text = share.toFixed(3);
  if (share > 0 && share < 0.001) text = share.toExponential(1);
  if (share < 1 && share > 0.999) text = ">0.999";
  const cell = element("td", { className: "number", title: share }, text);
  cell.style.setProperty("--share", share);
  return cell;
}

function hint(text) {
  return element("p", { className: "hint" }, text);
}

byId("strengths").append(...strengths(arcs));

// Finding a variable

const MOST_MATCHES = 12;
const [finder, matches] = [byId("find"), byId("matches")];

function closeMatches() {
  matches.hidden = true;
}

finder.addEventListener("input", () => {
  const wanted = finder.value.trim().toLowerCase();
  const found = variables
    .map(({ name }, index) => ({ index, name, at: name.toLowerCase().indexOf(wanted) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at || a.name.length - b.name.length || a.name.localeCompare(b.name));
  matches.replaceChildren(...found.slice(0, MOST_MATCHES).map(({ index }) => link(index)));
  matches.firstChild?.classList.add("current");
  if (found.length > MOST_MATCHES) matches.append(hint(`and ${found.length - MOST_MATCHES} more`));
  if (!found.length) matches.append(hint("No variable has that name."));
  matches.hidden = !wanted;
});
finder.addEventListener("keydown", (event) => {
  const current = matches.querySelector(".current");
  if (!current || matches.hidden || event.isComposing) return;
  if (event.key === "Enter") current.click();
  const next = { ArrowDown: current.nextSibling, ArrowUp: current.previousSibling }[event.key];
  if (next?.matches("button")) {
    event.preventDefault();
    current.classList.remove("current");
    next.classList.add("current");
  }
});
canvas.addEventListener("pointerdown", closeMatches);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    closeMatches();
    select(-1);
  } else if (event.key === "/" && event.target !== finder) {
    event.preventDefault();
    finder.focus();
    finder.select();
  }
});
