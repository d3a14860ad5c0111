// A case's scores, before and after.

const CHANGE_TONES = ["bad", "good"];

const hasScore = (grade, { place }) => [grade.before, grade.after].some((side) => grade.values[side[place]] !== "–");

/** One score of one case, such as "5.00 → 1.33". A break or a fix is also bold. */
function scoreOf(grade, { place }, paired) {
  const [before, after] = [grade.before, grade.after].map((side) => grade.values[side[place]]);
  const tone = grade.falls.length ? CHANGE_TONES[grade.changes[place]] : null;
  const text = paired && !grade.relative ? `${before} → ${after}` : after;
  return el("span.x-score", null, el("small", { title: grade.title }, grade.title), el(tone ? `b.${tone}` : "span", null, text));
}

/** The score on which a case fell furthest or, if it fell on none, moved most. */
function telling(scores, { place }) {
  const weight = (grade) => (grade.falls[place] > 0 ? 1e6 + grade.falls[place] : -(grade.falls[place] ?? 0));
  return scores.reduce((most, grade) => (weight(grade) > weight(most) ? grade : most));
}
