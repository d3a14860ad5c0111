// The links that Python put in tables and sentences: each leads to one case, or to the cases behind a number.

/** The sets of cases that links lead to, by their labels. */
class Picks {
  known = new Map();

  /** Gives the label that it now goes by. Two different sets never share one. */
  add({ pick, members, first = "[]" }) {
    let label = pick;
    for (let n = 2; this.known.has(label) && this.known.get(label).members !== members; n++) label = `${pick} (${n})`;
    this.known.set(label, { members, first: JSON.parse(first) });
    return label;
  }

  /** `has(position)` and `count`, from a compressed bit for each case. Nothing if there is no such label. */
  async get(label) {
    if (!this.known.has(label)) return null;
    const { members, first } = this.known.get(label);
    const packed = new Blob([Uint8Array.from(atob(members), (letter) => letter.charCodeAt(0))]);
    const bits = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
    const has = (position) => Boolean(bits[position >> 3] & (128 >> (position & 7)));
    let count = 0;
    for (let position = 0; position < 8 * bits.length; position++) count += has(position);
    return { label, first, has, count };
  }
}

/** Make the links inside `within` work, if they are for this explorer. `make(state)` gives a link's element. */
function linkUp(within, cases, make) {
  for (const span of within.querySelectorAll("span[data-case], span[data-pick]")) {
    const { case: id, table, pick } = span.dataset;
    if (pick ? table !== cases.table : !cases.has(id)) continue;
    const state = pick ? { show: cases.picks.add(span.dataset) } : { case: id };
    const link = make(state);
    link.classList.add("x-link");
    link.title = pick ? `Show these cases: ${state.show}` : id;
    if (pick && /^[\d,]+$/.test(span.textContent)) link.setAttribute("aria-label", `${state.show}: ${span.textContent}`);
    span.replaceWith(fill(link, ...span.childNodes));
  }
}
