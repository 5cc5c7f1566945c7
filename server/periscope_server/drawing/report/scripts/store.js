// The page's data: deflated JSON in base64 elements. Text is inflated only when it is shown.

async function unpack(id) {
  if (!byId(id)) return {};
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const report = await unpack("contents");
const blocks = new Map();

/** A piece of text or a chunk's place. Undefined if the page left it out. */
async function stored(kind, number) {
  const id = `${kind}-${Math.floor(number / report.block)}`;
  if (!blocks.has(id)) blocks.set(id, unpack(id));
  return (await blocks.get(id))[number];
}

/** A passage's text, what comes before and after it, and whether those reach the file's ends. */
async function surroundings(file, { start_char, end_char }) {
  const from = Math.max(start_char - report.before, 0);
  const to = Math.min(end_char + report.after, file.length);
  const [first, last] = [from, to].map((offset) => Math.floor(offset / report.piece));
  const pieces = await Promise.all(range(first, last + 1).map((n) => stored("piece", file.firstPiece + n)));
  if (pieces.includes(undefined)) return undefined;
  const letters = Array.from(pieces.join("")); // offsets count code points
  const slice = (...ends) => letters.slice(...ends.map((offset) => offset - first * report.piece)).join("");
  return {
    before: slice(from, start_char),
    text: slice(start_char, end_char),
    after: slice(end_char, to),
    fromStart: from === 0,
    toEnd: to === file.length,
  };
}
