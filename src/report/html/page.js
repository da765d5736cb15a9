// Shows one view at a time, fills the index and draws the arrows. A name only ever enters the page as text.

/** @typedef {Searchable & {id: string, position: number, name: string, figures: string[]}} Row */

/** Rows added to the index at a time. */
const BATCH = 200;
/** The index of padding among a row's figures. */
const PADDING = 2;

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const index = byId("index");
const table = /** @type {HTMLTableSectionElement} */ (index.querySelector(":scope > table tbody"));
const headings = [...index.querySelectorAll(":scope > table th")];

/** @param {Element} template @returns {string} */
const textOf = (template) => /** @type {HTMLTemplateElement} */ (template).content.textContent ?? "";

/** How many classes so far have each name. @type {Map<string, number>} */
const namesakes = new Map();
/** @type {Row[]} */
const rows = textOf(byId("rows")).split("\n").slice(0, -1).map((line, position) => {
  const [name, others, ...figures] = line.split("\t");
  const count = (namesakes.get(name) ?? 0) + 1;
  namesakes.set(name, count);
  const id = `class:${encodeURIComponent(name).replaceAll("%3A", ":")}${count > 1 ? `/${count}` : ""}`;
  return { id, position, name, lowerName: name.toLowerCase(), aliases: others ? others.toLowerCase().split(";") : [], figures };
});
const rowsById = new Map(rows.map((row) => [row.id, row]));
const pageTitle = document.title;
/** @type {Row[]} */
let sorted = rows;
/** @type {Row[]} */
let found = rows;

/** @returns {void} */
function addRows() {
  for (const row of found.slice(table.rows.length, table.rows.length + BATCH)) {
    const line = table.insertRow();
    const link = Object.assign(document.createElement("a"), { href: `#${row.id}`, textContent: row.name });
    line.insertCell().append(link);
    row.figures.forEach((figure, column) => {
      const tone = !(Number(figure) > 0) ? "quiet" : column === PADDING ? "waste" : "";
      Object.assign(line.insertCell(), { className: `figure ${tone}`, textContent: figure });
    });
  }
  byId("more").hidden = table.rows.length === found.length;
}

/** Lists the classes that fit what is typed, the best first. @returns {void} */
function filter() {
  const typed = search.value.trim();
  const rankOf = typed ? ranking(typed) : () => WORDS;
  const ranked = sorted.map((row) => ({ row, rank: rankOf(row) })).filter(({ rank }) => rank < NONE);
  found = ranked.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
  const all = `${rows.length.toLocaleString("en")} ${rows.length === 1 ? "class" : "classes"}`;
  byId("found").textContent = typed ? `${found.length.toLocaleString("en")} of ${all}` : all;
  table.replaceChildren();
  addRows();
}

/** Figures start with the largest, and unknown ones always come last. @param {number} column @returns {void} */
function sortBy(column) {
  const was = headings[column].getAttribute("aria-sort");
  const ascending = was ? was === "descending" : column === 0;
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", ascending ? "ascending" : "descending");
  /** @param {Row} row @returns {string | number} */
  const key = (row) => (column === 0 ? row.lowerName : Number(row.figures[column - 1]));
  const keyed = rows.map((row) => ({ row, key: key(row) }));
  const known = keyed.filter(({ key }) => !Number.isNaN(key));
  known.sort((a, b) => (a.key === b.key ? 0 : a.key < b.key === ascending ? -1 : 1));
  sorted = [...known, ...keyed.filter(({ key }) => Number.isNaN(key))].map(({ row }) => row);
  filter();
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

/** Leads an arrow from each vptr to its address point. @param {Element} picture @returns {void} */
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

/** Where the reader was at each entry of the history. @type {Map<number, {top: number, focus: Element | null}>} */
const places = new Map();
let entry = 0;

/** Notes the place at the entry that is left, and numbers a new one. @returns {void} */
function changeEntry() {
  places.set(entry, { top: scrollY, focus: document.activeElement });
  entry = history.state ?? Math.random();
  history.replaceState(entry, "");
}

/** The link that is followed loses the focus before the history changes. @type {Element | null} */
let followed = null;

/** @returns {Promise<void>} */
async function route() {
  const left = entry;
  changeEntry();
  if (followed) places.set(left, { top: scrollY, focus: followed });
  followed = null;
  const id = wanted();
  const row = rowOf(id);
  const view = await viewOf(row);
  if (id !== wanted()) return;

  document.querySelector(".shown")?.classList.remove("shown");
  view.classList.add("shown");
  document.title = row ? `${row.name} · ${pageTitle}` : pageTitle;
  if (!row && id.startsWith("class:")) byId("found").textContent = "This page has no class of that name.";
  resized.disconnect();
  view.querySelectorAll(".picture").forEach((picture) => resized.observe(picture));
  const place = places.get(entry);
  /** @type {HTMLElement | null} */ (place?.focus ?? (row ? view : null))?.focus({ preventScroll: true });
  scrollTo(0, place?.top ?? 0);
}

/** @param {KeyboardEvent} event @returns {void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = /** @type {HTMLElement[]} */ ([search, ...table.querySelectorAll("a")]);
  const at = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  if (event.key === "/" && at !== 0) {
    search.focus();
    search.select();
  } else if (event.key === "Enter" && at === 0 && found.length > 0) {
    location.hash = found[0].id;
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

search.addEventListener("input", () => {
  filter();
  // Setting the hash would take the focus from the search box.
  if (wanted() !== "index") history.pushState(null, "", "#index");
  route().then(() => scrollTo(0, 0));
});
headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));
byId("more").addEventListener("click", addRows);
byId("theme").addEventListener("click", switchTheme);
new IntersectionObserver(([more]) => more.isIntersecting && addRows(), { rootMargin: "600px" }).observe(byId("more"));
addEventListener("click", (event) => (followed = /** @type {Element} */ (event.target).closest("a")));
addEventListener("keydown", onKey);
addEventListener("popstate", route);
history.scrollRestoration = "manual";
filter();
route();
