// The explorer's blind mode: outputs to label, one key for each label.

const SPARE_KEYS = "1234567890abcdefghilmnopqrtvwxyz";
const FEWEST_RATINGS = 30;

/** A key for each choice: the usual one where there is one, else the next that is free. */
function keysFor({ labels, choices }) {
  const usual = { binary: ["p", "f"], pairwise: ["1", "2", "t"] }[labels];
  if (usual) return usual;
  const own = choices.map((choice) => /^\d$/.test(choice) && choices.every((one) => /^\d+$/.test(one)) && choice);
  const spare = [...SPARE_KEYS].filter((key) => !own.includes(key));
  return own.map((key) => key || spare.shift());
}

/** How far the labels `given` have narrowed the interval, and how many are `needed`. No verdict goes into it. */
function narrowing(data, given) {
  const { widths, precision, choices } = data, count = given.length;
  const points = (width) => `±${(100 * width).toFixed(1).replace(/\.0$/, "")}`;
  if (data.labels === "rating") {
    const values = given.map(Number), aim = precision * (choices.at(-1) - choices[0]);
    const mean = values.reduce((sum, value) => sum + value, 0) / count;
    // One step's spread is added, so that a run of equal ratings does not look like certainty.
    const spread = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, (choices[1] - choices[0]) ** 2) / (count - 1));
    const width = spread * widths[count], figure = (value) => `±${value.toPrecision(2)}`;
    if (!widths[count]) return { words: `The aim is to know a version's mean rating to ${figure(aim)}.` };
    return { needed: Math.max(FEWEST_RATINGS, Math.ceil(count * (width / aim) ** 2)), words: `A version's mean rating is known to ${figure(width)}. The aim is ${figure(aim)}.` };
  }
  const judge = `A judge that is right ${100 * data.accuracy}% of the time would be measured to`, aim = `The aim is ${points(precision)}.`;
  if (!count) return { words: `The aim is to measure the judge to ${points(precision)} points.` };
  if (data.labels !== "binary") return { needed: data.needed, words: `${judge} ${points(widths[count])} points. ${aim}` };
  const [passes, failures] = choices.map((choice) => given.filter((label) => label === choice).length);
  const rarer = Math.min(passes, failures);
  if (!rarer) return { words: `A judge is measured on both passes and failures, and there are no ${passes ? "failures" : "passes"} yet.` };
  return { needed: Math.ceil((data.needed * count) / rarer), words: `${judge} ${points(widths[failures])} points on failures and ${points(widths[passes])} on passes. ${aim}` };
}

/** `store` has `get(name)` and `set(name, label, sample)` for a label, and a `foot`. It calls its `changed` when it learns of others. */
function labelCases(data, store) {
  const noun = data.labels === "pairwise" ? "pair" : "output";
  const items = data.ids.map((name, place) => ({ id: `${capital(noun)} ${place + 1}`, name, place, position: place, text: data.texts[place] }));
  const labelOf = (item) => store.get(item.name)?.label ?? "";
  const wordFor = (label) => ({ pairwise: { 1: "First", 2: "Second", tie: "Tie" }, binary: { pass: "Pass", fail: "Fail" } })[data.labels]?.[label] ?? label;
  const keys = keysFor(data), steps = [];
  const progress = el("div.x-progress"), said = el("small.x-said", { role: "status" });

  /** Whoever passes over many outputs is choosing, and what they label next is no longer a random sample. */
  const sampleOf = (item) => (items.slice(0, item.place).filter((one) => !labelOf(one)).length <= 2 + item.place / 20 ? "random" : "blind");

  /** Label `item`, or skip it if there is no `label`, and go on to the next that has none. */
  function give(item, label) {
    const before = store.get(item.name), shown = cases.moves.shown();
    steps.push({ item, before, label });
    if (label) store.set(item.name, label, before?.sample || sampleOf(item));
    const next = shown.slice(shown.indexOf(item) + 1).find((one) => !labelOf(one));
    said.textContent = `${item.id}: ${label ? wordFor(label) : "skipped"}.${next ? "" : " That was the last."}`;
    redraw();
    cases.moves.choose(next ?? item);
  }

  async function undo() {
    if (!steps[0]) return;
    const { item, before, label } = steps.pop();
    // A label that another tab has changed since is not ours to take back.
    if (label && labelOf(item) === label) store.set(item.name, before?.label ?? "", before?.sample ?? "");
    said.textContent = `${item.id}: undone.`;
    redraw();
    if (!cases.moves.shown().includes(item)) await cases.moves.clear();
    cases.moves.choose(item);
  }

  function drawProgress() {
    const given = items.map(labelOf).filter(Boolean), { needed, words } = narrowing(data, given);
    const more = needed - given.length, left = items.length - given.length;
    const outlook = more <= 0 ? el("span.x-badge.x-fixed", null, "Enough to calibrate")
      : more > 0 && given.length >= 10 && el("small", null, `About ${number(more)} more to go${more > left ? `, and ${number(left)} ${left === 1 ? "is" : "are"} left in this draw` : ""}.`);
    fill(progress,
      el("div.x-line", null, el("b", null, `${number(given.length)} labelled`), outlook),
      el("progress", { max: needed ?? items.length, value: given.length, "aria-label": "Labels, of those needed" }), el("small", null, words));
  }

  function redraw() {
    for (const item of items) if (item.mark) item.mark.textContent = wordFor(labelOf(item));
    drawProgress();
    cases.redraw.chips();
  }

  function body(item) {
    const { input, expected, output, output_1, output_2 } = item.text;
    const button = (key, words, attributes) => el("button", { "aria-keyshortcuts": key, ...attributes }, key && key !== words && el("kbd", { "aria-hidden": "true" }, key), el("bdi", null, words));
    const card = (title, text) => text && el("div.x-card", null, el("h4", null, title), passage(text));
    return [
      el("div.x-ask", null, el("b", { dir: "auto" }, data.question),
        el("div.x-line.x-choices", null,
          data.choices.map((choice, i) => button(keys[i], wordFor(choice), { "aria-pressed": String(labelOf(item) === choice), onclick: () => give(item, choice) })),
          el("span.x-line.x-end", null, button("s", "Skip", { onclick: () => give(item) }), button("u", "Undo", { disabled: !steps[0], onclick: undo })))),
      el("div.x-asked", null, fact("Input", input && [input]), fact("Expected", expected && [expected])),
      el("div.x-sides", null, card("Output", output), card("First output", output_1), card("Second output", output_2)),
    ];
  }

  const cases = {
    items, noun, body, total: items.length, hasText: true, classes: ".x-labelling", menus: [],
    chips: { labelled: (item) => Boolean(labelOf(item)), "no label": (item) => !labelOf(item) },
    words: ({ text }) => Object.values(text),
    row: (item) => [(item.mark = el("bdi.x-badge", null, wordFor(labelOf(item)))), el("small.x-about", { dir: "auto" }, Object.values(item.text)[0]?.slice(0, 80))],
    about: () => el("small", null, `of ${number(items.length)}`),
    status: () => said,
    // Those before the last label were skipped.
    first: (shown) => shown[shown.findLastIndex(labelOf) + 1] ?? shown.find((item) => !labelOf(item)),
    keys: { ...Object.fromEntries(data.choices.map((choice, i) => [keys[i], (item) => give(item, choice)])), s: (item) => give(item), u: undo },
    head: progress, foot: store.foot,
  };
  store.changed = (resume) => {
    redraw();
    const first = resume && cases.first(cases.moves.shown());
    if (first) cases.moves.choose(first);
  };
  drawProgress();
  return cases;
}
