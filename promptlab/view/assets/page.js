// Draws each chart, and announces a click on one of its marks as a "promptlab:pick" event with the mark's row.
const chartsDrawn = Promise.all(
  Array.from(document.querySelectorAll("figure.chart"), async (figure) => {
    const { $schema, ...spec } = JSON.parse(figure.querySelector("script").textContent);
    if (spec.usermeta?.fluid) spec.width = "container";
    const holder = figure.appendChild(document.createElement("div"));
    try {
      const { view } = await vegaEmbed(holder, spec, { mode: "vega-lite", actions: false, renderer: "svg" });
      view.addEventListener("click", (_, mark) => {
        if (mark?.datum) document.dispatchEvent(new CustomEvent("promptlab:pick", { detail: mark.datum }));
      });
    } catch (error) {
      holder.textContent = `This chart could not be drawn: ${error.message}`;
    }
  }),
);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((folded) => (folded.open = true)));
