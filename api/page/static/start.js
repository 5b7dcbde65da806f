// The start: samples from a file, from pasted cells, or from the periodic table.

import { dropDraft } from "./drafts.js";
import { counted, fieldOf } from "./elements.js";
import { fileForm, readingForm } from "./reading.js";
import { ask, attempt, goTo } from "./server.js";

const ways = document.querySelector("#ways");
const cells = document.querySelector("#from-cells");
const grid = document.querySelector("#from-elements");
const tiles = [...grid.querySelectorAll(".periodic input")];

function showWay() {
  for (const form of document.querySelectorAll(".way")) form.hidden = form.id !== ways.querySelector(":checked").value;
}

function open(reply, form) {
  if (form) dropDraft(form.dataset.keep);
  const address = `/page/library?${new URLSearchParams({ library: reply.library })}`;
  return goTo(address, `Stored ${counted(reply.samples, "sample")} as "${reply.library}".`, reply.notes);
}

ways.addEventListener("change", showWay);
showWay();

fileForm(document.querySelector("#from-file"), open, () => ways.querySelector("[value=from-file]").click());

// The library is named after its file, and the time keeps one paste from displacing another. Sweden writes ISO dates.
const pastedName = `Pasted ${new Date().toLocaleString("sv").slice(0, 16).replace(":", "h")}`;
const pasted = () => (fieldOf(cells, "cells").value.trim() ? new File([fieldOf(cells, "cells").value], pastedName) : null);
const readCells = readingForm(cells, pasted, (reply) => open(reply, cells));
let pause;
fieldOf(cells, "cells").addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(readCells, 400);
});
readCells();

const chosenElements = () => tiles.filter((tile) => tile.checked).map((tile) => tile.value).sort();

function gridSize(elements, step) {
  let size = 1;
  for (let added = 1; added < elements; added++) size = (size * (100 / step + added)) / added;
  return Math.round(size);
}

function describeGrid() {
  const chosen = chosenElements();
  const size = gridSize(chosen.length, Number(fieldOf(grid, "step").value));
  const isTooLarge = size > Number(grid.dataset.largest);
  const described = `${chosen.join("-")}: ${counted(size, "candidate")}.`;
  const advice = isTooLarge ? " That is too many to hold measurements: take larger steps." : "";
  grid.querySelector("output").textContent = chosen.length < 2 ? "Pick at least two elements." : described + advice;
  grid.querySelector("button").disabled = chosen.length < 2 || isTooLarge;
}

grid.addEventListener("change", describeGrid);
describeGrid();

grid.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = { system: chosenElements().join("-"), step: Number(fieldOf(grid, "step").value) };
  attempt(grid, "Listing the mixes", async () => open(await ask("/libraries", body), grid));
});

// The table is one stop for the Tab key, and the arrow keys move within it.
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
grid.querySelector(".periodic").addEventListener("keydown", (event) => {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  const [down, across] = ARROWS[event.key];
  const { row, column } = event.target.dataset;
  for (let distance = 1; distance < 18; distance++) {
    const next = grid.querySelector(`[data-row="${+row + distance * down}"][data-column="${+column + distance * across}"]`);
    if (!next) continue;
    for (const tile of tiles) tile.tabIndex = tile === next ? 0 : -1;
    next.focus();
    return;
  }
});
