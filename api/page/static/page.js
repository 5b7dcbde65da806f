// What every screen does: news from the last one, drafts, local times and downloads.

import { keepForm } from "./drafts.js";
import { notice } from "./elements.js";
import { attempt, save, send } from "./server.js";

const news = JSON.parse(sessionStorage.getItem("news")) ?? [];
sessionStorage.removeItem("news");
document.querySelector("#news").append(...news.map(([kind, message]) => notice(kind, message)));

document.querySelectorAll("form[data-keep]").forEach(keepForm);

for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

// A download is fetched first, so that it shows its progress and a refusal does not leave the screen.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-download]");
  if (!link) return;
  event.preventDefault();
  attempt(link, link.dataset.download, async () => {
    const reply = await send(link.href);
    const name = reply.headers.get("Content-Disposition").split("''")[1];
    save(await reply.blob(), decodeURIComponent(name));
  });
});
