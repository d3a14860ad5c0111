// Two versions' conversations on one case, side by side and lined up on the calls that both made.

const SPEAKERS = { system: "System", user: "User", assistant: "Assistant" };
const SHORT_RESULT = 160;
/** Long texts by their keys. Python sends each once, with the first case that has it. */
const POOL = new Map();

function turnsOf(conversation) {
  const whole = (text) => (Array.isArray(text) ? POOL.get(text[0]) : text);
  return (conversation?.turns ?? []).map(([role, text, tool, given, error]) => ({ role, text: whole(text), tool, given: whole(given), error }));
}

/** One version's conversations on a case, for the search. A system prompt would match every case. */
const spokenIn = (side) => (side.conversations ?? []).flatMap(turnsOf).map(({ role, text, tool, given }) => (role === "system" ? "" : [text, tool, given]));

/** What makes two turns the same. The order of a call's arguments does not. */
function gist({ role, text, tool, given }) {
  const sorted = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value);
  try {
    // Numbers too long for JavaScript would all look alike.
    if (given && !/\d{16}/.test(given)) given = JSON.stringify(JSON.parse(given), sorted);
  } catch {}
  return JSON.stringify([role, text, tool, given]);
}

/**
 * Rows of `{ both }` for a turn that the two share, and of `{ sides }` for each one's turns in between.
 * They are lined up on their common start, and then on the longest run of calls that both made, with their results.
 */
function linedUp(turns) {
  const gists = turns.map((own) => own.map(gist));
  const calls = turns.map((own) => [...own.keys()].filter((i) => own[i].role === "call"));
  const [before, after] = calls.map((own, side) => own.map((i) => gists[side][i]));
  const matched = matching(before, after) ?? [];
  const rows = [];
  let at = [0, 0];
  const takeBoth = () => {
    rows.push({ both: turns[0][at[0]] });
    at = at.map((place) => place + 1);
  };
  const takeShared = () => {
    while (at[0] < turns[0].length && gists[0][at[0]] === gists[1][at[1]] && turns[0][at[0]].role !== "call") takeBoth();
  };
  const takeOwn = (ends) => {
    if (ends.some((end, side) => end > at[side])) rows.push({ sides: turns.map((own, side) => own.slice(at[side], ends[side])) });
    at = ends;
  };
  takeShared();
  for (const [i, j] of matched) {
    takeOwn([calls[0][i], calls[1][j]]);
    takeBoth();
    takeShared();
  }
  takeOwn(turns.map((own) => own.length));
  return rows;
}

function folded(summary, text, ...classes) {
  const details = el(["details.x-turn", ...classes].join("."), {
    ontoggle: () => details.children.length === 1 && details.append(passage(text)),
  }, el("summary", null, summary, " ", el("small", null, `${text.slice(0, 90).replace(/\s+/g, " ")}…`)));
  return details;
}

/** `rival` is the other version's call to the same tool, against which the arguments are marked with `tag`. */
function drawTurn({ role, text, tool, given, error }, own, rival, tag) {
  if (role === "call") {
    const brief = given.length < (own ? 90 : 400) && !rival;
    return el(`div.x-turn.x-call${own ? ".x-own" : ""}`, null, el("b", null, tool || "Unnamed tool"), " ",
      brief ? el("code", null, given) : passage(given, rival?.given, tag));
  }
  if (role === "tool") {
    const label = el(`small${error ? ".x-fail" : ""}`, null, error ? "✕ Failed" : "Result");
    return text.length > SHORT_RESULT ? folded(label, text, "x-returned") : el("div.x-turn.x-returned", null, label, " ", el("code", null, text || "(empty)"));
  }
  const label = el("small.x-speaker", null, SPEAKERS[role] ?? role);
  if (role === "system" && text.length > SHORT_RESULT) return folded(label, text);
  // Some models think aloud before they answer, at length.
  const [, thought, said = text] = text.match(/^\s*<think>([^]*?)<\/think>\s*([^]*)$/) ?? [];
  const thinking = thought?.trim() && folded(el("small", null, "Thinking"), thought.trim(), "x-returned");
  return el(`div.x-turn${role === "user" ? ".x-user" : ""}`, null, label, thinking, passage(said));
}

/** `leading` has, for each side, the verdict whose attempt should be shown first. */
function conversationsOf(item, view, leading) {
  const all = SIDES.map((side) => item.text[side].conversations ?? []);
  if (!all.flat()[0]) return null;
  const chosen = all.map((own, i) => own.find(({ verdict }) => verdict === leading[i]) ?? own[0]);
  const paired = all.every((own) => own[0]), printed = !view.reviews;
  const [rowsNode, root] = [el("div.x-rows"), el("section.x-conversation")];

  function drawSide(turns, i, others) {
    const rivals = others.filter(({ role }) => role === "call");
    const rivalOf = ({ role, tool }) => {
      const place = role === "call" && view.marking ? rivals.findIndex((one) => one.tool === tool) : -1;
      return place < 0 ? null : rivals.splice(place, 1)[0];
    };
    return el("div", { "data-version": paired && turns[0] && view.names[i] }, turns.map((turn) => drawTurn(turn, paired, rivalOf(turn), i ? "ins" : "del")));
  }

  function draw() {
    const wanted = ({ role, error }) => !(view.callsOnly || printed) || role === "call" || error;
    const turns = chosen.map((one) => turnsOf(one).filter(wanted));
    const rows = paired ? linedUp(turns) : [{ sides: turns }];
    const prompts = turns.map((own) => own.find(({ role }) => role === "system")?.text);
    fill(rowsNode, rows.map(({ both, sides }) => both
      ? el("div.x-both", null, drawTurn(both))
      : el("div.x-apart", null, sides.map((own, i) => chosen[i] && drawSide(own, i, sides[1 - i])))),
      !rows[0] && el("p.muted", null, "Neither makes a call."));
    const first = rowsNode.querySelector(".x-own");
    const calls = turns.flat().some(({ role }) => role === "call");
    fill(lead,
      first ? !printed && el("button.x-link", { onclick: () => jumpTo(first) }, "Go to the first call that differs") : paired && calls && "Both make the same calls.",
      paired && prompts[0] !== prompts[1] && " The system prompts differ.");
    fill(ends, chosen.map((one, i) => one && one.of > one.turns.length && `${view.names[i]} has ${plural(one.of - one.turns.length, "more turn")}, not shown. `));
  }

  function jumpTo(call) {
    call.tabIndex = -1;
    call.scrollIntoView({ block: "center" });
    call.focus({ preventScroll: true });
  }

  function heading(own, i) {
    const name = ({ attempt, verdict }) => `attempt ${attempt}${verdict ? `: ${VERDICTS[verdict].toLowerCase()}` : ""}`;
    const menu = el("select", { "aria-label": `The ${SIDES[i]}'s attempt`, onchange: () => ((chosen[i] = own[menu.selectedIndex]), draw()) },
      own.map((one) => el("option", { selected: one === chosen[i] }, name(one))));
    const unshown = item.text[SIDES[i]].unshown;
    return own[0] && el("div.x-line", null, el("b", null, el("bdi", null, view.names[i])),
      own[1] && !printed ? menu : el("small", null, name(chosen[i])), unshown > 0 && el("small", null, `and ${number(unshown)} not shown`));
  }

  const [lead, ends] = [el("span"), el("p.muted")];
  const box = el("input", { type: "checkbox", checked: Boolean(view.callsOnly), onchange: () => ((view.callsOnly = box.checked), draw()) });
  draw();
  return fill(root,
    el("div.x-line", null, el("h4", null, printed ? "Tool calls" : "Conversation"), lead, !printed && el("label.x-end", null, box, el("small", null, " Calls only"))),
    el("div.x-apart.x-attempts", null, all.map(heading)), rowsNode, ends);
}
