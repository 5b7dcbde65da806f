// The marks of a map, as Plotly's traces. A sample's shape says what it is, and its colour only gives a value.

import { rounded } from "./elements.js";
import { INK, plain } from "./plots.js";

const GREY = "#cbd3db";
const RIM = { color: INK, width: 1.2 };
const MOST_NUMBERED = 100;
const NUMBERS_ACROSS = 26; // about how many of the picks' numbers fit side by side on the map

// The lines that describe a sample. `point` is its place in the view's lists.
export function words(map, view, point) {
  const rank = map.ranks[view.rows[point]];
  const lines = [`${rank ? `Pick ${rank}: ` : ""}${view.names[point]}`, view.compositions[point]];
  map.layers.forEach((layer, index) => {
    const value = view.values[index][point];
    if (layer.kind !== "element" && value !== null) lines.push(`${layer.title}: ${rounded(value)}`);
  });
  return view.failed.includes(point) ? [...lines, "failed"] : lines;
}

// The traces, with the key to their shapes.
export function marks(map, view, layer) {
  const points = view.rows.map((_, point) => point);
  const values = view.values[layer] ?? points.map(() => null);
  const measured = view.values[map.layers.findIndex((one) => one.kind === "measured")] ?? points.map(() => null);
  const rankOf = (point) => map.ranks[view.rows[point]];
  const picks = points.filter((point) => rankOf(point) !== undefined).sort((a, b) => rankOf(a) - rankOf(b));
  const isNumbered = picks.length <= MOST_NUMBERED && picks.every(rankOf);
  const withValue = points.filter((point) => measured[point] !== null);
  const diamonds = new Set(withValue.length < points.length / 2 ? withValue : []);

  const trace = (some, marker, more = {}) => ({
    mode: "markers",
    x: some.map((point) => view.x[point]),
    y: some.map((point) => view.y[point]),
    customdata: some,
    hovertext: some.map((point) => words(map, view, point).map((line) => plain(line.slice(0, 70))).join("<br>")),
    hoverinfo: "text",
    cliponaxis: false,
    marker: { opacity: 1, ...marker },
    ...more,
  });
  const colours = (some) => ({ color: some.map((point) => values[point]), coloraxis: "coloraxis" });
  // One trace for the samples without a value to colour them by, and one for the others.
  const pair = (some, marker, without) => {
    const filled = some.filter((point) => values[point] !== null);
    const empty = some.filter((point) => values[point] === null);
    return [trace(empty, { ...marker, ...without }), trace(filled, { ...marker, ...colours(filled) })];
  };

  const size = Math.min(16, Math.max(5, 320 / Math.sqrt(points.length)));
  const traces = [
    ...pair(points.filter((point) => !diamonds.has(point)), { size: 0.9 * size }, { color: GREY, size: 0.7 * size }),
    ...pair([...diamonds], { size: Math.max(0.8 * size, 9), symbol: "diamond", line: RIM }, { color: "white" }),
    trace(view.failed, { size: view.failed.map((point) => (rankOf(point) ? 22 : 9)), symbol: "x-thin", line: { ...RIM, width: 2 } }),
  ];
  if (isNumbered) {
    const places = apart(view, picks);
    const leaders = (axis) => picks.flatMap((point, index) => [view[axis][point], places[axis][index], null]);
    const rims = picks.map((point, index) => index).filter((index) => values[picks[index]] !== null);
    const ofRims = (list) => rims.map((index) => list[index]);
    const numbers = { mode: "markers+text", text: picks.map((point) => String(rankOf(point))), textfont: { color: INK, size: 10.5, weight: 700 } };
    traces.push(
      { mode: "lines", x: leaders("x"), y: leaders("y"), line: RIM, hoverinfo: "skip" },
      // A pick's rim shows the colour that its number covers.
      trace(ofRims(picks), { size: 25, ...colours(ofRims(picks)) }, { x: ofRims(places.x), y: ofRims(places.y), hoverinfo: "skip" }),
      trace(picks, { size: 18, color: "white", line: RIM }, { ...places, ...numbers }),
    );
  } else {
    traces.push(trace(picks, { size: 8, color: "white", line: RIM }));
  }

  const key = [
    picks.length && (isNumbered ? "① in this batch" : "○ selected"),
    diamonds.size && "◆ measured",
    view.failed.length && "✕ failed",
    "● candidate",
  ];
  return { traces: traces.filter((one) => one.x.length), key: key.filter(Boolean) };
}

// Where to write the picks' numbers: on the sample or, where another number is there already, nearby.
function apart(view, picks) {
  const extent = (axis, index) => {
    const all = [...view[axis], ...view.outline.map((corner) => corner[index])];
    return Math.max(...all) - Math.min(...all);
  };
  const gap = (Math.max(extent("x", 0), extent("y", 1)) || 1) / NUMBERS_ACROSS;
  const places = { x: [], y: [] };
  const isFree = (x, y) => places.x.every((other, index) => Math.hypot(x - other, y - places.y[index]) >= gap);
  for (const point of picks) {
    let [x, y] = [view.x[point], view.y[point]];
    for (let turn = 0; !isFree(x, y); turn++) {
      const distance = gap * (1.7 + turn / 12);
      [x, y] = [view.x[point] + distance * Math.cos(turn), view.y[point] + distance * Math.sin(turn)];
    }
    places.x.push(x);
    places.y.push(y);
  }
  return places;
}
