// A report cannot write a file, so its decisions stay in the browser until they are exported.

class BrowserReviews extends Reviews {
  draftState = "not yet applied";
  nameAtOpening = this.name;

  /** An earlier page kept one draft for each output. */
  stored(key) {
    const single = this.memory.load(`1:${key}`);
    return this.memory.load(`2:${key}`) ?? (single ? [{ ...single, reviewer: single.reviewer || this.nameAtOpening }] : []);
  }

  /** Those on which the file has no later word, under this name or a corrected one. An unsigned row is never displaced. */
  drafts(key) {
    const outranks = (row, draft) =>
      (row.reviewer === draft.reviewer && (!row.reviewer || row.reviewed_at >= draft.reviewed_at)) ||
      row.renamed_from.split("\n").includes(signature(draft));
    return this.stored(key).filter((draft) => !this.filedOn(key).some((row) => outranks(row, draft)));
  }

  isFresh(row) {
    return !this.filedOn(reviewKey(row)).some((filed) => filed.reviewer === row.reviewer);
  }

  write(row) {
    const key = reviewKey(row);
    this.memory.store(`2:${key}`, [...this.stored(key).filter((draft) => draft.reviewer !== row.reviewer), row]);
  }

  /** Copies under the old name may be in files by now. The row names them, so that they do not count twice. */
  rename(rows, name) {
    for (const row of rows) {
      const key = reviewKey(row);
      const filed = this.filedOn(key).filter((one) => one.reviewer === row.reviewer).map(signature);
      const exported = this.memory.load(`2:exported:${rowKey(row)}`) ?? [];
      const copies = new Set([...(row.renamed_from ?? "").split("\n"), ...filed, ...exported]);
      const reviewed_at = timeAfter(row);
      this.write({ ...row, verdict: "", reviewed_at });
      this.write({ ...row, reviewer: name, reviewed_at, renamed_from: [...copies].filter(Boolean).join("\n") });
    }
  }

  download() {
    for (const row of this.all().filter((one) => this.isDraft(one))) {
      const key = `2:exported:${rowKey(row)}`;
      this.memory.store(key, [...new Set([...(this.memory.load(key) ?? []), signature(row)])]);
    }
    super.download();
  }

  advice() {
    const pending = [...this.seen].some((key) => this.drafts(key).some((draft) => draft.verdict || !this.isFresh(draft)));
    return [
      pending && "To count your reviews, export them and pass the file to --reviews.",
      !this.memory.works && "This browser will not keep them, so export before you leave.",
    ];
  }
}

KINDS.comparison = (data) => {
  const reviews = new BrowserReviews();
  reviews.use(data.reviews);
  return comparisonCases(data, reviews);
};
