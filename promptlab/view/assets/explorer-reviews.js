// Reviewers' decisions: one row for each reviewer and output. A reviewer can change only their own.

const reviewKey = (review) => JSON.stringify([review.version, review.case_id, review.fingerprint]);
const rowKey = (review) => JSON.stringify([review.version, review.case_id, review.fingerprint, review.reviewer]);
/** How a row under a corrected name refers to the one that it replaces. */
const signature = (review) => `${review.reviewed_at} ${review.reviewer}`.trim();
const sameContent = (a, b) => ["verdict", "note", "reviewed_at"].every((name) => (a?.[name] ?? "") === (b?.[name] ?? ""));

/** Now, or just after `earlier` if that came from a clock that is ahead. */
const timeAfter = (earlier) => new Date(Math.max(Date.now(), (Date.parse(earlier?.reviewed_at) || 0) + 1)).toISOString();

/** The browser's storage. A private window or a sandboxed preview may refuse, and then it lasts as long as the page. */
class Memory {
  works = true;
  fallback = new Map();

  load(key) {
    try {
      return this.fallback.get(key) ?? JSON.parse(localStorage.getItem(`promptlab:${key}`));
    } catch {
      this.works = false;
      return null;
    }
  }

  store(key, value) {
    try {
      localStorage.setItem(`promptlab:${key}`, JSON.stringify(value));
    } catch {
      this.works = false;
      this.fallback.set(key, value);
    }
  }
}

/**
 * The rows that are on file, and over them drafts, which are not yet. A draft with no verdict is a withdrawal.
 * A subclass says where drafts go, with `drafts(key)`, `write(row, seen)` and `rename(rows, name)`; whether a row was
 * just made here, with `isFresh(row)`; and what to tell the reviewer, with `draftState` and `advice()`.
 */
class Reviews {
  memory = new Memory();
  name = this.memory.load("1:reviewer") ?? "";
  /** The keys of the outputs whose text this explorer has held, so that other reports' drafts stay out of its export. */
  seen = new Set();
  /** A decision that waits for a name. */
  waiting = null;
  /** By output: why a change was not saved, and the note that went with it. */
  refusals = new Map();
  /** What a change of name did, and the button that does the other thing. */
  offer = null;
  changed = () => {};

  /** Tabs of one browser are one person, so a name corrected in one is corrected in all. */
  constructor() {
    addEventListener("storage", ({ key }) => {
      if (key === "promptlab:1:reviewer") this.name = this.memory.load("1:reviewer") ?? "";
      if (key?.startsWith("promptlab:")) this.changed();
    });
  }

  use({ rows, matched, csv }) {
    this.csv = csv;
    this.matched = new Set(matched.map((output) => JSON.stringify(output)));
    this.filed = new Map();
    for (const row of rows) this.filed.set(reviewKey(row), [...this.filedOn(reviewKey(row)), row]);
  }

  filedOn(key) {
    return this.filed.get(key) ?? [];
  }

  /** Every reviewer's row for an output. */
  on(key) {
    const rows = new Map([...this.filedOn(key), ...this.drafts(key)].map((row) => [row.reviewer, row]));
    return [...rows.values()].filter((row) => row.verdict);
  }

  all() {
    return [...new Set([...this.filed.keys(), ...this.seen])].flatMap((key) => this.on(key));
  }

  /** A row with no name could be anyone's, so it is yours only if it was made here. */
  isMine(row) {
    return row.reviewer === this.name && (this.name !== "" || this.isFresh(row));
  }

  mine(key) {
    return this.on(key).find((row) => this.isMine(row));
  }

  isDraft(row) {
    return this.drafts(reviewKey(row)).some((draft) => draft.reviewer === row.reviewer);
  }

  /** The ids of the cases at which an output that one of `versions` still gives has a review. */
  casesRead(versions) {
    const current = (row) => this.matched.has(reviewKey(row)) || this.seen.has(reviewKey(row));
    return new Set(this.all().filter((row) => versions.includes(row.version) && current(row)).map((row) => row.case_id));
  }

  /** Change your row for the output `subject`. `seen` is that row as it was on the screen. */
  decide(subject, change, seen, overturns) {
    const key = reviewKey(subject);
    const current = this.mine(key);
    const takenWithoutName = !current && this.on(key).some((row) => !row.reviewer);
    this.waiting = null;
    this.refusals.delete(key);
    if (!this.name && (overturns || takenWithoutName)) {
      this.waiting = { key, subject, change };
    } else if (!sameContent(current, seen)) {
      this.refusals.set(key, { reason: "This review was changed in another tab, and that change was kept.", note: change.note });
    } else {
      const earlier = [...this.filedOn(key), ...this.drafts(key)].findLast((row) => row.reviewer === this.name);
      const stamp = { reviewer: this.name, reviewed_at: timeAfter(earlier), format: this.csv.format };
      this.write({ note: "", ...subject, ...current, ...change, ...stamp }, current ?? null);
    }
    this.changed();
  }

  /** A new name is a correction, or else another person. Rows just made here follow it, and for others it asks. */
  sign(name) {
    if (name === this.name) return;
    const old = this.name;
    const rows = this.all().filter((row) => this.isMine(row));
    const inUse = this.all().some((row) => row.reviewer === name);
    this.name = name;
    this.memory.store("1:reviewer", name);
    this.offer = null;
    if (name && rows.length) this.settleName(rows, old, !old || (!inUse && rows.every((row) => this.isFresh(row))));
    if (name && this.waiting) this.decide(this.waiting.subject, this.waiting.change, this.mine(this.waiting.key));
    this.changed();
  }

  settleName(rows, old, atOnce) {
    const { name } = this;
    const keys = rows.map(reviewKey);
    const move = (from, to) => {
      const free = keys.filter((key) => !this.on(key).some((row) => row.reviewer === to));
      const moving = free.flatMap((key) => this.on(key)).filter((row) => row.reviewer === from);
      const left = keys.length - free.length;
      this.offer = left ? { text: `${plural(left, "output")} already had a review by ${to}, so both were kept.` } : null;
      if (moving.length) this.rename(moving, to);
    };
    const counted = plural(rows.length, "review");
    if (!atOnce) {
      this.offer = { text: `${old} has ${counted}.`, label: "That is me: rename", act: () => move(old, name) };
      return;
    }
    move(old, name);
    if (old) this.offer = { text: `${counted} renamed from ${old}.`, label: "That is someone else: undo", act: () => move(name, old) };
  }

  /** The last column tells promptlab to remove the apostrophes that guard formulas. */
  download() {
    const { columns, escaped, formula } = this.csv;
    const header = columns.map((name) => (/^\w+$/.test(name) ? name : csvCell(name, formula)));
    const rows = this.all().map((review) => [...columns.map((name) => csvCell(review[name] ?? "", formula)), ""]);
    downloadCsv("reviews.csv", [[...header, escaped], ...rows]);
  }
}
