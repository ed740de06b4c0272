"use strict";
const byId = (id) => document.getElementById(id);
const { summary, words, counts, neighbours, cosines, contexts, points } = JSON.parse(byId("data").textContent);
const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("’", "'").replaceAll(" ", "_");
const folded = words.map(fold);
const SIDES = [[1, "Just before it"], [2, "Just after it"], [0, "Nearby"]];
const canvas = byId("map");
let chosen = 0, view = { x: 0, y: 0, span: 1 }, labelled = [], drag = null;

// Words only ever reach the page through textContent and fillText.
function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function link(i) {
  return Object.assign(element("button", words[i]), { dir: "auto", onclick: () => go(i) });
}

function go(i) {
  location.hash = encodeURIComponent(words[i].toWellFormed());
  show(i);
}

function show(i) {
  chosen = i;
  byId("panel").hidden = false;
  byId("word").textContent = words[i];
  byId("count").textContent = `Seen ${counts[i].toLocaleString("en")} times; number ${(i + 1).toLocaleString("en")} by frequency.`;
  byId("neighbours").replaceChildren(...neighbours[i].map((j, k) => {
    const row = element("li"), bar = element("span", "", "bar");
    bar.style.width = `${Math.max(0, cosines[i][k]) / 10}%`;
    row.append(link(j), bar, element("span", (cosines[i][k] / 1000).toFixed(3), "quiet"));
    return row;
  }));
  byId("contexts").replaceChildren(...SIDES.flatMap(([side, title]) =>
    contexts[i]?.[side].length ? [element("h2", title), ...contexts[i][side].map(link)] : []));
  frame([i, ...neighbours[i].slice(0, 8)], 1.6);
}

function frame(members, margin) {
  const range = (axis) => members.reduce(
    ([low, high], i) => [Math.min(low, points[i][axis]), Math.max(high, points[i][axis])], [Infinity, -Infinity]);
  const [[left, right], [top, bottom]] = [range(0), range(1)];
  view = { x: (left + right) / 2, y: (top + bottom) / 2, span: margin * Math.max(right - left, bottom - top, 2) };
  draw();
}

const scale = () => Math.min(canvas.clientWidth, canvas.clientHeight) / view.span;
const place = (i, zoom) => [
  canvas.clientWidth / 2 + (points[i][0] - view.x) * zoom, canvas.clientHeight / 2 + (points[i][1] - view.y) * zoom];

function draw() {
  const width = canvas.clientWidth, height = canvas.clientHeight, zoom = scale();
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d"), places = words.map((_, i) => place(i, zoom));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const visible = [...words.keys()].filter((i) => places[i][0] > 0 && places[i][0] < width && places[i][1] > 0 && places[i][1] < height);
  const dot = (i, radius, colour) => {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(...places[i], radius, 0, 2 * Math.PI);
    pen.fill();
  };
  const label = (i, font, colour, offsets) => {
    pen.font = `${font} system-ui, sans-serif`;
    const w = pen.measureText(words[i]).width + 8, h = 17;
    for (const [dx, dy] of offsets) {
      const box = { i, x: places[i][0] + (dx > 0 ? 5 : -w - 3), y: places[i][1] - h / 2 + dy * h, w, h };
      if (labelled.some((b) => b.x < box.x + w && box.x < b.x + b.w && b.y < box.y + h && box.y < b.y + b.h)) continue;
      labelled.push(box);
      Object.assign(pen, { strokeStyle: "#fafbfd", lineWidth: 4, lineJoin: "round", fillStyle: colour, textBaseline: "middle" });
      pen.strokeText(words[i], box.x + 3, box.y + h / 2);
      return pen.fillText(words[i], box.x + 3, box.y + h / 2);
    }
  };
  labelled = [];
  for (const i of visible) dot(i, 1.7, "#c3cedb");
  for (const i of neighbours[chosen]) dot(i, 3.2, "#0072b2");
  dot(chosen, 5, "#d55e00");
  const around = [0, -1, 1, -2, 2].flatMap((dy) => [[1, dy], [-1, dy]]);
  label(chosen, "bold 17px", "#c05000", around);
  for (const i of neighbours[chosen]) label(i, "600 14px", "#0063a0", around);
  const marked = new Set([chosen, ...neighbours[chosen]]);
  for (const i of visible) if (labelled.length < 220 && !marked.has(i)) label(i, "12px", "#66758a", [[1, 0]]);
}

function search() {
  const typed = byId("search").value.trim(), query = fold(typed);
  const rank = (i) => (words[i] === typed ? 0 : folded[i] === query ? 1 : folded[i].startsWith(query) ? 2 : 3);
  const found = query ? [...words.keys()].filter((i) => folded[i].includes(query)).sort((a, b) => rank(a) - rank(b)) : [];
  byId("matches").replaceChildren(...(query && !found.length
    ? [element("p", `“${typed}” is not among the words on this page.`, "quiet")] : found.slice(0, 8).map(link)));
  if (found.length && rank(found[0]) < 2) show(found[0]);
  else byId("panel").hidden = Boolean(query);  // or it would stay on a word that was typed on the way
  return found[0];
}

function followAddress() {
  const asked = new URLSearchParams(`word=${location.hash.slice(1).replace(/[+&]/g, encodeURIComponent)}`).get("word");
  const i = words.includes(asked) ? words.indexOf(asked) : folded.indexOf(fold(asked));
  if (i >= 0) show(i);
  else if (asked) {
    byId("search").value = asked;
    search();
  }
}

byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  const best = event.key === "Enter" ? search() : undefined;
  if (best !== undefined) go(best);
};
byId("whole").onclick = () => frame([...words.keys()], 1.05);
canvas.onpointerdown = (event) => { drag = { x: event.offsetX, y: event.offsetY, from: { ...view }, moved: false }; };
canvas.onpointerleave = () => { drag = null; };
canvas.onpointermove = (event) => {
  if (!drag) return;
  const dx = event.offsetX - drag.x, dy = event.offsetY - drag.y;
  drag.moved ||= Math.hypot(dx, dy) > 4;
  view = { ...view, x: drag.from.x - dx / scale(), y: drag.from.y - dy / scale() };
  draw();
};
canvas.onpointerup = ({ offsetX: x, offsetY: y }) => {
  const clicked = drag && !drag.moved, zoom = scale();
  drag = null;
  if (!clicked) return;
  const hit = labelled.find((b) => x >= b.x && x <= b.x + b.w && y >= b.y && y <= b.y + b.h)?.i
    ?? words.findIndex((_, i) => Math.hypot(place(i, zoom)[0] - x, place(i, zoom)[1] - y) < 6);
  if (hit >= 0) go(hit);
};
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const factor = Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 400))), shift = (1 - factor) / scale();
  view = {
    x: view.x + (event.offsetX - canvas.clientWidth / 2) * shift,
    y: view.y + (event.offsetY - canvas.clientHeight / 2) * shift,
    span: view.span * factor,
  };
  draw();
}, { passive: false });
window.onresize = draw;
window.onhashchange = followAddress;
byId("summary").textContent = summary;
show(Math.min(300, words.length >> 1));
byId("whole").click();
followAddress();
