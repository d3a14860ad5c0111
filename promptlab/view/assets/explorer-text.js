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
  node.replaceChildren(...children.flat(3).filter(Boolean));
  return node;
}

const number = (n) => n.toLocaleString("en");
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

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

/** Which of `ours` are outside a longest subsequence shared with `theirs`; null if that takes too long. */
function unshared(ours, theirs) {
  let [start, n, m] = [0, ours.length, theirs.length];
  while (start < n && start < m && ours[start] === theirs[start]) start++;
  while (n > start && m > start && ours[n - 1] === theirs[m - 1]) n--, m--;
  if ((n - start) * (m - start) > 6e6) return null;
  const longest = Array.from({ length: n - start + 1 }, () => new Uint16Array(m - start + 1));
  const same = (i, j) => ours[start + i] === theirs[start + j];
  for (let i = n - start - 1; i >= 0; i--)
    for (let j = m - start - 1; j >= 0; j--)
      longest[i][j] = same(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
  const changed = ours.map((_, i) => i >= start && i < n);
  for (let i = 0, j = 0; i < n - start && j < m - start; ) {
    if (same(i, j)) (changed[start + i++] = false), j++;
    else longest[i + 1][j] >= longest[i][j + 1] ? i++ : j++;
  }
  return changed;
}

/** `text`, with what `other` lacks inside `tag`: by word, in any script, or by sentence if there is too much. */
function marked(text, other, tag) {
  for (const granularity of ["word", "sentence"]) {
    const cutter = new Intl.Segmenter(undefined, { granularity });
    const [ours, theirs] = [text, other].map((whole) => Array.from(cutter.segment(whole), (part) => part.segment));
    // Single spaces would match everywhere, and so pull the words out of line.
    const solid = (tokens) => tokens.filter((token) => token !== " ");
    const changed = unshared(solid(ours), solid(theirs));
    if (!changed) continue;
    const runs = [];
    let next = 0;
    for (const token of ours) {
      const differs = token === " " ? Boolean(changed[next - 1] && changed[next]) : changed[next++];
      if (runs.at(-1)?.differs === differs) runs.at(-1).text += token;
      else runs.push({ differs, text: token });
    }
    return runs.map((run) => (run.differs ? el(tag, null, run.text) : run.text));
  }
  return text;
}

const isCode = (text) => /```|^(?: {4}|\t)/m.test(text);

/** A passage as it reads best. Given `other`, its differences from that are marked with `tag`. */
function passage(text, other, tag) {
  const [ours, theirs] = [indented(text), other && indented(other)];
  // Outputs that differ in layout alone are shown as they came.
  const [shown, against] = ours && ours === theirs && text !== other ? [text, other] : [ours ?? text, theirs ?? other];
  const code = ours || isCode(text) || (other && isCode(other));
  const long = shown.length > 400 || shown.split("\n").length > 10;
  const content = against ? marked(shown, against, tag) : shown;
  return el(`div.x-text${code ? ".x-code" : ""}`, { dir: code ? "ltr" : "auto", tabindex: long && 0 }, content);
}
