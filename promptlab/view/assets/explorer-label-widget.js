// Labelling in a notebook. A label shows at once, and Python's answer says what the file then holds.

function render({ model, el: output }) {
  const data = model.get("_data"), kernel = kernelLine(model);
  const view = uniqueKey();
  const note = el("span.muted"), warning = el("div.x-warning.x-kernel", { role: "alert" });
  let labels = { ...model.get("_saved") }, unanswered = 0;
  const drawNote = () => (note.textContent = unanswered ? "Saving…" : `Labels are saved in ${data.file}. ${data.left_out}`);

  const store = {
    get: (name) => labels[name],
    set(name, label, sample) {
      kernel.ask({ view, label_id: name, label, sample, seen: labels[name]?.label ?? "" });
      labels[name] = label ? { label, sample } : undefined;
      unanswered++;
      fill(warning);
      drawNote();
    },
    foot: el("div.x-line.x-foot", null, note),
  };

  function hear({ view: asker, saved, error }) {
    if (asker === view) unanswered--;
    if (error) fill(warning, error);
    // Until every label has its answer, the file is behind the page.
    if (unanswered) return;
    kernel.heard();
    labels = { ...saved };
    drawNote();
    store.changed();
  }

  const frame = widgetFrame();
  const made = explorer(labelCases(data, store), {});
  // A click anywhere in it then gives it the keys.
  made.root.tabIndex = -1;
  output.append(fill(frame, kernel.line, warning, made.root));
  drawNote();
  // Another notebook may have saved labels while this one was out of sight.
  const refresh = () => model.send({});
  model.on("msg:custom", hear);
  model.on("comm_live_update", kernel.stop);
  addEventListener("focus", refresh);
  return () => {
    removeEventListener("focus", refresh);
    model.off("msg:custom", hear);
    model.off("comm_live_update", kernel.stop);
  };
}

export default { render };
