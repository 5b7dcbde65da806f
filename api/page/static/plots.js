// What all plots share.

export const INK = "#1c2630";
export const QUIET = "#56626e";
export const RULE = "#dde2e7";
export const ACCENT = "#14608f";

// Plotly takes some tags in a text for markup, and users' text must stay text.
export function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function axis(title) {
  return { title: { text: plain(title), standoff: 6 }, automargin: true, zeroline: false, gridcolor: "#eef1f4" };
}

// Round numbers, as text, to mark a logarithmic scale that spans these positive values.
export function logarithmicTicks(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const decades = Math.log10(most / least);
  const digits = decades > 3 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const stride = Math.ceil(decades / 8) || 1;
  const ticks = [];
  for (let power = Math.floor(Math.log10(least)); power <= Math.log10(most); power += stride) {
    ticks.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  }
  const within = ticks.filter((tick) => tick >= least && tick <= most);
  const shown = within.length > 1 ? within : [least, most].map((end) => Number(end.toPrecision(3)));
  return shown.map((tick) => (tick < 1e-3 || tick >= 1e5 ? tick.toExponential() : String(tick)));
}

export function draw(place, traces, layout, options = {}) {
  const style = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: QUIET },
    hoverlabel: { bgcolor: "white", bordercolor: QUIET, font: { color: INK }, align: "left" },
    hovermode: "closest",
    showlegend: false,
    dragmode: false,
    margin: { l: 8, r: 8, t: 12, b: 8 },
  };
  return Plotly.react(place, traces, { ...style, ...layout }, { responsive: true, displayModeBar: false, ...options });
}
