// The explorer in a notebook. Python sends it the first screen and the tables, and more text when it asks.

/** HTML that Python rendered and escaped. */
const rendered = (name, html) => Object.assign(el(name), { innerHTML: html });

function render({ model, el: output }) {
  const kernel = kernelLine(model);
  const reviews = new SavedReviews(kernel.ask);
  const view = uniqueKey();
  const frame = output.appendChild(widgetFrame());
  const message = el("small", { role: "status" });
  const [summary, panels] = [el("div.x-summary", { role: "status" }), el("div.x-panels")];
  let made, menus, pause, turn;

  function withLinks(node) {
    const reveal = () => (made.root.scrollIntoView({ block: "nearest" }), made.focus());
    linkUp(node, made, (state) => el("button", { onclick: () => made.go(state, "filter").then(reveal) }));
    return node;
  }

  /** What Python has on file, and the verdict that it leads to. */
  function drawSaved(saved) {
    reviews.use(saved.reviews);
    reviews.file = saved.file;
    const relist = el("button.x-link", { onclick: () => (reviews.flush(), kernel.ask({ relist: true })) }, "Update them");
    if (summary.html !== saved.summary) fill(summary, withLinks(rendered("div", (summary.html = saved.summary))));
    summary.querySelector(".x-offer")?.remove();
    if (saved.outdated) summary.append(el("p.x-offer", null, "The tables and cases below are from before the latest decisions. ", relist));
    reviews.changed();
  }

  /** The report's tables, one at a time. They come after the cases, since some take a pass over the log. */
  function drawPanels() {
    const given = model.get("_panels");
    const sections = given.turn === turn ? given.sections : [];
    const bodies = sections.map(([, html]) => withLinks(rendered("div.x-panel", html)));
    const choose = (title) => sections.forEach(([own], i) => {
      panels.chosen = title;
      bodies[i].hidden = own !== title;
      tabs[i].setAttribute("aria-pressed", own === title);
    });
    const tabs = sections.map(([title]) => el("button.x-chip", { onclick: () => choose(panels.chosen === title ? null : title) }, title));
    fill(panels, el("div.x-line.x-tabs", null, tabs), bodies);
    choose(panels.chosen === undefined ? sections[0]?.[0] : panels.chosen);
  }

  /** Every view shows the selection that any of them made last. */
  function follow(always) {
    const shown = model.get("_shown");
    if (shown.state && (always === true || shown.view !== view) && String(shown.versions) === String(model.get("_data").versions))
      made.go(shown.state, shown.turn === turn ? undefined : "step");
  }

  function draw() {
    const data = model.get("_data");
    const { versions, choices } = data;
    turn = data.turn;
    reviews.use(model.get("_saved").reviews);
    made = explorer(comparisonCases(data, reviews), {
      fetch: (places) => kernel.ask({ turn, places }),
      changed(state, shown, how) {
        const places = shown.length < data.ids.length || state.show ? shown.map((item) => item.place) : null;
        if (!how) return;
        clearTimeout(pause);
        pause = setTimeout(() => (model.set("_shown", { turn: data.turn, view, versions, state, places }), model.save_changes()), 50);
      },
    });
    summary.html = null;
    drawSaved(model.get("_saved"));
    drawPanels();
    follow(true);
    const choose = (i) => {
      const chosen = menus.map((menu, side) => choices[side][menu.selectedIndex]);
      // Choosing the version that is on the other side swaps the two.
      if (chosen[0] === chosen[1]) chosen[1 - i] = versions[i];
      message.textContent = "Comparing…";
      kernel.ask({ versions: chosen });
    };
    const short = shortener(choices.flat().filter(Boolean));
    menus = SIDES.map((side, i) => el("select", { "aria-label": capital(side), onchange: () => choose(i) },
      choices[i].map((version) => el("option", { selected: version === versions[i] }, version ? short(version) : "none"))));
    message.textContent = "";
    const top = el("div.x-top", null, menus.map((menu, i) => el("label", null, el("small", null, capital(SIDES[i])), menu)), message);
    fill(frame, top, kernel.line, summary, panels, made.root);
    kernel.ask({ turn, panels: true });
  }

  function hear({ error, ticket, refused, saved, places, texts, ...rest }) {
    kernel.heard();
    if (ticket) {
      reviews.answered(ticket, refused);
      drawSaved(saved);
    } else if (error) {
      const { choices, versions } = model.get("_data");
      menus.forEach((menu, i) => (menu.selectedIndex = choices[i].indexOf(versions[i])));
      message.textContent = error;
    } else if (texts && rest.turn === turn) made.cases.learn(places, texts);
  }

  const listeners = {
    "change:_data": draw,
    "change:_saved": () => drawSaved(model.get("_saved")),
    "change:_panels": drawPanels,
    "change:_shown": follow,
    "msg:custom": hear,
    comm_live_update: kernel.stop,
  };
  // Another notebook may have saved decisions while this one was out of sight.
  const refresh = () => model.send({ refresh: true });
  for (const [event, listener] of Object.entries(listeners)) model.on(event, listener);
  addEventListener("focus", refresh);
  // JupyterLab cancels Enter in every field inside a cell, if the event reaches the field.
  frame.addEventListener("beforeinput", (event) => event.inputType === "insertLineBreak" && event.stopPropagation(), true);
  frame.addEventListener("focusout", () => reviews.flush());
  draw();
  return () => {
    reviews.flush();
    removeEventListener("focus", refresh);
    for (const [event, listener] of Object.entries(listeners)) model.off(event, listener);
  };
}

export default { render };
