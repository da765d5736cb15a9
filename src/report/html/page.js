// Shows one view at a time, fills the index and draws the arrows. A name only ever enters the page as text.

/** @typedef {Searchable & {id: string, position: number, name: string, answer: string, figures: string[]}} Row */

/** Rows added to the index at a time. */
const BATCH = 200;
/** In pixels: the tallest picture that fits on one sheet of A4 or Letter. */
const SHEET_HEIGHT = 940;

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const index = byId("index");
const table = /** @type {HTMLTableSectionElement} */ (index.querySelector(":scope > table tbody"));
const headings = [...index.querySelectorAll(":scope > table th")];
const columns = headings.map((heading) => heading.textContent);

/** @param {Element} template @returns {string} */
const textOf = (template) => /** @type {HTMLTemplateElement} */ (template).content.textContent ?? "";

/** How many classes so far have each name. @type {Map<string, number>} */
const namesakes = new Map();
/** @type {Row[]} */
const rows = textOf(byId("rows")).split("\n").slice(0, -1).map((line, position) => {
  const [name, others, answer, ...figures] = line.split("\t");
  const count = (namesakes.get(name) ?? 0) + 1;
  namesakes.set(name, count);
  const id = `class:${encodeURIComponent(name).replaceAll("%3A", ":")}${count > 1 ? `/${count}` : ""}`;
  return { id, position, name, answer, lowerName: name.toLowerCase(), aliases: others ? others.toLowerCase().split(";") : [], figures };
});
const rowsById = new Map(rows.map((row) => [row.id, row]));
const pageTitle = document.title;
const listed = rows.slice(0, rows.length - Number(document.body.dataset.unlisted));

/** What the index shows. A column of -1 leaves it in the order of the matches. */
let listing = { typed: "", column: columns.indexOf(document.body.dataset.sort ?? ""), ascending: false };
/** @type {Row[]} */
let found = [];
/** The row that Enter opens. @type {Row | undefined} */
let bestMatch;

/** It may wrap after each `::`, `<` and `(`. @param {string} name @returns {(string | Element)[]} */
const wrapping = (name) => name.split(/(?<=::|<|\()/).flatMap((part) => [part, document.createElement("wbr")]);

/** An inferred figure starts with a tilde. @param {string} figure @returns {number} */
const numberOf = (figure) => Number(figure.replace("~", ""));

/** @param {number} count @returns {void} */
function addRows(count = BATCH) {
  for (const row of found.slice(table.rows.length, table.rows.length + count)) {
    const line = table.insertRow();
    const link = Object.assign(document.createElement("a"), { href: `#${row.id}` });
    link.append(...wrapping(row.name));
    const cell = line.insertCell();
    cell.append(link);
    if (row.answer) cell.appendChild(document.createElement("div")).append(...wrapping(row.answer));
    row.figures.forEach((figure, column) => {
      const tone = !(numberOf(figure) > 0) ? "quiet" : columns[column + 1] === "padding" ? "waste" : "";
      Object.assign(line.insertCell(), { className: `figure ${tone}`, textContent: figure });
    });
  }
  byId("more").hidden = table.rows.length === found.length;
}

/** The classes that fit what is typed, the best first. @param {string} typed @returns {Row[]} */
function matches(typed) {
  const rankOf = ranking(typed);
  const ranked = rows.map((row) => ({ row, rank: rankOf(row) })).filter(({ rank }) => rank < NONE);
  return ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
}

/** Unknown figures come last in either direction. @param {Row[]} unsorted @returns {Row[]} */
function sorted(unsorted) {
  const { column, ascending } = listing;
  const keyed = unsorted.map((row) => ({ row, key: column === 0 ? row.lowerName : numberOf(row.figures[column - 1]) }));
  const known = keyed.filter(({ key }) => !Number.isNaN(key));
  known.sort((a, b) => (a.key === b.key ? 0 : a.key < b.key === ascending ? -1 : 1));
  return [...known, ...keyed.filter(({ key }) => Number.isNaN(key))].map(({ row }) => row);
}

/** Makes the index show what `listing` says. @param {number} count @returns {void} */
function fillIndex(count = BATCH) {
  const typed = listing.typed.trim();
  const pool = typed ? matches(typed) : listed;
  found = listing.column < 0 ? pool : sorted(pool);
  bestMatch = (typed ? pool : found)[0];

  if (search.value !== listing.typed) search.value = listing.typed;
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[listing.column]?.setAttribute("aria-sort", listing.ascending ? "ascending" : "descending");
  const total = (typed ? rows : listed).length;
  const all = `${total.toLocaleString("en")} ${total === 1 ? "class" : "classes"}`;
  byId("found").textContent = typed ? `${found.length.toLocaleString("en")} of ${all}` : all;
  table.replaceChildren();
  addRows(count);
}

/** Figures start with the largest. @param {number} column @returns {void} */
function sortBy(column) {
  listing = { ...listing, column, ascending: column === listing.column ? !listing.ascending : column === 0 };
  fillIndex();
  // A heap's page has a picture above the index, which the reader need not see again.
  scrollTo(0, Math.min(scrollY, scrollY + byId("found").getBoundingClientRect().top - 80));
}

/** @type {Map<number, Promise<void>>} */
const openedParcels = new Map();

/** A parcel holds articles as the same templates wrote them, deflated. @param {Element} parcel @returns {Promise<void>} */
async function openParcel(parcel) {
  const bytes = Uint8Array.from(atob(textOf(parcel)), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  parcel.insertAdjacentHTML("afterend", await new Response(stream).text());
}

/** @param {Row | undefined} row @returns {Promise<HTMLElement>} */
async function viewOf(row) {
  if (!row) return index;
  const number = Math.floor(row.position / Number(document.body.dataset.parcel));
  const parcel = document.querySelectorAll(".parcel")[number];
  if (parcel && !openedParcels.has(number)) openedParcels.set(number, openParcel(parcel));
  await openedParcels.get(number);
  return /** @type {HTMLElement} */ (document.querySelector(`[data-row="${row.position}"]`));
}

/** @param {string} tag @param {Record<string, string>} attributes @returns {SVGElement} */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  return element;
}

/** Leads an arrow from each vptr and vbptr to its place in a table. @param {Element} picture @returns {void} */
function drawArrows(picture) {
  picture.querySelector(".arrows")?.remove();
  const arrows = svg("svg", { class: "arrows", "aria-hidden": "true" });
  const frame = picture.getBoundingClientRect();
  for (const vptr of /** @type {NodeListOf<HTMLElement>} */ (picture.querySelectorAll("[data-to]"))) {
    const point = picture.querySelector(`[data-point="${vptr.dataset.to}"]`);
    if (!point) continue;
    const [from, to] = [vptr.getBoundingClientRect(), point.getBoundingClientRect()];
    const [x1, y1] = [from.right - frame.left - 13, from.top + from.height / 2 - frame.top];
    // On a narrow screen the vtable lies below the object, and the arrows run down the right margin.
    const isBelow = to.left < from.right;
    const [x2, y2] = [(isBelow ? to.right : to.left) - frame.left, to.top + to.height / 2 - frame.top];
    const [bend, middle, margin] = [x1 + 24, (x1 + x2 + 12) / 2, frame.width - 2 - 4 * (arrows.children.length % 4)];
    const line = isBelow ? `H${margin}V${y2}H${x2 + 8}` : `H${bend}C${middle} ${y1} ${middle} ${y2} ${x2 - 12} ${y2}h4`;
    const arrow = svg("g", { style: `--h:${vptr.style.getPropertyValue("--h")}` });
    arrow.append(
      svg("circle", { class: "solid", cx: `${x1}`, cy: `${y1}`, r: "3.5" }),
      svg("path", { d: `M${x1} ${y1}${line}` }),
      svg("path", { class: "solid", d: `M${x2} ${y2}l${isBelow ? 9 : -9} -5v10z` }),
    );
    arrows.append(arrow);
  }
  picture.append(arrows);
}

const resized = new ResizeObserver((entries) => entries.forEach((entry) => drawArrows(entry.target)));

/** @returns {string} */
const wanted = () => location.hash.slice(1) || (document.body.dataset.start ?? "index");

/** A link may be typed without its escapes. @param {string} id @returns {Row | undefined} */
const rowOf = (id) => rowsById.get(id.replace(/[^%/:]/gu, encodeURIComponent));

/**
 * Where the reader was: `link` counts the links of the view up to the one that had the focus.
 * @typedef {{listing: typeof listing, rowCount: number, top: number, link: number}} Place
 */

/** A browser may forbid a page its storage. Then a reload starts afresh. @param {() => void} use @returns {void} */
function withStorage(use) {
  try {
    use();
  } catch {}
}

/** By the number that each entry of the history has as its state. @type {Record<number, Place>} */
let places = {};
let entry = 0;
/** The link that is followed loses the focus before the history changes. @type {Element | null} */
let followed = null;
/** Whether this entry of the history is that of the search which is being typed. */
let isSearching = false;

/** @returns {Element[]} */
const shownLinks = () => [...document.querySelectorAll(".shown a")];

/** @returns {void} */
function notePlace() {
  const link = shownLinks().findIndex((link) => link === (followed ?? document.activeElement));
  places[entry] = { listing, rowCount: table.rows.length, top: scrollY, link };
  followed = null;
}

/** Shows the view that the address names, as the reader left it. @returns {Promise<void>} */
async function route() {
  entry = history.state ?? Math.random();
  history.replaceState(entry, "");
  const [id, place] = [wanted(), places[entry]];
  const row = rowOf(id);
  listing = place?.listing ?? listing;
  fillIndex(Math.max(BATCH, place?.rowCount ?? 0));
  const view = await viewOf(row);
  if (id !== wanted()) return;

  document.querySelector(".shown")?.classList.remove("shown");
  view.classList.add("shown");
  document.title = row ? `${row.name} · ${pageTitle}` : pageTitle;
  if (!row && id.startsWith("class:")) byId("found").textContent = "This page has no class of that name.";
  resized.disconnect();
  view.querySelectorAll(".picture").forEach((picture) => resized.observe(picture));
  const focus = shownLinks()[place?.link ?? -1] ?? (row ? view : null);
  /** @type {HTMLElement | null} */ (focus)?.focus({ preventScroll: true });
  scrollTo(0, place?.top ?? 0);
}

/** The first letter of a search starts an entry of the history, so that Back leads to what was there. @returns {void} */
function onInput() {
  if (!isSearching) {
    notePlace();
    // Setting the hash would take the focus from the search box.
    history.pushState(null, "", "#index");
  }
  isSearching = true;
  delete places[history.state];
  listing = { ...listing, typed: search.value };
  route();
}

/** No script runs once the page is laid out for paper, so it takes that width beforehand. @returns {void} */
function preparePrint() {
  document.body.classList.add("printing");
  for (const picture of document.querySelectorAll(".shown .picture")) {
    drawArrows(picture);
    picture.classList.toggle("several-sheets", picture.clientHeight > SHEET_HEIGHT);
  }
}

/** @param {KeyboardEvent} event @returns {void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = /** @type {HTMLElement[]} */ ([search, ...table.querySelectorAll("a")]);
  const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  if (event.key === "/" && at !== 0) {
    search.focus({ preventScroll: true });
    search.select();
  } else if (event.key === "Enter" && at === 0 && bestMatch) {
    location.hash = bestMatch.id;
  } else if (at >= 0 && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

/** @returns {void} */
function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

search.addEventListener("input", onInput);
search.addEventListener("blur", () => (isSearching = false));
headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
byId("more").addEventListener("click", () => addRows());
byId("theme").addEventListener("click", switchTheme);
new IntersectionObserver(([more]) => more.isIntersecting && addRows(), { rootMargin: "600px" }).observe(byId("more"));
addEventListener("click", (event) => (followed = /** @type {Element} */ (event.target).closest("a")));
addEventListener("keydown", onKey);
addEventListener("popstate", () => {
  isSearching = false;
  notePlace();
  route();
});
addEventListener("pagehide", () => {
  notePlace();
  withStorage(() => sessionStorage.setItem(location.pathname, JSON.stringify({ places, entry })));
});
// Firefox scrolls to the hash once the page has loaded.
addEventListener("load", () => scrollTo(0, places[entry]?.top ?? 0));
addEventListener("beforeprint", preparePrint);
addEventListener("afterprint", () => document.body.classList.remove("printing"));
history.scrollRestoration = "manual";
withStorage(() => {
  const stored = JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}");
  places = stored.places ?? {};
  // Firefox drops the state of an entry on a forced reload.
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (navigation.type === "reload") history.replaceState(history.state ?? stored.entry, "");
});
route();
