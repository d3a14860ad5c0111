// Log text on the page. It only ever becomes text nodes, never markup.

/** An element. Keys that start with "on" are listeners; false and null attributes and children are left out. */
function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value);
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(9).filter(Boolean));
  return node;
}

const number = (n) => n.toLocaleString("en");
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

const MARKS = { pass: "●", fail: "✕", unscored: "○" };
const VERDICTS = { pass: "Passed", fail: "Failed", unscored: "Unscored" };

/** Some passages under one label. */
const fact = (label, texts = []) => texts.map((text, n) => el("div.x-fact", null, el("small", null, !n && label), passage(text)));

/** A quoted CSV cell. Text that starts as a `formula` does gets an apostrophe, so that no spreadsheet runs it. */
function csvCell(text, formula) {
  const guard = new RegExp(`^(?:${formula})`).test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

/** Have the browser save rows of cells as a file. Without the byte order mark, Excel reads it in another encoding. */
function downloadCsv(name, rows) {
  const file = new Blob(["\ufeff", ...rows.map((cells) => `${cells.join(",")}\n`)], { type: "text/csv" });
  el("a", { href: URL.createObjectURL(file), download: name }).click();
}

/** JSON on several lines, or null. Only white space changes, so 1.0, long ids and repeated keys show as sent. */
function indented(text) {
  try {
    if (!/^\s*[[{]/.test(text) || !JSON.parse(text)) return null;
  } catch {
    return null;
  }
  let depth = 0;
  const line = (step) => "\n" + "  ".repeat(Math.min((depth += step), 20));
  return text.replace(/"(?:[^"\\]|\\.)*"|\[\s*\]|\{\s*\}|\s+|[[\]{},:]/g, (token) => {
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    return token === "," ? "," + line(0) : token === ":" ? ": " : token.trim();
  });
}

/** The places, as pairs, of a longest subsequence that `ours` shares with `theirs`; null if that takes too long. */
function matching(ours, theirs) {
  let [start, n, m] = [0, ours.length, theirs.length];
  while (start < n && start < m && ours[start] === theirs[start]) start++;
  while (n > start && m > start && ours[n - 1] === theirs[m - 1]) n--, m--;
  if ((n - start) * (m - start) > 6e6) return null;
  const longest = Array.from({ length: n - start + 1 }, () => new Uint16Array(m - start + 1));
  const same = (i, j) => ours[start + i] === theirs[start + j];
  for (let i = n - start - 1; i >= 0; i--)
    for (let j = m - start - 1; j >= 0; j--)
      longest[i][j] = same(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
  const pairs = Array.from({ length: start }, (_, i) => [i, i]);
  for (let i = 0, j = 0; i < n - start && j < m - start; ) {
    if (same(i, j)) pairs.push([start + i++, start + j++]);
    else longest[i + 1][j] >= longest[i][j + 1] ? i++ : j++;
  }
  while (n < ours.length) pairs.push([n++, m++]);
  return pairs;
}

/**
 * `text`, with what `other` lacks inside `tag`: by word, in any script, or by sentence if there is too much.
 * If either was `laidOut` by this page, white space is no difference.
 */
function marked(text, other, tag, laidOut) {
  // Single spaces would match everywhere, and so pull the words out of line.
  const isGap = (token) => token === " " || (laidOut && !token.trim());
  for (const granularity of ["word", "sentence"]) {
    const cutter = new Intl.Segmenter(undefined, { granularity });
    const [ours, theirs] = [text, other].map((whole) => Array.from(cutter.segment(whole), (part) => part.segment));
    const solid = (tokens) => tokens.filter((token) => !isGap(token));
    const pairs = matching(solid(ours), solid(theirs));
    if (!pairs) continue;
    const changed = solid(ours).map(() => true);
    for (const [place] of pairs) changed[place] = false;
    const runs = [];
    let next = 0;
    for (const token of ours) {
      const differs = isGap(token) ? token === " " && Boolean(changed[next - 1] && changed[next]) : changed[next++];
      if (runs.at(-1)?.differs === differs) runs.at(-1).text += token;
      else runs.push({ differs, text: token });
    }
    return runs.map((run) => (run.differs ? el(tag, null, run.text) : run.text));
  }
  return text;
}

const SPACING = /([\s\u200b-\u200d]+)/;
const SIGNS = { " ": "·", "\n": "↵", "\t": "→", "\r": "␍" };
const squeezed = (text) => text.split(SPACING).filter((_, i) => i % 2 === 0).join("");
const differsInSpacing = (text, other) => text !== other && squeezed(text) === squeezed(other);

/** A passage that differs from `other` in white space alone, as it came, with that white space made visible. */
function spacing(text, other, tag) {
  // For each place between the characters that both have, the white space there.
  const gaps = (whole) => whole.split(/[^\s\u200b-\u200d]/u);
  const [ours, theirs, solid] = [gaps(text), gaps(other), [...squeezed(text)]];
  const visible = (gap) => Array.from(gap, (space) => el("span.x-space", { "data-sign": SIGNS[space] ?? "°" }, space));
  const parts = ours.map((gap, i) => [gap && gap !== theirs[i] ? el(tag, { title: "White space that differs" }, visible(gap)) : gap, solid[i]]);
  const node = el("div.x-text.x-code", { dir: "auto", tabindex: isLong(text) && 0 }, parts);
  node.normalize();
  return node;
}

const isLong = (text) => text.length > 400 || text.split("\n").length > 10;
const isCode = (text) => /```|^(?: {4}|\t)/m.test(text);

/** A passage as it reads best. Given `other`, its differences from that are marked with `tag`. */
function passage(text, other, tag) {
  const [ours, theirs] = [indented(text), other && indented(other)];
  const [shown, against] = [ours ?? text, theirs ?? other];
  const code = ours || isCode(text) || (other && isCode(other));
  const content = against ? marked(shown, against, tag, ours || theirs) : shown;
  return el(`div.x-text${code ? ".x-code" : ""}`, { dir: code ? "ltr" : "auto", tabindex: isLong(shown) && 0 }, content);
}
