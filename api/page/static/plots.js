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
