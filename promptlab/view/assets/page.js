// Draws each chart, and announces a click on one of its marks as a "promptlab:pick" event with the mark's row.
for (const figure of document.querySelectorAll("figure.chart")) {
  const { $schema, ...spec } = JSON.parse(figure.querySelector("script").textContent);
  const holder = figure.appendChild(document.createElement("div"));
  vegaEmbed(holder, spec, { mode: "vega-lite", actions: false, renderer: "svg" }).then(({ view }) => {
    view.addEventListener("click", (_, mark) => {
      if (mark?.datum) document.dispatchEvent(new CustomEvent("promptlab:pick", { detail: mark.datum }));
    });
  });
}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((folded) => (folded.open = true)));
