// The predicted map, the progress by round, and how far to trust the predictions.

import { notice } from "./elements.js";
import { showMap } from "./map.js";
import { ACCENT, INK, QUIET, axis, draw, logarithmicTicks } from "./plots.js";
import { send, working } from "./server.js";

function logarithmicAxis(values) {
  const ticks = logarithmicTicks(values);
  return { type: "log", tickvals: ticks.map(Number), ticktext: ticks };
}

const CHARTS = {
  progress({ metric, rounds, logarithmic }) {
    const beside = (place, count) => (count > 1 ? 0.36 * (((place * 0.618) % 1) - 0.5) : 0); // so that dots do not hide each other
    const marks = (kind, marker) => ({
      mode: "markers",
      x: rounds.flatMap((round, number) => round[kind].map((_, place) => number + beside(place, round[kind].length))),
      y: rounds.flatMap((round) => round[kind]),
      marker,
      hoverinfo: "y",
    });
    const readings = [
      marks("values", { color: ACCENT, opacity: 0.6, size: 8 }),
      marks("below", { color: QUIET, symbol: "triangle-down", size: 9 }),
      marks("above", { color: QUIET, symbol: "triangle-up", size: 9 }),
    ];
    const numbers = rounds.map((_, number) => number);
    const best = { mode: "lines+markers", x: numbers, y: rounds.map((round) => round.best), hoverinfo: "y" };
    const marker = { symbol: "line-ew", size: 50, line: { color: INK, width: 2 } };
    const style = { line: { color: INK, width: 2, shape: "hvh" }, marker };
    const names = { tickvals: numbers, ticktext: rounds.map((round) => round.name), range: [-0.5, Math.max(rounds.length, 4) - 0.5] };
    const yaxis = { ...axis(metric), ...(logarithmic && logarithmicAxis(readings.flatMap((trace) => trace.y))) };
    return [[{ ...best, ...style }, ...readings], { xaxis: { ...axis(""), ...names, showgrid: false }, yaxis }];
  },

  tradeOff({ metrics, measured, front, picks, bounds, arrows }) {
    const trace = ([x, y], marker, more) => ({ mode: "markers", x, y, marker: { line: { color: INK, width: 1.2 }, ...marker }, hoverinfo: "x+y", ...more });
    const ranks = { mode: "markers+text", text: picks[0].map((_, place) => String(place + 1)), textfont: { color: INK, size: 10.5, weight: 700 } };
    const traces = [
      trace(measured, { symbol: "diamond", color: "white", size: 8 }),
      trace(front, { symbol: "diamond", color: ACCENT, size: 11 }),
      trace(bounds, {}, { mode: "text", text: arrows, textposition: "top right", textfont: { color: INK, size: 15 }, hoverinfo: "skip" }),
      trace(picks, { color: "white", size: 18 }, ranks),
    ];
    return [traces, { xaxis: axis(metrics[0]), yaxis: axis(metrics[1]) }];
  },

  validation({ measured, predicted, low, high, logarithmic }) {
    const ends = [Math.min(...measured, ...predicted), Math.max(...measured, ...predicted)];
    const diagonal = { mode: "lines", x: ends, y: ends, line: { color: QUIET, width: 1, dash: "dash" }, hoverinfo: "skip" };
    const [array, arrayminus] = [high, low].map((limits) => limits.map((limit, place) => Math.abs(limit - predicted[place])));
    const dots = {
      mode: "markers",
      x: measured,
      y: predicted,
      error_y: { array, arrayminus, color: "#a9c5d8", thickness: 1, width: 0 },
      marker: { color: ACCENT, size: measured.length > 100 ? 4 : 7 },
      hovertemplate: "measured %{x:.4g}, predicted %{y:.4g}<extra></extra>",
    };
    // The dots set the range. If a long interval did, it would press every dot onto the diagonal.
    const [least, most] = logarithmic ? ends.map(Math.log10) : ends;
    const margin = 0.08 * (most - least);
    const scale = () => ({ type: logarithmic ? "log" : "linear", range: [least - margin, most + margin], exponentformat: "e" });
    return [[dots, diagonal], { xaxis: { ...axis("Measured"), ...scale() }, yaxis: { ...axis("Predicted"), ...scale() } }];
  },
};

const place = document.querySelector("#outlook");

async function showOutlook() {
  const reply = await working("Predicting", () => send(place.dataset.address));
  place.innerHTML = await reply.text(); // the server's own HTML, in which it has escaped what users wrote
  await showMap(JSON.parse(place.querySelector("#predicted-map").textContent));
  for (const chart of place.querySelectorAll("[data-chart]")) {
    await draw(chart, ...CHARTS[chart.dataset.chart](JSON.parse(chart.querySelector("script").textContent)));
  }
  place.dataset.drawn = "true";
}

if (place) showOutlook().catch((refusal) => place.replaceChildren(notice("problem", refusal.message)));
