// A reviewer's decisions: kept in the browser, one entry for each output, until they are exported as CSV.

const reviewKey = (review) => JSON.stringify([review.version, review.case_id, review.fingerprint]);

class Reviews {
  drafts = new Map();
  /** Whether the browser stores them. A private window or a sandboxed preview may not. */
  kept = true;
  /** The keys of the outputs that this explorer has held, so that other reports' drafts stay out of its export. */
  seen = new Set();

  /** `filed` are the reviews that the comparison was made with. */
  use(filed, csv) {
    Object.assign(this, { filed, csv, byKey: new Map(filed.map((review) => [reviewKey(review), review])) });
    this.byKey.forEach((_, key) => this.seen.add(key));
  }

  load(key) {
    try {
      return this.drafts.get(key) ?? JSON.parse(localStorage.getItem(`promptlab:1:${key}`));
    } catch {
      this.kept = false;
      return null;
    }
  }

  store(key, value) {
    try {
      localStorage.setItem(`promptlab:1:${key}`, JSON.stringify(value));
    } catch {
      this.kept = false;
      this.drafts.set(key, value);
    }
  }

  /** The draft for an output, unless the file has a later word on it. */
  draft(key) {
    const draft = this.load(key);
    return draft && draft.reviewed_at > (this.byKey.get(key)?.reviewed_at ?? "") ? draft : null;
  }

  get(key) {
    return this.draft(key) ?? this.byKey.get(key);
  }

  set(review) {
    const stamp = { reviewer: this.load("reviewer") ?? "", reviewed_at: new Date().toISOString() };
    this.store(reviewKey(review), { ...review, ...stamp, format: this.csv.format });
  }

  /** The file's reviews and this browser's, so that an export can take the file's place. */
  all() {
    const drafts = [...this.seen].map((key) => this.draft(key)).filter((draft) => draft?.verdict);
    const named = drafts.map((draft) => ({ ...draft, reviewer: draft.reviewer || this.load("reviewer") }));
    return [...this.filed.filter((review) => !this.draft(reviewKey(review))), ...named];
  }

  /** A leading apostrophe keeps text from running as a formula; the last column tells promptlab to remove it. */
  download() {
    const { columns, escaped, formula } = this.csv;
    const risky = new RegExp(`^(?:${formula})`);
    const cell = (text) => `"${((risky.test(text) ? "'" : "") + text).replaceAll('"', '""')}"`;
    const rows = this.all().map((review) => columns.map((name) => cell(review[name] ?? "")) + ",");
    const file = new Blob(["\ufeff", [[...columns, escaped], ...rows, ""].join("\n")], { type: "text/csv" });
    el("a", { href: URL.createObjectURL(file), download: "reviews.csv" }).click();
  }
}
