// How well what is typed fits a class. It takes what the command line takes, and then any words of the name.
"use strict";

/** @typedef {{lowerName: string, aliases: string[], scopes?: string[]}} Searchable */

/** The ranks, best first. */
const [EXACT, TEMPLATE, PARTIAL, WORDS, NONE] = [0, 1, 2, 3, 4];

/** Spacing, case and the spellings of integers do not matter. @param {string} name @returns {string} */
const plain = (name) =>
  name
    .toLowerCase()
    .replace(/\b(long long|long|short) unsigned int\b/g, "unsigned $1")
    .replace(/\b(long|short) int\b/g, "$1")
    .replace(/\bunsigned\b(?!\s+(?:char|short|int|long|__int128)\b)/g, "unsigned int")
    .replace(/\s+/g, "");

/** Splits at each `::` outside brackets. @param {string} name @returns {string[]} */
function scopesOf(name) {
  const scopes = [""];
  let depth = 0;
  for (const token of name.match(/::|[^]/g) ?? []) {
    depth += Number("<([{".includes(token)) - Number(">)]}".includes(token));
    if (token === "::" && depth <= 0) scopes.push("");
    else scopes[scopes.length - 1] += token;
  }
  return scopes;
}

/** `vector` and `vector<int>` both fit `vector<int,allocator<int>>`. @param {string} wanted @param {string} scope @returns {boolean} */
const scopeFits = (wanted, scope) =>
  wanted === scope || scope.startsWith(`${wanted}<`) || (wanted.endsWith(">") && scope.startsWith(`${wanted.slice(0, -1)},`));

/** @param {string[]} wanted @param {string[]} scopes @returns {number} */
function fitByScope(wanted, scopes) {
  if (!scopeFits(wanted[wanted.length - 1], scopes[scopes.length - 1])) return NONE;
  let matched = 0;
  for (const scope of scopes.slice(0, -1)) matched += Number(matched < wanted.length - 1 && scopeFits(wanted[matched], scope));
  if (matched < wanted.length - 1) return NONE;
  if (wanted.length < scopes.length) return PARTIAL;
  return wanted.every((scope, depth) => scope === scopes[depth]) ? EXACT : TEMPLATE;
}

/** Without backtracking, which a pattern of many stars would make slow. @param {string} glob @param {string} name @returns {boolean} */
function globFits(glob, name) {
  let [at, within, star, resume] = [0, 0, -1, 0];
  while (within < name.length) {
    if (glob[at] === "*") [star, resume] = [at++, within];
    else if (glob[at] === "?" || glob[at] === name[within]) [at, within] = [at + 1, within + 1];
    else if (star >= 0) [at, within] = [star + 1, ++resume];
    else return false;
  }
  return /^\**$/.test(glob.slice(at));
}

/** The standard's typedefs, for a file that does not name them. @param {string} name @returns {string} */
const standardClass = (name) =>
  name.replace(/^std::(w?)(string|ios|(?!basic_)[a-z]*(?:stream|buf))$/, (_, wide, own) => `std::basic_${own}<${wide ? "wchar_t" : "char"}>`);

/** @param {string} typed @returns {(row: Searchable) => number} */
function ranking(typed) {
  const name = plain(typed.replace(/^(struct|class|union)\s+/, "").replace(/^::/, ""));
  const readings = [...new Set([name, standardClass(name)])].map(scopesOf);
  const stems = readings.map((scopes) => scopes[scopes.length - 1].split("<")[0]);
  const words = typed.toLowerCase().split(/\s+/);
  const isGlob = /[*?]/.test(name);
  return (row) => {
    let rank = words.every((word) => row.lowerName.includes(word)) ? WORDS : NONE;
    if (isGlob && globFits(name, plain(row.lowerName))) rank = WORDS;
    for (const alias of row.aliases.filter((alias) => alias.endsWith(stems[0]))) {
      rank = Math.min(rank, fitByScope(readings[0], scopesOf(alias).filter((scope) => scope !== "__cxx11")));
    }
    if (!stems.some((stem) => stem && row.lowerName.includes(stem))) return rank;
    const scopes = (row.scopes ??= scopesOf(plain(row.lowerName)));
    return Math.min(rank, ...readings.map((wanted) => fitByScope(wanted, scopes)));
  };
}
