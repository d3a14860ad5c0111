// The explorer in a report: the numbers above it lead to their cases, and the address holds the filter and the case.

const MOST_PRINTED = 100;
const STATE = ["show", "chip", "family", "error", "words", "case"];

const pageExplorers = Array.from(document.querySelectorAll(".x-host"), (host, index) => {
  const address = (state) => `#${new URLSearchParams(index ? { explorer: index, ...state } : state)}`;
  const data = JSON.parse(host.querySelector("script").textContent);
  const reviews = new BrowserReviews();
  reviews.use(data.reviews);
  const cases = explorer(data, reviews, {
    link: address,
    changed: (state, _, how) => how && history[how === "filter" ? "pushState" : "replaceState"](null, "", address(state)),
  });
  host.prepend(cases.root);
  host.classList.add("x-live");
  linkUp(document, cases, (state) => el("a", { href: address(state) }));
  return Object.assign(cases, { host, address });
});

/** Show what the address names. With no filter in it, as after going back to the start, show every case. */
async function followAddress(reveal = true) {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = Object.fromEntries(STATE.filter((name) => given.has(name)).map((name) => [name, given.get(name)]));
  const cases = pageExplorers[given.get("explorer")] ?? pageExplorers[0];
  await cases.go(state);
  if (!reveal || !Object.keys(state)[0]) return;
  cases.root.closest("section").scrollIntoView();
  cases.focus();
}

function visit(address) {
  if (address !== location.hash) history.pushState(null, "", address);
  return followAddress();
}

/** The broken cases' outputs, which paper cannot open. They are only made when they are to be printed. */
function preparePrint() {
  for (const { host, items, printed } of pageExplorers.filter(({ host }) => !host.querySelector(".x-print"))) {
    const broken = items.filter((item) => item.change === "broke" && item.text);
    const others = items.filter((item) => item.change === "broke").length - Math.min(broken.length, MOST_PRINTED);
    host.append(el("div.x-print", null, broken[0] && [
      el("h3.part", null, "The broken cases"),
      broken.slice(0, MOST_PRINTED).map(printed),
      others > 0 && el("p.muted", null, `And ${number(others)} more, not printed.`),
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
// Charts push the cases down as they are drawn.
const addressFollowed = chartsDrawn.then(() => location.hash && followAddress());
