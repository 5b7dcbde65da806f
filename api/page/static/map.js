// The map of the samples, tied to the table beside it.

import { counted, element, rounded } from "./elements.js";
import { ACCENT, INK, QUIET, RULE, axis, draw, plain } from "./plots.js";

const figure = document.querySelector("#map");
const part = (name) => figure.querySelector(name);
let map;
let chosenRow = null;

const shownView = () => map.views[part(".view select").value];
const shownLayer = () => part(".layer select").value;

// Draw these data, or else those that came with the page.
export async function showMap(data) {
  if (!figure) return;
  const isFirst = !map;
  const view = part(".view select").value || "0";
  map = data ?? JSON.parse(part("script").textContent);
  const options = (items) => items.map((item, value) => element("option", { value }, item.title));
  part(".view select").replaceChildren(...options(map.views));
  part(".view select").value = view;
  part(".view").hidden = map.views.length < 2;
  part(".layer select").replaceChildren(element("option", { value: "" }, "none"), ...options(map.layers));
  part(".layer select").value = map.isColoured ? "0" : "";
  part(".layer").hidden = !map.layers.length;
  const drawing = redraw();
  if (isFirst) listen();
  await drawing;
  figure.dataset.drawn = "true";
}

function listen() {
  part(".toolbar").addEventListener("change", redraw);
  part(".plot").on("plotly_click", ({ points }) => choose(shownView().rows[points[0].customdata], true));
  for (const name of ["click", "focusin"]) {
    document.addEventListener(name, (event) => {
      const row = Number(event.target.closest("tr[data-row]")?.dataset.row);
      if (row && row !== chosenRow) choose(row, false);
    });
  }
}

function choose(row, isFromMap) {
  chosenRow = row;
  document.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
  const line = document.querySelector(`tr[data-row="${row}"]`);
  line?.setAttribute("aria-current", "true");
  if (isFromMap) line?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  // Only the ring moves, which is quick however many points there are.
  Plotly.relayout(part(".plot"), { shapes: shapes(shownView()) });
  describeChosen(shownView());
}

function describeChosen(view) {
  const point = view.rows.indexOf(chosenRow);
  part(".chosen").textContent = point < 0 ? "" : words(view, point).join(" — ");
}

function words(view, point) {
  const rank = map.ranks[view.rows[point]];
  const lines = [`${rank ? `Pick ${rank}: ` : ""}${view.names[point]}`, view.compositions[point]];
  map.layers.forEach((layer, index) => {
    const value = view.values[index][point];
    if (layer.kind !== "element" && value !== null) lines.push(`${layer.title}: ${rounded(value)}`);
  });
  return view.failed.includes(point) ? [...lines, "failed"] : lines;
}

function redraw() {
  const view = shownView();
  const values = view.values[shownLayer()] ?? view.rows.map(() => null);
  const measured = view.values[map.layers.findIndex((layer) => layer.kind === "measured")] ?? [];
  const points = view.rows.map((_, point) => point);
  const isPick = (point) => view.rows[point] in map.ranks;
  const isMeasured = (point) => (measured[point] ?? null) !== null;
  const picks = points.filter(isPick).sort((a, b) => map.ranks[b] - map.ranks[a]);
  const diamonds = points.filter(isMeasured);
  const hasDiamonds = diamonds.length > 0 && diamonds.length < 0.5 * points.length;
  const dots = points.filter((point) => !(hasDiamonds && isMeasured(point)));

  const size = Math.min(16, Math.max(5, 270 / Math.sqrt(points.length)));
  const coloured = (some) => ({ color: some.map((point) => values[point]), coloraxis: "coloraxis" });
  const trace = (some, marker, more = {}) => ({
    type: "scatter",
    mode: "markers",
    x: some.map((point) => view.x[point]),
    y: some.map((point) => view.y[point]),
    customdata: some,
    hovertext: some.map((point) => words(view, point).map((line) => plain(line.slice(0, 70))).join("<br>")),
    hoverinfo: "text",
    cliponaxis: false,
    marker: { opacity: 1, ...marker },
    ...more,
  });
  // The samples with a value are coloured by it, and the others are grey.
  const pair = (some, marker, grey) => {
    const [filled, empty] = [true, false].map((wanted) => some.filter((point) => (values[point] !== null) === wanted));
    return [trace(empty, { ...marker, ...grey }), trace(filled, { ...marker, ...coloured(filled) })];
  };
  const isNumbered = picks.length <= 100 && picks.every((point) => map.ranks[view.rows[point]]);
  const pickSize = isNumbered ? 18 : 8;
  const traces = [
    ...pair(dots, { size }, { color: "#cbd3db", size: 0.75 * size }),
    ...pair(hasDiamonds ? diamonds : [], { size: Math.max(0.85 * size, 9), symbol: "diamond", line: { color: INK, width: 1.2 } }, { color: "white" }),
    trace(view.failed, { size: view.failed.map((point) => (isPick(point) ? 24 : 9)), symbol: "x-thin", line: { color: INK, width: 2 } }),
    // A pick's rim shows the colour that its number covers.
    pair(picks, { size: pickSize + 7 })[1],
    trace(picks, { size: pickSize, color: "white", line: { color: INK, width: 1.5 } }, {
      mode: isNumbered ? "markers+text" : "markers",
      text: picks.map((point) => String(map.ranks[view.rows[point]])),
      textfont: { color: INK, size: 10.5, weight: 700 },
    }),
  ];

  const key = [picks.length && (isNumbered ? "① in this batch" : "○ selected"), hasDiamonds && "◆ measured", view.failed.length && "✕ failed", "● candidate"];
  part(".key").replaceChildren(...key.filter(Boolean).map((text) => element("span", {}, text)));
  const thinning = `An even spread of ${points.length.toLocaleString("en")} of the ${counted(map.samples, "sample")} is drawn.`;
  part(".note").textContent = `${view.note} ${points.length < map.samples ? thinning : ""}`;
  describeChosen(view);
  return draw(part(".plot"), traces, layout(view), { doubleClick: "autosize" });
}

function layout(view) {
  const [x, y] = view.axes?.map(axis) ?? [{ visible: false }, { visible: false }];
  const text = (one) => ({
    x: one.x,
    y: one.y,
    text: plain(one.text),
    showarrow: false,
    font: one.is_small ? { size: 11 } : { size: 15, color: INK, weight: 700 },
  });
  return {
    xaxis: { ...x, constrain: "domain" },
    yaxis: { ...y, scaleanchor: "x" },
    annotations: view.texts.map(text),
    shapes: shapes(view),
    coloraxis: { colorscale: "Viridis", colorbar: { thickness: 10, len: 0.7, outlinewidth: 0, exponentformat: "e" } },
    // A mouse zooms by dragging. A finger must stay free to scroll.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    uirevision: view.title,
  };
}

function shapes(view) {
  const line = (corners, color) => ({ type: "path", path: `M${corners.join("L")}`, layer: "below", line: { color, width: 1 } });
  const lines = [...view.rules.map((rule) => line(rule, RULE)), ...(view.outline.length ? [line(view.outline, QUIET)] : [])];
  const point = view.rows.indexOf(chosenRow);
  if (point < 0) return lines;
  const centre = { xanchor: view.x[point], yanchor: view.y[point], xsizemode: "pixel", ysizemode: "pixel" };
  return [...lines, { type: "circle", ...centre, x0: -18, x1: 18, y0: -18, y1: 18, line: { color: ACCENT, width: 3 } }];
}
