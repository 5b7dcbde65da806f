// The marks of a map, as Plotly's traces. A sample's shape says what it is, and its colour only gives a value.

import { rounded } from "./elements.js";
import { INK, plain } from "./plots.js";

const GREY = "#cbd3db";
const RIM = { color: INK, width: 1.2 };
const MOST_NUMBERED = 100;
const NUMBERS_ACROSS = 18; // about how many of the picks' numbers fit side by side on the map

// The lines that describe a sample. `point` is its place in the view's lists.
export function words(map, view, point) {
  const rank = map.ranks[view.rows[point]];
  const lines = [`${rank ? `Pick ${rank}: ` : ""}${view.names[point]}`, view.compositions[point]];
  map.layers.forEach((layer, index) => {
    const value = view.values[index][point];
    if (layer.kind !== "element" && value !== null) lines.push(`${layer.title}: ${rounded(value)}`);
  });
  if (point in view.bounds) lines.push(`measured as ${view.bounds[point].replace("<", "below ").replace(">", "above ")}`);
  return view.failed.includes(point) ? [...lines, "failed"] : lines;
}

// The traces, with the key to their shapes.
export function marks(map, view, layer) {
  const points = view.rows.map((_, point) => point);
  const noValues = points.map(() => null);
  const shade = (value) => (value !== null && map.layers[layer].logarithmic ? Math.log10(value) : value);
  const values = view.values[layer]?.map(shade) ?? noValues;
  const measured = view.values[map.layers.findIndex((one) => one.kind === "measured")] ?? noValues;
  const rankOf = (point) => map.ranks[view.rows[point]];
  const scene = { map, view, values, rankOf };

  const picks = points.filter((point) => rankOf(point) !== undefined).sort((a, b) => rankOf(a) - rankOf(b));
  const isNumbered = picks.length <= MOST_NUMBERED && picks.every(rankOf);
  // Measured samples get a shape of their own only while they are the fewer.
  const withReading = points.filter((point) => measured[point] !== null);
  const diamonds = new Set(withReading.length < points.length / 2 ? withReading : []);
  const dots = points.filter((point) => !diamonds.has(point));

  const size = Math.min(16, Math.max(5, 320 / Math.sqrt(points.length)));
  const crossSizes = view.failed.map((point) => (rankOf(point) ? 22 : 9));
  const bounded = (sign) => points.filter((point) => view.bounds[point]?.startsWith(sign));
  const [below, above] = [bounded("<"), bounded(">")];
  const triangle = { size: Math.max(size, 11), color: "white", line: RIM };
  const traces = [
    ...coloured(scene, dots, { size: 0.9 * size }, { color: GREY, size: 0.7 * size }),
    ...coloured(scene, [...diamonds], { size: Math.max(0.8 * size, 9), symbol: "diamond", line: RIM }, { color: "white" }),
    trace(scene, below, { ...triangle, symbol: "triangle-down" }),
    trace(scene, above, { ...triangle, symbol: "triangle-up" }),
    trace(scene, view.failed, { size: crossSizes, symbol: "x-thin", line: { ...RIM, width: 2 } }),
    ...(isNumbered ? numbered(scene, picks) : [trace(scene, picks, { size: 8, color: "white", line: RIM })]),
  ];

  const key = [];
  if (picks.length) key.push(isNumbered ? "① in this batch" : "○ selected");
  if (diamonds.size) key.push("◆ measured");
  if (below.length) key.push("▽ below a bound");
  if (above.length) key.push("△ above a bound");
  if (view.failed.length) key.push("✕ failed");
  key.push("● candidate");
  if (map.layers[layer]?.darkest) key.push(`darkest: ${map.layers[layer].darkest}`);
  return { traces: traces.filter((one) => one.x.length), key };
}

// One kind of marker on some of the view's points.
function trace({ map, view }, points, marker, more = {}) {
  const hoverText = (point) => words(map, view, point).map((line) => plain(line.slice(0, 70))).join("<br>");
  return {
    mode: "markers",
    x: points.map((point) => view.x[point]),
    y: points.map((point) => view.y[point]),
    customdata: points,
    hovertext: points.map(hoverText),
    hoverinfo: "text",
    cliponaxis: false,
    marker: { opacity: 1, ...marker },
    ...more,
  };
}

function colours({ values }, points) {
  return { color: points.map((point) => values[point]), coloraxis: "coloraxis" };
}

// One trace for the points without a value to colour them by, and one for the others.
function coloured(scene, points, marker, withoutValue) {
  const empty = points.filter((point) => scene.values[point] === null);
  const filled = points.filter((point) => scene.values[point] !== null);
  return [trace(scene, empty, { ...marker, ...withoutValue }), trace(scene, filled, { ...marker, ...colours(scene, filled) })];
}

// The picks as discs with their ranks, each with a line to its sample and a rim in the colour that it covers.
function numbered(scene, picks) {
  const { view, values, rankOf } = scene;
  const places = apart(view, picks);
  const segments = (axis) => picks.flatMap((point, index) => [view[axis][point], places[axis][index], null]);
  const lines = { mode: "lines", x: segments("x"), y: segments("y"), line: RIM, hoverinfo: "skip" };

  const hasValue = (_, index) => values[picks[index]] !== null;
  const withValue = picks.filter(hasValue);
  const rimPlaces = { x: places.x.filter(hasValue), y: places.y.filter(hasValue) };
  const rims = trace(scene, withValue, { size: 25, ...colours(scene, withValue) }, { ...rimPlaces, hoverinfo: "skip" });

  const text = picks.map((point) => String(rankOf(point)));
  const ranks = { mode: "markers+text", text, textfont: { color: INK, size: 10.5, weight: 700 } };
  const discs = trace(scene, picks, { size: 18, color: "white", line: RIM }, { ...places, ...ranks });
  const moved = picks.filter((point, index) => places.x[index] !== view.x[point] || places.y[index] !== view.y[point]);
  const ends = trace(scene, moved, { size: 6, color: "white", line: RIM });
  return [rims, lines, ends, discs];
}

// Where to write the picks' numbers: on the sample or, where that would hide another pick, nearby and clear of all.
function apart(view, picks) {
  const extent = (axis, index) => {
    const all = [...view[axis], ...view.outline.map((corner) => corner[index])];
    return Math.max(...all) - Math.min(...all);
  };
  const gap = (Math.max(extent("x", 0), extent("y", 1)) || 1) / NUMBERS_ACROSS;
  const spots = picks.map((point) => [view.x[point], view.y[point]]);
  const isNear = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]) < gap;
  const places = [];
  for (const spot of spots) {
    const crowd = spots.filter((other) => isNear(spot, other));
    const isTaken = (place) => [...spots, ...places].some((other) => isNear(place, other));
    // Starting away from the crowd's middle keeps the lines from crossing.
    const offset = (index) => crowd.reduce((sum, other) => sum + spot[index] - other[index], 0);
    const outwards = Math.atan2(offset(1), offset(0));
    let place = spot;
    for (let turn = 0; crowd.length > 1 && isTaken(place); turn++) {
      const distance = gap * (1.4 + turn / 24);
      const angle = outwards + (turn % 2 ? 0.5 : -0.5) * Math.ceil(turn / 2);
      place = [spot[0] + distance * Math.cos(angle), spot[1] + distance * Math.sin(angle)];
    }
    places.push(place);
  }
  return { x: places.map(([x]) => x), y: places.map(([, y]) => y) };
}
