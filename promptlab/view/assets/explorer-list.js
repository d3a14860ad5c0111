// What every kind of explorer does with its cases: unpacking them, and naming them in little room.

/** The columns that Python sends, as an object for each case. `more(place)` adds to one. */
function unpack(data, more = () => ({})) {
  const lists = Object.keys(data.lists ?? {});
  const items = data.ids.map((id, place) => ({
    id, place, position: data.positions[place], text: data.texts[place], ...more(place), ...Object.fromEntries(lists.map((key) => [key, []])),
  }));
  for (const [key, places] of Object.entries(data.flags)) for (const place of places) items[place][key] = true;
  for (const [key, sets] of Object.entries(data.labels))
    for (const [name, places] of sets) for (const place of places) items[place][key] = name;
  for (const key of lists) for (const [name, places] of data.lists[key]) for (const place of places) items[place][key].push(name);
  return items;
}

const namesOf = (sets) => sets.map(([name]) => name);
const wordsOf = (search = "") => search.toLowerCase().split(/\s+/).filter(Boolean);
const protectedBadge = (item) => item.protected && el("span.x-badge.x-protected", null, "protected");
/** A chip for each of the flags that Python sent. */
const flagChips = (data) => Object.fromEntries(Object.keys(data.flags).map((flag) => [flag, (item) => item[flag]]));
const familyMenu = (values) => ({ name: "family", label: "Family", all: "All families", values, test: (item, family) => item.family === family });
/** One version's text on a case, for the search. */
const saidBy = (side) => [side.input, side.expected, side.outputs.map((one) => [one.output, one.reason, one.error])];

const FITS = 30, WRAPS = 64;

function sharedLength(a = "", b = "") {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A function that shortens one of `names`. It drops what all begin with, and keeps where a name parts from its nearest. */
function shortener(names) {
  if (!names.some((name) => name.length > FITS)) return (name) => name;
  const sorted = [...new Set(names)].sort();
  const places = new Map(sorted.map((name, place) => [name, place]));
  const shared = sorted[1] ? sorted[0].slice(0, sharedLength(sorted[0], sorted.at(-1))) : "";
  // A few shared words stay, so that what is left still reads as a name.
  const start = shared.search(/(?<=^|[\s/:._-])[^\s/:]{0,14}$|$/);
  return (name) => {
    const [from, sign] = start > 8 ? [start, "…"] : [0, ""];
    const fork = Math.max(...[-1, 1].map((step) => sharedLength(name, sorted[places.get(name) + step])));
    // A hash has told all in its first few digits.
    if (name.length - from > FITS && fork - from < 20 && /[\da-f]{20}/.test(name)) return `${sign}${name.slice(from, from + 20)}…`;
    if (name.length - from <= WRAPS) return sign + name.slice(from);
    const middle = Math.min(Math.max(from + 20, fork - 24), name.length - 40);
    const gap = middle > from + 20 ? "…" : "";
    return sign + name.slice(from, from + 20) + gap + name.slice(middle, middle + 40) + (middle + 40 < name.length ? "…" : "");
  };
}
