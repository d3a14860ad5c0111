// The explorer's cases for a comparison: a baseline beside a candidate, with their verdicts to review.

const COMPARISON_CHIPS = {
  protected: (item) => item.protected,
  broke: (item) => item.change === "broke",
  fixed: (item) => item.change === "fixed",
  unstable: (item) => item.unstable,
  worse: (item) => item.worse,
  unscored: (item) => !item.counts[1][1] && !hasOnlyScores(item),
  reviewed: (item) => item.reviewed,
};

function comparisonCases(data, reviews) {
  const items = unpack(data, (place) => ({ counts: [data.counts[place].slice(0, 3), data.counts[place].slice(3)] }));
  const paired = data.versions[0] !== null || data.grades[0].relative;
  const scores = data.grades.filter((grade) => grade.values);
  const view = { versions: data.versions, names: data.names, marks: data.marks, reviews, marking: true };
  const [families, errors] = [data.labels.family, data.lists.after].map(namesOf);
  const [shortFamily, shortError] = [families, errors].map(shortener);
  const reviewable = data.texts.some((text) => SIDES.some((side) => text[side].outputs[0]?.fingerprint && text[side].outputs[0].graded));
  const comparable = data.texts.some((text) => text.baseline.outputs[0]?.fingerprint);
  // A frame that was loaded with its reviews says which cases were read, and has no rows to show.
  const filedCases = new Set(data.reviews.rows.map((row) => row.case_id));
  const unfiled = new Set(items.filter((item) => item.reviewed && !filedCases.has(item.id)).map((item) => item.id));
  const foot = reviewFoot(reviews);
  let opened;

  const allScores = (item) => {
    const own = scores.filter((grade) => hasScore(grade, item));
    return own[0] && el("div.x-scores", null, own.map((grade) => scoreOf(grade, item, paired)));
  };
  const about = (item) => [badges(item, paired), el("small", null, item.family)];

  function row(item) {
    const failed = data.readable ? [] : [...item.after, ...item.checks];
    const [before, after] = item.counts, own = scores.filter((grade) => hasScore(grade, item));
    return [
      el("span.x-badges", null, badges(item, paired)),
      el("small.x-about", { title: item.family }, [item.family && shortFamily(item.family), ...failed].filter(Boolean).join(" · ")),
      data.marks && !hasOnlyScores(item) && el("span.x-tallies", null, paired && before[1] + after[1] > 0 && [tally(before, 5), el("small", null, "→")], tally(after, 5)),
      own[0] && el("span.x-scores", null, (data.readable ? [telling(own, item)] : own).map((grade) => scoreOf(grade, item, paired))),
    ];
  }

  function body(item) {
    reviews.waiting = null;
    opened = el("div", null, allScores(item), item.text && caseBody(item, view));
    return opened;
  }

  /** The candidate's commonest kinds of failure among the cases on show. */
  function status(shown, filter, change) {
    const types = new Map();
    for (const item of filter.error ? [] : shown) for (const type of item.after) types.set(type, (types.get(type) ?? 0) + 1);
    const commonest = [...types].sort((a, b) => b[1] - a[1]).slice(0, 3);
    return commonest[0] && el("span.x-line.x-end", null, el("small", null, "The candidate fails with"), commonest.map(([type, count]) =>
      el("button.x-link", { title: type, onclick: () => change({ error: type }) }, el("bdi", null, shortError(type)), " ", el("small", null, number(count)))));
  }

  function tools(redraw) {
    const box = el("input", {
      type: "checkbox", checked: view.marking,
      onchange() {
        const detail = box.closest("article");
        view.marking = box.checked;
        redraw();
        detail.querySelector("input").focus();
      },
    });
    return paired && comparable && el("label", null, box, el("small", null, " Differences"));
  }

  function order(pick) {
    const falls = scores.find((grade) => grade.column === pick.first[0])?.falls;
    return falls?.length && ((a, b) => falls[b.place] - falls[a.place]);
  }

  reviews.changed = () => {
    for (const form of opened?.querySelectorAll(".x-review") ?? []) form.refresh();
    // Without text there are no rows to count, only the cases that Python marked.
    const read = reviewable && reviews.casesRead(data.versions);
    for (const item of read ? items : []) {
      item.reviewed = read.has(item.id) || unfiled.has(item.id);
      item.row?.classList.toggle("x-read", item.reviewed);
    }
    cases.redraw?.chips();
    foot.refresh(items.filter((item) => item.flip && item.reviewed).length + data.flips.readUnlisted, data.flips.total);
  };

  /** Take in the text of the cases at `places`. */
  function learn(places, texts) {
    texts.forEach((text, i) => {
      const item = Object.assign(items[places[i]], { text, words: null });
      for (const [key, whole] of Object.entries(text.baseline.pool ?? {})) POOL.set(key, whole);
      SIDES.forEach((side, n) => text[side].outputs.forEach(({ fingerprint }) =>
        reviews.seen.add(reviewKey({ version: data.versions[n], case_id: item.id, fingerprint }))));
    });
    cases.redraw?.case(places);
    reviews.changed();
  }

  const cases = {
    items, row, about, status, tools, order, learn,
    total: data.total, table: data.table, hasText: data.readable, classes: scores[0] && ".x-scored",
    chips: COMPARISON_CHIPS,
    menus: [familyMenu(families), { name: "error", label: "Error type", all: "All error types", values: errors, test: (item, type) => item.after.includes(type) }],
    words: ({ family, before, after, checks, text }) => [family, before, after, checks, Object.values(text ?? {}).map((side) => [saidBy(side), spokenIn(side)])],
    body: data.readable && body,
    foot: reviewable && foot,
    /** What paper should have, since it cannot open a case: a heading, the items, and how to draw one with no controls. */
    printed: {
      title: "The broken cases",
      test: COMPARISON_CHIPS.broke,
      body: (item) => [allScores(item), caseBody(item, { ...view, reviews: null })],
    },
  };
  learn([...data.texts.keys()], data.texts);
  return cases;
}
