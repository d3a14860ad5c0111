// The explorer's cases for a ranking or a history: what each of many versions made of a case.

const MARKS_IN_A_ROW = 12, VERSIONS_WITH_TEXT = 6;

KINDS.scoreboard = (data) => {
  const items = unpack(data);
  const families = namesOf(data.labels.family), shortFamily = shortener(families);
  const every = [...data.versions.keys()];
  const asked = (pick) => (pick?.first ?? []).map((version) => data.versions.indexOf(version)).filter((i) => i >= 0);
  /** A version's result on a case: its `text`, and a `tone` of pass, unstable, fail or unscored. */
  const result = (item, i) => data.results[data.cells[i][item.place]];
  const sign = ({ tone }) => el(`span.x-${tone}`, null, { ...MARKS, unstable: "~" }[tone]);
  const figure = (one) => el("span.x-result", null, one.tone && sign(one), " ", one.text);

  function row(item, pick) {
    const named = asked(pick), shown = named[0] === undefined ? every : named;
    const results = shown.map((i) => result(item, i));
    const brief = () => el("small", null, data.summaries[data.summary[item.place]]);
    const marks = () => el("span.x-marks", null, results.map(sign));
    const values = () => el("small", null, results.map(({ text }) => text).join(" · "));
    return [
      el("span.x-badges", null, protectedBadge(item)),
      el("small.x-about", { title: item.family }, item.family && shortFamily(item.family)),
      el("span.x-tallies", null, data.marks ? (shown.length > MARKS_IN_A_ROW ? brief : marks)() : (shown.length > 2 ? brief : values)()),
    ];
  }

  function body(item, pick) {
    const order = [...new Set([...asked(pick), ...every])];
    const sides = item.text ?? [];
    const opened = order.filter((i) => sides[i]?.outputs.some((one) => one.output || one.error || one.reason));
    const atOnce = asked(pick).length > 1 ? asked(pick).length : VERSIONS_WITH_TEXT;
    const [first, rest] = [opened.slice(0, atOnce), opened.slice(atOnce)];
    const name = (i) => el("bdi", { title: data.versions[i] }, data.names[i]);
    const card = (output) => el("div.x-card", null,
      output.verdict && el("div.x-line", null, el(`b.x-${output.verdict}`, null, `${MARKS[output.verdict]} ${VERDICTS[output.verdict]}`),
        output.attempts[1] && el("small.x-end", null, plural(output.attempts.length, "attempt"))),
      output.output && passage(output.output), fact("Error", output.error), fact("Grader", output.reason?.slice(0, 1)));
    const columns = (some) => el("div.x-version-sides", null, some.map((i) =>
      el("div.x-side", null, el("h4.x-line", null, name(i), !data.marks && el("small.x-end", null, result(item, i).text)), sides[i].outputs.map(card))));
    const more = rest[0] !== undefined && el("button.x-link", { onclick: () => more.replaceWith(columns(rest)) }, `Show the outputs of ${plural(rest.length, "more version")}`);
    const given = (key) => sides.map((side) => side[key]).filter(Boolean).slice(0, 1);
    return [
      el("div.x-asked", null, fact("Input", given("input")), fact("Expected", given("expected"))),
      el("ul.x-results", null, order.map((i) => el("li", null, name(i), figure(result(item, i))))),
      columns(first), more,
    ];
  }

  return {
    items, row, body,
    total: data.total, table: data.table, hasText: data.readable,
    chips: flagChips(data),
    menus: [familyMenu(families)],
    words: ({ family, text }) => [family, (text ?? []).map(saidBy)],
    about: (item) => [protectedBadge(item), el("small", null, item.family)],
  };
};
