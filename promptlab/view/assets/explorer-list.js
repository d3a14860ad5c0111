// The explorer's cases: unpacked, filtered, and named in little room.

const CHIPS = {
  protected: (item) => item.protected,
  broke: (item) => item.change === "broke",
  fixed: (item) => item.change === "fixed",
  unstable: (item) => item.unstable,
  worse: (item) => item.worse,
  unscored: ({ counts: [, [, scored]] }) => !scored,
  reviewed: (item) => item.reviewed,
};

/** The columns that Python sends, as an object for each case. */
function unpack(data) {
  const items = data.ids.map((id, place) => {
    const counts = [data.counts[place].slice(0, 3), data.counts[place].slice(3)];
    return { id, place, position: data.positions[place], counts, text: data.texts[place], before: [], after: [], checks: [] };
  });
  for (const [key, places] of Object.entries(data.flags)) for (const place of places) items[place][key] = true;
  for (const [key, sets] of Object.entries(data.labels))
    for (const [name, places] of sets) for (const place of places) items[place][key] = name;
  for (const [key, sets] of Object.entries(data.lists))
    for (const [name, places] of sets) for (const place of places) items[place][key].push(name);
  return items;
}

function searchable({ id, family, before, after, checks, text }) {
  const said = Object.values(text ?? {}).map((side) => [side.input, side.expected, side.outputs.map((o) => [o.output, o.reason, o.error])]);
  return [id, family, before, after, checks, said].flat(5).join("\n").toLowerCase();
}

const wordsOf = (search = "") => search.toLowerCase().split(/\s+/).filter(Boolean);

/** The cases that every filter but the chip leaves. Each chip's number is then of these. */
function narrowed(items, { family, error, words }, pick) {
  const wanted = wordsOf(words);
  return items.filter((item) =>
    (!family || item.family === family) && (!pick || pick.has(item.position)) && (!error || item.after.includes(error)) &&
    wanted.every((word) => (item.words ??= searchable(item)).includes(word)));
}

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
    if (name.length - from <= WRAPS) return sign + name.slice(from);
    const fork = Math.max(...[-1, 1].map((step) => sharedLength(name, sorted[places.get(name) + step])));
    const middle = Math.min(Math.max(from + 20, fork - 24), name.length - 40);
    const gap = middle > from + 20 ? "…" : "";
    return sign + name.slice(from, from + 20) + gap + name.slice(middle, middle + 40) + (middle + 40 < name.length ? "…" : "");
  };
}
