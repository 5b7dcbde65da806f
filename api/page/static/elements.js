// Making parts of the page. Text only ever becomes text nodes, so nothing that a user wrote is taken for HTML.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}

// `kind` is done, info, question, caution or problem.
export function notice(kind, message, ...more) {
  return element("div", { className: `notice ${kind}` }, sentence(message), ...more);
}

function sentence(message) {
  const opened = /^(?!compsieve)[a-z]+ /.test(message) ? message[0].toUpperCase() + message.slice(1) : message;
  return /[.?]$/.test(opened) ? opened : `${opened}.`;
}

export function counted(count, thing) {
  return `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
}

export function rounded(number, digits = 4) {
  return String(Number.isInteger(number) ? number : Number(number.toPrecision(digits)));
}

// A table of rows such as {column: value}.
export function dataTable(rows) {
  const columns = Object.keys(rows[0]);
  const aligned = (column) => ({ className: rows.some((row) => typeof row[column] === "number") ? "number" : "" });
  const styles = columns.map(aligned);
  const line = (tag, texts) => element("tr", {}, ...texts.map((text, place) => element(tag, styles[place], text)));
  const body = rows.map((row) => line("td", columns.map((column) => cellText(row[column]))));
  const table = element("table", { className: "data" }, element("thead", {}, line("th", columns)), element("tbody", {}, ...body));
  return element("div", { className: "scroll", tabIndex: 0 }, table);
}

function cellText(value) {
  if (value === null) return "";
  if (typeof value === "number") return rounded(value, 6);
  if (Array.isArray(value)) return value.map(cellText).join(", ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

// Not `form.elements`, which the field of that name hides.
export function fieldOf(form, name) {
  return form.querySelector(`[name="${name}"]`);
}
