// Asking the server, showing that it works, and telling what came of it.

import { element, notice } from "./elements.js";

const UNREACHABLE = "compsieve does not answer. Start it again, and then repeat this. What you typed is kept.";
const SIGNED_OUT = "compsieve was restarted: open its new link, and then repeat this. What you typed is kept.";
const FAULT = "compsieve met a fault of its own. The window in which it was started says more. What you typed is kept.";

export class Refusal extends Error {
  // `reply` may hold `option` and `choices`, where a choice would settle it.
  constructor(message, reply = {}) {
    super(message);
    this.reply = reply;
  }
}

// GET without a body, and else POST. The server then names options by their labels on the page.
export async function send(address, body) {
  const request = { headers: { "Compsieve-Wording": "page" }, method: body ? "POST" : "GET", body };
  if (body && !(body instanceof FormData)) {
    request.headers["Content-Type"] = "application/json";
    request.body = JSON.stringify(body);
  }
  const reply = await fetch(address, request).catch(() => {
    throw new Refusal(UNREACHABLE);
  });
  if (reply.ok) return reply;
  if (reply.status === 401) throw new Refusal(SIGNED_OUT);
  const problem = await reply.json().catch(() => ({ detail: FAULT }));
  throw new Refusal(problem.detail, problem);
}

export async function ask(address, body) {
  return (await send(address, body)).json();
}

const progress = document.querySelector("#progress");
const underWay = new Set();

function showProgress() {
  const [job] = [...underWay].filter((one) => Date.now() - one.start > 250);
  progress.hidden = !job;
  if (!job) return;
  const [doing, seconds] = [progress.querySelector("span"), progress.querySelector("small")];
  if (doing.textContent !== `${job.doing}…`) doing.textContent = `${job.doing}…`;
  seconds.textContent = `${Math.round((Date.now() - job.start) / 1000)} s`;
}

// Do the work while the page says what it is doing, and for how long it has.
export async function working(doing, work) {
  const job = { doing, start: Date.now() };
  const timer = setInterval(showProgress, 300);
  underWay.add(job);
  progress.dataset.busy = "true";
  try {
    return await work();
  } finally {
    clearInterval(timer);
    underWay.delete(job);
    if (!underWay.size) delete progress.dataset.busy;
    showProgress();
  }
}

// As `working`, but once at a time for each form, and with a refusal shown in the form.
export async function attempt(form, doing, work) {
  if (form.getAttribute("aria-busy")) return;
  const messages = form.querySelector(".messages") ?? document.querySelector("#news");
  form.setAttribute("aria-busy", "true");
  messages.replaceChildren();
  try {
    await working(doing, work);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    messages.replaceChildren(notice("problem", error.message));
    messages.scrollIntoView({ block: "nearest" });
  } finally {
    form.removeAttribute("aria-busy");
  }
}

// Load a screen, which will show the summary and the notes. The promise stays open until the browser has left.
export function goTo(address, summary = "", notes = []) {
  const news = [["done", summary], ...notes.map((note) => ["caution", note])];
  sessionStorage.setItem("news", JSON.stringify(news.filter(([, message]) => message)));
  location.assign(String(address).split("#")[0]); // with a fragment, the same screen would not load again
  return new Promise((resolve) => addEventListener("pagehide", resolve));
}

export function save(contents, name) {
  const address = URL.createObjectURL(contents);
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
