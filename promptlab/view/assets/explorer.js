// The case explorer: filters, the list of cases and the open one. A report and a notebook each host it.

const ROWS_AT_ONCE = 100, FURTHEST_ROW = 3000, READ_AHEAD = 20;
/** For each `kind` of data that a page can hold, the function that makes the explorer's `cases` of it. */
const KINDS = {};

/**
 * `cases` says what there is to explore:
 * - `items`, each with an `id`, its `place` among them, its `position` among all `total`, and maybe `text`;
 * - `table`, the key that links to them carry; `classes` for the root; and `noun`, if they are not cases;
 * - `chips`, a test by name; `menus`, each with a `name`, `label`, `all`, `values` and `test(item, value)`;
 * - `words(item)` for the search, and `hasText` if any text is to be had;
 * - `row(item, pick)`, `about(item)` and `body(item, pick)` to draw one. With no `body` there is only the list;
 * - and, if it needs them, `order(pick)`, `status(shown, filter, change)`, `tools(redraw)`, `head`, `foot`,
 *   `first(shown)` for the item to open on, and `keys`, a function of the open item for each further key.
 *
 * The explorer's state is plain: any of `show` (a pick's label), `chip`, `words`, `case` and the menus' names.
 * `host` may have `link(state)`, `fetch(places)` for text that is not here, and `changed(state, items, how)`,
 * where `how` is "filter" for a choice worth going back from, "step" for a smaller one, and otherwise nothing.
 */
function explorer(cases, host) {
  const { items, noun = "case" } = cases;
  const picks = new Picks();
  const byId = new Map(items.map((item) => [item.id, item]));
  const shortId = shortener([...byId.keys()]);
  let filter = {}, pick = null, candidates = items, shown = items, open, drawn = 0;

  const search = el("input", { type: "search", placeholder: "Search", "aria-label": `Search the ${noun}s`, oninput: () => change({ words: search.value }, "step") });
  const chips = Object.keys(cases.chips).map((value) =>
    el("button.x-chip", { value, onclick: () => change({ chip: filter.chip !== value && value }) }, `${capital(value)} `, el("small")));
  const menus = cases.menus.filter(({ values }) => values[0]).map(({ name, label, all, values }) => {
    const short = shortener(values);
    return el("select", { name, "aria-label": label, onchange: (event) => change({ [name]: event.target.value }) },
      el("option", { value: "" }, all), values.toSorted().map((value) => el("option", { value }, short(value))));
  });
  const status = el("div.x-line.x-status", { role: "status" });
  const list = el("div.x-list", {
    role: "group", "aria-label": `${capital(noun)}s`,
    onscroll: () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && extend(drawn + 1),
  });
  const detail = el("article.x-case");
  const root = el(
    `div.x-explorer${cases.body ? "" : ".x-bare"}${cases.classes ?? ""}`, { onkeydown: press },
    cases.head, el("div.x-line.x-tools", null, search, chips, menus[0] && el("span.x-menus", null, menus)), status,
    el("div.x-panes", null, list, cases.body && detail),
    cases.foot,
  );

  const focus = () => open?.row.focus({ preventScroll: true });
  const state = () => Object.fromEntries(Object.entries({ ...filter, case: open?.id }).filter(([, value]) => value));
  const tell = (how) => host.changed?.(state(), shown, how);

  function change(part, how = "filter") {
    filter = { ...filter, ...part };
    apply();
    tell(how);
  }

  /** Replace the whole state. Whatever in it this explorer does not know is dropped. */
  async function go(wanted, how) {
    const turn = (go.turn = {});
    list.setAttribute("aria-busy", true);
    const found = wanted.show ? await picks.get(wanted.show) : null;
    if (turn !== go.turn) return;
    list.removeAttribute("aria-busy");
    pick = found;
    filter = { show: pick?.label, chip: Object.hasOwn(cases.chips, wanted.chip) && wanted.chip, words: wanted.words };
    for (const { name } of cases.menus) filter[name] = wanted[name];
    apply();
    const item = byId.get(wanted.case), place = shown.indexOf(item);
    if (wanted.case && (place < 0 || place > FURTHEST_ROW)) {
      [pick, filter] = [null, { words: wanted.case }];
      apply();
    }
    if (item) select(item);
    tell(how);
  }

  /** A chip's number is of the `candidates`, which every other filter leaves. */
  function apply() {
    const words = wordsOf(filter.words), chosen = cases.menus.filter(({ name }) => filter[name]);
    candidates = items.filter((item) =>
      (!pick || pick.has(item.position)) && chosen.every(({ name, test }) => test(item, filter[name])) &&
      words.every((word) => (item.words ??= [item.id, cases.words(item)].flat(9).join("\n").toLowerCase()).includes(word)));
    shown = filter.chip ? candidates.filter(cases.chips[filter.chip]) : candidates;
    const order = pick && cases.order?.(pick);
    if (order) shown = shown.toSorted(order);
    if (search.value !== (filter.words ?? "")) search.value = filter.words ?? "";
    menus.forEach((select) => (select.value = filter[select.name] ?? ""));
    drawChips();
    drawStatus();
    drawn = 0;
    fill(list, !shown[0] && el("p.muted", null, `No ${noun} matches.`));
    list.scrollTop = 0;
    select(cases.first?.(shown) ?? shown[0]);
  }

  function drawChips() {
    for (const chip of chips) {
      const test = cases.chips[chip.value], count = candidates.filter(test).length, pressed = filter.chip === chip.value;
      chip.lastChild.textContent = number(count);
      chip.setAttribute("aria-pressed", pressed);
      chip.disabled = !count && !pressed;
      chip.hidden = chip.disabled && !items.some(test);
    }
  }

  function drawStatus() {
    const filtered = Object.values(filter).some(Boolean), partial = items.length < cases.total;
    const lacking = pick && partial && pick.count - items.filter((item) => pick.has(item.position)).length;
    fill(status,
      el("b", null, (filtered ? `${number(shown.length)} of ` : "") + plural(items.length, partial ? `listed ${noun}` : noun)),
      pick && el("bdi.x-badge", null, pick.label),
      lacking > 0 && el("small", null, `${number(lacking)} more did not fit in this page.`),
      wordsOf(filter.words)[0] && cases.hasText && items.some((item) => !item.text) &&
        el("small", null, `Text was searched in ${plural(items.filter((item) => item.text).length, noun)}.`),
      filtered && el("button.x-link", { onclick: () => go({}, "filter").then(focus) }, "Clear filters"),
      cases.status?.(shown, filter, (part) => (change(part), focus())));
  }

  function extend(count) {
    for (const item of shown.slice(drawn, Math.ceil(count / ROWS_AT_ONCE) * ROWS_AT_ONCE)) {
      item.row = el("button.x-row", { tabindex: -1, onclick: () => choose(item) }, el("bdi.x-id", { title: item.id }, shortId(item.id)), cases.row(item, pick));
      item.row.classList.toggle("x-read", Boolean(item.reviewed));
      list.append(item.row);
      drawn++;
    }
  }

  function choose(item) {
    select(item);
    if (detail.getBoundingClientRect().top < 0) root.scrollIntoView();
    tell("step");
  }

  function select(item) {
    const focused = list.contains(document.activeElement) || detail.contains(document.activeElement);
    open?.row.removeAttribute("aria-current");
    open?.row.setAttribute("tabindex", -1);
    open = item;
    drawCase();
    if (!item) return;
    extend(shown.indexOf(item) + 2);
    const { row } = item;
    row.setAttribute("aria-current", true);
    row.tabIndex = 0;
    list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
    if (focused) focus();
  }

  function drawCase() {
    detail.hidden = !open;
    if (!open || !cases.body) return;
    const at = shown.indexOf(open), lacking = cases.hasText && !open.text;
    // Text takes a pass over the log, so it is asked for a little before it is reached.
    if (lacking || (cases.hasText && shown.slice(at, at + READ_AHEAD).some((item) => !item.text && !item.asked))) {
      const wanted = shown.slice(at, at + ROWS_AT_ONCE).filter((item) => !item.text);
      for (const item of wanted) item.asked = true;
      host.fetch?.(wanted.map((item) => item.place));
    }
    const arrow = (by, label, sign) => el("button", {
      name: label, "aria-label": label, title: label, disabled: !shown[at + by],
      onclick: () => (step(by), detail.querySelector(`[name="${label}"]`).focus({ preventScroll: true })),
    }, sign);
    const link = host.link?.({ case: open.id });
    fill(detail,
      el("header", null,
        el("div.x-line", null, el("h3", null, el(link ? "a" : "span", { href: link, title: link && `Link to this ${noun}` }, el("bdi", null, open.id))), cases.about(open)),
        el("span.x-line.x-end", null, cases.tools?.(drawCase), arrow(-1, `Previous ${noun} (k)`, "↑ k"), arrow(1, `Next ${noun} (j)`, "↓ j"))),
      cases.body(open, pick),
      lacking && el("p.muted", null, host.fetch ? "Reading the log…" : `This ${noun}'s text did not fit in the page.`));
    // In a long passage, start where the versions part.
    for (const text of detail.querySelectorAll(".x-text[tabindex]:has(ins, del)")) text.scrollTop = text.querySelector("ins, del").offsetTop - 60;
  }

  function step(by) {
    const next = shown[shown.indexOf(open) + by];
    if (next) choose(next);
  }

  function press(event) {
    const arrows = list.contains(event.target) ? { ArrowDown: 1, ArrowUp: -1 } : {};
    const by = { j: 1, k: -1, ...arrows }[event.key];
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    const own = Object.hasOwn(cases.keys ?? {}, event.key) && cases.keys[event.key];
    if (!(by || own) || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (by) step(by);
    // A key that is held down must not act on items that nobody has seen.
    else if (open && !event.repeat) own(open);
  }

  /** What `cases` may call when its items change under the explorer. */
  cases.redraw = { chips: drawChips, case: (places) => places.includes(open?.place) && drawCase() };
  cases.moves = { choose, shown: () => shown, clear: () => go({}, "filter") };
  apply();
  return { root, cases, picks, press, go, focus, table: cases.table, has: (id) => byId.has(id) };
}
