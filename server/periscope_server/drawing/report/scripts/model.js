// Questions, files and places. A place is a question and a chunk, and the page's address names one.

const UNREAD = -1;
const { files, questions } = report;
const owners = new Uint32Array(report.lines.length);
files.forEach((file, number) => owners.fill(number, file.first, file.end));
const fileOf = (chunk) => files[owners[chunk]];

questions.forEach((question, number) => {
  question.number = number;
  question.marks.forEach((mark, rank) => Object.assign(mark, { rank, isEvidence: mark.verdict === "found" }));
  question.markAt = new Map(question.marks.toReversed().map((mark) => [mark.chunk, mark]));
});

function address(question, chunk) {
  return `#question=${question.number + 1}${chunk === undefined ? "" : `&part=${chunk + 1}`}`;
}

/** Without a chunk, a question opens on its best passage; or on none, if the text has no answer. */
function placeAt(hash) {
  const given = new URLSearchParams(hash.slice(1));
  const question = questions[given.get("question") - 1] ?? questions[0];
  const best = question.verdict === "absent" ? undefined : question.marks[0]?.chunk;
  const named = given.get("part") - 1;
  const chunk = named in report.lines ? named : best;
  const file = fileOf(chunk ?? question.marks[0]?.chunk ?? 0);
  return { question, chunk, file, mark: question.markAt.get(chunk) };
}

/** The chunk that stands for a run of chunks: its best passage, or else its most related. */
function bestOf({ markAt, levels }, first, end) {
  let best = first;
  const rank = (chunk) => markAt.get(chunk)?.rank ?? Number.MAX_SAFE_INTEGER;
  for (let chunk = first + 1; chunk < end; chunk++)
    if ((rank(best) - rank(chunk) || levels[chunk] - levels[best]) > 0) best = chunk;
  return best;
}

/** Files that have a passage, in the passages' order; then the rest, by their most related chunk. */
function rankedFiles(question) {
  const listed = new Set(question.marks.map(({ chunk }) => fileOf(chunk)));
  const level = (file) => question.levels[bestOf(question, file.first, file.end)];
  const rest = files.filter((file) => !listed.has(file)).map((file) => [file, level(file)]);
  return [...listed, ...rest.sort((a, b) => b[1] - a[1]).map(([file]) => file)];
}

function relatedness(level) {
  if (level === UNREAD) return "not read";
  const words = ["unrelated", "loosely related", "related", "closely related"];
  return words[Math.floor((level / report.levelCount) * words.length)];
}

/** What a passage is to its question. */
function standingOf(mark) {
  if (mark.isEvidence) return mark.rank && !report.byFile ? "More evidence" : "Best evidence";
  return mark.verdict === "absent" ? "Nearest text, not an answer" : "A lead, may not be an answer";
}

/** A passage's number. In a table each file has just one, which needs none. */
function badgeOf(mark) {
  const sign = { found: "✓", undetermined: "?", absent: "–" }[mark.verdict];
  return element("span", `badge ${kindOf(mark)}`, report.byFile ? sign : mark.rank + 1);
}

const kindOf = (mark) => (mark.isEvidence ? "evidence" : "lead");

function linesOf({ start_line, end_line, page }) {
  const lines = start_line === end_line ? `line ${start_line}` : `lines ${start_line}–${end_line}`;
  return page ? `page ${page}, ${lines}` : lines;
}

/** The place of a chunk's first line, which the page knows even of text that it left out. */
function startOf(chunk) {
  return { start_line: report.lines[chunk], end_line: report.lines[chunk], page: report.pages[chunk] };
}

/** The file's name, the heading if there is one, and the lines. */
function citationParts(file, passage) {
  const heading = passage.location === `page ${passage.page}` ? "" : passage.location;
  return present([file.name, heading, linesOf(passage)]);
}
