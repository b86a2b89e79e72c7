"use strict";
// The page's state is its address's query: the chosen names of each axis, and `sort=table,column,direction`.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const state = new URLSearchParams(location.search);
const boxes = all("#filters input");

// A name that stands for a box's choice has the box's `data-key`.
function filter() {
  const unwanted = new Set(), isUnwanted = (element) => unwanted.has(element.dataset.key);
  for (const box of boxes) {
    const chosen = state.getAll(box.name);
    box.checked = chosen.includes(box.value);
    box.closest("details").querySelector("small").textContent = chosen.length || "all";
    if (chosen.length && !box.checked) unwanted.add(box.dataset.key);
  }
  for (const table of all("table")) {
    const heads = all("th[scope]", table), rows = [...table.tBodies[0].rows];
    heads.forEach((head) => (head.hidden = isUnwanted(head)));
    for (const row of rows) {
      row.hidden = [...row.cells].some(isUnwanted);
      [...row.cells].forEach((cell, place) => (cell.hidden = heads[place].hidden));
    }
    table.hidden = isUnwanted(table) || rows.every((row) => row.hidden);
  }
}

// Entries without a number come last, whichever way the numbers go.
function sort() {
  for (const [name, column, direction] of state.getAll("sort").map((each) => each.split(","))) {
    const sign = direction === "descending" ? -1 : 1, holder = document.getElementById(`table-${name}`);
    for (const table of holder ? all("table", holder) : []) {
      const heads = all("th[scope]", table);
      if (!heads[column]) continue;
      holder.open = true;
      heads.forEach((head) => (head.ariaSort = head === heads[column] ? direction : null));
      const words = (row) => row.cells[column].textContent;
      const number = (row) => parseFloat(words(row).replace(/^≥|,/g, ""));
      const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
      const byWords = (a, b) => sign * words(a).localeCompare(words(b), "en", { numeric: true });
      table.tBodies[0].append(...[...table.tBodies[0].rows].sort(heads[column].matches(".n") ? byNumber : byWords));
    }
  }
}

function changed(apply) {
  history.replaceState(null, "", `?${state}${location.hash}`);
  apply();
}

async function content(button) {
  const holder = button.closest("[data-name]"), packed = holder.dataset[button.dataset.suffix];
  const encoded = packed ?? holder.querySelector("img").src.split(",")[1];
  const bytes = new Blob([Uint8Array.from(atob(encoded), (each) => each.charCodeAt(0))]);
  return packed ? new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).blob() : bytes;
}

const actions = {
  async save(button) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await content(button));
    link.download = `${button.closest("[data-name]").dataset.name}.${button.dataset.suffix}`;
    link.click();
  },
  async copy(button) {
    const said = button.parentElement.querySelector("output"), words = await (await content(button)).text();
    await navigator.clipboard.writeText(words).then(
      () => (said.value = "Copied."),
      () => (said.value = "The browser did not allow copying. Save it instead."),
    );
  },
  sort(button) {
    const head = button.parentElement, name = head.closest("[data-name]").dataset.name;
    state.getAll("sort").filter((each) => each.startsWith(`${name},`)).forEach((each) => state.delete("sort", each));
    state.append("sort", [name, head.cellIndex, head.ariaSort === "ascending" ? "descending" : "ascending"]);
    changed(sort);
  },
  clear() {
    boxes.forEach((box) => state.delete(box.name));
    changed(filter);
  },
};

document.addEventListener("click", (event) => actions[event.target.dataset.action]?.(event.target));
document.addEventListener("change", ({ target }) => {
  if (!boxes.includes(target)) return;
  state[target.checked ? "append" : "delete"](target.name, target.value);
  changed(filter);
});
addEventListener("beforeprint", () => all("main details").forEach((each) => (each.open = true)));
for (const head of all("th[scope]")) {
  const button = Object.assign(document.createElement("button"), { textContent: head.textContent });
  button.dataset.action = "sort";
  head.replaceChildren(button);
}
all(".tools, #filters").forEach((each) => (each.hidden = false));
document.getElementById(location.hash.slice(1))?.setAttribute("open", "");
if (state.size) {
  filter();
  sort();
}
