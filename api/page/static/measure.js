// Typing values beside the picks, bringing a file of them, and undoing.

import { draftOf, dropDraft, keepDraft } from "./drafts.js";
import { counted, notice } from "./elements.js";
import { showMap } from "./map.js";
import { fileForm } from "./reading.js";
import { Refusal, ask, attempt, goTo } from "./server.js";

const FAILED = "failed";
const form = document.querySelector("#values");
const { library, key, metric } = form.dataset;
const fields = [...form.querySelectorAll(".value")];
const newMetric = form.querySelector("#new-metric");
const valuesKey = `values ${key} ${metric}`;
const nameKey = `metric ${key}`;

const rowOf = (field) => field.closest("tr").dataset.row;
const isChanged = (field) => field.value.trim() !== field.defaultValue;

function addressWith(name) {
  const address = new URL(location);
  address.searchParams.set("metric", name);
  return address;
}

// Show which values are saved, and keep the others. The draft may also hold rows of another round.
function update() {
  const draft = draftOf(valuesKey);
  for (const field of fields) {
    const line = field.closest("tr");
    line.querySelector(".failed").checked = field.value.trim().toLowerCase() === FAILED;
    line.querySelector(".state").textContent = isChanged(field) ? "not saved" : field.defaultValue && "✓ saved";
    field.classList.toggle("unsaved", isChanged(field));
    if (isChanged(field)) draft[rowOf(field)] = field.value;
    else delete draft[rowOf(field)];
  }
  keepDraft(valuesKey, draft);
  const count = fields.filter(isChanged).length;
  const onward = form.querySelector("#go-on");
  form.querySelector("#save").textContent = count ? `Save ${counted(count, "value")}` : "Save values";
  const isComplete = !count && fields.every((field) => field.defaultValue);
  form.querySelector("#save").classList.toggle("primary", !isComplete);
  form.querySelector("#discard").hidden = !count;
  onward?.classList.toggle("primary", isComplete);
  onward?.toggleAttribute("hidden", count > 0);
}

function discard() {
  if (!confirm("Discard the values that are not saved?")) return;
  for (const field of fields) field.value = field.defaultValue;
  update();
}

// A column of cells fills the fields from this one down. An empty cell changes nothing.
function paste(event) {
  const lines = event.clipboardData.getData("text").replace(/\r?\n$/, "").split(/\r\n|\r|\n/);
  if (lines.length === 1 && !lines[0].includes("\t")) return;
  event.preventDefault();
  const below = fields.slice(fields.indexOf(event.target));
  const messages = form.querySelector(".messages");
  if (lines.some((line) => line.includes("\t"))) {
    messages.replaceChildren(notice("problem", "Those are several columns. Copy the column of values alone, or bring the file."));
  } else if (lines.length > below.length) {
    const sizes = `${counted(lines.length, "cell")} do not fit into the ${counted(below.length, "field")} from here down`;
    messages.replaceChildren(notice("problem", `${sizes}. Copy the values without their header, and paste into the first field.`));
  } else {
    messages.replaceChildren();
    for (const [place, line] of lines.entries()) {
      if (line.trim()) below[place].value = line.trim();
    }
    update();
  }
  messages.scrollIntoView({ block: "nearest" });
}

// Enter and the arrows move down and up, as in a spreadsheet. From the last field, Enter goes to the button.
function move(event) {
  const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const next = fields[fields.indexOf(event.target) + step];
  if (next) {
    next.select();
    next.focus();
  } else if (event.key === "Enter") {
    form.querySelector("#save").focus();
  }
}

async function saveValues() {
  const changed = fields.filter(isChanged);
  if (!changed.length) throw new Refusal("There is nothing new to save. Type the values beside their samples first.");
  const values = changed.map((field) => ({ row: Number(rowOf(field)), text: field.value, was: field.defaultValue }));
  const saved = await ask("/measurements", { library, metric: newMetric?.value ?? metric, values });
  for (const field of changed) field.defaultValue = field.value.trim();
  update();
  if (saved.metric !== metric) {
    // What was typed for other rounds follows the metric to its name.
    keepDraft(`values ${key} ${saved.metric}`, { ...draftOf(`values ${key} ${saved.metric}`), ...draftOf(valuesKey) });
    [valuesKey, nameKey].forEach(dropDraft);
  }
  await goTo(addressWith(saved.metric), saved.summary);
}

if (fields.length) {
  const draft = draftOf(valuesKey);
  for (const field of fields) {
    const failed = field.closest("tr").querySelector(".failed");
    let typed = ""; // which comes back if the box was ticked by mistake
    field.value = draft[rowOf(field)] ?? field.defaultValue;
    field.addEventListener("input", update);
    field.addEventListener("paste", paste);
    field.addEventListener("keydown", move);
    failed.addEventListener("change", () => {
      if (failed.checked) typed = field.value;
      field.value = failed.checked ? FAILED : typed;
      update();
    });
  }
  update();
  form.querySelector("#discard").addEventListener("click", discard);
  form.querySelector("#metric")?.addEventListener("change", (event) => goTo(addressWith(event.target.value)));
}

if (newMetric) {
  newMetric.value = draftOf(nameKey).name ?? newMetric.value;
  newMetric.addEventListener("input", () => keepDraft(nameKey, { name: newMetric.value }));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, "Saving", saveValues);
});

for (const button of form.querySelectorAll("[data-step]")) {
  const step = async () => goTo(location.href, (await ask(button.dataset.step, { library })).summary);
  button.addEventListener("click", () => attempt(form, "Changing the measurements", step));
}

fileForm(document.querySelector("#from-file"), (reply) => {
  const address = new URL(location);
  if (!reply.metrics.includes(metric)) address.searchParams.delete("metric");
  return goTo(address, reply.summary, reply.notes);
});
showMap();
