// The map of the samples, tied to the table beside it.

import { counted, element } from "./elements.js";
import { marks, words } from "./marks.js";
import { ACCENT, INK, QUIET, RULE, axis, draw, logarithmicTicks, plain } from "./plots.js";

// Light to dark, as in the exported figures.
const PALETTE = [[220, 241, 178], [170, 222, 183], [102, 196, 191], [46, 161, 194], [33, 108, 175], [36, 69, 156]];

const figure = document.querySelector("#map");
const part = (name) => figure.querySelector(name);
let map;
let chosenRow = null;

const shownView = () => map.views[part(".view select").value];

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
  part(".chosen").textContent = point < 0 ? "" : words(map, view, point).join(" — ");
}

function redraw() {
  const view = shownView();
  const { traces, key } = marks(map, view, part(".layer select").value);
  const drawn = view.rows.length;
  part(".key").replaceChildren(...key.map((text) => element("span", {}, text)));
  const thinning = `An even spread of ${drawn.toLocaleString("en")} of the ${counted(map.samples, "sample")} is drawn.`;
  part(".note").textContent = `${view.note} ${drawn < map.samples ? thinning : ""}`;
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
    coloraxis: { ...colourScale(), colorbar: colourBar(view) },
    // A mouse zooms by dragging. A finger must stay free to scroll.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    uirevision: view.title,
  };
}

// The server says how dark each part of the chosen layer's bar is.
function colourScale() {
  const layer = map.layers[part(".layer select").value];
  if (!layer) return {};
  const [cmin, cmax] = layer.logarithmic ? layer.ends.map(Math.log10) : layer.ends;
  const colorscale = layer.shades.map((shade, step) => [step / (layer.shades.length - 1), colourOf(shade)]);
  return { colorscale, ...(cmin < cmax && { cmin, cmax }) };
}

function colourOf(shade) {
  const place = shade * (PALETTE.length - 1);
  const lighter = Math.min(Math.floor(place), PALETTE.length - 2);
  const mixed = PALETTE[lighter].map((level, channel) => level + (place - lighter) * (PALETTE[lighter + 1][channel] - level));
  return `rgb(${mixed.map(Math.round).join(",")})`;
}

// Plotly has no logarithmic colours. Such a layer's marks hold logarithms, and the bar is labelled with the values.
function colourBar(view) {
  const bar = { thickness: 10, len: 0.7, outlinewidth: 0, exponentformat: "e" };
  const layer = part(".layer select").value;
  const values = view.values[layer]?.filter((value) => value !== null);
  if (!values?.length || !map.layers[layer].logarithmic) return bar;
  const ticks = logarithmicTicks(values);
  return { ...bar, tickvals: ticks.map((tick) => Math.log10(Number(tick))), ticktext: ticks };
}

function shapes(view) {
  const line = (corners, color) => ({ type: "path", path: `M${corners.join("L")}`, layer: "below", line: { color, width: 1 } });
  const lines = [...view.rules.map((rule) => line(rule, RULE)), ...(view.outline.length ? [line(view.outline, QUIET)] : [])];
  const point = view.rows.indexOf(chosenRow);
  if (point < 0) return lines;
  const centre = { xanchor: view.x[point], yanchor: view.y[point], xsizemode: "pixel", ysizemode: "pixel" };
  return [...lines, { type: "circle", ...centre, x0: -18, x1: 18, y0: -18, y1: 18, line: { color: ACCENT, width: 3 } }];
}
