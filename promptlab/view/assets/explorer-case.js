// One case: what was asked, and each version's attempts side by side.

const SIDES = ["baseline", "candidate"];
const FIRST_OUTPUTS = 4;

const strip = (verdicts) =>
  el(
    "span.x-marks",
    { role: "img", "aria-label": `${verdicts.filter((v) => v === "pass").length} of ${verdicts.length} passed` },
    verdicts.map((verdict) => el(`span.x-${verdict}`, null, MARKS[verdict])),
  );

/** A version's attempts from their counts: as marks, if there are at most `most`. */
function tally([passes, scored, attempts], most) {
  if (!attempts) return el("small", null, "missing");
  if (attempts > most) return el("span.x-marks", null, scored ? `${number(passes)}/${number(scored)}` : "unscored");
  return strip(Array.from({ length: attempts }, (_, i) => (i < passes ? "pass" : i < scored ? "fail" : "unscored")));
}

/** A case that is neither broken nor fixed, and whose verdicts are steady, has moved on a score. */
function changeOf(item) {
  if (item.change !== "unstable") return item.change;
  if (item.moved) return "moved";
  return item.degraded ? "degraded" : item.unstable ? "unstable" : item.worse ? "worse" : "better";
}

/** A case that was compared, though it has no verdicts, is one of those that a suite grades with a score. */
const hasOnlyScores = (item) => !item.counts[1][1] && ["unstable", "unchanged"].includes(item.change);

const badges = (item, paired) => [
  protectedBadge(item),
  paired && el(`span.x-badge.x-${["better", "moved"].includes(changeOf(item)) ? "unchanged" : item.change}`, null, changeOf(item)),
];

/** `view` has the versions and their short `names`, any reviews, and whether to mark differences. */
function caseBody(item, view) {
  const rate = ([passes, scored]) => passes / scored;
  const rose = rate(item.counts[1]) > rate(item.counts[0]);
  // Each side leads with the output that tells the story: for a break, the old pass and the new failure.
  const outputs = SIDES.map((side, i) => {
    const tells = (output) => output.verdict === (rose === Boolean(i) ? "pass" : "fail");
    return [...item.text[side].outputs].sort((a, b) => tells(b) - tells(a) || b.attempts.length - a.attempts.length);
  });

  function card(output, i) {
    const { attempts, graded, verdict, fingerprint } = output;
    const other = view.marking && outputs[1 - i].find((one) => one.output)?.output;
    const expected = item.text[SIDES[i]].expected ?? item.text.candidate.expected;
    const rivals = [verdict === "fail" && expected, ...outputs.flat().filter((one) => one.verdict !== verdict).map((one) => one.output), other];
    const spaced = view.marking && rivals.find((rival) => rival && differsInSpacing(output.output, rival));
    const which = attempts.length > 6 ? plural(attempts.length, "attempt") : `attempt${attempts[1] ? "s" : ""} ${attempts.join(", ")}`;
    const [reason, ...reasons] = output.reason ?? [];
    const grades = outputs[i].filter((one) => one.fingerprint === fingerprint).map((one) => one.graded);
    const subject = {
      version: view.versions[i], case_id: item.id, fingerprint, graded,
      change: item.change, comparison: view.versions.filter(Boolean).join(" → "),
    };
    return el(
      "div.x-card",
      null,
      el("div.x-line", null,
        verdict && !hasOnlyScores(item) && el(`b.x-${verdict}`, null, `${MARKS[verdict]} ${VERDICTS[verdict]}`),
        verdict !== graded && el("span.x-badge.x-unstable", null, `on review; graded ${graded}`),
        output.error_type?.map((type) => el("bdi.x-type", null, type)),
        item.counts[i][2] > 1 && el("small.x-end", null, which)),
      output.output ? (spaced ? spacing : passage)(output.output, spaced || other, i ? "ins" : "del") : fingerprint && el("p.muted", null, "No output."),
      fieldMarks(output, expected),
      fact("Scores", output.scores), fact("Check", output.checks?.map((names) => `${MARKS.fail} ${names}`)), fact("Error", output.error), fact("Grader", reason && [reason]),
      reasons[0] && el("details", null, el("summary", null, plural(reasons.length, "other reason")), fact("", reasons)),
      view.reviews && fingerprint && graded && (output.output || graded !== "unscored") && reviewForm(subject, grades, view.reviews),
    );
  }

  function column(version, i) {
    const verdicts = [];
    for (const output of outputs[i]) for (const attempt of output.attempts) verdicts[attempt - 1] = output.verdict;
    const rest = outputs[i].slice(FIRST_OUTPUTS);
    const more = rest[0] && !view.reviews ? el("p.muted", null, `And ${plural(rest.length, "more output")}.`) : rest[0] && el("button.x-link", {
      onclick() {
        const cards = rest.map((output) => card(output, i));
        more.replaceWith(...cards);
        cards[0].querySelector("button")?.focus({ preventScroll: true });
      },
    }, `Show ${plural(rest.length, "more output")}`);
    const none = item.counts[i][2] ? "An accepted release keeps counts, not attempts." : "The log has no attempt at this case.";
    return el("div.x-side", null,
      el("h4.x-line", null, el("bdi", { title: version }, view.names[i]), el("small", null, SIDES[i]), view.marks && (verdicts[0] && verdicts.length <= 60 ? strip(verdicts) : tally(item.counts[i], 60))),
      outputs[i].slice(0, FIRST_OUTPUTS).map((output) => card(output, i)), more, !outputs[i][0] && el("p.muted", null, none));
  }

  const asked = Object.entries({ input: "Input", expected: "Expected" }).map(([name, label]) => {
    const [before, after] = SIDES.map((side) => item.text[side][name]);
    const line = (title, ...text) => text[0] && el("div.x-fact", null, el("small", null, title), passage(...text));
    return before && after
      ? [line(`${label} before`, before, after, "del"), line(`${label} now`, after, before, "ins")]
      : line(label, before ?? after);
  });
  return [
    el("div.x-asked", null, asked),
    el("div.x-sides", null, view.versions.map((version, i) => version && column(version, i))),
    conversationsOf(item, view, outputs.map((own) => own[0]?.verdict)),
  ];
}
