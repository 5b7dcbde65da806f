// Asking for a batch, the first or the next.

import { dropDraft } from "./drafts.js";
import { fieldOf } from "./elements.js";
import { showMap } from "./map.js";
import { offerPapers } from "./papers.js";
import { ask, attempt, goTo } from "./server.js";

const form = document.querySelector("#ask");

const all = (selector) => [...form.querySelectorAll(selector)];
const ticked = (name) => all(`[name=${name}]:checked`).map((box) => box.value);
const symbols = (name) => fieldOf(form, name).value.split(/[\s,]+/).filter(Boolean);

function request() {
  const phrase = fieldOf(form, "for").value.trim();
  const size = form.querySelector("[name=budget], [name=batch]");
  const body = {
    library: form.dataset.library,
    [size.name]: size.valueAsNumber,
    for: phrase || null,
    no_phrase: !phrase,
    bounds: ranges("bound"),
    require: symbols("require"),
    without: symbols("without").length ? symbols("without") : ["none"],
    max_elements: fieldOf(form, "max_elements").valueAsNumber || null,
  };
  return form.dataset.route === "/suggest" ? { ...body, ...learning() } : body;
}

function learning() {
  const objectives = all("[data-objective]").map(objectiveOf).filter(({ metric }) => metric);
  const priced = all("[data-price]").filter((field) => field.value);
  return {
    metric: objectives.map(({ metric }) => metric),
    goal: objectives.map(({ goal }) => goal),
    within: ranges("within"),
    prices: priced.length ? Object.fromEntries(priced.map((field) => [field.dataset.price, field.valueAsNumber])) : null,
    pending: ticked("pending").flatMap((rows) => rows.split(" ").map(Number)),
    ...otherLibraries(),
  };
}

// Remembered files are no stored libraries, so they cannot be named. A request that names none keeps them.
function otherLibraries() {
  if (ticked("same_sources").length) return {};
  const others = ticked("learn_from");
  return { learn_from: others, no_learn_from: !others.length };
}

function fieldsOf(line) {
  return { metric: line.querySelector(".metric"), goal: line.querySelector(".goal"), target: line.querySelector(".target") };
}

function objectiveOf(line) {
  const { metric, goal, target } = fieldsOf(line);
  return { metric: metric.value, goal: goal.value === "target" ? Number(target.value) : goal.value };
}

// The pairs of fields for a lowest and a highest value, as {name: [low, high]}.
function ranges(kind) {
  const ends = (pair) => [...pair.querySelectorAll("input")].map((end) => (end.value ? end.valueAsNumber : null));
  const given = all(`[data-${kind}]`).filter((pair) => ends(pair).some((end) => end !== null));
  return Object.fromEntries(given.map((pair) => [pair.dataset[kind], ends(pair)]));
}

// A measurement needs its goal, and the goal "nearest to" its target. Last time's libraries leave none to choose.
function showNeeds() {
  for (const box of all("[name=learn_from]")) box.disabled = ticked("same_sources").length > 0;
  for (const line of all("[data-objective]")) {
    const { metric, goal, target } = fieldsOf(line);
    goal.required = Boolean(metric.value);
    target.required = goal.required && goal.value === "target";
    target.closest("label").hidden = !target.required;
  }
}

if (form) showNeeds();
form?.addEventListener("change", showNeeds);
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, "Choosing the samples", async () => {
    const batch = await ask(form.dataset.route, request());
    const lasting = (await ask(`/screens/${batch.screen}`)).notes; // the next screen shows these beside the batch
    dropDraft(form.dataset.keep);
    const address = `${location.pathname}?${new URLSearchParams({ library: batch.library, batch: batch.screen })}`;
    await goTo(address, "", batch.notes.filter((note) => !lasting.includes(note)));
  });
});

offerPapers();
showMap();
