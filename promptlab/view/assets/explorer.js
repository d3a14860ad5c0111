// The case explorer: filters, the list of cases and the open one. A report and a notebook each host it.

const ROWS_AT_ONCE = 100, FURTHEST_ROW = 3000;

/**
 * Its state is plain: any of `show` (a pick's label), `chip`, `family`, `error`, `words` and `case`.
 * `host` may have `link(state)`, `fetch(places)` for text that is not here, and `changed(state, cases, how)`,
 * where `how` is "filter" for a choice worth going back from, "step" for a smaller one, and otherwise nothing.
 */
function explorer(data, reviews, host, picks = new Picks()) {
  const items = unpack(data);
  const byId = new Map(items.map((item) => [item.id, item]));
  const paired = data.versions[0] !== null || data.grades[0].relative;
  const scores = data.grades.filter((grade) => grade.values);
  const view = { versions: data.versions, names: data.names, marks: data.marks, reviews, marking: true };
  const shortId = shortener(data.ids), shortFamily = shortener(data.labels.family.map(([name]) => name));
  const keysOf = (item) => SIDES.flatMap((side, i) =>
    (item.text?.[side].outputs ?? []).map(({ fingerprint }) => reviewKey({ version: data.versions[i], case_id: item.id, fingerprint })));
  let filter = {}, pick = null, candidates = items, shown = items, open, drawn = 0;
  // A frame that was loaded with its reviews says which cases were read, and has no rows to show.
  const filedCases = new Set(data.reviews.rows.map((row) => row.case_id));
  const unfiled = new Set(items.filter((item) => item.reviewed && !filedCases.has(item.id)).map((item) => item.id));
  reviews.changed = drawReviews;

  const search = el("input", { type: "search", placeholder: "Search", "aria-label": "Search the cases", oninput: () => change({ words: search.value }, "step") });
  const chips = Object.entries(CHIPS).filter(([value, test]) => value === "reviewed" || items.some(test)).map(([value]) =>
    el("button.x-chip", { value, onclick: () => change({ chip: filter.chip !== value && value }) }, `${capital(value)} `, el("small")));
  const menu = (name, label, all, sets) => {
    const values = sets.map(([value]) => value).sort(), short = shortener(values);
    return values[0] && el("select", { name, "aria-label": label, onchange: (event) => change({ [name]: event.target.value }) },
      el("option", { value: "" }, all), values.map((value) => el("option", { value }, short(value))));
  };
  const menus = [
    menu("family", "Family", "All families", data.labels.family),
    menu("error", "Error type", "All error types", data.lists.after),
  ].filter(Boolean);
  const shortError = shortener(data.lists.after.map(([name]) => name));
  const status = el("div.x-line.x-status", { role: "status" });
  const list = el("div.x-list", {
    role: "group", "aria-label": "Cases",
    onscroll: () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && extend(drawn + 1),
  });
  const detail = el("article.x-case");
  const foot = reviewFoot(reviews);
  const reviewable = data.texts.some((text) => SIDES.some((side) => text[side].outputs[0]?.fingerprint && text[side].outputs[0].graded));
  const comparable = data.texts.some((text) => text.baseline.outputs[0]?.fingerprint);
  const root = el(
    `div.x-explorer${data.readable ? "" : ".x-bare"}${scores[0] ? ".x-scored" : ""}`, { onkeydown: press },
    el("div.x-line.x-tools", null, search, chips, menus[0] && el("span.x-menus", null, menus)), status,
    el("div.x-panes", null, list, data.readable && detail),
    reviewable && foot,
  );

  const state = () => Object.fromEntries(Object.entries({ ...filter, case: open?.id }).filter(([, value]) => value));
  const tell = (how) => host.changed?.(state(), shown, how);

  function change(part, how = "filter") {
    filter = { ...filter, ...part };
    apply();
    tell(how);
  }

  /** Replace the whole state. */
  async function go({ case: id, ...wanted }, how) {
    const turn = (go.turn = {});
    list.setAttribute("aria-busy", true);
    const found = wanted.show ? await picks.get(wanted.show) : null;
    if (turn !== go.turn) return;
    list.removeAttribute("aria-busy");
    [pick, filter] = [found, { ...wanted, show: found?.label, chip: Object.hasOwn(CHIPS, wanted.chip) && wanted.chip }];
    apply();
    const place = shown.indexOf(byId.get(id));
    if (id && (place < 0 || place > FURTHEST_ROW)) {
      [pick, filter] = [null, { words: id }];
      apply();
    }
    if (byId.has(id)) select(byId.get(id));
    tell(how);
  }

  function apply() {
    candidates = narrowed(items, filter, pick);
    shown = filter.chip ? candidates.filter(CHIPS[filter.chip]) : candidates;
    const falls = scores.find((grade) => grade.column === pick?.first[0])?.falls;
    if (falls?.length) shown = shown.toSorted((a, b) => falls[b.place] - falls[a.place]);
    if (search.value !== (filter.words ?? "")) search.value = filter.words ?? "";
    menus.forEach((select) => (select.value = filter[select.name] ?? ""));
    drawChips();
    drawStatus();
    drawn = 0;
    fill(list, !shown[0] && el("p.muted", null, "No case matches."));
    list.scrollTop = 0;
    select(shown[0]);
  }

  function drawChips() {
    for (const chip of chips) {
      const count = candidates.filter(CHIPS[chip.value]).length, pressed = filter.chip === chip.value;
      chip.lastChild.textContent = number(count);
      chip.setAttribute("aria-pressed", pressed);
      chip.disabled = !count && !pressed;
      chip.hidden = chip.disabled && chip.value === "reviewed";
    }
  }

  function drawStatus() {
    const types = new Map();
    for (const item of filter.error ? [] : shown) for (const type of item.after) types.set(type, (types.get(type) ?? 0) + 1);
    const commonest = [...types].sort((a, b) => b[1] - a[1]).slice(0, 3);
    const filtered = Object.values(filter).some(Boolean);
    const lacking = pick && items.length < data.total && pick.count - items.filter((item) => pick.has(item.position)).length;
    const focus = () => open?.row.focus({ preventScroll: true });
    fill(status,
      el("b", null, (filtered ? `${number(shown.length)} of ` : "") + plural(items.length, items.length < data.total ? "listed case" : "case")),
      pick && el("bdi.x-badge", null, pick.label),
      lacking > 0 && el("small", null, `${number(lacking)} more did not fit in this page. lab.explore lists them all.`),
      wordsOf(filter.words)[0] && data.readable && items.some((item) => !item.text) &&
        el("small", null, `Text was searched in ${plural(items.filter((item) => item.text).length, "case")}.`),
      filtered && el("button.x-link", { onclick: () => go({}, "filter").then(focus) }, "Clear filters"),
      commonest[0] && el("span.x-line.x-end", null, el("small", null, "The candidate fails with"), commonest.map(([type, count]) =>
        el("button.x-link", { title: type, onclick: () => (change({ error: type }), focus()) }, el("bdi", null, shortError(type)), " ", el("small", null, number(count))))));
  }

  function extend(count) {
    for (const item of shown.slice(drawn, Math.ceil(count / ROWS_AT_ONCE) * ROWS_AT_ONCE)) {
      const failed = data.readable ? [] : [...item.after, ...item.checks];
      item.row = el("button.x-row", { tabindex: -1, onclick: () => choose(item) },
        el("bdi.x-id", { title: item.id }, shortId(item.id)), el("span.x-badges", null, badges(item, paired)),
        el("small.x-about", { title: item.family }, [item.family && shortFamily(item.family), ...failed].filter(Boolean).join(" · ")),
        data.marks && el("span.x-tallies", null, paired && item.counts[0][1] + item.counts[1][1] > 0 && [tally(item.counts[0], 5), el("small", null, "→")], tally(item.counts[1], 5)),
        scores[0] && el("span.x-scores", null, (data.readable ? [telling(scores, item)] : scores).map((grade) => scoreOf(grade, item, paired))));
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
    reviews.waiting = null;
    drawCase();
    if (!item) return;
    extend(shown.indexOf(item) + 2);
    const { row } = item;
    row.setAttribute("aria-current", true);
    row.tabIndex = 0;
    list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
    if (focused) row.focus({ preventScroll: true });
  }

  const heading = (item, link) => el("div.x-line", null,
    el("h3", null, el(link ? "a" : "span", { href: link, title: link && "Link to this case" }, el("bdi", null, item.id))),
    badges(item, paired), el("small", null, item.family));
  const allScores = (item) => scores[0] && el("div.x-scores", null, scores.map((grade) => scoreOf(grade, item, paired)));

  function drawCase() {
    detail.hidden = !open;
    if (!open || !data.readable) return;
    const at = shown.indexOf(open);
    const absent = host.fetch ? "Reading the log…" : "This case's text did not fit in the page.";
    if (!open.text) host.fetch?.(shown.slice(at, at + ROWS_AT_ONCE).filter((item) => !item.text).map((item) => item.place));
    const arrow = (by, label, sign) => el("button", {
      name: label, "aria-label": label, title: label, disabled: !shown[at + by],
      onclick: () => (step(by), detail.querySelector(`[name="${label}"]`).focus({ preventScroll: true })),
    }, sign);
    const marking = el("input", {
      type: "checkbox", checked: view.marking,
      onchange: () => ((view.marking = marking.checked), drawCase(), detail.querySelector("input").focus()),
    });
    fill(detail,
      el("header", null, heading(open, host.link?.({ case: open.id })),
        el("span.x-line.x-end", null, paired && comparable && el("label", null, marking, el("small", null, " Differences")),
          arrow(-1, "Previous case (k)", "↑ k"), arrow(1, "Next case (j)", "↓ j"))),
      allScores(open),
      open.text ? caseBody(open, view) : el("p.muted", null, absent));
    // In a long passage, start where the versions part.
    for (const text of detail.querySelectorAll(".x-text[tabindex]")) text.scrollTop = (text.querySelector("ins, del")?.offsetTop ?? 0) - 60;
  }

  function drawReviews() {
    for (const form of detail.querySelectorAll(".x-review")) form.refresh();
    // Without text there are no rows to count, only the cases that Python marked.
    const read = reviewable && reviews.casesRead(data.versions);
    for (const item of read ? items : []) {
      item.reviewed = read.has(item.id) || unfiled.has(item.id);
      item.row?.classList.toggle("x-read", item.reviewed);
    }
    drawChips();
    foot.refresh(items.filter((item) => item.flip && item.reviewed).length + data.flips.readUnlisted, data.flips.total);
  }

  function step(by) {
    const next = shown[shown.indexOf(open) + by];
    if (next) choose(next);
  }

  function press(event) {
    const arrows = list.contains(event.target) ? { ArrowDown: 1, ArrowUp: -1 } : {};
    const by = { j: 1, k: -1, ...arrows }[event.key];
    const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
    if (!by || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    step(by);
  }

  function learn(places = [], texts = []) {
    texts.forEach((text, i) => Object.assign(items[places[i]], { text, words: null }));
    for (const item of places[0] === undefined ? items : places.map((place) => items[place]))
      for (const key of keysOf(item)) reviews.seen.add(key);
    if (places.includes(open?.place)) drawCase();
    drawReviews();
  }

  learn();
  apply();
  return {
    root, items, picks, press, learn, go, state, table: data.table, versions: data.versions,
    has: (id) => byId.has(id),
    focus: () => open?.row.focus({ preventScroll: true }),
    /** A case as it is printed: whole, and with no controls. */
    printed: (item) => el("article.x-printed", null, heading(item), allScores(item), caseBody(item, { ...view, reviews: null })),
  };
}
