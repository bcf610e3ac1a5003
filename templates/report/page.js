"use strict";
const MORE = 200;
const form = document.getElementById("filters");

// A long list shows its first rows that fit, and a button for more. Returns the function that applies a filter.
function paged(list) {
  const rows = [...list.children];
  const more = document.createElement("button");
  let limit = 0;
  let found = rows;

  function show() {
    const shown = new Set(found.slice(0, limit));
    for (const row of rows) if (row.hidden === shown.has(row)) row.hidden = !row.hidden;
    more.hidden = found.length <= limit;
    more.textContent = `Show ${Math.min(found.length - limit, MORE)} more`;
  }

  more.addEventListener("click", () => {
    const next = found[limit];
    limit += MORE;
    show();
    next.tabIndex = -1;
    next.focus();
  });
  list.after(more);
  return (fits) => {
    found = rows.filter(fits);
    limit = Number(list.dataset.first);
    show();
    return `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  };
}

function folded(text) {
  return text.normalize("NFKD").replace(/\p{Diacritic}(?<=\p{M})/gu, "").toLowerCase();
}

const texts = new WeakMap();
function searched(row) {
  if (!texts.has(row)) texts.set(row, folded([...row.querySelectorAll(".searched")].map((part) => part.textContent).join(" ")));
  return texts.get(row);
}

function fitting({ words, ...chosen }) {
  const wanted = folded(words).split(/\s+/).filter(Boolean);
  const exact = Object.entries(chosen).filter(([, value]) => value);
  return (row) =>
    exact.every(([name, value]) => row.dataset[name].split(" ").includes(value)) &&
    wanted.every((word) => searched(row).includes(word));
}

// The filters are kept in the page's entry of the browser's history, so they are there again after Back or a reload.
function filtered(filter) {
  function apply() {
    const values = Object.fromEntries(new FormData(form));
    form.querySelector("[role=status]").textContent = filter(fitting(values));
    history.replaceState(values, "");
  }

  function restore() {
    for (const [name, value] of Object.entries(history.state ?? {})) form.elements[name].value = value;
    apply();
  }

  form.hidden = false;
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", restore);
  addEventListener("popstate", restore);
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== form.elements.words && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      form.elements.words.focus();
    }
  });
  restore();
}

for (const list of document.querySelectorAll("[data-first]")) {
  const filter = paged(list);
  if (list.id === "all") filtered(filter);
  else filter(() => true);
}
