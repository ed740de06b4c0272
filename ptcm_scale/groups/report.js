"use strict";
const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent), { groups, ordered } = page;
const entries = new Map(page.entries.map((entry) => [entry.word, entry]));
const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("’", "'").replaceAll("_", " ").trim();
const exact = (typed) => entries.get(typed) ?? page.entries.find((entry) => fold(entry.word) === fold(typed));
const [FURTHER, NEARER] = ordered ? ["Lost", "Gained"] : ["Further from", "Nearer to"];
let shown = null;

// Words only ever reach the page as text nodes.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className, dir: "auto" });
  made.append(...children);
  return made;
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

const link = (word) => (entries.has(word) ? Object.assign(element("a", "", word), { href: `#${encodeURIComponent(word.toWellFormed())}` }) : word);
const links = (words) => words.flatMap((word, i) => (i ? [", ", link(word)] : [link(word)]));
const line = (label, words) => (words?.length ? [element("p", "", element("span", "quiet", `${label} `), ...links(words))] : []);
const row = (head, body) => element("div", "row", element("div", "", ...head), element("div", "", ...body));
const pen = document.createElement("canvas").getContext("2d");
pen.font = "12px system-ui, sans-serif";
const widest = () => Math.max(...groups.map((name) => pen.measureText(name).width));

function verdict({ change, q }) {
  if (change === null) return "not compared";
  return `difference ${change.toFixed(2)}, ` + (q === null ? "not tested" : `q = ${q < 0.001 ? q.toExponential(0) : q}`);
}

function shift(entry) {
  const apart = entry.group === null ? [] : [element("p", "", element("b", "", groups[entry.group]), " stands apart")];
  const sides = [line(FURTHER, entry.further), line(NEARER, entry.nearer)];
  return [...apart, ...(ordered ? sides : sides.reverse()).flat()];
}

// Each point is [value, low, high], any of which may be null. Only ordered groups are joined by a line.
function chart(points, format, floor = Infinity) {
  const numbers = points.flat().filter((number) => number !== null), width = byId("main").clientWidth;
  const least = Math.min(floor, ...numbers), most = Math.max(...numbers), share = (v) => (v - least) / (most - least || 1);
  const step = (width - 50) / groups.length, left = Math.min(widest() + 14, width / 2);
  const at = ordered ? (i, v) => [50 + (i + 0.5) * step, 160 - 145 * share(v)] : (i, v) => [left + (width - left - 24) * share(v), 14 + 22 * i];
  const height = ordered ? 190 : 22 * groups.length + 24, svg = shape("svg", { height, role: "img" });
  const text = ([x, y], anchor, words) => svg.append(shape("text", { x, y: y + 4, "text-anchor": anchor }, words));
  for (const v of new Set([least, most])) text(ordered ? [44, at(0, v)[1]] : at(groups.length, v), ordered ? "end" : "middle", format(v));
  const every = ordered ? Math.ceil((widest() + 12) / step) : 1;
  points.forEach(([value, low = null, high], i) => {
    const [x] = at(i, least), half = pen.measureText(groups[i]).width / 2;
    if (!ordered) text([0, at(i, least)[1]], "start", groups[i].length * 6.5 > left ? `${groups[i].slice(0, left / 7)}…` : groups[i]);
    else if (i % every === 0 && x + half <= width) text([Math.max(x, half), 178], "middle", groups[i]);
    if (value === null) return;
    const [before, beforeLow = null, beforeHigh] = (ordered && points[i - 1]) || [null], [cx, cy] = at(i, value);
    if (low !== null && beforeLow !== null) svg.append(shape("polygon", { points: [at(i - 1, beforeLow), at(i, low), at(i, high), at(i - 1, beforeHigh)].join(" ") }));
    if (before !== null) svg.append(shape("polyline", { points: [at(i - 1, before), [cx, cy]].join(" ") }));
    if (low !== null) svg.append(shape("line", { x1: at(i, low)[0], y1: at(i, low)[1], x2: at(i, high)[0], y2: at(i, high)[1] }));
    svg.appendChild(shape("circle", { cx, cy, r: 3.5 })).append(shape("title", {}, `${groups[i]}: ${format(value)}`));
  });
  return svg;
}

function wordView(entry) {
  const parts = [Object.assign(element("h2", "", entry.word), { id: "word" })];
  parts.push(element("p", "quiet", `${entry.uses.toLocaleString("en")} uses; ${verdict(entry)}`));
  if (entry.q !== null && entry.q > 0.05) parts.push(element("p", "", "Its contexts differ no more than chance would make them."));
  parts.push(...shift(entry));
  if (entry.axis?.some(([value]) => value !== null)) {
    const ends = `From ${entry.further.slice(0, 3).join(", ")} (low) to ${entry.nearer.slice(0, 3).join(", ")} (high).`;
    parts.push(element("h2", "", "Meaning"), element("p", "quiet", `${ends} This axis is chosen to show the difference, and is no test.`));
    parts.push(chart(entry.axis, (v) => v.toFixed(2)));
  }
  parts.push(element("h2", "", "Uses per million words"), chart(entry.rates.map((rate) => [rate]), (v) => v.toLocaleString("en"), 0));
  parts.push(element("h2", "", "In each group"));
  groups.forEach((name, i) => {
    const [before, word, after, source] = entry.quotes[i] ?? [];
    const quote = word ? [element("p", "", before, element("mark", "", word), after), element("p", "quiet", source)] : [];
    if (word || entry.neighbours[i]) parts.push(row([element("b", "", name)], [...line("Near", entry.neighbours[i]), ...quote]));
  });
  return parts;
}

function overview() {
  const section = (title, rows) => (rows.length ? [element("h2", "", title), ...rows] : []);
  const finding = (word) => row([element("b", "", link(word)), element("p", "quiet", verdict(entries.get(word)))], shift(entries.get(word)));
  const byGroup = (rows, describe) => groups.flatMap((name) => {
    const body = describe(rows.filter((each) => each.at(-1) === name));
    return body.length ? [row([element("b", "", name)], body)] : [];
  });
  const kinds = { new: "New", vanished: "Last seen", only: "Only here" };
  return [
    ...section("Chosen words", page.chosen.map(finding)),
    element("h2", "", "Words that are used differently"),
    ...(page.testable ? [] : [element("p", "", "There are too few independent units for a test. These differences may all be chance.")]),
    ...(page.changes.length ? page.changes.map(finding) : [element("p", "", "No word differs by more than chance.")]),
    ...section("Words that are used more often", byGroup(page.keywords, (own) => line("", own.map(([word]) => word)))),
    ...section("Words that some groups lack", byGroup(page.turnover, (own) =>
      Object.entries(kinds).flatMap(([kind, label]) => line(label, own.filter((each) => each[1] === kind).map(([word]) => word))))),
  ];
}

function show(typed) {
  shown = typed;
  const entry = exact(typed), query = fold(typed);
  const found = query && !entry ? [...entries.keys()].filter((word) => fold(word).includes(query)) : [];
  found.sort((a, b) => fold(b).startsWith(query) - fold(a).startsWith(query));
  const missing = `“${typed}” is not among the ${entries.size.toLocaleString("en")} words on this page.`;
  byId("matches").replaceChildren(...(query && !entry && !found.length ? [missing] : links(found.slice(0, 12))));
  byId("main").replaceChildren(...(entry ? wordView(entry) : query ? [] : overview()));
  return entry?.word ?? found[0];
}

function followAddress() {
  const asked = new URLSearchParams(`word=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("word");
  show(byId("search").value = asked);
  scrollTo(0, 0);
}

byId("search").oninput = () => {
  const typed = byId("search").value.trim();
  show(typed);
  history.replaceState(null, "", `#${encodeURIComponent(typed.toWellFormed())}`);
};
byId("search").onkeydown = (event) => {
  const best = event.key === "Enter" ? show(byId("search").value.trim()) : undefined;
  if (best !== undefined) location.hash = encodeURIComponent(best.toWellFormed());
};
window.onhashchange = followAddress;
window.onresize = () => show(shown);
byId("summary").textContent = page.summary;
followAddress();
