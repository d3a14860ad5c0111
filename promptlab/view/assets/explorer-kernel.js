// What every widget needs in order to talk to Python.

const PATIENCE = 4000;
const NO_KERNEL = "The kernel that made this has stopped, so nothing is saved or fetched. Run the cell again.";
const NO_ANSWER = "The kernel has not answered. It is busy with a cell, or it has stopped and this cell needs running again.";

/** Tells a view, or a message, from those of every other view of the widget. */
const uniqueKey = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** A widget's outermost element. Without the attribute, JupyterLab takes the keys for its own. */
const widgetFrame = () => el("div.promptlab.x-widget.mathjax_ignore.tex2jax_ignore", { "data-lm-suppress-shortcuts": "true" });

/** The line that says when Python is not there. `ask` sends a message, and `heard` is for any answer. */
function kernelLine(model) {
  const line = el("div.x-warning.x-kernel", { role: "alert" });
  let waiting, stopped;
  return {
    line,
    ask(message) {
      if (stopped) return;
      waiting ??= setTimeout(() => fill(line, NO_ANSWER), PATIENCE);
      model.send(message);
    },
    heard() {
      waiting = clearTimeout(waiting);
      fill(line);
    },
    stop() {
      stopped = true;
      clearTimeout(waiting);
      fill(line, NO_KERNEL);
    },
  };
}
