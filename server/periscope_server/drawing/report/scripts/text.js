// A passage in the text around it, with line numbers.

const LIST_ITEM = /^\s*([-*•#>]|\(?\w{1,3}[.)]\s|\d+(\.\d+)+\s)/;
const COLUMNS = /^\s*\||\S(\t| {4})\s*\S.*\S(\t| {4})/;
const LINES_BEFORE = 4; // with more, short lines push the passage off a phone's first screen
const WRAPPED_AT = [50, 110]; // the lengths of a line that was broken to fit a page

/** The surroundings in whole lines; or in whole words, where that would leave little of them. */
function trimmed({ before, after, fromStart, toEnd }) {
  const enough = (lines, all) => lines.trim().length > all.length / 4 && lines;
  if (!fromStart) before = enough(before.replace(/^[^\n]*\n?/, ""), before) || before.replace(/^\S{0,30}/, "…");
  if (!toEnd) after = enough(after.replace(/\n?[^\n]*$/, ""), after) || `${after.replace(/\s+\S{0,30}$/, "")}…`;
  before = before.split("\n").slice(-1 - LINES_BEFORE).join("\n");
  return [before.replace(/^\s*\n/, ""), after.trimEnd()];
}

/** Each line's number and its text, and the parts of that before, in and after the passage. */
function linesAround(passage, around) {
  const [before, after] = trimmed(around);
  const lines = [["", "", ""]];
  [before, around.text, after].forEach((text, part) =>
    text.split("\n").forEach((words, i) => {
      if (i) lines.push(["", "", ""]);
      lines.at(-1)[part] = words;
    }),
  );
  const first = passage.start_line - before.split("\n").length + 1;
  return lines.map((parts, i) => {
    const number = first + i;
    return { number, parts, text: parts.join(""), isIn: number >= passage.start_line && number <= passage.end_line };
  });
}

/** Lines of prose in paragraphs, so that text which was wrapped for a page flows to fit this one. */
function paragraphs(lines) {
  const groups = [];
  lines.forEach((line, i) => {
    const above = lines[i - 1]?.text ?? "";
    const isWrapped = above.trim().length >= WRAPPED_AT[0] && above.length <= WRAPPED_AT[1];
    const goesOn = isWrapped && !LIST_ITEM.test(line.text) && !COLUMNS.test(above) && !COLUMNS.test(line.text);
    if (line.text.trim() && goesOn) groups.at(-1).push(line);
    else if (line.text.trim() || above.trim()) groups.push([line]);
  });
  return groups;
}

function rowOf(lines, isProse) {
  const [{ number, text }] = lines;
  const words = element("span", "words");
  lines.forEach(({ parts: [before, own, after] }, i) => {
    const joint = i ? "\n" : "";
    const open = words.lastChild?.nodeName === "MARK" && own;
    if (open) words.lastChild.append(joint, own);
    else words.append(...present([joint, before, own && element("mark", "", own)]));
    if (after) words.append(after);
  });
  const isFlowing = isProse && !COLUMNS.test(text);
  words.dir = isFlowing ? "auto" : "ltr";
  // A wrapped line of code hangs under its own indentation.
  words.style.setProperty("--indent", text.match(/^\s*/)[0].replaceAll("\t", "  ").length);
  const row = element("div", `row ${text.trim() || !isProse ? (isFlowing ? "flowing" : "fixed") : "blank"}`, words);
  row.classList.toggle("in", lines.some((line) => line.isIn));
  row.dataset.line = number;
  return row;
}

/** `kind` is evidence, lead or plain. */
function excerptOf(file, passage, around, kind) {
  if (!around) return element("p", "left-out", "This text was left out to keep the page small. It is in the file.");
  const lines = linesAround(passage, around);
  const isProse = file.form === "prose";
  const rows = (isProse ? paragraphs(lines) : lines.map((line) => [line])).map((own) => rowOf(own, isProse));
  const text = element("div", `text ${kind}`, ...rows);
  text.style.setProperty("--digits", String(lines.at(-1).number).length);
  const remarks = [
    passage.count && `The file has ${numeral(passage.count)} like this, the last at line ${passage.last_line}.`,
    passage.ocr && "This was read from a picture, so single characters may be wrong.",
  ];
  return element(
    "div",
    "excerpt",
    passage.context && element("p", "context quiet", "Under ", foreign("bdi", "", passage.context)),
    text,
    element("p", "quiet", present(remarks).join(" ")),
  );
}

function citationOf(file, passage) {
  const [name, ...rest] = citationParts(file, passage);
  return [element("bdi", "name", name), ...rest.flatMap((part) => [" · ", element("bdi", "", part)])];
}
