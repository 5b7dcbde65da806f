// The SQL box.

import { counted, dataTable, element, fieldOf } from "./elements.js";
import { ask, attempt, save, send } from "./server.js";

const MOST_ROWS = 500;
const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel misreads all but ASCII
const form = document.querySelector("#query");
const box = fieldOf(form, "query");
const answer = document.querySelector("#answer");

function request() {
  const library = form.querySelector("#library")?.value ?? "";
  return { query: box.value, parameters: /\$library\b/.test(box.value) ? { library } : null };
}

async function run() {
  answer.hidden = true;
  const rows = await ask("/sql", request());
  const cut = rows.length > MOST_ROWS ? `. These are the first ${MOST_ROWS}; the download has all` : "";
  answer.replaceChildren(element("p", { className: "hint" }, `${counted(rows.length, "row")}${cut}.`));
  if (rows.length) answer.append(dataTable(rows.slice(0, MOST_ROWS)));
  answer.hidden = false;
}

async function download() {
  const reply = await send("/sql", { ...request(), format: "csv" });
  save(new Blob([BYTE_ORDER_MARK, await reply.blob()], { type: "text/csv" }), "query.csv");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, "Running the query", run);
});
form.querySelector("#download").addEventListener("click", () => attempt(form, "Running the query", download));
box.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());

for (const button of document.querySelectorAll("[data-sql]")) {
  button.addEventListener("click", () => {
    // Entered as if typed, so that Ctrl+Z brings back the query that it replaces.
    box.focus();
    box.select();
    document.execCommand("insertText", false, button.dataset.sql);
    form.requestSubmit();
  });
}
