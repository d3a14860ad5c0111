// The explorer's cases for a judge's study: the outputs on which it and the labels disagree.

KINDS.disagreements = (data) => {
  const items = unpack(data);
  const slices = (item) => data.slicings.map((name) => item[`by-${name}`]).join(" · ");
  const grade = (word) => (Object.hasOwn(MARKS, word) ? el(`bdi.x-${word}`, null, `${MARKS[word]} ${word}`) : el("bdi", null, word || "none"));
  const menu = (name, label, all) => ({ name, label, all, values: namesOf(data.labels[name]).filter(Boolean), test: (item, value) => item[name] === value });
  const byGrade = [menu("truth", "Label", "Any label"), menu("verdict", "Verdict", "Any verdict")].filter(({ values }) => values.length > 2 && values.length <= 200);

  function body(item) {
    const { input, expected, output, output_1, output_2, reason } = item.text ?? {};
    const said = (who, word) => word !== undefined && el("span.x-score", null, el("small", null, who), el("b", null, grade(word)));
    const chosenBy = (side) => Object.entries({ "people's choice": item.truth, "judge's choice": item.verdict, "when swapped": item.swapped })
      .filter(([, choice]) => choice === side).map(([who]) => el("span.x-badge", null, who));
    const card = (title, text, side) => text && el("div.x-card", null, el("h4.x-line", null, title, side && chosenBy(side)), passage(text));
    return [
      el("div.x-scores.x-grades", null, said("People's label", item.truth), said("Judge", item.verdict), said("Judge, swapped", item.swapped), said("Judge's score", item.judge_score)),
      el("div.x-asked", null, fact("Input", input && [input]), fact("Expected", expected && [expected]), fact("Reason", reason && [reason])),
      el("div.x-sides", null, card("Output", output), card("Output 1", output_1, "1"), card("Output 2", output_2, "2")),
      !data.readable && el("p.muted", null, "There is no text to show for these labels."),
    ];
  }

  return {
    items, body, noun: "disagreement", total: data.total, table: "disagreements", hasText: data.readable, classes: ".x-disagreements",
    chips: flagChips(data),
    menus: [...data.slicings.map((name) => menu(`by-${name}`, capital(name.replaceAll("_", " ")), `Any ${name.replaceAll("_", " ")}`)), ...byGrade],
    words: (item) => [slices(item), Object.values(item.text ?? {})],
    row: (item) => [el("small", null, "judge ", grade(item.verdict)), el("small.x-about", { title: slices(item) }, slices(item) || Object.values(item.text ?? {})[0]?.slice(0, 80)), el("small", null, "label ", grade(item.truth))],
    about: (item) => el("small", null, slices(item)),
  };
};
