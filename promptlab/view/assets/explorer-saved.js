// In a notebook each decision goes to Python, which writes it to a file. It is a draft only until Python answers.

const TYPING_PAUSE = 400;

class SavedReviews extends Reviews {
  /** By ticket: the rows that Python has been sent and has not answered for. */
  sent = new Map();
  /** A note that is still being typed, and its row as it was before. */
  held = null;
  madeHere = new Set();
  draftState = "not yet saved";

  constructor(send) {
    super();
    this.send = send;
  }

  drafts(key) {
    const rows = [...this.sent.values(), this.held ? [this.held.review] : []].flat();
    return rows.filter((row) => reviewKey(row) === key);
  }

  isFresh(row) {
    return this.madeHere.has(rowKey(row));
  }

  write(review, seen) {
    if (this.held && rowKey(this.held.review) !== rowKey(review)) this.flush();
    if (!seen) this.madeHere.add(rowKey(review));
    this.held = { review, seen: this.held ? this.held.seen : seen };
    clearTimeout(this.pause);
    if (review.verdict === seen?.verdict) this.pause = setTimeout(() => this.flush(), TYPING_PAUSE);
    else this.flush();
  }

  flush() {
    const { held } = this;
    this.held = null;
    if (held) this.post(held, [held.review]);
  }

  rename(rows, name) {
    this.flush();
    const renamed = rows.map((row) => ({ ...row, reviewer: name }));
    for (const row of renamed) this.madeHere.add(rowKey(row));
    const withdrawn = rows.map((row) => ({ ...row, verdict: "" }));
    this.post({ old: rows[0].reviewer, new: name, outputs: rows }, [...withdrawn, ...renamed]);
  }

  /** Every view of the widget hears every answer, so a ticket must be this one's alone. */
  post(message, rows) {
    const ticket = uniqueKey();
    this.sent.set(ticket, rows);
    this.send({ ...message, ticket });
  }

  answered(ticket, reason) {
    const rows = this.sent.get(ticket) ?? [];
    this.sent.delete(ticket);
    if (reason && rows.length > 1) this.offer = { text: `The name was not changed. ${reason}` };
    else if (reason && rows[0]) this.refusals.set(reviewKey(rows[0]), { reason, note: rows[0].note });
  }

  advice() {
    if (this.sent.size || this.held) return ["Saving… This needs the notebook's kernel."];
    return [this.filed.size ? `Decisions are saved in ${this.file}.` : `Decisions will be saved in ${this.file}.`];
  }
}
