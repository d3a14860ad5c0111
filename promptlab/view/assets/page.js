// Draws each chart to fit the page, and announces a click on one of its marks as a "promptlab:pick" event with the mark's row.
const chartsDrawn = (() => {
  const WIDEST = 860; // What an A4 page prints without shrinking it.
  const SMALLEST = 0.7; // How far a chart that is still too wide may shrink, before it scrolls instead.

  const embed = async (holder, spec) =>
    (await vegaEmbed(holder, spec, { mode: "vega-lite", actions: false, renderer: "svg" })).view;

  // The width of a grid's columns that fits the room, or else the least that holds their text.
  const narrowed = (holder, view, step, room) => {
    const excess = holder.querySelector("svg").width.baseVal.value - room;
    if (excess <= 0) return step;
    const texts = Array.from(holder.querySelectorAll(".role-mark text"), (text) => text.getComputedTextLength());
    return Math.min(step, Math.max(Math.floor(step * (1 - excess / view.width())), Math.max(12, ...texts) + 3));
  };

  const draw = async (holder, { $schema, ...spec }, room) => {
    if (spec.usermeta?.fluid) Object.assign(spec, { width: room, autosize: { type: "fit-x", contains: "padding" } });
    let view = await embed(holder, structuredClone(spec));
    const step = spec.width?.step && narrowed(holder, view, spec.width.step, room);
    if (step < spec.width?.step) {
      view.finalize();
      view = await embed(holder, { ...structuredClone(spec), width: { step } });
    }
    const picture = holder.querySelector("svg");
    if (room >= SMALLEST * picture.width.baseVal.value) Object.assign(picture.style, { maxWidth: "100%", height: "auto" });
    return view.addEventListener("click", (_, mark) => {
      if (mark?.datum) document.dispatchEvent(new CustomEvent("promptlab:pick", { detail: mark.datum }));
    });
  };

  const keepDrawn = (figure) => {
    const spec = JSON.parse(figure.querySelector("script").textContent);
    const holder = figure.appendChild(document.createElement("div"));
    let view, drawnFor, drawing;
    const fit = async () => {
      const room = Math.min(figure.closest("section").clientWidth, WIDEST);
      if (room === drawnFor) return;
      drawnFor = room;
      view?.finalize();
      try {
        view = await draw(holder, spec, room);
      } catch (error) {
        holder.textContent = `This chart could not be drawn: ${error.message}`;
      }
    };
    addEventListener("resize", () => (drawing = drawing.then(fit)));
    return (drawing = fit());
  };

  return Promise.all(Array.from(document.querySelectorAll("figure.chart"), keepDrawn));
})();
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((folded) => (folded.open = true)));
