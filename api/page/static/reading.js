// A form that reads a file or pasted cells: it shows what was read, asks the reader's questions, and then stores it.

import { counted, dataTable, element, fieldOf, notice } from "./elements.js";
import { Refusal, ask, attempt, working } from "./server.js";

const MOST_LEFT_OUT = 200;

// `source()` gives the file, if there is one. `stored(reply)` is called once it is stored, with the notes
// that have not been shown yet.
// Returns the function that reads it again.
export function readingForm(form, source, stored) {
  const part = (name) => form.querySelector(name);
  const button = part(".outcome .primary");
  let latest = 0;
  let shownNotes = [];

  function contents() {
    const sent = new FormData();
    sent.append("file", source());
    if (form.dataset.library) sent.append("library", form.dataset.library);
    for (const field of form.querySelectorAll(".outcome [name]")) {
      const value = field.type === "checkbox" ? field.checked : field.value;
      if (value) sent.append(field.name, value);
    }
    return sent;
  }

  async function read() {
    const turn = ++latest;
    if (!source()) {
      part(".outcome").hidden = true;
      return;
    }
    const outcome = await working("Reading", () => ask("/libraries/preview", contents())).catch((error) => error);
    if (turn !== latest) return;
    const isRefused = outcome instanceof Refusal;
    part(".outcome").hidden = false;
    button.disabled = isRefused;
    shownNotes = outcome.notes ?? [];
    showSheets(isRefused ? outcome.reply : outcome);
    part(".messages").replaceChildren(...(isRefused ? [question(outcome)] : []));
    part(".account").replaceChildren(...(isRefused ? [] : account(outcome)));
  }

  function showSheets({ sheets = [], sheet: read }) {
    const sheet = read ?? fieldOf(form, "sheet").value;
    const names = sheets.length > 1 ? sheets : [];
    const options = names.map((name) => element("option", { value: name, selected: name === sheet }, name));
    const unchosen = names.length && !sheet ? [element("option", { value: "" }, "the first with a table")] : [];
    fieldOf(form, "sheet").replaceChildren(...unchosen, ...options);
    part(".sheets").hidden = !names.length;
  }

  // A refusal, with a button for each answer that the reader can think of.
  function question({ message, reply }) {
    const field = reply.option && fieldOf(form, reply.option);
    const choices = field ? reply.choices.filter(Boolean) : [];
    if (!choices.length) part(".options").open = true;
    const buttons = choices.map((choice) => {
      const words = [...(field.options ?? [])].find((option) => option.value === choice)?.text ?? choice;
      const answer = () => {
        field.value = choice;
        field.dispatchEvent(new Event("input", { bubbles: true }));
        part(".options").open = true;
        read().then(() => button.focus());
      };
      return element("button", { type: "button", onclick: answer }, words);
    });
    return notice(field ? "question" : "problem", message, buttons.length ? element("div", { className: "actions" }, ...buttons) : null);
  }

  part(".outcome").addEventListener("change", read);
  part(".outcome").addEventListener("keydown", (event) => {
    // Enter in an option's field reads again, and must not store what nobody has seen.
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    read();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, "Storing", async () => {
      const reply = await ask("/libraries", contents());
      await stored({ ...reply, notes: reply.notes.filter((note) => !shownNotes.includes(note)) });
    });
  });
  return read;
}

function account(preview) {
  const parts = [notice("info", `A trial reading, not saved yet:\n${preview.summary}`), ...preview.notes.map((note) => notice("caution", note))];
  if (preview.displaces) {
    const message = `Other data is stored as "${preview.library}". It will be kept as an earlier version. To keep both in use, give this one another name below.`;
    parts.push(notice("caution", message));
  }
  const fractions = preview.elements[0] in (preview.rows[0] ?? {}) ? ", with the elements as atomic fractions" : "";
  if (preview.rows.length) parts.push(element("h3", {}, `The first rows, as they were understood${fractions}`), dataTable(preview.rows));
  if (preview.left_out.length) {
    const count = preview.left_out.length;
    const title = `${counted(count, "row")} left out${count > MOST_LEFT_OUT ? `; the first ${MOST_LEFT_OUT}` : ""}`;
    const rows = dataTable(preview.left_out.slice(0, MOST_LEFT_OUT));
    parts.push(element("details", { className: "left-out", open: count <= 8 }, element("summary", {}, title), rows));
  }
  return parts;
}

// As `readingForm`, for a file that is chosen, or dropped anywhere on the page.
export function fileForm(form, stored, dropped = () => {}) {
  let file = null;
  const read = readingForm(form, () => file, stored);

  async function take(chosen) {
    if (!chosen) return;
    // A copy, so that what is stored is what was shown, even if the file is saved again meanwhile.
    const contents = await chosen.arrayBuffer().catch(() => null);
    file = contents && new File([contents], chosen.name);
    form.reset(); // the answers were about another file, and the same one may be chosen again once it is mended
    fieldOf(form, "sheet").replaceChildren();
    form.querySelector(".file-name").textContent = file ? file.name : `${chosen.name} cannot be opened: choose a file.`;
    read().then(() => form.querySelector(".outcome").scrollIntoView({ block: "nearest" }));
  }

  fieldOf(form, "file").addEventListener("change", (event) => take(event.target.files[0]));
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
      if (name !== "drop") return;
      dropped();
      take(event.dataTransfer.files[0]);
    });
  }
}
