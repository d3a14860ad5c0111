// The explorer in a report: the numbers above it lead to their cases, and the address holds the filter and the case.

const MOST_PRINTED = 100;
const pageExplorers = [];

function addExplorer(host, index) {
  const address = (state) => `#${new URLSearchParams(index ? { explorer: index, ...state } : state)}`;
  const data = JSON.parse(host.querySelector("script").textContent);
  const made = explorer(KINDS[data.kind](data), {
    link: address,
    changed: (state, _, how) => how && history[how === "filter" ? "pushState" : "replaceState"](null, "", address(state)),
  });
  host.prepend(made.root);
  host.classList.add("x-live");
  linkUp(document, made, (state) => el("a", { href: address(state) }));
  pageExplorers.push({ ...made, host, address });
}

/** Show what the address names. With no filter in it, as after going back to the start, show every case. */
async function followAddress(reveal = true) {
  const state = Object.fromEntries(new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : ""));
  const chosen = pageExplorers[Number(state.explorer)] ?? pageExplorers[0];
  await chosen.go(state);
  if (!reveal || !Object.keys(state)[0]) return;
  chosen.root.closest("section").scrollIntoView();
  chosen.focus();
}

function visit(address) {
  if (address !== location.hash) history.pushState(null, "", address);
  return followAddress();
}

/** The outputs that matter most, which paper cannot open. They are only made when they are to be printed. */
function preparePrint() {
  for (const { host, cases } of pageExplorers) {
    if (!cases.printed || host.querySelector(".x-print")) continue;
    const { title, test, body } = cases.printed;
    const wanted = cases.items.filter(test), held = wanted.filter((item) => item.text).slice(0, MOST_PRINTED);
    const printed = (item) => el("article.x-printed", null, el("div.x-line", null, el("h3", null, item.id), cases.about(item)), body(item));
    host.append(el("div.x-print", null, held[0] && [
      el("h3.part", null, title), held.map(printed),
      wanted.length > held.length && el("p.muted", null, `And ${number(wanted.length - held.length)} more, not printed.`),
    ]));
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.x-link, nav a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // Going to a section leaves the address alone, so that it still has the filter.
  if (link.matches("nav a")) document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
  else visit(link.hash);
});
document.addEventListener("promptlab:pick", ({ detail: { pick } }) => {
  const cases = pageExplorers.find(({ picks }) => picks.known.has(pick));
  if (cases) visit(cases.address({ show: pick }));
});
document.addEventListener("keydown", (event) => {
  const inView = ({ root }) => root.getBoundingClientRect().top < innerHeight && root.getBoundingClientRect().bottom > 0;
  pageExplorers.find(inView)?.press(event);
});
addEventListener("popstate", () => followAddress());
addEventListener("beforeprint", preparePrint);
matchMedia("print").addEventListener("change", preparePrint);
// By then every kind of explorer has its script.
document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".x-host").forEach(addExplorer);
  // Charts push the cases down as they are drawn.
  chartsDrawn.then(() => location.hash && followAddress());
});
