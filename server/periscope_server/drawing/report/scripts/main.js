// Shows the place that the address names. Clicks and keys only change the address.

const [lists, reader, map] = [new Lists(), new Reader(), new FileMap()];
let place;

function show() {
  const before = place;
  place = placeAt(location.hash);
  const { question } = place;
  if (question !== before?.question) {
    document.title = `${question.text} · Periscope`;
    write("answer", ...answerOf(question, "h1"));
    write("reading", question.reading, " ", report.leftOut);
  }
  lists.show(place);
  map.show(place);
  return reader.show(place);
}

/** A click is a step that Back undoes. A key is not, as a held key would fill the history. */
async function go(hash, { isClick = false, reveal = true } = {}) {
  if (!hash) return;
  history[isClick && hash !== location.hash ? "pushState" : "replaceState"](null, "", hash);
  await show();
  if (!reveal) return;
  if (hash.includes("part")) reader.reveal();
  else byId("answer").scrollIntoView({ block: "nearest" });
}

const follow = (id) => go(byId(id).hash);
const ask = (step) => questions[place.question.number + step] && go(address(questions[place.question.number + step]));
const move = (hash) => go(hash, { reveal: false });
const KEYS = {
  n: () => follow("next-mark"),
  p: () => follow("previous-mark"),
  "]": () => follow("next-chunk"),
  "[": () => follow("previous-chunk"),
  j: () => ask(1),
  k: () => ask(-1),
  c: () => reader.copy(),
  "+": () => map.magnify(1),
  "=": () => map.magnify(1),
  "-": () => map.magnify(-1),
};
// Elsewhere these scroll the page.
const MAP_KEYS = {
  ArrowLeft: () => move(map.beside(-1, 0)),
  ArrowRight: () => move(map.beside(1, 0)),
  ArrowUp: () => move(map.beside(0, -1)),
  ArrowDown: () => move(map.beside(0, 1)),
  Home: () => move(address(place.question, place.file.first)),
  End: () => move(address(place.question, place.file.end - 1)),
};

addEventListener("keydown", (event) => {
  const isShortcut = event.metaKey || event.ctrlKey !== event.altKey; // both at once are AltGr
  const action = KEYS[event.key] ?? (map.frame.contains(event.target) && MAP_KEYS[event.key]);
  if (!action || isShortcut || event.target.matches("input, textarea")) return;
  event.preventDefault();
  action();
});
addEventListener("click", (event) => {
  const target = event.target.closest("a[href]");
  if (!target || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  go(target.hash, { isClick: true });
});
addEventListener("hashchange", show);
addEventListener("beforeprint", () => {
  lists.unfold();
  printOpenPassage(place);
});
let width = innerWidth;
addEventListener("resize", () => {
  if (width === innerWidth) return; // a phone's address bar changes the height with every scroll
  width = innerWidth;
  map.draw();
  reader.drawStrip();
});
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];

const subject = files.length > 1 ? report.folder.split(/[/\\]/).at(-2) : files[0].name;
const fileCount = files.reduce((sum, file) => sum + 1 + file.copies.length, 0);
const size = [fileCount > 1 && count(fileCount, "file"), count(questions.length, "question")];
write("subject", subject && element("bdi", "name", subject), element("span", "quiet", present(size).join(" · ")));
write("note", report.note);
write("left-out", report.leftOut);
write("model", report.model && `Judged by ${report.model}.`);
byId("screen").hidden = false;
await show();
if (location.hash.includes("part")) reader.reveal();
await preparePaper();
