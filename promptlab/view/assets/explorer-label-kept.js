// Labels on an offline page: kept in the browser, exported as CSV, and resumed from such a file.

/** The rows of CSV text, with whichever delimiter a spreadsheet saved it with. */
function csvRows(text) {
  const delimiter = text.match(/[,;\t]/)?.[0] ?? ",", rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(new RegExp(`(?:"((?:[^"]|"")*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "g"))) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).trim());
    if (end !== delimiter) rows.push([]);
  }
  return rows;
}

/** Each label has a key of its own in the browser, so that two tabs never write over each other's. */
function keptLabels(data) {
  const prefix = `promptlab-label:${data.key}:`, labels = new Map(), known = new Set(data.ids);
  const note = el("span.muted", null, "Labels are kept in this browser. Export them to use them."), warning = el("div.x-warning", { role: "alert" });
  const formula = new RegExp(`^${data.formula}`);

  function keeping(action) {
    try {
      action();
    } catch {
      fill(warning, "This browser keeps nothing for this page. Export your labels before you close it.");
    }
  }
  const learn = (name, text) => (text ? labels.set(name, JSON.parse(text)) : labels.delete(name));

  function set(name, label, sample) {
    const text = label && JSON.stringify({ label, sample });
    learn(name, text);
    keeping(() => (text ? localStorage.setItem(prefix + name, text) : localStorage.removeItem(prefix + name)));
  }

  function download() {
    const rows = data.ids.filter((name) => labels.has(name)).map((name) => [name, labels.get(name).label, labels.get(name).sample, ""]);
    const table = [["label_id", data.human, "sample", data.escaped], ...rows];
    downloadCsv(data.file, table.map((row) => row.map((text) => csvCell(text, data.formula))));
    note.textContent = `Exported ${plural(rows.length, "label")} as ${data.file}.`;
  }

  /** Add a file's labels to those here, which stay as they are. */
  async function resume(file) {
    const [headers, ...rows] = csvRows(await file.text());
    const unescaped = (text = "") => (headers.includes(data.escaped) && formula.test(text) ? text.replace(/^'/, "") : text);
    const [id, own, sample] = ["label_id", data.human, "sample"].map((name) => headers.map(unescaped).indexOf(name));
    if (id < 0 || own < 0) return fill(warning, `${file.name} has no column ${id < 0 ? "label_id" : data.human}. Choose a file that Export labels wrote.`);
    const counts = { added: 0, foreign: 0, unknown: 0, differing: 0 };
    for (const row of rows.filter((row) => row[own])) {
      const word = unescaped(row[own]), label = data.choices.find((one) => one === word) ?? data.choices.find((one) => one.toLowerCase() === word.toLowerCase());
      if (!known.has(row[id])) counts.foreign++;
      else if (!label) counts.unknown++;
      else if (labels.has(row[id])) counts.differing += labels.get(row[id]).label !== label;
      else set(row[id], label, row[sample] || "blind"), counts.added++;
    }
    note.textContent = `Added ${plural(counts.added, "label")} from ${file.name}.`;
    const reasons = { foreign: "of outputs that are not on this page", unknown: "that this question does not offer", differing: "where this browser has another" };
    const left = Object.entries(reasons).filter(([why]) => counts[why]).map(([why, words]) => `${plural(counts[why], "label")} ${words}`);
    fill(warning, left[0] && `Left out ${left.join(", and ")}. An export will lack them, so keep that file too.`);
    store.changed(true);
  }

  const chooser = el("input", { type: "file", accept: ".csv", hidden: true, onchange: () => chooser.files[0] && resume(chooser.files[0]).then(() => (chooser.value = "")) });
  const store = {
    set, get: (name) => labels.get(name),
    foot: el("div.x-line.x-foot", null, note,
      el("span.x-line.x-end", null, el("button", { onclick: () => chooser.click() }, "Resume from a file"), el("button.x-main", { onclick: download }, "Export labels")), chooser, warning),
  };
  keeping(() => data.ids.forEach((name) => learn(name, localStorage.getItem(prefix + name))));
  addEventListener("storage", ({ key, newValue }) => key?.startsWith(prefix) && (learn(key.slice(prefix.length), newValue), store.changed()));
  return store;
}

KINDS.label = (data) => labelCases(data, keptLabels(data));
