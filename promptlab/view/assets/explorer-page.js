// The explorer in a report: the charts and tables above it filter it, and the address names the open case.

const pageExplorers = Array.from(document.querySelectorAll(".x-host"), (host) => {
  const link = (id) => `#${new URLSearchParams({ case: id })}`;
  const made = explorer(JSON.parse(host.querySelector("script").textContent), new Reviews(), {
    link,
    shown: (_, open, chosen) => chosen && history.replaceState(null, "", link(open.id)),
  });
  host.prepend(made.root);
  host.classList.add("x-live");
  return made;
});

{
  const [cases] = pageExplorers;
  const reveal = () => (cases.root.closest("section").scrollIntoView(), cases.focus());
  const go = (filter) => (cases.filter(filter), reveal());
  const families = new Set(cases.items.map((item) => item.family));
  const family = (name) => (/^All cases( \(overall\))?$/.test(name) && !families.has(name) ? {} : { family: name });
  const cells = (within, selector) => [...within.querySelectorAll(selector)];
  const FIRST_CELLS = "tbody td:first-child > bdi";

  const linkUp = (label, filter, target = label.closest("tr")) => {
    const button = el("button.x-link", { title: "Show these cases" });
    label.replaceWith(button);
    button.append(label);
    target.classList.add("x-pickable");
    target.addEventListener("click", () => go(filter));
  };
  for (const label of cells(document, `#families ${FIRST_CELLS}`)) linkUp(label, family(label.textContent));
  for (const label of cells(document, `#error-types > .scroll ${FIRST_CELLS}`)) linkUp(label, { error: label.textContent });
  for (const label of cells(document, `#checks ${FIRST_CELLS}`))
    linkUp(label, { pick: { label: `Failed ${label.textContent}`, test: (item) => item.checks.includes(label.textContent) } });
  cells(document, "#transitions td.number > bdi").slice(0, 9).forEach((label, i) =>
    linkUp(label, { pick: transition(STATES[Math.floor(i / 3)], STATES[i % 3]) }, label.parentNode));
  for (const leads of document.querySelectorAll(".x-leads")) {
    const picks = JSON.parse(leads.querySelector("script").textContent);
    cells(leads, FIRST_CELLS).forEach((label, i) => {
      const ids = new Set(picks[i].ids);
      linkUp(label, { pick: { label: picks[i].label, test: (item) => ids.has(item.id) } });
    });
  }

  document.addEventListener("promptlab:pick", ({ detail: row }) => {
    if (row.baseline_state) go({ pick: transition(row.baseline_state, row.candidate_state) });
    else if (row.family && row.scope) go(family(row.family));
  });
  document.addEventListener("keydown", (event) => {
    const { top, bottom } = cases.root.getBoundingClientRect();
    if (top < innerHeight && bottom > 0) cases.press(event);
  });
  const follow = () => {
    const id = new URLSearchParams(location.hash.slice(1)).get("case");
    if (id !== null) cases.show(id), reveal();
  };
  addEventListener("hashchange", follow);
  // Charts push the cases down as they are drawn.
  chartsDrawn.then(follow);
}
