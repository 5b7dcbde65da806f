// A pick's papers, fetched when they are first asked for.

import { element, notice } from "./elements.js";
import { ask, working } from "./server.js";

const MOST_PAPERS = 6;

export function offerPapers() {
  for (const details of document.querySelectorAll(".papers")) {
    details.addEventListener("toggle", () => details.open && !details.querySelector("ul") && show(details));
  }
}

async function show(details) {
  const { phrase, literature } = document.querySelector("#batch").dataset;
  const body = { formula: details.dataset.formula, for: phrase, literature: literature || null, top: MOST_PAPERS };
  const place = details.querySelector("div");
  try {
    const why = await working("Looking up the papers", () => ask("/why", body));
    const counts = why.elements.map((one) => `${one.element} in ${one.papers.toLocaleString("en")} (${one.lift.toFixed(1)}×)`);
    const evidence = `The papers on "${why.subject}" name ${counts.join(", ")}. 1× is as often as other papers do.`;
    place.replaceChildren(element("p", {}, evidence), element("ul", {}, ...why.papers.map(item)));
  } catch (refusal) {
    place.replaceChildren(notice("problem", refusal.message));
  }
}

function item(paper) {
  const name = paper.title ?? paper.id ?? "a paper without an identifier";
  const link = paper.url ? element("a", { href: paper.url, target: "_blank", rel: "noreferrer" }, name) : name;
  const naming = paper.named_as ? `, names it as ${paper.named_as}` : null;
  return element("li", {}, link, paper.year ? ` (${paper.year})` : null, naming);
}
