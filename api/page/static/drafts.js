// What was typed but not yet sent, kept in this browser so that it outlasts a reload.

export function draftOf(key) {
  return JSON.parse(localStorage.getItem(`compsieve ${key}`)) ?? {};
}

export function keepDraft(key, draft) {
  try {
    if (Object.keys(draft).length) localStorage.setItem(`compsieve ${key}`, JSON.stringify(draft));
    else localStorage.removeItem(`compsieve ${key}`);
  } catch {
    // The browser keeps only a few megabytes. Let it ask before such a draft is lost.
    addEventListener("beforeunload", warn);
  }
}

export function dropDraft(key) {
  keepDraft(key, {});
  removeEventListener("beforeunload", warn);
}

function warn(event) {
  event.preventDefault();
}

// Restore a form that has `data-keep`, and keep its changes from now on.
export function keepForm(form) {
  const isTicked = (field) => ["checkbox", "radio"].includes(field.type);
  const keyOf = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);
  const property = (field) => (isTicked(field) ? "checked" : "value");
  const fields = () => [...form.querySelectorAll("[name]")];

  const draft = draftOf(form.dataset.keep);
  for (const field of fields().filter((one) => keyOf(one) in draft)) {
    const kept = draft[keyOf(field)];
    if (field[property(field)] === kept) continue;
    if (field.options && ![...field.options].some((option) => option.value === kept)) continue;
    field[property(field)] = kept;
    field.closest("details")?.setAttribute("open", "");
  }
  form.addEventListener("input", () => {
    keepDraft(form.dataset.keep, Object.fromEntries(fields().map((field) => [keyOf(field), field[property(field)]])));
  });
}
